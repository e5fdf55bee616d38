"""The ways in which a headline's number can follow from a body that does not state it, such as a sum."""

import re
from itertools import combinations, groupby, pairwise

from headweight.auditing.claims import DURATION, Claim, get_body_mentions, get_claims
from headweight.auditing.context import AuditContext, memoize_per_context
from headweight.text.japan import ERA_YEAR_OFFSETS
from headweight.text.quantities import CALENDAR_UNITS, NumericMention

SUMMED = re.compile("死傷|計|合わせ|あわせ|重軽傷|乗[客員]乗|総[数額]|全員|死者・?(?:行方)?不明")
_INJURED = re.compile("[^、。死]{0,8}(?:けが|ケガ|怪我|負傷|[重軽]傷|重体)")
_OUTCOME = re.compile("[^、。]{0,8}?(死亡|重体|重傷|軽傷|不明|けが)")
_INJURIES = ("重体", "重傷", "軽傷")
_WITH_ONE_MORE = re.compile("死傷|[母父親]子|一家")
_PERSON = re.compile("[男女]性|[男女]児|少[年女]|[男女][がはを(]|さん|容疑者|[一ひ]とり|歳")
_DIFFERENCE = re.compile(
    "(?:程度|ほど|超|余り?)?[のもを]?(?:差|削減|上|下|年上|年下|ぶり|振り|(?:値|引き)[上下]げ|利[上下]げ|増|減|急[伸騰落])"
)
_EACH = re.compile("それぞれ|ずつ|双方")
_CHANGE = re.compile("の?[増減]")
_FRACTION = re.compile("([0-9]+)([人台社件校]|世帯)に(?:1|一)\\2|([0-9]+)分の([0-9]+)")
_PAST_24_HOURS = re.compile("(?<![0-9])(?:2[4-9]|30)(?:時(?!間)|:)|深夜(?:[0-4]|12)[時:]")
_HOURS = {"秒": 1 / 3600, "分": 1 / 60, "時間": 1, "日": 24, "カ月": 730, "年": 8760}
_HALVES = {"半日": 12, "半月": 365, "半年": 4380, "半世紀": 50 * 8760, "四半世紀": 25 * 8760}
_YEAR_UNITS = ("年", "年度", "年代")
# Among more numbers, some sum or difference would match by chance.
_MAX_SUMMANDS, _MAX_OPERANDS = 10, 12


@memoize_per_context
def get_unsupported_claims(context: AuditContext) -> list[Claim]:
    """Return the claims that the body neither states nor implies."""
    return [
        claim
        for claim in get_claims(context)
        if not claim.body_spans and (claim.is_fixed or not any(implies(context, claim) for implies in _DERIVATIONS))
    ]


def is_total(context: AuditContext, claim: Claim) -> bool:
    """Return whether the claim equals a sum of any of the body's numbers, or the years between two of them."""
    return _is_sum_of(context, claim, claim.others) or any(
        abs(first.amount.value - second.amount.value) == claim.mention.amount.value
        for first, second in combinations(claim.others[:_MAX_OPERANDS], 2)
        if first.amount.is_year
    )


def _is_same_count(context: AuditContext, claim: Claim) -> bool:
    """5校 is also 5チーム, unless the body gives another number of 校."""
    amount = claim.mention.amount
    for other in (mention.amount for mention in claim.same_value):
        is_date = other.unit in CALENDAR_UNITS and other.value <= 31 and amount.unit not in ("連覇", "回", "度", "連勝")
        are_measures = {amount.family, other.family}.isdisjoint((None, "other"))
        if not (is_date or are_measures) and (
            not claim.others or other.unit == "つ" or (not other.family and amount.value > 31)
        ):
            return True
    return False


