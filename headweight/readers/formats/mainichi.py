"""Reads the Mainichi Shimbun's tagged corpus, in which each line is a tag such as ＼Ｔ１＼ and its value."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import IO

from headweight.readers.columns import ReadOptions
from headweight.readers.rows import InvalidRow, ParsedItem, Row
from headweight.readers.streams import iter_bounded_lines, raise_if_truncated

_TAG = re.compile(r"\s*[＼\\￥¥](\w\w)[＼\\￥¥]")
_REMOVED_BODY = re.compile("【[^】]*本文は表示できません】")


def read_mainichi_rows(stream: IO[str], file: str, options: ReadOptions) -> Iterator[Row]:
    """Yield a row for each article. The tag that opens the file opens every article."""
    first_tag = tag = line = ""
    first_line = number = 1
    lines: list[str] = []
    values: dict[str, list[str]] = defaultdict(list)
    for number, line in enumerate(iter_bounded_lines(stream), 1):
        text = line.strip("\r\n\x1a\ufeff \t")
        if found := _TAG.match(text):
            tag = unicodedata.normalize("NFKC", found[1])
            first_tag = first_tag or tag
            if tag == first_tag:
                if values:
                    yield file, first_line, _build_item(values), "".join(lines)
                first_line, lines, values = number, [], defaultdict(list)
            values[tag].append(text[found.end() :])
        elif text.strip() and tag:
            values[tag][-1] += text
        lines.append(line)
    if not line.endswith(("\n", "\r", "\x1a")) and (tag == "T2" or "T2" not in values) and line[-1:].isalnum():
        raise_if_truncated(file, number, options)
    yield file, first_line, _build_item(values), "".join(lines)


def _build_item(values: dict[str, list[str]]) -> ParsedItem | InvalidRow:
    """ID restarts each year, but C0 is the date and a serial number. AF is the date, edition and page."""
    codes = {tag: unicodedata.normalize("NFKC", "".join(values.get(tag, ()))).strip() for tag in ("ID", "C0", "AF")}
    date = re.match(r"(\d{8}|\d{6})(?!\d)", codes["AF"]) or re.match(r"(\d{6})\d{3}$", codes["C0"])
    published = date and date[1]
    if published and len(published) == 6:
        published = ("20" if published < "50" else "19") + published
    body = "\n".join(values.get("T2", ()))
    if _REMOVED_BODY.fullmatch(body.strip()):
        return InvalidRow("no body: the publisher removed it from the corpus")
    headline, *subheadlines = values.get("T1") or [""]
    article_id = codes["C0"] or "-".join(filter(None, (published, codes["ID"])))
    fields = {"id": article_id, "headline": headline, "subheadline": subheadlines, "body": body, "published": published}
    return ParsedItem(fields, {tag: texts if texts[1:] else texts[0] for tag, texts in values.items() if tag != "ID"})
