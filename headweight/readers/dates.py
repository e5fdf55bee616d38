"""Parses dates as people and programs write them, to microseconds since 1970. A time with no zone is Japan time."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from functools import cache, lru_cache

from headweight.base.progress import log
from headweight.text.japan import ERA_YEAR_OFFSETS, JAPAN

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EXCEL_EPOCH = datetime(1899, 12, 30)
_MICROSECOND = timedelta(microseconds=1)
_YEARS = range(1800, 2200)
_MAX_CHARS = 100

_ERA_OFFSETS = ERA_YEAR_OFFSETS | {era[0]: year for era, year in ERA_YEAR_OFFSETS.items()}
_ERA_OFFSETS |= dict(zip("mtshr", ERA_YEAR_OFFSETS.values(), strict=True))
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_MONTH_AND_DAY = r" ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)(?: ?日)?"
_TIME_AND_ZONE = (
    r"(?:[ t,]*(?P<half>午前|午後|am|pm)? ?(?P<hour>\d\d?)[:時](?:(?P<minute>\d\d?)[:分]?"
    r"(?:(?P<second>\d\d?(?:\.\d+)?)秒?)?)? ?(?P<meridiem>am|pm)?)?"
    r" ?(?P<zone>z|utc?|gmt|jst|[ecmp][sd]t)? ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
    r"(?: ?\((?P<comment>jst|utc|gmt|日本時間|日本標準時)\))?"
)
_FORMS = (
    rf"(?P<year>\d{{4}}){_MONTH_AND_DAY}",
    rf"(?P<era>{'|'.join(_ERA_OFFSETS)})\.? ?(?P<year>\d\d?|元){_MONTH_AND_DAY}",
    r"(?P<first>\d\d?)[-/.](?P<other>\d\d?)[-/.](?P<year>\d{4})",
    rf"(?P<day>\d\d?)[ -]{_MONTH}[ ,-]+(?P<year>\d{{4}})",
    rf"(?P<day>\d\d?)[ -]{_MONTH}[ -](?P<short_year>\d\d)(?= \d\d?:)",  # RFC 822, which feeds use
    rf"{_MONTH} (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}})",
)
_WEEKDAY = r"\([月火水木金土日祝・]+(?:曜日?)?\)|[月火水木金土日]曜日?|\(?\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,)]*"
# What is written around a date: 最終更新：, 配信, 東京朝刊 3頁, and the year again in the other calendar.
_ANNOTATION = re.compile(
    r"[(\[【]?(?:最終|初回|記事)?(?:配信|更新|公開|掲載|投稿|発表|発行|作成|時点|現在|ごろ|頃|付け?)"
    r"(?:日時?|時刻)?[)\]】]? ?:?"
    r"|^(?:published|updated|posted)(?: on| at)?:?"
    r"|[(\[【]?(?:(?![日時分])[^\W\d]){0,10} ?(?:[朝夕]刊|号外)(?: ?第?\d{1,2} ?(?:頁|面|ページ|版))*[)\]】]?"
    rf"|(?<=[\d年]) ?\((?:(?:{'|'.join(_ERA_OFFSETS)})(?:\d\d?|元)|\d{{4}})年?\) ?(?=年?\d)"
)
# A second date that gives the time of an update: 2020/1/30 7:01 (2020/1/30 9:49更新)
_UPDATE_NOTE = re.compile(
    r"(?P<first>.*?\d.*?[^\s/|(])"
    r"(?: ?\((?P<enclosed>[^()]*(?:\(.\))?[^()]*更新[^()]*(?:\(.\))?[^()]*)\)|[ /|]+(?P<labelled>(?:最終)?更新.*\d.*)"
    r"|(?<=[開信載])[ /|]+(?P<trailing>\d.*更新))"
)
_WITHOUT_YEAR = re.compile(r"\d\d?月\d\d?日|\d\d?/\d\d?(?: ?\(.\)| \d\d?:)")
_MISSING_VALUES = ("", "-", "null", "none", "nan", "nat", "na", "n/a", "#n/a", "\\n")
# RFC 822's zones, in hours from UTC.
_ZONES = {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_ZONES |= dict.fromkeys(("z", "ut", "utc", "gmt"), 0)
_KANJI_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_HINT = "write it like 2024-01-05"


class _AmbiguousDateError(ValueError):
    """The order of day, month and year is unknown."""


def parse_date(value: object) -> int | None:
    """Return the first time of `parse_date_pair`."""
    return parse_date_pair(value)[0]


def parse_date_pair(value: object) -> tuple[int | None, int | None]:
    """Return the time that `value` gives, and the time of an update if one is noted after it.

    A missing value, or a date with no year, gives None.

    Raises:
        ValueError: `value` is not a date, or is ambiguous. The message is the cause of the row's rejection.
    """
    if isinstance(value, str):
        return _parse_text(value[:_MAX_CHARS])
    if isinstance(value, datetime):
        return _to_microseconds(value), None
    if isinstance(value, date):
        return _to_microseconds(datetime(value.year, value.month, value.day)), None
    return (None, None) if value is None else _parse_text(str(value)[:_MAX_CHARS])


def is_date(text: str | None) -> bool:
    """Return whether `text` is a date with a year, and nothing else."""
    with suppress(ValueError):
        return text is not None and not _WITHOUT_YEAR.match(text) and parse_date(text) is not None
    return False


@lru_cache(maxsize=8192)
def _parse_text(given: str) -> tuple[int | None, int | None]:
    if given[4:5] == "-":
        with suppress(ValueError):
            return _to_microseconds(datetime.fromisoformat(given)), None
    text = " ".join(unicodedata.normalize("NFKC", given).split())
    if text.lower() in _MISSING_VALUES or text[:10] == "0000-00-00":
        return None, None
    update = None
    if "更新" in text and (note := _UPDATE_NOTE.fullmatch(text)):
        text, update = note["first"], _remove_annotations(note[str(note.lastgroup)])
    text = _remove_annotations(text)
    if _WITHOUT_YEAR.match(text):  # As Japanese Excel saves a typed date, and as portals show one.
        _warn_of_missing_years()
        return None, None
    try:
        moment = _parse_datetime(text)
        return _to_microseconds(moment), _parse_update(update, moment) if update else None
    except _AmbiguousDateError:
        raise ValueError(f"ambiguous date: {given!r} can be read in more than one order; {_HINT}") from None
    except (ValueError, OverflowError):
        raise ValueError(f"unreadable date: {given!r}; {_HINT}") from None


def _remove_annotations(text: str) -> str:
    return _ANNOTATION.sub("", text.lower()).strip().upper() if not text.isascii() or text[:1].isalpha() else text


def _parse_update(text: str, published: datetime) -> int | None:
    """An update may omit its year or its whole date. One such as 2時間前 gives None."""
    separator = "年" if "月" in text else "/"
    for prefix in ("", f"{published.year}{separator}", f"{published.year + 1}{separator}", f"{published:%Y/%m/%d} "):
        with suppress(ValueError, OverflowError):
            if (updated := _to_microseconds(_parse_datetime(prefix + text))) >= _to_microseconds(published):
                return updated
    return None


@cache
def _warn_of_missing_years() -> None:
    log.warning("dates such as 1月5日 have no year, so their articles count as undated")


def _to_microseconds(moment: datetime) -> int:
    if moment.year not in _YEARS:
        raise ValueError(f"unreadable date: the year {moment.year} is out of range")
    return ((moment if moment.tzinfo else moment.replace(tzinfo=JAPAN)) - _EPOCH) // _MICROSECOND


def _parse_datetime(text: str) -> datetime:
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return _parse_numeric_date(text)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    text = re.sub(_WEEKDAY, "", text.lower()).strip().translate(_KANJI_DIGITS)
    text = re.sub(r"(\d?)十(\d?)", lambda tens: (tens[1] or "1") + (tens[2] or "0"), text)
    text = text.replace("正午", " 12:00").replace("時半", "時30分").replace("零時", "0時")
    for form in _FORMS:
        if found := re.fullmatch(form + r"(?!\d)" + _TIME_AND_ZONE, text):
            parts = {name: part for name, part in found.groupdict().items() if part}
            return _build_date(parts).replace(tzinfo=_build_timezone(parts)) + _build_time_of_day(parts)
    raise _AmbiguousDateError if re.match(r"\d\d?[-/.]\d\d?[-/.]\d\d?\b", text) else ValueError


def _parse_numeric_date(text: str) -> datetime:
    """The number of digits distinguishes a spreadsheet's day number, 20240105 and Unix time."""
    digits = text.partition(".")[0]
    if len(digits) == 5:
        return _EXCEL_EPOCH + timedelta(seconds=round(float(text) * 86400))
    # As Unix time, ten or twelve digits that start with 19 or 20 would be in the 2030s or in 1976.
    if len(digits) in (8, 14) or (len(digits) in (10, 12) and digits.startswith(("19", "20"))):
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:]:0<6}")
    if len(digits) in (9, 10):
        return _EPOCH + timedelta(seconds=float(text))
    if len(digits) in (12, 13):
        return _EPOCH + timedelta(milliseconds=int(digits))
    raise ValueError


