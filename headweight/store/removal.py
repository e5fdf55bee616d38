"""Removes articles from one Parquet file of a table. Every refresh and rollback removes rows through this module."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from headweight.tables import Table


class Removal(NamedTuple):
    """The articles to remove from `table`."""

    table: Table
    stale_ids: pa.Array
    """The ids whose own rows are removed."""
    deleted_ids: pa.Array
    """The subset of `stale_ids` whose references in other articles' rows are removed too."""

    @property
    def ids_by_column(self) -> dict[str, pa.Array]:
        """The ids to look for in each column."""
        column = self.table.reference_column
        return {"id": self.stale_ids} | ({column: self.deleted_ids} if column and len(self.deleted_ids) else {})


def remove_rows_from_file(data: pa.Buffer | bytes, removal: Removal) -> bytes | None:
    """Return the Parquet file `data` after `removal`, with its schema unchanged, or None if it has none of the ids."""
    table, stale_ids, deleted_ids = removal
    file = pq.ParquetFile(pa.BufferReader(data))
    schema = file.schema_arrow
    searched = removal.ids_by_column
    id_columns = file.read(list(searched), use_threads=False)
    if not any(pc.any(pc.is_in(_extract_ids(id_columns[name]), ids)).as_py() for name, ids in searched.items()):
        return None
    other_columns = file.read([name for name in schema.names if name not in searched], use_threads=False)
    rows = pa.table([(id_columns if name in searched else other_columns)[name] for name in schema.names], schema)
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, schema, use_dictionary=False, store_schema=False, write_page_checksum=True) as writer:
        # The metadata names Spark's version, without which Spark refuses to read old dates.
        writer.add_key_value_metadata(file.metadata.metadata or {})
        for batch in rows.filter(pc.invert(pc.is_in(rows["id"], stale_ids))).to_batches():
            if table.remove_references and len(deleted_ids):
                batch = table.remove_references(batch, deleted_ids)
            writer.write_batch(batch)
    return bytes(sink.getvalue())


def _extract_ids(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return the ids in a column of ids, or of lists of structs with an `id`."""
    return pc.struct_field(pc.list_flatten(column), "id") if pa.types.is_list(column.type) else column
