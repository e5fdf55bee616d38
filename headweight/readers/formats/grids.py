"""Reads a grid of cells whose header is near the top, as CSV files and workbooks have."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from headweight.readers.columns import HEADER_FIELDS, ReadOptions
from headweight.readers.rows import InvalidRow, Row

MAX_HEADER_ROW = 50
_MAX_NAME_CHARS = 60

# A line number, the cells of the row that starts there, and the row's source text if it has one.
GridRow = tuple[int, Sequence[Any], str | None]


def read_grid_rows(grid: Iterable[GridRow], file: str, options: ReadOptions) -> Iterator[Row]:
    """Yield the rows below the header, as mappings. Blank rows and repeats of the header are ignored."""
    non_blank = (row for row in grid if not all(map(_is_blank, row[1])))
    top_rows = list(islice(non_blank, MAX_HEADER_ROW))
    if not top_rows:
        return
    scores = [score_header(cells, options) for _, cells, _ in top_rows]
    header_index = max(range(len(scores)), key=lambda index: scores[index][:2])
    if not scores[header_index][1]:
        header_index = scores.index(max(scores))
    header = [str(name) for name in top_rows[header_index][1]]
    indices = {name: header.index(name) for name in options.match_header(header, file)}
    for line, cells, raw in chain(top_rows[header_index + 1 :], non_blank):
        if len(cells) > len(header) and not all(map(_is_blank, cells[len(header) :])):
            cause = f"too many cells: {len(cells)} under a header of {len(header)}; quote cells that hold the delimiter"
            yield file, line, InvalidRow(cause), raw
        elif cells[1:] != header[1:] or str(cells[0]).lstrip("\ufeff") != header[0]:
            yield (
                file,
                line,
                {name: cells[index] if index < len(cells) else None for name, index in indices.items()},
                raw,
            )


def score_header(cells: Sequence[Any], options: ReadOptions) -> tuple[int, int, int]:
    """Return a sort key for the header: whether `cells` has the required column, its known columns, and its names."""
    names = [cell for cell in cells if isinstance(cell, str) and 0 < len(cell) <= _MAX_NAME_CHARS]
    if not options.has_known_name(names):
        return False, 0, len(names)
    found = options.match_fields(names)
    return found[options.required] is not None, sum(found[field] is not None for field in HEADER_FIELDS), len(names)


def _is_blank(cell: Any) -> bool:
    return isinstance(cell, str) and (cell in ("", "\x1a") or cell.isspace())
