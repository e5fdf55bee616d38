"""Reads rows from data in memory."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC
from typing import Any

import numpy as np
import pyarrow as pa

from headweight.base.errors import HeadweightError
from headweight.readers.columns import ReadOptions
from headweight.readers.rows import Row
from headweight.readers.schema import BATCH_ROWS

MEMORY_FILE_NAME = "<data>"


def iter_memory_rows(data: Any, options: ReadOptions) -> Iterator[Row]:
    """Return the rows of an Arrow table or batch, a pandas frame, or an iterable of dicts or strings.

    Raises:
        HeadweightError: `data` is of another type, or is a table that lacks an expected column.
    """
    rows: Iterable[Any]
    if isinstance(data, pa.Table | pa.RecordBatch):
        table = data.select(options.match_header(data.schema.names, MEMORY_FILE_NAME))
        slices = (table.slice(start, BATCH_ROWS) for start in range(0, len(table), BATCH_ROWS))
        rows = (row for part in slices for row in iter_arrow_rows(part))
    elif hasattr(data, "itertuples"):
        rows = _iter_dataframe_rows(data, options)
    elif isinstance(data, str | bytes | Mapping) or not isinstance(data, Iterable):
        raise HeadweightError(
            f"expected a list of dicts or strings, an Arrow table or a pandas frame, not a {type(data).__name__}"
        )
    else:
        rows = ({options.accepted_names[options.required][0]: row} if isinstance(row, str) else row for row in data)
    return ((MEMORY_FILE_NAME, line, row, None) for line, row in enumerate(rows, 1))


def iter_arrow_rows(table: pa.Table | pa.RecordBatch) -> Iterator[dict[str, Any]]:
    """Like `table.to_pylist()`, but invalid UTF-8 and dates out of range reach the row's validation."""
    names = table.schema.names
    return (dict(zip(names, row, strict=True)) for row in zip(*map(_to_python_values, table.columns), strict=True))


def _to_python_values(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    if pa.types.is_timestamp(column.type):
        # Through numpy, because Arrow's own conversion imports pandas and fails on dates out of range.
        ticks = column.cast(pa.int64()).to_pylist()
        return [None if tick is None else _to_datetime(tick, column.type) for tick in ticks]
    try:
        return list(column.to_pylist())
    except UnicodeDecodeError:  # As bytes, only the damaged rows are rejected.
        return list(column.cast(pa.large_binary()).to_pylist())


def _to_datetime(tick: int, data_type: pa.TimestampType) -> Any:
    """Return a `datetime`, or an integer if the year is beyond its range."""
    value: Any = np.datetime64(tick, data_type.unit).astype("datetime64[us]").item()
    return value.replace(tzinfo=UTC) if data_type.tz and not isinstance(value, int) else value


def _iter_dataframe_rows(frame: Any, options: ReadOptions) -> Iterator[dict[str, Any]]:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()  # A named index is often the id or the date.
    names = options.match_header(list(frame.columns), MEMORY_FILE_NAME)
    return (dict(zip(names, row, strict=True)) for row in zip(*(frame[name] for name in names), strict=True))
