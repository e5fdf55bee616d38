"""Reads plain text: one article a file, an article of the livedoor corpus, or one id or headline a line."""

import re
from collections.abc import Iterator
from typing import IO, Any

from headweight.readers.columns import ReadOptions
from headweight.readers.formats.multiple_articles import check_single_article, raise_several_articles
from headweight.readers.markup import convert_if_html
from headweight.readers.origins import make_file_item
from headweight.readers.rows import InvalidRow, ParsedItem, Row
from headweight.readers.schema import MAX_CHARS
from headweight.readers.sources import TABLE_SUFFIXES, Source, get_suffix, split_name
from headweight.readers.streams import iter_bounded_lines

_LIVEDOOR_HEADER = re.compile(r"https?://\S+\r?\n(\d{4}-\d\d-\d\dT\S+)\r?\n([^\r\n]*)(?:\r?\n|$)")
_FURTHER_HEADER = re.compile(r"\nhttps?://\S+\r?\n\d{4}-\d\d-\d\dT")
_MAX_FILE_CHARS = MAX_CHARS + 10_000  # with room for that header


def read_text_rows(stream: IO[str], source: Source, options: ReadOptions) -> Iterator[Row]:
    """Yield the file's rows. Raise `HeadweightError` if it holds several articles."""
    if options.required != "body":
        yield from _read_list_rows(stream, source.file, options)
        return
    text = stream.read(_MAX_FILE_CHARS)
    item: Any
    if len(text) == _MAX_FILE_CHARS:
        item = InvalidRow(f"too long: the body has more than the limit of {MAX_CHARS:,} characters")
    elif header := _LIVEDOOR_HEADER.match(text):
        if _FURTHER_HEADER.search(text, header.end()):
            raise_several_articles(source.file, "several of the livedoor corpus's headers")
        name = split_name(source.relative)[0].rpartition("/")[2]
        item = ParsedItem({"id": name, "published": header[1], "headline": header[2], "body": text[header.end() :]})
    elif text or source.relative:
        item = make_file_item(source, text, {"body": convert_if_html(text)}, {})
        check_single_article(item.fields["body"], source.file)
    else:  # Empty standard input.
        return
    yield source.file, 1, item, text


def _read_list_rows(stream: IO[str], file: str, options: ReadOptions) -> Iterator[Row]:
    column = options.accepted_names[options.required][0]
    lines = ((number, text) for number, text in enumerate(iter_bounded_lines(stream), 1) if text.strip())
    for index, (number, text) in enumerate(lines):
        if get_suffix(file) in TABLE_SUFFIXES and (quoted := re.fullmatch(r'"(.*)"', text.strip())):
            text = quoted[1].replace('""', '"')
        if index or options.match_fields([text])[options.required] is None:  # The first line may be a header.
            yield file, number, {column: text}, text
