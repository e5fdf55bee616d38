"""Converts between a table's Parquet files and Arrow, with the current schema whichever release wrote them."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

PARSE_ERRORS = (pa.ArrowException, OSError, ValueError, KeyError, TypeError)


def parse_parquet(data: bytes, columns: Sequence[str] | None = None) -> pa.Table:
    """Return those of `columns` that the Parquet file `data` has, or all its columns."""
    return read_columns(pq.ParquetFile(pa.BufferReader(data)), columns)


def read_columns(file: pq.ParquetFile, columns: Sequence[str] | None) -> pa.Table:
    """Return those of `columns` that `file` has, or all its columns."""
    present = file.schema_arrow.names
    return file.read(None if columns is None else [name for name in columns if name in present])


def serialize_parquet(rows: pa.Table) -> bytes:
    """Return `rows` as a Parquet file."""
    pq.write_table(rows, sink := pa.BufferOutputStream(), write_page_checksum=True)
    return bytes(sink.getvalue())


def cast_to_schema(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """Return `rows` with exactly the columns of `schema`. A column or nested field that `rows` lacks is null."""
    columns = [
        rows[field.name].cast(field.type) if field.name in rows.column_names else pa.nulls(len(rows), field.type)
        for field in schema
    ]
    return pa.table(columns, schema)


def describe_schema(schema: pa.Schema) -> list[str]:
    """Return `schema` in the notation of `Manifest.columns`."""
    return [f"{field.name}: {field.type}" for field in schema]
