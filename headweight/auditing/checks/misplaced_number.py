"""A number that the body has, but for something else: 33人死亡, where 33 were aboard and 23 died."""

import re
from collections.abc import Iterator

from headweight.auditing.alignment import ALIGNMENT_FEATURES, compare_alignments
from headweight.auditing.claims import get_claims
from headweight.auditing.context import AuditContext, Span
from headweight.auditing.derivations import is_total
from headweight.auditing.finding import SURE, Check, Finding
from headweight.text.quantities import CALENDAR_UNITS

_FROM = re.compile("[^、。]{0,3}?から、?(?:約|およそ)?")
_WHOLE = re.compile("[^、。]{0,3}(?:のうち|中)")
_TO = re.compile("[^、。]{0,3}?[にへ]")
# What the words around a number of the body say of it: a pattern for those before it, and one for those after it.
_ROLES = {
    name: (re.compile(before), re.compile(after))
    for name, (before, after) in {
        "past": (
            "[前昨去]年|前[回期月日]|当初|従来|これまで|過去|現[在行]|今の",
            "[^、。]{0,3}?(?:より|に比べ|を[上下]回|から|以来|だった)",
        ),
        "whole": ("全[体国]", "[^、。]{0,8}?(?:のうち|中)"),
        "part": ("うち", "[^、。]{0,3}?を含"),
        "total": ("計|合わせ|あわせ|総|少なくとも|最[多高大]", "[^、。]{0,3}?(?:と|に)(?:な[っりる]|上[っりる]|達)"),
        "demanded": ("求刑|目標|予想|基準", "[^、。0-9]{0,12}?(?:を?求め|請求|要求)"),
    }.items()
}


def find(context: AuditContext) -> Iterator[Finding]:
    line, body = context.line, context.body
    claims = get_claims(context)
    for claim in claims:
        span, amount = claim.mention.span, claim.mention.amount
        others = {other.span: other.amount for other in claim.others if other.amount.is_year == amount.is_year}
        if not (claim.body_spans and others) or claim.body_spans[0][0] < body.lead_end <= min(others)[0]:
            continue
        # In 180円から210円に, the first number is superseded.
        changes = {change.end() for _, end in claim.body_spans if (change := _FROM.match(body.text, end))}
        newer = [other for other in others if other[0] in changes and _TO.match(body.text, other[1])]
        is_superseded = bool(newer) and len(claim.body_spans) == 1 and not _FROM.match(line, span[1])
        comparison = compare_alignments(context, span, claim.body_spans, newer if is_superseded else list(others))
        # In 33人のうち23人が死亡, the headline's next word belongs to the part.
        is_whole = comparison.features["same_sentence"] and bool(_WHOLE.match(body.text, comparison.support.span[1]))
        is_whole = is_whole and comparison.conflict.next_word >= 0.7
        if not (comparison.conflict_wins or is_superseded or is_whole):
            continue
        conflict = comparison.conflict.span
        value = others[conflict].value
        features = comparison.features | {
            "conflict_in_headline": any(conflict in other.body_spans for other in claims),
            "superseded": is_superseded,
            "calendar": amount.unit in CALENDAR_UNITS,
            "year": amount.is_year,
            "people": amount.unit in ("人", "名"),
            "age": amount.unit == "歳",
            "listed_unit": amount.family is not None,
            "unit_in_lead": min(others)[0] < body.lead_end,
            "ordinal_differs": body.text.endswith("第", 0, conflict[0]) != line.endswith("第", 0, span[0]),
            "similar_size": 0.2 < amount.value / max(value, 1e-9) < 5,
            "total": is_total(context, claim),
            "one_more": amount.unit == "人" and amount.value == value + 1,
            "conflict_in_list": body.text.startswith("と", conflict[1]),
            "larger": amount.value > value,
        }
        features |= {f"support_role={role}": 1 for role in _list_roles(body.text, comparison.support.span)}
        features |= {f"conflict_role={role}": 1 for role in _list_roles(body.text, conflict)}
        features[SURE] = is_superseded or is_whole
        yield context.make_finding("misplaced_number", span, conflict, features)


def _list_roles(text: str, span: Span) -> list[str]:
    start, end = span
    return [
        name
        for name, (before, after) in _ROLES.items()
        if before.search(text, max(start - 10, 0), start) or after.match(text, end)
    ]


CHECK = Check(
    "misplaced_number",
    find,
    label={"ja": "数字の取り違え", "en": "Misplaced number"},
    message={
        "ja": "「{text}」は、本文では別の事柄の数字です",
        "en": "in the body this number belongs to something else: {text}",
    },
    features=(
        f"{ALIGNMENT_FEATURES} "
        "conflict_in_headline superseded calendar year people age listed_unit unit_in_lead ordinal_differs "
        "similar_size total one_more conflict_in_list larger support_role= conflict_role="
    ),
)
