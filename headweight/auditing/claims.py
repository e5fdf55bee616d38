"""Compares each number of a headline with the numbers of its body, allowing for rounding and for other units."""

import re
from typing import Literal, cast

from headweight.auditing.context import AuditContext, Body, Record, Span, memoize_per_context
from headweight.auditing.frames import find_siblings, is_designation
from headweight.text.quantities import CALENDAR_UNITS, HALF_STEP, Amount, NumericMention, find_numeric_mentions
from headweight.text.tagger import Kind

Approximation = Literal["about", "over", "under"] | None  # as in 約, 超 and 近く
DURATION = re.compile("間|半|.(?:間|ぶり|振り|連続|続|目|前|後|余|遅|早|延)")  # matched from a unit's last character
_ABOUT = ("約", "およそ", "ほぼ")
_APPROXIMATION = re.compile(
    r"[^0-9\s、]{0,3}?(?:(?P<over>超|以上|余|あまり|強|突破|上回|(?<=[円%人ル])台|大台)"
    "|(?P<under>近く|弱|未満|以下|下回|割れ|迫)|(?P<about>前後|程度|ほど|規模|級))"
)
_EPSILON = 1e-9


class Claim(Record):
    """A number in the headline, and the body's numbers that bear on it."""

    mention: NumericMention
    low: float  # the range of values that it may have been rounded from
    high: float
    body_spans: list[Span]  # where the body states it
    others: list[NumericMention]  # the body's other values in its unit
    same_value: list[NumericMention]  # the body's numbers with its value in another unit
    siblings: list[NumericMention]  # if the body does not state it: those of `others` with the same frame
    is_fixed: bool = False  # part of a name, so that no calculation can support it


@memoize_per_context
def get_body_mentions(body: Body) -> list[NumericMention]:
    return find_numeric_mentions(body.text)


@memoize_per_context
def get_claims(context: AuditContext) -> list[Claim]:
    """Return a claim for each number of the headline, in order."""
    if not (mentions := find_numeric_mentions(context.line)):
        return []
    starts = {word.start for word in context.words if word.kind == Kind.NUMBER}
    # Kanji are a number only where the tokenizer says so: 三重県 and 一時停止 hold none.
    return [_build_claim(context, each) for each in mentions if each.numeral < "9~" or each.span[0] in starts]


def is_mistyped_date(context: AuditContext, mention: NumericMention) -> bool:
    """Return whether `mention` is an impossible date, such as 20014年 or 18月."""
    amount = mention.amount
    if DURATION.match(context.line, mention.span[1] - 1):
        return False
    is_far = amount.value > 2100 and mention.numeral.isdigit()
    return (amount.unit == "月" and amount.value > 12) or (amount.unit in ("年", "年度") and is_far)


def _build_claim(context: AuditContext, mention: NumericMention) -> Claim:
    amount = mention.amount
    start, end = mention.span
    suffix = _APPROXIMATION.match(context.line, start + len(mention.numeral)) or _APPROXIMATION.match(context.line, end)
    approximation = suffix.lastgroup if suffix else "about" if context.line.endswith(_ABOUT, 0, start) else None
    low, high = _get_rounding_range(amount, cast("Approximation", approximation))
    claim = Claim(mention, low, high, [], [], [], [])
    in_body = get_body_mentions(context.body)
    units = set(amount.sizes)
    for other in in_body:
        if not units.isdisjoint(other.amount.sizes) and (value := other.amount.convert_to(amount)) is not None:
            drops_half = other.amount.step == HALF_STEP != amount.step and not approximation
            if low <= value <= high and not drops_half:
                claim.body_spans.append(other.span)
            elif _can_replace(context, mention, other):
                claim.others.append(other)
        elif low <= other.amount.value <= high:
            if _is_written_alike(context, mention, other):
                claim.body_spans.append(other.span)
            else:
                claim.same_value.append(other)
    if not claim.body_spans:
        claim.siblings = find_siblings(context, mention, in_body)
        claim.is_fixed = bool(claim.siblings) and not amount.is_year and is_designation(context, mention)
        years = []
        if amount.is_year or (amount.unit != "月" and is_mistyped_date(context, mention)):  # 2014W杯 lacks its 年.
            years = [other for other in in_body if other.amount.is_year and other.amount.value != amount.value]
        by_span = {other.span: other for other in (*claim.others, *claim.siblings, *years)}
        claim.others = [by_span[span] for span in sorted(by_span)]
    return claim


def _can_replace(context: AuditContext, mention: NumericMention, other: NumericMention) -> bool:
    """Return whether `other` may be what `mention` should say. A date cannot replace a duration, nor 一度 a count."""
    line, text, amount = context.line, context.body.text, mention.amount
    if other.numeral == "一" and other.amount.unit != "人":
        return False
    if amount.unit == "号":  # 台風7号 is unrelated to きく8号.
        return _get_preceding_character(text, other) == _get_preceding_character(line, mention)
    if amount.family != "time":
        return True
    is_duration = bool(DURATION.match(line, mention.span[1] - 1))
    may_be_short_year = not is_duration and len(mention.numeral) == 2
    if "年" in amount.sizes and not may_be_short_year:
        return amount.is_year == other.amount.is_year
    return "日" not in amount.sizes or is_duration == bool(DURATION.match(text, other.span[1] - 1))


def _get_preceding_character(text: str, mention: NumericMention) -> str:
    return text[max(mention.span[0] - 2, 0) : mention.span[0]].rstrip("第")[-1:]


def _is_written_alike(context: AuditContext, mention: NumericMention, other: NumericMention) -> bool:
    """Return whether the two numbers follow the same character (ATR-72), or precede the same word (2000本安打)."""
    if mention.amount.family == other.amount.family not in (None, "other"):
        return False
    text, start = context.body.text, mention.span[0]
    before = context.line[max(start - 2, 0) : start].rstrip(" ・")[-1:]
    if before and not "ぁ" <= before <= "ん" and before not in "、「" and text.endswith(before, 0, other.span[0]):
        return True
    reach = 7 if text.startswith("の", other.span[1]) else 3  # 3つの業界団体
    return len(mention.amount.unit) > 1 and mention.amount.unit in text[other.span[0] : other.span[1] + reach]


def _get_rounding_range(amount: Amount, approximation: Approximation) -> tuple[float, float]:
    """Return the range of values that may be written as `amount`. Small counts and dates are exact unless marked."""
    value, step = amount.value, amount.step
    if amount.unit == "震度":
        return value - _EPSILON, value + step / 2
    is_loose = approximation is not None or amount.unit == "割"
    if amount.is_year or (not is_loose and (amount.unit in CALENDAR_UNITS or value < 1000)):
        step = min(step, 1.0)
    tolerance = max(value * (0.5 if is_loose else 0.25 if value >= 10_000 else 0.05), min(step, 1.0))
    # A number may be truncated as well as rounded, so the body's may be up to a whole step higher.
    below = 0.0 if approximation == "over" else step * 0.999 if approximation == "under" else step / 2
    return (value - min(below, tolerance)) * (1 - _EPSILON), (value + min(step * 0.999, tolerance)) * (1 + _EPSILON)
