"""Reads JSON documents: arrays, and objects that span several lines."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, Any

from headweight.base.errors import HeadweightError
from headweight.readers.columns import ReadOptions, is_ninjs
from headweight.readers.rows import Row
from headweight.readers.schema import MAX_ROW_CHARS
from headweight.readers.statuses import parse_status

# For what msgspec refuses but programs write: NaN, raw tabs in strings, several values in a row.
decode_leniently = json.JSONDecoder(strict=False).raw_decode
_SEPARATORS = re.compile(r"[\s,\ufeff\x1a\x1e]*")
_ARRAY_OF_OBJECTS = re.compile(r'"\s*:\s*\[\s*(?=\{)')
_CHUNK_CHARS = 1 << 20
_SAMPLED_ROWS = 20


def read_json_document_rows(stream: IO[str], file: str, options: ReadOptions) -> Iterator[Row]:
    """Yield the rows of a document. An array is streamed one element at a time, each with its line number.

    Raises:
        HeadweightError: The JSON is invalid or truncated, or a value is over `MAX_ROW_CHARS`.
    """
    text = ""
    position = 0
    line = 1
    in_array = False
    in_wrapper = False
    while True:
        start = skip_separators(text, position)
        line += text.count("\n", position, start)
        position = start
        if text.startswith("]" if in_array else "[", position):
            in_array = not in_array
            position += 1
            if in_wrapper:  # The rest of the wrapper is made an object again, so that it is validated and skipped.
                text = '{"":0' + text[position:]
                position = 0
            continue
        try:
            value, end = decode_leniently(text, position)
        except (ValueError, RecursionError) as error:
            rest = text[position:]
            if more := stream.read(max(0, min(max(_CHUNK_CHARS, len(rest)), MAX_ROW_CHARS - len(rest)))):
                text = rest + more
                position = 0
                continue
            if not rest and not in_array:
                return
            if len(rest) < MAX_ROW_CHARS or _is_invalid_before(error, len(text)):
                line += text.count("\n", position, getattr(error, "pos", position))
                cause = getattr(error, "msg", "nested too deeply") if rest else "the array never closes"
                raise HeadweightError(f"{file} line {line}: invalid JSON ({cause}); repair the file") from None
            if in_array or in_wrapper or (first := find_wrapped_array(text, position, options)) is None:
                limit = f"{MAX_ROW_CHARS:,} characters"
                raise HeadweightError(f"{file} line {line}: a value is over the limit of {limit}") from None
            line += text.count("\n", position, first)
            position = first
            in_array = in_wrapper = True
            continue
        rows = [value] if in_array else [] if in_wrapper else unwrap_rows(value, options)
        in_wrapper = in_wrapper and in_array
        for row in rows:
            yield file, line, row, text[position:end] if len(rows) == 1 else None
        line += text.count("\n", position, end)
        position = end


def unwrap_rows(value: Any, options: ReadOptions) -> list[Any]:
    """Return the rows in an array or in a wrapper such as {"articles": [...]}. Any other value is itself one row."""
    if isinstance(value, list):
        return value if value and isinstance(value[0], dict) else [value]
    if isinstance(value, dict):
        lists = [inner for inner in value.values() if type(inner) is list and inner and type(inner[0]) is dict]
        lists = [inner for inner in lists if any(_is_row(row, options) for row in inner[:_SAMPLED_ROWS])]
        if len(lists) == 1 and not _is_filled_row(value, options):
            return lists[0]
    return [value]


def find_wrapped_array(text: str, position: int, options: ReadOptions) -> int | None:
    """Return the offset of the first row if the object at `position` is a wrapper, else None."""
    for found in islice(_ARRAY_OF_OBJECTS.finditer(text, position), _SAMPLED_ROWS):
        with suppress(ValueError, RecursionError):
            wrapper, _ = decode_leniently(text[position : found.end()] + "]}")
            if _is_row(decode_leniently(text, found.end())[0], options) and not _is_filled_row(wrapper, options):
                return found.end()
    return None


def skip_separators(text: str, position: int) -> int:
    """Return the offset of the first character from `position` on that is not whitespace or a separator."""
    separators = _SEPARATORS.match(text, position)
    return separators.end() if separators else position


def _is_invalid_before(error: Exception, end: int) -> bool:
    """Return whether the JSON is invalid before `end`, and not merely incomplete there.

    The decoder reports an incomplete string at its start, and an incomplete literal a few characters back.
    """
    return getattr(error, "pos", 0) < end - 20 and not str(error).startswith("Unterminated string")


def _is_row(value: Any, options: ReadOptions) -> bool:
    """Return whether `value` has the keys of an article or a withdrawal."""
    if type(value) is not dict:
        return False
    found = options.match_fields(value)
    withdraws = (found["id"] or found["url"]) and parse_status(value.get(found["status"] or found["ambiguous_status"]))
    return found[options.required] is not None or bool(withdraws) or is_ninjs(value)


def _is_filled_row(value: dict[str, Any], options: ReadOptions) -> bool:
    """Return whether `value` itself has text in the required field."""
    columns = options.locate_fields(value)[options.required]
    return is_ninjs(value) or any(isinstance(column.get_value(value), str) for column in columns)
