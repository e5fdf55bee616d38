"""Reads JSON Lines."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from headweight.readers.columns import ReadOptions
from headweight.readers.formats.json_documents import decode_leniently, find_wrapped_array, skip_separators, unwrap_rows
from headweight.readers.rows import InvalidRow, Row
from headweight.readers.schema import MAX_ROW_CHARS
from headweight.readers.streams import raise_if_truncated
from headweight.readers.values import INVALID_TEXT

_decode = msgspec.json.Decoder().decode
_TOO_LONG = InvalidRow(f"too long: the line is over the limit of {MAX_ROW_CHARS:,} bytes")


def is_json_lines(head: str, options: ReadOptions) -> bool:
    """Return whether JSON that starts with `head` has one value a line, even if some lines are invalid."""
    head = head.lstrip()
    if re.match(r"\[\s*[{\[\]\"]", head):
        return False
    if "\n" not in head and not head.endswith("}") and find_wrapped_array(head, 0, options) is not None:
        return False  # A whole archive on one line, which is streamed one article at a time.
    has_object_line = bool(re.search(r"^\{.*\}[ \t,]*\r?$", head, re.MULTILINE))
    return has_object_line or not re.match(r"\{[ \t]*[\r\n]|.*[\[,]\r?\n", head)


def read_json_line_rows(
    lines: Iterable[bytes | str], file: str, options: ReadOptions, first_line: int = 1
) -> Iterator[Row]:
    """Yield the rows in `lines`, which include their line endings and are numbered from `first_line`.

    Raises:
        HeadweightError: An invalid line has no line ending, so the file was truncated.
    """
    for number, line in enumerate(lines, first_line):
        if len(line) > MAX_ROW_CHARS:
            yield file, number, _TOO_LONG, line
            continue
        try:
            value = _decode(line)
        except (ValueError, RecursionError):
            values = _parse_values(line)
            if values and isinstance(values[0], InvalidRow) and _is_truncated(line):
                raise_if_truncated(file, number, options)
        else:
            if type(value) is dict:
                for inner in value.values():
                    if type(inner) is list and inner and type(inner[0]) is dict:
                        break  # It may be a wrapper of rows.
                else:
                    yield file, number, value, line
                    continue
            values = [value]
        rows = [row for value in values for row in unwrap_rows(value, options)]
        for row in rows:
            yield file, number, row, line if len(rows) == 1 else None


def _parse_values(line: bytes | str) -> list[Any]:
    """Return all the values on a line that strict JSON refuses, or one `InvalidRow`."""
    values = []
    position = 0
    try:
        text = line.decode() if isinstance(line, bytes) else line
        text = text.removeprefix("\ufeff").rstrip("\r\n")
        while (position := skip_separators(text, position)) < len(text):
            value, position = decode_leniently(text, position)
            values.append(value)
    except UnicodeError:
        return [InvalidRow(INVALID_TEXT)]
    except (ValueError, RecursionError) as error:
        return [InvalidRow(f"invalid JSON: {error}".replace("line 1 ", ""))]
    return values


def _is_truncated(line: bytes | str) -> bool:
    """A last line that is invalid only for a damaged byte is complete."""
    text = line.decode(errors="replace") if isinstance(line, bytes) else line
    is_started = text.lstrip("\ufeff \t").startswith(("{", "["))
    return is_started and not text.endswith(("\n", "\r")) and isinstance(_parse_values(text)[0], InvalidRow)
