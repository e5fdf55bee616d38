"""Two numbers that are exchanged: 4人死亡、2人けが for the reverse."""

from collections.abc import Iterator
from itertools import combinations

from headweight.auditing.alignment import Aligner
from headweight.auditing.claims import get_claims
from headweight.auditing.context import AuditContext
from headweight.auditing.finding import Check, Finding

# How much better each number must suit the other's words than its own.
_MARGIN = 0.08


def find(context: AuditContext) -> Iterator[Finding]:
    stated = [claim for claim in get_claims(context) if claim.body_spans and claim.others]
    for first, second in combinations(stated[:6], 2):
        if first.mention.amount.sizes != second.mention.amount.sizes or not set(first.body_spans).isdisjoint(
            second.body_spans
        ):
            continue
        one = Aligner(context, first.mention.span, second.mention.span)
        other = Aligner(context, second.mention.span, first.mention.span)
        swapped = one.find_best(second.body_spans), other.find_best(first.body_spans)
        kept = one.find_best(first.body_spans), other.find_best(second.body_spans)
        if all(new.adjacency > old.adjacency + _MARGIN for new, old in zip(swapped, kept, strict=True)):
            span = (first.mention.span[0], second.mention.span[1])
            suggestion = context.swap_spans(first.mention.span, second.mention.span)
            yield context.make_finding("swapped_numbers", span, swapped[0].span, {}, suggestion)


CHECK = Check(
    "swapped_numbers",
    find,
    label={"ja": "数字の入れ違い", "en": "Numbers swapped"},
    message={
        "ja": "「{text}」は、本文と数字が入れ替わっています",
        "en": "the body has these numbers the other way round: {text}",
    },
    log_odds=2.0,
)
