"""Reads Movable Type's export format, which Hatena Blog, livedoor Blog and others also write.

A line of eight hyphens ends an entry, and a line of five ends a section. The first section has lines of `KEY: value`,
and each later one is `KEY:` followed by its text.
"""

import re
from collections.abc import Iterator
from typing import IO

from headweight.readers.columns import ReadOptions
from headweight.readers.markup import convert_html_to_text, convert_if_html
from headweight.readers.rows import ParsedItem, Row
from headweight.readers.streams import iter_bounded_lines, raise_if_truncated

_SECTION_END = re.compile(r"^-----[ \t]*$\n?(?=\s*(?:[A-Z][A-Z _]+:|-----|\Z))", re.MULTILINE)
_FIELD = re.compile(r"^([A-Z][A-Z _]+):[ \t]*(.*)", re.MULTILINE)
_ENTRY_START = re.compile(r"[A-Z][A-Z _]+:")
_MONTH_FIRST_DATE = re.compile(r"^(\d\d?)/(\d\d?)/(\d{4})")


def read_movable_type_rows(stream: IO[str], file: str, options: ReadOptions) -> Iterator[Row]:
    """Yield a row for each entry. Comments and trackbacks are left out."""
    lines: list[str] = []
    first_line = number = 1
    last_text = line = ""
    for number, line in enumerate(iter_bounded_lines(stream), 1):
        text = line.strip("\r\n\ufeff")
        # A body may have its own rule of eight hyphens, but the entry's follows the end of a section or a field.
        if lines and last_text == "--------" and _ENTRY_START.match(text):
            yield file, first_line, _build_item("\n".join(lines)), "\n".join(lines)
            lines = []
        last_text = text.strip() or last_text
        if lines or _ENTRY_START.match(text):
            first_line = first_line if lines else number
            lines.append(text)
    if not last_text.startswith("-----") and not line.endswith(("\n", "\r")):
        raise_if_truncated(file, number, options)
    yield file, first_line, _build_item("\n".join(lines)), "\n".join(lines)


def _build_item(entry: str) -> ParsedItem:
    header, *sections = _SECTION_END.split(entry.rstrip().removesuffix("\n--------"))
    values = {key: value.strip() for key, value in reversed(_FIELD.findall(header))}
    for section in sections:
        key, _, text = section.lstrip().partition(":")
        values.setdefault(key, text.strip("\n "))
    texts = (values.get(key, "") for key in ("BODY", "EXTENDED BODY"))
    convert = convert_if_html if "markdown" in values.get("CONVERT BREAKS", "") else convert_html_to_text
    published = _MONTH_FIRST_DATE.sub(r"\3-\1-\2", values.get("DATE", ""))
    # An export has no ids, and a basename such as post_1 recurs in every blog.
    basename = values.get("BASENAME")
    fields = {
        "id": values.get("UNIQUE URL") or (basename and f"{''.join(filter(str.isdigit, published))}/{basename}"),
        "headline": values.get("TITLE", ""),
        "body": "\n\n".join(filter(None, map(convert, texts))),
        "published": published,
        "status": "publish" if values.get("STATUS", "publish").lower().startswith("publish") else "draft",
    }
    return ParsedItem(fields, values)
