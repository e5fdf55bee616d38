"""A number that the body does not support: 5人けが, where the body says 4人."""

import re
from collections.abc import Iterator

from headweight.auditing.alignment import ALIGNMENT_FEATURES, Alignment, compare_alignments, find_closest_sentence
from headweight.auditing.claims import Claim, get_claims, is_mistyped_date
from headweight.auditing.context import AuditContext
from headweight.auditing.derivations import SUMMED, get_unsupported_claims, is_total
from headweight.auditing.finding import SURE, Check, Finding
from headweight.auditing.frames import is_designation
from headweight.text.quantities import CALENDAR_UNITS, NumericMention

_SERIAL = re.compile(r"(?:vol|no|part|その|#|第)\.? ?$")
_MIN_PROXIMITY = 0.3
_LEAD_LENGTH = 150


def find(context: AuditContext) -> Iterator[Finding]:
    if not (unsupported := get_unsupported_claims(context)):
        return
    # A number that the headline uses elsewhere is not the one that an unsupported number should have been.
    used = {span for claim in get_claims(context) for span in claim.body_spans}
    for claim in {context.line[slice(*claim.mention.span)]: claim for claim in reversed(unsupported)}.values():
        mention = claim.mention
        others = {other.span: other for other in claim.others if other.span not in used}
        framed = [other.span for other in claim.siblings if other.span in others]
        comparison = compare_alignments(context, mention.span, [], framed or list(others))
        conflict = comparison.conflict
        if mention.amount.is_year and not (framed or conflict.proximity > _MIN_PROXIMITY or conflict.in_lead):
            continue  # A body seldom states the year that it was written in.
        features = comparison.features | _compute_claim_features(context, claim)
        if not others:
            evidence = None if context.for_fit else find_closest_sentence(context)
            yield context.make_finding("number", mention.span, evidence, features)
            continue
        features |= _compute_counterpart_features(mention, others[conflict.span], conflict)
        features |= {"framed": bool(framed), "designation": bool(framed) and is_designation(context, mention)}
        # The body's one value in this unit stands by the very word that the headline has beside its own.
        is_beside = features["one_value"] and max(conflict.next_word, conflict.previous_word) >= _MIN_PROXIMITY
        is_certain = (is_beside or features["designation"]) and not (features["serial"] or features["score"])
        features[SURE] = is_certain or is_mistyped_date(context, mention)
        is_comparable = others[conflict.span].amount.is_year == mention.amount.is_year or is_mistyped_date(
            context, mention
        )
        yield context.make_finding("number", mention.span, conflict.span, features, is_comparable)


def _compute_claim_features(context: AuditContext, claim: Claim) -> dict[str, float]:
    start, amount = claim.mention.span[0], claim.mention.amount
    values = {other.amount.value for other in claim.others}
    is_labelled = any(word.labelled for word in context.words if word.start <= start < word.end)
    is_labelled = is_labelled or context.line.count("<", 0, start) > context.line.count(">", 0, start)
    return {
        "number": 1,
        "same_unit": bool(values),
        "year": amount.is_year,
        "total": is_total(context, claim),
        "serial": is_labelled or bool(_SERIAL.search(context.line, max(start - 6, 0), start)),
        "one_more": amount.unit == "人" and any(0 < amount.value - value <= 1 for value in values),
        "exceeds_all": len(claim.others) > 1 and amount.value > max(values),
        "summed": bool(SUMMED.search(context.line)),
        "people": amount.unit in ("人", "名"),
        "age": amount.unit == "歳",
        "money": amount.family == "money",
        "one_value": len(values) == 1,
        "one": amount.value == 1,
        "small": amount.value < 4,
        "large": amount.value > 31,
        "in_words": not claim.mention.numeral[0].isdigit() and amount.value < 10,
        "listed_unit": amount.family is not None,
        "calendar": amount.unit in CALENDAR_UNITS,
        "value_elsewhere": bool(claim.same_value),
        "score": "-" in context.line[max(start - 1, 0) : claim.mention.span[1] + 1],
    }


def _compute_counterpart_features(
    mention: NumericMention, other: NumericMention, conflict: Alignment
) -> dict[str, float]:
    digits, other_digits = mention.numeral.replace(",", ""), other.numeral.replace(",", "")
    is_mistyped = sum(map(str.__ne__, digits, other_digits)) == 1 or sorted(digits) == sorted(other_digits)
    smaller, larger = sorted((mention.amount.value, other.amount.value))
    return {
        "counterpart": 1,
        "close_counterpart": min(1.0, conflict.proximity + conflict.shared_boundary),
        "counterpart_in_lead": other.span[0] < _LEAD_LENGTH,
        "one_digit_off": len(digits) == len(other_digits) > 1 and is_mistyped,
        "similar_size": smaller > 0.3 * larger,
        "nearly_equal": smaller > 0.93 * larger,
    }


CHECK = Check(
    "number",
    find,
    label={"ja": "数字", "en": "Number"},
    message={"ja": "「{text}」は本文にない数字です", "en": "not in the body: {text}"},
    log_odds=0.4,
    unsupported=True,
    message_if_in_body={"ja": "「{text}」は本文の数字と合いません", "en": "does not agree with the body: {text}"},
    in_captions=lambda features: features.get(SURE) and not features["calendar"],
    features=(
        f"{ALIGNMENT_FEATURES} "
        "number same_unit year total serial one_more exceeds_all summed people age money one_value one small "
        "large in_words listed_unit calendar value_elsewhere score counterpart close_counterpart "
        "counterpart_in_lead one_digit_off similar_size nearly_equal framed designation"
    ),
)
