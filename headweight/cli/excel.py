"""Writes CSV for Excel: with a byte-order mark, escaped formulas, and no cell over its size limit."""

import csv
import re
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    import pyarrow as pa

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
# A cell holds 32,767 UTF-16 units, one of which may be the quote that escapes a formula.
_CELL_UNITS = 32_766


def write_csv(table: "pa.Table", path: Path) -> None:
    """Write `table` to `path`. Text that exceeds a cell continues in extra columns at the end, such as `body (2)`."""
    widths = [
        max((len(_convert_to_cells(value)) for chunk in column.chunks for value in chunk.to_pylist()), default=1)
        for column in table.columns
    ]
    overflow_columns = [(column, part) for column, width in enumerate(widths) for part in range(1, width)]
    names = table.column_names
    # Excel reads a CSV file as UTF-8 only after a byte-order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*names, *(f"{names[column]} ({part + 1})" for column, part in overflow_columns)])
        for row in (row for rows in table.to_batches() for row in rows.to_pylist()):
            cells = [_convert_to_cells(value) for value in row.values()]
            overflow = (cells[column][part] if part < len(cells[column]) else None for column, part in overflow_columns)
            writer.writerow([*(parts[0] for parts in cells), *overflow])


def _convert_to_cells(value: object) -> list[object]:
    if isinstance(value, list):
        value = msgspec.json.encode(value).decode()
    if not isinstance(value, str):
        return [value]
    return [f"'{piece}" if _FORMULA.match(piece) else piece for piece in _split_at_cell_limit(value)]


def _split_at_cell_limit(text: str) -> list[str]:
    if 2 * len(text) <= _CELL_UNITS:
        return [text]
    pieces = []
    while text:
        # Half of a surrogate pair is ignored here, so the whole character begins the next piece.
        pieces.append(text[:_CELL_UNITS].encode("utf-16-le")[: 2 * _CELL_UNITS].decode("utf-16-le", "ignore"))
        text = text[len(pieces[-1]) :]
    return pieces
