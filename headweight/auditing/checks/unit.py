"""The right digits in another unit or magnitude: 2億円 for 2億ドル, 5% for 5ポイント, 7万個 for 7120個."""

from collections.abc import Iterator

from headweight.auditing.alignment import ALIGNMENT_FEATURES, compare_alignments
from headweight.auditing.context import AuditContext
from headweight.auditing.derivations import get_unsupported_claims
from headweight.auditing.finding import Check, Finding
from headweight.text.quantities import Amount

_POWERS = [10.0**power for power in (-8, -4, -3, -2, -1, 1, 2, 3, 4, 8)]


def find(context: AuditContext) -> Iterator[Finding]:
    for claim in get_unsupported_claims(context):
        mention, amount = claim.mention, claim.mention.amount
        confused = [
            other.span for other in claim.same_value if other.amount.family == amount.family not in (None, "other")
        ]
        confused += [other.span for other in claim.others if other.numeral == mention.numeral]
        if spans := confused or [other.span for other in claim.others if _is_shifted(amount, other.amount)]:
            comparison = compare_alignments(context, mention.span, [], spans)
            features = comparison.features | {
                "magnitude": not confused,
                "time": amount.family == "time",
                "same_unit": bool(confused and claim.others),
            }
            yield context.make_finding("unit", mention.span, comparison.conflict.span, features)


def _is_shifted(amount: Amount, other: Amount) -> bool:
    """Return whether `amount` is `other` times a power of ten."""
    tolerance = min(amount.step, 0.1 * amount.value)
    return amount.value >= 100 and any(abs(other.value * power - amount.value) <= tolerance for power in _POWERS)


CHECK = Check(
    "unit",
    find,
    label={"ja": "単位・桁", "en": "Unit"},
    message={
        "ja": "「{text}」は本文と単位か桁が違います",
        "en": "the body gives another unit or magnitude than {text}",
    },
    features=(f"{ALIGNMENT_FEATURES} magnitude time same_unit"),
)
