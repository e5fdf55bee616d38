"""Finds the numbers of a folded text, each with its value and unit. The units are listed in `words/units.txt`."""

import re
from functools import cache, lru_cache

import msgspec

from headweight.text.numbers import make_number_term, parse_quantity
from headweight.text.vocabulary import read_word_list

CALENDAR_UNITS = ("年", "年度", "月", "日", "時", "分")
HALF_STEP = 0.5  # the `step` of an amount that ends in 半
_KANJI = "〇一二三四五六七八九十百千"
_DIGITS = r"[0-9]*(?:,[0-9]{3}(?![0-9]))*(?:[.・][0-9]+)?"
_KANJI_DIGITS = f"[{_KANJI}]*(?:・[{_KANJI}]+)?"
_MULTIPLIERS = "(?!千[葉歳代]|万博|百貨|十勝)[十百千万億兆]+"
# One character class comes first, since `re` then skips to the next number several times faster.
_NUMERAL = rf"[0-9{_KANJI}](?:(?<=[0-9]){_DIGITS}|{_KANJI_DIGITS})(?:{_MULTIPLIERS}(?:[0-9]{_DIGITS}|[{_KANJI}]*))*"
# Units that stand before their number. A `#` marks a unit that is not written after one.
_PREFIX_UNIT = re.compile(r"(?:(震度)|(マグニチュードは?|\(m\)は?|(?<![a-z0-9])m)|(?<![a-z0-9])v)$")
_PREFIX_UNITS = {1: "震度", 2: "m#", None: "連覇"}
# These start with a unit but are none, as in U-23日本代表.
_NOT_UNIT = (
    "日本|人[気事物口]|部長|本部|代表|勝利|国[際内]|県警|社長|機関|発[表売生見]|通算|点検|分野|組織|話題|両親|月曜|年金"
)
_UNLISTED_UNIT = "[ァ-ー]+|[a-z]+|[一-鿿]"
_FREQUENT_UNITS = "年月日時分人円%"  # `re` tries the units one by one
_CLOCK = re.compile("(?<![0-9:])[012]?[0-9]:[0-5][0-9](?![0-9:])")
_HALF = re.compile("半(?![ば導島減額数分期壊焼世袖])")
_TOPIC_UNIT = re.compile("(連[勝敗覇続]|[本安]塁?打|セーブ|[得打]点|議席)(?:記録|数)?[をはがも]「?$")  # 連勝を「12」に
_MEASURED_FAMILIES = ("money", "share", "length", "weight", "area", "data")
_INTEGER_UNITS = ("月", "日", "時", "年度", "位", "着", "号", "期", "次", "階", "区")


class Amount(msgspec.Struct, gc=False):
    """A value with its unit."""

    value: float
    step: float  # the value of its last significant digit
    unit: str  # as written; if it is not listed, the character or the run of letters after the numeral
    sizes: dict[str, float]  # the base units that it can be converted to, and the factor to each
    family: str | None  # None if the unit is not listed

    @property
    def is_year(self) -> bool:
        return 1868 <= self.value <= 2100 and (self.unit in ("年", "年度") or not self.family) and not self.value % 1

    def convert_to(self, target: "Amount") -> float | None:
        """Return the value in the unit of `target`, or None if the units are not convertible."""
        for unit, size in target.sizes.items():
            if unit in self.sizes:
                return self.value * self.sizes[unit] / size
        return None


class NumericMention(msgspec.Struct, gc=False):
    """One number in a text."""

    span: tuple[int, int]  # includes the unit if that is listed
    numeral: str
    amount: Amount


def find_numeric_mentions(text: str) -> list[NumericMention]:
    """Return the numbers of the folded `text`, in order."""
    mentions: list[NumericMention] = []
    for match in _compile_patterns()[0].finditer(text):
        numeral, unit, unlisted = match.groups("")
        if numeral > "9~" and unit in ("", "氏") and len(numeral) < 3:
            continue  # 一緒, 千葉, 昭二氏
        start, end = match.span()
        before = text[start - 1 : start]
        if before == "数" and numeral[0] in "十百千":
            continue
        if before in "度ドはm)v" and (prefix := _PREFIX_UNIT.search(text, max(start - 9, 0), start)):
            end = match.end(1) + (unlisted in ("弱", "強"))
            unit = _PREFIX_UNITS[prefix.lastindex] + text[match.end(1) : end]
        elif not unit or unit == "つ":
            end += len(unlisted) * ("ァ" <= unlisted < "一")
            unit = _infer_unit(text, (start, end), numeral, mentions) or unit or unlisted
        if "・" in numeral and _is_list(
            numeral, unit, text.startswith("・", end) or ("a" <= before <= "z" and unit != "m#")
        ):
            first, _, numeral = numeral.partition("・")
            if amount := _parse_amount(first, unit):
                mentions.append(NumericMention((start, start + len(first)), first, amount))
            start += len(first) + 1
        if not (amount := _parse_amount(numeral, unit)):
            continue
        has_half = text[end : end + 1] == "半" and _HALF.match(text, end)
        if has_half and (amount.family == "time" or unit == "歳"):
            amount = msgspec.structs.replace(amount, value=amount.value + HALF_STEP, step=HALF_STEP)
            end += 1
        mentions.append(NumericMention((start, end), numeral, amount))
        if has_half and unit == "時" and (minutes := _parse_amount("30", "分")):
            mentions.append(NumericMention((end, end + 1), "30", minutes))
    return mentions


