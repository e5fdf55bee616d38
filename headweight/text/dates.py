"""Finds the dates of a folded text that state their weekday, and works out which weekdays they can fall on."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from headweight.text.japan import ERA_YEAR_OFFSETS

WEEKDAYS = "月火水木金土日"  # in the order of `date.weekday`
_ENCLOSED = "㈪㈫㈬㈭㈮㈯㈰"
_YEAR = rf"(?:(?P<era>{'|'.join(ERA_YEAR_OFFSETS)})(?P<era_year>[0-9]{{1,2}}|元)|(?P<year>[12][0-9]{{3}}))"
# One character class comes first, since `re` then skips to the next candidate several times faster.
_WEEKDAY = re.compile(
    rf"[(曜{_ENCLOSED}](?:(?<=\()[{WEEKDAYS}](?:曜日?)?(?:\)|(?=[、,/祝休]))|(?<=[{WEEKDAYS}]曜)日?|(?<![(曜]))"
)
# It is matched backwards from a weekday: 2024年6月9日(, 6/9(, 9日の.
_DATE_BEFORE = re.compile(
    rf"(?<![0-9])(?:{_YEAR}(?:\([^()]{{1,8}}\))?[年/.] ?)?(?:(?P<month>[0-9]{{1,2}})(?:月|(?P<slash>[/.])) ?)?"
    r"(?<![0-9])(?P<day>[0-9]{1,2})(?(slash)|日)[ ・の]?\(?$"
)
_ANY_YEAR = re.compile(rf"{_YEAR}[年/]")
_ANY_MONTH = re.compile("(?<![0-9])(1[0-2]|0?[1-9])[月/]")
_RELATIVE_YEARS = {"来年": 1, "翌年": 1, "再来年": 2, "昨年": -1, "去年": -1, "前年": -1, "一昨年": -2, "おととし": -2}
_RELATIVE_MONTHS = {"来月": 1, "翌月": 1, "再来月": 2, "先月": -1, "前月": -1}
_LOOKBEHIND = 24
MAX_CONTEXT_LENGTH = 2000  # of the text that a date takes its year and month from
_MAX_DAYS_AWAY = 245  # of a date with no year from the day of publication


class DatedWeekday(NamedTuple):
    start: int  # of the date
    end: int  # of the weekday, with its bracket or 曜
    offset: int  # of the weekday's character
    year: int | None
    month: int | None
    day: int
    weekday: int  # as written


def find_dated_weekdays(text: str) -> Iterator[DatedWeekday]:
    """Yield each date of `text` that is followed by a weekday, as in 6月9日(日), 6/9(日) and 9日の日曜."""
    for weekday in _WEEKDAY.finditer(text):
        offset = weekday.start() + {"(": 1, "曜": -1}.get(weekday[0][0], 0)
        if match := _DATE_BEFORE.search(text, max(offset - _LOOKBEHIND, 0), offset):
            month = int(match["month"]) if match["month"] else None
            number = (WEEKDAYS + _ENCLOSED).index(text[offset]) % 7
            yield DatedWeekday(
                match.start(), weekday.end(), offset, _parse_year(match), month, int(match["day"]), number
            )


def list_possible_weekdays(dated: DatedWeekday, context: str, published: date | None) -> set[int]:
    """Return the weekdays of every date that `dated` may mean, or an empty set if its year is unknown.

    A missing year or month may be any that `context` names, or one that puts the date near `published`.
    """
    if dated.year and dated.month:
        return {day.weekday() for day in _iter_dates({dated.year}, {dated.month}, dated.day)}
    if published is None:
        return set()
    years = {year for match in _ANY_YEAR.finditer(context) if (year := _parse_year(match))}
    years |= {published.year + shift for word, shift in _RELATIVE_YEARS.items() if word in context}
    months = {dated.month} if dated.month else set(map(int, _ANY_MONTH.findall(context)))
    shifts = (shift for word, shift in _RELATIVE_MONTHS.items() if word in context and not dated.month)
    months |= {(published.month + shift - 1) % 12 + 1 for shift in shifts}
    near_years = {published.year + shift for shift in (-1, 0, 1)}
    days = list(_iter_dates(years, months, dated.day))
    days += (day for day in _iter_dates(near_years, months, dated.day) if abs(day - published).days <= _MAX_DAYS_AWAY)
    if not dated.month:
        days += (day for day in _iter_dates(near_years, set(range(1, 13)), dated.day) if abs(day - published).days < 28)
    return {day.weekday() for day in days}


def _parse_year(match: re.Match[str]) -> int | None:
    if match["era"]:
        return ERA_YEAR_OFFSETS[match["era"]] + int(match["era_year"].replace("元", "1"))
    return int(match["year"]) if match["year"] else None


def _iter_dates(years: set[int], months: set[int], day: int) -> Iterator[date]:
    for year in years:
        for month in months:
            with suppress(ValueError):
                yield date(year, month, day)
