"""Parses Arabic and kanji numerals, and formats each value in one canonical spelling."""

import re
from decimal import Decimal
from typing import NamedTuple

NUMERAL_CHARACTERS = "0123456789〇零一二三四五六七八九十百千万億兆"
_DIGITS = str.maketrans("〇零一二三四五六七八九・", "00123456789.", ",")
_MYRIADS = {"兆": 10**12, "億": 10**8, "万": 10**4}
_MULTIPLIERS = {"千": 1000, "百": 100, "十": 10}
_DECIMAL = r"[0-9]+(?:\.[0-9]+)?"
_GROUP = "".join(rf"(?:(?:{_DECIMAL})?{multiplier})?" for multiplier in _MULTIPLIERS) + rf"(?:{_DECIMAL})?"
_NUMERAL = re.compile("".join(rf"(?:({_GROUP}){myriad})?" for myriad in _MYRIADS) + f"({_GROUP})")
_PART = re.compile(rf"({_DECIMAL})?([千百十])|({_DECIMAL})")
_TERM = re.compile(r"([0-9][0-9.万億兆]*)(.*)")
# No quantity is longer; codes and digit strings stay as they are written.
_MAX_NUMERAL_LENGTH = 24
_DIGITS_BELOW_MYRIAD = 4

_UNIT_SPELLINGS = {
    "%": "パーセント",
    "歳": "才",
    "人": "名",
    "km": "キロメートル",
    "kg": "キログラム",
    "m": "メートル",
    "cm": "センチ センチメートル",
    "mm": "ミリメートル",
    "g": "グラム",
} | {f"か{noun}": " ".join(ka + noun for ka in "ヶヵカケ箇個") for noun in "月国所年"}
_UNIT_OF = {spelling: unit for unit, spellings in _UNIT_SPELLINGS.items() for spelling in spellings.split()}
# Units that UniDic does not mark as counters.
UNITS = frozenset(
    [*_UNIT_SPELLINGS, *_UNIT_OF, *"分 時間 世帯 位 社 勝 敗 票 議席 打 ha t kW GB MB TB GHz MHz ml".split()]  # noqa: SIM905
)


class Quantity(NamedTuple):
    value: Decimal
    unit: str


def make_number_term(numeral: str, unit: str) -> str:
    """Return the term for a numeral and its unit: `1.2万` and `12,000`, with `人`, both give `1万2000人`."""
    # Most numerals are a few digits, which need no arithmetic.
    if len(numeral) <= _DIGITS_BELOW_MYRIAD and numeral.isascii() and numeral.isdigit():
        return str(int(numeral)) + _UNIT_OF.get(unit, unit)
    value = _parse_numeral(numeral)
    return (numeral if value is None else _format_value(value)) + _UNIT_OF.get(unit, unit)


def parse_quantity(term: str) -> Quantity | None:
    """Return the value and unit of a term from `make_number_term`, or None if `term` is no number."""
    parts = _TERM.fullmatch(term)
    if parts is None or (value := _parse_numeral(parts[1])) is None:
        return None
    return Quantity(value, parts[2])


def _parse_numeral(numeral: str) -> Decimal | None:
    if len(numeral) > _MAX_NUMERAL_LENGTH:
        return None
    if numeral.isascii() and numeral.isdigit():
        return Decimal(numeral)
    if (groups := _NUMERAL.fullmatch(numeral.translate(_DIGITS))) is None:
        return None
    scales = [*_MYRIADS.values(), 1]
    total = Decimal(0)
    for group, scale in zip(groups.groups(), scales, strict=True):
        if group == "" and scale > 1:
            total += scale
        for digits, multiplier, ones in _PART.findall(group or ""):
            total += Decimal(digits or ones or 1) * _MULTIPLIERS.get(multiplier, 1) * scale
    return total


def _format_value(value: Decimal) -> str:
    spelling = ""
    for myriad, scale in _MYRIADS.items():
        if value >= scale:
            spelling += f"{int(value // scale)}{myriad}"
            value %= scale
    return spelling + (f"{value.normalize():f}" if value or not spelling else "")