def _infer_unit(text: str, span: tuple[int, int], numeral: str, earlier: list[NumericMention]) -> str:
    """Return the unit that the context gives to a numeral with no listed unit after it, or else an empty string."""
    start, end = span
    before, after = text[start - 1 : start], text[end : end + 1]
    number_pattern, unit_pattern = _compile_patterns()
    if before == "(" and after in (")", "、"):
        return "歳"
    if ":" in (before, after) and _CLOCK.search(text, max(start - 3, 0), end + 4):
        return "時" if after == ":" else "分"
    if before in ("小", "中", "高") and numeral in "123456":
        return "年"
    if after == "の" and not "a" <= before <= "z" and not "ァ" <= before < "一":  # 18の自治体, but not J1の試合
        return unit[0] if (unit := unit_pattern.match(text, end + 1)) else ""
    if before in "をはがも「" and (topic := _TOPIC_UNIT.search(text, max(start - 8, 0), start)):
        return topic[1]
    if text.startswith(("-", "~", "から"), end) and (upper := number_pattern.search(text, end, end + 16)):
        return upper[2] or "" if upper.start() <= end + 2 else ""
    if earlier and earlier[-1].span[1] == start and earlier[-1].amount.family:
        return f"{earlier[-1].amount.unit}#"  # the 74 of 9秒74
    return ""


def _is_list(numeral: str, unit: str, is_forced: bool) -> bool:
    """Return whether the middle dot in `numeral` separates two numbers (1・2位), and is no decimal point (2・5倍)."""
    if is_forced or unit in _INTEGER_UNITS:
        return True
    first, second = (_parse_amount(part, unit) for part in numeral.split("・", 1))
    if not (first and second) or unit == "m#" or first.family in _MEASURED_FAMILIES:
        return False
    return first.is_year or second.value == first.value + 1


@lru_cache(maxsize=1 << 16)
def _parse_amount(numeral: str, unit: str) -> Amount | None:
    if (parsed := _parse_value_and_step(numeral)) is None:
        return None
    value, step = parsed
    if unit.startswith("震度"):
        grade = {"弱": 0.1, "強": 0.2}.get(unit[2:], 0)
        return Amount(value + grade, 0.01 if grade else 1, "震度", {"震度": 1}, "other")
    family, sizes = _load_units().get(unit, ("other" if unit.endswith("#") else None, {unit[:2]: 1.0} if unit else {}))
    return Amount(value, step, unit, sizes, family)


@lru_cache(maxsize=1 << 15)
def _parse_value_and_step(numeral: str) -> tuple[float, float] | None:
    if (quantity := parse_quantity(make_number_term(numeral, ""))) is None or quantity.unit:
        return None
    return float(quantity.value), 10.0 ** int(quantity.value.normalize().as_tuple().exponent)


@cache
def _load_units() -> dict[str, tuple[str, dict[str, float]]]:
    """Return each unit's `Amount.family` and `Amount.sizes`."""
    units: dict[str, tuple[str, dict[str, float]]] = {}
    for family, *groups in read_word_list("units"):
        for group in groups:
            for entry in (entries := group.split("=")):
                unit, _, size = entry.partition("*")
                units.setdefault(unit, (family, {}))[1][entries[0]] = float(size or 1)
    return units


@cache
def _compile_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return the pattern of a numeral with its listed or unlisted unit, and the pattern of a unit alone."""
    ordered = sorted(_load_units(), key=lambda unit: (unit[0] not in _FREQUENT_UNITS, -len(unit)))
    units = "|".join(re.escape(unit) + "(?![a-z])" * unit.isascii() * unit.isalpha() for unit in ordered)
    return (
        re.compile(f"({_NUMERAL})(?:(?:余り?|あまり)?(?!{_NOT_UNIT})({units})|(?=({_UNLISTED_UNIT})))?"),
        re.compile(f"(?!{_NOT_UNIT})(?:{units})|{_UNLISTED_UNIT}"),
    )