def _build_date(parts: dict[str, str]) -> datetime:
    if short_year := parts.get("short_year"):
        parts = parts | {"year": ("20" if short_year < "50" else "19") + short_year}
    year = int(parts["year"].replace("元", "1")) + _ERA_OFFSETS.get(parts.get("era", ""), 0)
    if "first" in parts:
        month, day = sorted((int(parts["first"]), int(parts["other"])))
        if month < day <= 12:
            raise _AmbiguousDateError
        return datetime(year, month, day)
    month = _MONTHS.index(parts["month"]) + 1 if parts["month"] in _MONTHS else int(parts["month"])
    return datetime(year, month, int(parts["day"]))


def _build_time_of_day(parts: dict[str, str]) -> timedelta:
    hour, minute, second = (float(parts.get(name, 0)) for name in ("hour", "minute", "second"))
    if half := parts.get("half") or parts.get("meridiem"):
        hour = hour % 12 + (12 if half in ("午後", "pm") else 0)
    if hour >= 30 or minute >= 60 or second >= 61:  # Broadcasters write 25:30 for half past one at night.
        raise ValueError
    return timedelta(hours=hour, minutes=minute, seconds=second)


def _build_timezone(parts: dict[str, str]) -> timezone:
    if "sign" not in parts:
        name = parts.get("zone") or parts.get("comment")
        return timezone(timedelta(hours=_ZONES[name])) if name in _ZONES else JAPAN
    offset = timedelta(hours=int(parts["hours"]), minutes=int(parts.get("minutes", 0)))
    return timezone(offset if parts["sign"] == "+" else -offset)
