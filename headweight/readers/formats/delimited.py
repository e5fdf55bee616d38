"""Reads CSV and TSV."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import IO, NamedTuple

from headweight.base.errors import HeadweightError
from headweight.readers.columns import ReadOptions
from headweight.readers.formats.grids import MAX_HEADER_ROW, GridRow, read_grid_rows, score_header
from headweight.readers.rows import Row
from headweight.readers.schema import MAX_ROW_CHARS
from headweight.readers.streams import iter_bounded_lines, raise_if_truncated

_DELIMITERS = ",\t;|"
_COMPARED_ROWS = 20
_SENTENCE_END = re.compile(r"[。．.!！?？」』)）>]\s*$")
_TIMESTAMP = re.compile(r"\d{4}-?\d\d-?\d\d[\dT:+.Z -]*")


class Dialect(NamedTuple):
    """How to split a table. `is_padded` means that a space follows each delimiter."""

    delimiter: str
    is_padded: bool


def find_dialect(head: str, options: ReadOptions, is_table: bool) -> Dialect | None:
    """Return the dialect of a table that starts with `head`, or None for plain text.

    `is_table` says that the file's extension is a table's.
    """
    if not is_table and not any(delimiter in head for delimiter in _DELIMITERS):
        return None
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
    grids = {delimiter: _split_head(head, delimiter) for delimiter in _DELIMITERS if delimiter in head + ","}
    scores = {
        delimiter: max((score_header(row, options) for row in grid), default=(0, 0, 0))
        for delimiter, grid in grids.items()
    }
    delimiter = max(grids, key=scores.__getitem__)
    has_required, known_count, width = best_score = scores[delimiter]
    grid = [row for row in grids[delimiter] if any(row)]
    is_first_row = bool(grid) and score_header(grid[0], options) == best_score
    is_regular = len(grid) > 1 and len(grid[0]) == len(grid[1]) > 1 and all(row[0] for row in grid[:2])
    rows_above = takewhile(lambda row: score_header(row, options) != best_score, grid)
    # An article may hold a small table. Above a real header there is at most a title, not sentences.
    follows_prose = any(len(row) == 1 and "。" in row[0] for row in rows_above)
    is_header = known_count and width > 1 and is_first_row and (has_required or is_regular)
    if is_header or (known_count > 1 and not follows_prose):
        is_table = True
    elif options.required != "body" and not known_count and width < 2:
        return None  # A bare list of ids or headlines, whatever the file is called.
    elif not known_count and delimiter == "\t" and is_regular:
        is_table = True  # Excel's ".txt" with unknown names needs the message about --column, not to be one article.
    if not is_table:
        return None
    rows = csv.reader(head.splitlines()[:MAX_HEADER_ROW], delimiter=delimiter)
    header = max(rows, key=lambda row: score_header(row, options), default=[])
    return Dialect(delimiter, any(name.startswith(" ") for name in header[1:]))


def read_delimited_rows(stream: IO[str], dialect: Dialect, file: str, options: ReadOptions) -> Iterator[Row]:
    """Yield the rows of a table. Raise `HeadweightError` if its quoting is invalid or it is truncated."""
    return read_grid_rows(_split_rows(stream, dialect, file, options), file, options)


def _split_head(head: str, delimiter: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True)
    return list(islice(rows, MAX_HEADER_ROW))


def _split_rows(stream: IO[str], dialect: Dialect, file: str, options: ReadOptions) -> Iterator[GridRow]:
    row_lines: list[str] = []
    line = 1

    def iter_lines() -> Iterator[str]:
        char_count = 0
        for text in iter_bounded_lines(stream):
            char_count = char_count + len(text) if row_lines else len(text)
            if char_count > MAX_ROW_CHARS:
                raise HeadweightError(
                    f"{file} line {line}: a row is over the limit of {MAX_ROW_CHARS:,} characters, "
                    "or a quote never closes"
                )
            row_lines.append(text)
            yield text

    earlier_rows: deque[list[str]] = deque(maxlen=_COMPARED_ROWS)
    reader = csv.reader(iter_lines(), delimiter=dialect.delimiter, skipinitialspace=dialect.is_padded, strict=True)
    try:
        for cells in reader:
            raw = "".join(row_lines)
            if raw[-1] not in "\r\n" and _is_truncated(cells, raw, [row for row in earlier_rows if any(row)]):
                raise_if_truncated(file, line, options)
            yield line, cells, raw
            earlier_rows.append(cells)
            line += len(row_lines)
            row_lines.clear()
    except csv.Error as error:
        is_truncated = "end of data" in str(error) and not row_lines[-1].endswith(("\n", "\r"))
        cause = "the file is truncated, or a quote never closes" if is_truncated else "a quote never closes"
        raise HeadweightError(
            f"{file} line {line}: {cause}, or closes inside a cell ({error}); "
            'put the cell in quotes and write each " within it as ""'
        ) from None


def _is_truncated(cells: list[str], raw: str, earlier_rows: Sequence[list[str]]) -> bool:
    """Return whether a last row with no line ending is incomplete, judging by the rows before it.

    CSV needs no final line ending, so that alone proves nothing.
    """
    if not raw.strip("\x1a \t"):
        return False
    rows = earlier_rows[1:]  # The first may be the header.
    if rows and all(len(cells) < len(row) for row in rows):
        return True
    last_cells = [row[-1] for row in rows if len(row) == len(cells)]
    if len(last_cells) < 3 or raw.endswith('"'):
        return False
    if "\udc80" <= raw[-1] <= "\udcff":  # It ends inside a character.
        return True
    if all(map(_TIMESTAMP.fullmatch, last_cells)):
        return 0 < len(cells[-1]) < min(map(len, last_cells))
    sentence_count = sum(len(cell) > 20 and bool(_SENTENCE_END.search(cell[-20:])) for cell in last_cells)
    return sentence_count >= 0.8 * len(last_cells) and not _SENTENCE_END.search(cells[-1][-20:])
