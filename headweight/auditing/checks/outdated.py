"""A number that the body has since updated: 死者5人, as an earlier headline had it, where the body now says 7人."""

import re
from collections.abc import Iterator

from headweight.auditing.alignment import compare_alignments
from headweight.auditing.claims import get_claims
from headweight.auditing.context import AuditContext, Span
from headweight.auditing.derivations import get_unsupported_claims
from headweight.auditing.finding import Check, Finding
from headweight.text.quantities import CALENDAR_UNITS

_FORMERLY = re.compile("当初|これまで|前回の発表|先に|一時|速報")
_REVISED = re.compile(
    "[^。0-9]{0,20}?(?:と(?:発表|され|し|伝え)[^。]{0,10}が|から(?:さらに)?(?=[^。]{0,15}(?:増え|修正|訂正)))"
)


def find(context: AuditContext) -> Iterator[Finding]:
    for claim in get_claims(context):
        span, amount = claim.mention.span, claim.mention.amount
        if not claim.others or amount.family is None or amount.unit in CALENDAR_UNITS:
            continue
        if claim.body_spans:
            is_former = all(_is_former(context.body.text, body_span) for body_span in claim.body_spans)
            is_former = is_former and not context.line.startswith("から", span[1])
        else:
            pattern = f"(?<![0-9.,]){re.escape(context.line[slice(*span)])}"
            story = context.get_story_headlines() if claim in get_unsupported_claims(context) else ()
            is_former = any(re.search(pattern, line) for line in story)
        if is_former:
            conflict = compare_alignments(context, span, [], [other.span for other in claim.others]).conflict
            has_one_value = len({other.amount.value for other in claim.others}) == 1
            if conflict.proximity > 0.3 or any(0 < conflict.span[0] - start < 40 for start, _ in claim.body_spans[:1]):
                yield context.make_finding("outdated", span, conflict.span, {}, has_one_value)


def _is_former(text: str, span: Span) -> bool:
    """Return whether the body gives the number at `span` as an earlier value."""
    revised = _REVISED.match(text, span[1])
    return revised is not None and ("から" in revised[0] or bool(_FORMERLY.search(text, max(span[0] - 20, 0), span[0])))


CHECK = Check(
    "outdated",
    find,
    label={"ja": "古い数字", "en": "Outdated figure"},
    message={
        "ja": "「{text}」は以前の数字で、本文では更新されています",
        "en": "the body has since updated this figure: {text}",
    },
    log_odds=2.5,
)
