"""Reads Parquet."""

from collections.abc import Iterator
from itertools import count
from typing import IO, Any

import pyarrow as pa

from headweight.readers.columns import ReadOptions
from headweight.readers.memory import iter_arrow_rows
from headweight.readers.rows import Row
from headweight.readers.schema import BATCH_ROWS


def read_parquet_rows(stream: IO[bytes], file: str, options: ReadOptions) -> Iterator[Row]:
    """Yield the rows of a Parquet file, reading only the columns that `options` needs."""
    import pyarrow.parquet as pq

    parquet = pq.ParquetFile(stream, coerce_int96_timestamp_unit="us", buffer_size=1 << 20, pre_buffer=False)
    schema = _select_schema(parquet, file, options)
    lines = count(1)
    for batch in parquet.iter_batches(BATCH_ROWS // 4, columns=schema.names, use_threads=False):
        for row in iter_arrow_rows(batch.select(schema.names).cast(schema)):
            yield file, next(lines), row, None


def _select_schema(parquet: Any, file: str, options: ReadOptions) -> pa.Schema:
    """Return the columns to read. INT96, which Spark writes, is UTC although it names no zone."""
    schema = parquet.schema_arrow
    instants = {column.path for column in parquet.schema if column.physical_type == "INT96"}
    return pa.schema(
        (name, pa.timestamp("us", "UTC") if name in instants else schema.field(name).type)
        for name in options.match_header(schema.names, file)
    )