def _is_same_year(context: AuditContext, claim: Claim) -> bool:
    """2005年 is also 05年, 平成17年 and the year of publication, and 1980年代 is 80年代."""
    amount, text = claim.mention.amount, context.body.text
    before = context.line[: claim.mention.span[0]]
    if amount.is_year:
        meant = {amount.value}
    elif amount.unit in _YEAR_UNITS or before.endswith(("'", "’", "′")):
        offsets = [offset for era, offset in ERA_YEAR_OFFSETS.items() if before.endswith(era)]
        meant = {amount.value + offset for offset in offsets or (1900, 2000) * (len(claim.mention.numeral) == 2)}
    else:
        return False
    stated: set[float] = set()
    if published := context.body.published:
        stated = {published.year, published.year + ("来" in text), published.year - ("昨" in text or "去年" in text)}
    for other in get_body_mentions(context.body):
        if other.amount.unit in _YEAR_UNITS or other.amount.is_year:
            offsets = [offset for era, offset in ERA_YEAR_OFFSETS.items() if text.endswith(era, 0, other.span[0])]
            stated |= {other.amount.value + offset for offset in offsets or (0, 1900, 2000)}
    return not meant.isdisjoint(stated) or (amount.unit == "年代" and any(year // 10 * 10 in meant for year in stated))


def _is_same_time(context: AuditContext, claim: Claim) -> bool:
    """午後1時 is 13時, and 8日午前1時 is 7日25時 or 7日深夜1時."""
    amount = claim.mention.amount
    values = [other.amount.value for other in claim.others]
    if amount.unit == "時":
        return any(abs(value - amount.value) in (12, 24) for value in values)
    if amount.unit != "日" or not any(map(_PAST_24_HOURS.search, (context.line, context.body.text))):
        return False
    return any(
        abs(value - amount.value) == 1 or min(value, amount.value) == 1 < 28 <= max(value, amount.value)
        for value in values
    )


def _is_same_duration(context: AuditContext, claim: Claim) -> bool:
    """1時間半 is 90分 and 1時間30分, and 6カ月 is 半年."""
    amount, text = claim.mention.amount, context.body.text
    if amount.family != "time" or amount.is_year:
        return False
    hours: list[float] = [value for word, value in _HALVES.items() if word in text]
    total, end = 0.0, -1
    for other in get_body_mentions(context.body):
        is_date = other.amount.is_year or (other.amount.unit == "日" and not DURATION.match(text, other.span[1] - 1))
        if other.amount.family == "time" and not is_date:
            total = total * (other.span[0] == end) + _convert_to_hours(other, other.amount.value)
            end = other.span[1]
            if other.amount.sizes.keys() != amount.sizes.keys():
                hours.append(total)
    expected = _convert_to_hours(claim.mention, amount.value)
    return any(abs(value - expected) <= 0.07 * expected for value in hours)


def _convert_to_hours(mention: NumericMention, value: float) -> float:
    return value * sum(size * _HOURS.get(unit, 0) for unit, size in mention.amount.sizes.items())


def _is_headcount(context: AuditContext, claim: Claim) -> bool:
    """4人死傷 is a sum, and one person is often counted in words: 女性が死亡し、3人がけが."""
    amount, end = claim.mention.amount, claim.mention.span[1]
    line, text = context.line, context.body.text
    if amount.unit not in ("人", "名"):
        return False
    verb = line[end:].lstrip("がのを")[:2]
    if _INJURED.match(line, end):
        parts = [other for other in claim.others if _INJURED.match(text, other.span[1])]
    else:
        parts = [other for other in claim.others if len(verb) == 2 and verb in text[other.span[1] : other.span[1] + 4]]
    if _is_sum_of(context, claim, claim.others if SUMMED.search(line) else parts):
        return True
    if SUMMED.search(line) and any(2 * other.amount.value == amount.value for other in claim.others):
        return bool(_EACH.search(text))
    one_fewer = (other for other in claim.others if other.amount.value + 1 == amount.value)
    if any(text.startswith("と", other.span[1]) or _WITH_ONE_MORE.search(line) for other in one_fewer):
        return True
    is_counted = verb and any(verb in text[other.span[1] : other.span[1] + 5] for other in claim.others)
    return amount.value == 1 and not is_counted and bool(_PERSON.search(text))


def _is_sum_of_list(context: AuditContext, claim: Claim) -> bool:
    """3台 is the sum of one sentence's numbers, if they have one outcome: 乗用車1台とトラック2台."""
    if claim.mention.amount.family == "time":
        return False
    each = (other for other in claim.others if context.body.text.startswith("ずつ", other.span[1]))
    if any(2 * other.amount.value == claim.mention.amount.value for other in each):
        return True
    for _, group in groupby(claim.others, lambda other: context.body.get_sentence_index(other.span[0])):
        parts = list(group)
        outcomes = {outcome[1] for part in parts if (outcome := _OUTCOME.match(context.body.text, part.span[1]))}
        if len(parts) > 1 and len(outcomes) < 2 and _is_sum_of(context, claim, parts):
            return True
    return False


def _is_difference(context: AuditContext, claim: Claim) -> bool:
    """120票差 is the difference of two consecutive numbers, and 5年ぶり of two years."""
    amount, published = claim.mention.amount, context.body.published
    if not _DIFFERENCE.match(context.line, claim.mention.span[1]):
        return False
    amounts = (other.amount for other in get_body_mentions(context.body))
    values = [value for other in amounts if (value := other.convert_to(amount) if other.sizes else other.value)]
    if "年" in amount.sizes and published:
        years = [published.year, *(value for value in values if value > 1867)][:_MAX_OPERANDS]
        return any(claim.low <= abs(first - second) <= claim.high for first, second in combinations(years, 2))
    return any(claim.low <= abs(first - second) <= claim.high for first, second in pairwise(values[:_MAX_OPERANDS]))


def _is_same_share(context: AuditContext, claim: Claim) -> bool:
    """5割 is 半数, 13%増 is 前年比113%, and 4人に1人 is 25%."""
    amount, (start, end) = claim.mention.amount, claim.mention.span
    if percent := amount.sizes.get("%"):
        if claim.low <= 50 / percent <= claim.high and re.search("半[分数減額]", context.body.text):
            return True
        levels = (other.amount.convert_to(amount) for other in claim.others if _CHANGE.match(context.line, end))
        return any(level and claim.low <= abs(level - 100 / percent) <= claim.high for level in levels)
    for fraction in _FRACTION.finditer(context.line):
        if fraction.start() <= start < fraction.end():
            share = 100 * int(fraction[4] or 1) / max(int(fraction[1] or fraction[3]), 1)
            stated = (other.amount for other in get_body_mentions(context.body) if "%" in other.amount.sizes)
            return any(abs(other.value * other.sizes["%"] - share) <= 0.12 * share for other in stated)
    return False


def _is_date_label(context: AuditContext, claim: Claim) -> bool:
    """3・11 is 3月11日."""
    month, dot, day = claim.mention.numeral.replace("・", ".").partition(".")
    return bool(dot) and not claim.mention.amount.family and f"{month}月{day}日" in context.body.text


def _is_sum_of(context: AuditContext, claim: Claim, parts: list[NumericMention]) -> bool:
    """Return whether two or three of `parts` add up to the claim. A repeated value counts once for each outcome."""
    outcomes = (_OUTCOME.match(context.body.text, part.span[1]) for part in parts)
    distinct = dict.fromkeys(
        (part.amount.convert_to(claim.mention.amount) or 0.0, outcome and outcome[1])
        for part, outcome in zip(parts, outcomes, strict=True)
    )
    with_outcome = {value for value, outcome in distinct if outcome}
    with_injury = {value for value, outcome in distinct if outcome in _INJURIES}
    # A mention with no outcome, or with けが, repeats one of the same value that is more specific.
    values = [
        value
        for value, outcome in distinct
        if not (value in with_outcome if outcome is None else outcome == "けが" and value in with_injury)
    ][:_MAX_SUMMANDS]
    return any(claim.low <= sum(some) <= claim.high for size in (2, 3) for some in combinations(values, size))


_DERIVATIONS = (
    *(_is_same_count, _is_same_year, _is_same_time, _is_same_duration, _is_same_share, _is_date_label),
    *(_is_headcount, _is_sum_of_list, _is_difference),
)
