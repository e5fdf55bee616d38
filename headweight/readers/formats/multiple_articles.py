"""Detects a file that holds several articles in a layout that has no reader, so that they are never read as one."""

import re
import unicodedata
from collections import Counter
from itertools import groupby
from typing import NoReturn

from headweight.base.errors import HeadweightError
from headweight.readers.dates import is_date

_MAX_HEADING_CHARS = 100
_RULE = r"[-=_*＊＝－―─━◆■]{4,}+|\f"
_LABEL = (
    r"[【\[<＜■◆●]?(?P<label>見出し?|タイトル|題名|本文|記事本文|記事ID|記事番号|headline|title|body)[】\]>＞:：\t]"
)
_DATE = r"(?:\d{4}|(?:令和|平成|昭和)\d\d?)[-/.年] ?\d\d?[-/.月] ?\d\d?"
# Text with none of these needs no further look.
_POSSIBLE_BOUNDARY = re.compile(
    rf"\n(?:[ \t　]*+(?:{_RULE}|{_LABEL})|[^\n。]{{0,40}}?\d[-/.年／] ?\d\d?[-/.月／])|\f", re.I
)
_RULE_LINE = re.compile(rf"\s*(?:{_RULE})\s*")
_LABEL_START = re.compile(_LABEL, re.IGNORECASE)
_DATE_IN_LINE = re.compile(_DATE)
_CITATION = re.compile(
    r"[朝夕]刊|新聞|\d ?(?:ページ|頁|文字)|配信|掲載日|発行日|公開日|^.?(?:日付|date)\W", re.IGNORECASE
)


def check_single_article(text: str, file: str) -> None:
    """Raise `HeadweightError` if `text` plainly holds several articles.

    It does if a label such as 見出し： recurs, or if the text opens with a headline and a later one has the same marks:
    its own date, or a rule above it. A single article's subheads have no dates, and rarely all follow rules.
    """
    if not _POSSIBLE_BOUNDARY.search(text):
        return
    lines = [unicodedata.normalize("NFKC", line[:500]) for line in text.replace("\f", "\n----\n").splitlines()]
    lines = [line.strip() for line in lines if line.strip()]
    labels = Counter(found["label"].lower() for found in map(_LABEL_START.match, lines) if found)
    groups = [(is_prose, list(group)) for is_prose, group in groupby(lines, _is_prose)]
    headers = [group for is_prose, group in groups[:-1] if not is_prose]
    if not groups or len(headers) < 2:
        return
    for label, count in labels.items():
        if count > 1 and any(_LABEL_START.match(line) for line in [*groups[0][1][:3], *headers[0]]):
            raise_several_articles(file, f"the label {label!r} {count} times")
    if groups[0][0] or not any(map(is_heading_line, headers[0])):
        return
    headed = [header for header in headers if any(is_heading_line(line) and not _is_dateline(line) for line in header)]
    dated = [header for header in headed if any(map(_is_dateline, header))]
    if dated[1:] and dated[0] is headers[0]:
        raise_several_articles(file, f"{len(dated)} headlines with their own dates")
    ruled = [header for header in headed if header is not headers[0] and any(map(_RULE_LINE.fullmatch, header))]
    if ruled[1:] and len(ruled) == len(headed) - 1:
        raise_several_articles(file, f"{len(ruled) + 1} headlines separated by rules")


def raise_several_articles(file: str, evidence: str) -> NoReturn:
    """Raise the `HeadweightError` for a file that has the `evidence` of several articles."""
    raise HeadweightError(
        f"{file}: it holds several articles ({evidence}) in an unknown layout; "
        "save each in its own file, or export them as CSV or JSON"
    )


def is_heading_line(line: str) -> bool:
    """Return whether `line` could be a headline: short, with words but no full stop."""
    return len(line) <= _MAX_HEADING_CHARS and not _is_prose(line) and sum(map(str.isalpha, line)) > 3


def _is_prose(line: str) -> bool:
    return "。" in line or "．" in line[-1:] or len(line) > 2 * _MAX_HEADING_CHARS


def _is_dateline(line: str) -> bool:
    return bool(_DATE_IN_LINE.search(line) and (_CITATION.search(line) or is_date(line)))
