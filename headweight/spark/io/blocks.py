"""Gets stored blocks to Python tasks. Callers see one interface, `select_*` on the driver and `load_*` in a task.

If the store is on a mounted disk, a task opens the block's file, in a tenth of the time that the block takes through
the JVM. On HDFS and S3 only the JVM has the credentials, so the block's data comes as a column.
"""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame

from headweight.base.packing import pack_batch, unpack_batch
from headweight.spark.dataframes import create_local_dataframe
from headweight.spark.datasets import BlockSet

_PATH_COLUMN = "block_file"


def select_block_sources(blocks: BlockSet) -> DataFrame:
    """Select `block`, and either `counted` and `text` or the path of their file, for `load_block_columns`."""
    if not blocks.files:
        return blocks.rows.select("block", "counted", "text")
    paths = {"block": list(blocks.files), _PATH_COLUMN: list(blocks.files.values())}
    return create_local_dataframe(blocks.rows.sparkSession, pa.table(paths))


def load_block_columns(rows: pa.RecordBatch, columns: Sequence[str] = ("counted", "text")) -> pa.RecordBatch:
    """Return a batch with the packed `columns` of the blocks in `rows`, which come from `select_block_sources`."""
    if _PATH_COLUMN not in rows.column_names:
        return rows
    loaded = pa.concat_tables(_read_columns(path, columns) for path in rows[_PATH_COLUMN].to_pylist())
    return pa.record_batch([column.combine_chunks() for column in loaded.columns], loaded.schema)


def select_counted_sources(blocks: BlockSet) -> DataFrame:
    """Select `block` and `counted`, whose packed batch may hold only the path of its file, for `load_counted`."""
    if not blocks.files:
        return blocks.rows
    references = [pack_batch(pa.record_batch({_PATH_COLUMN: [path]})) for path in blocks.files.values()]
    rows = pa.table({"block": list(blocks.files), "counted": references})
    return create_local_dataframe(blocks.rows.sparkSession, rows)


def load_counted(block: pa.RecordBatch) -> pa.RecordBatch:
    """Return the `COUNTED` batch for an unpacked value of `select_counted_sources`."""
    if _PATH_COLUMN not in block.column_names:
        return block
    return unpack_batch(load_block_columns(block, ["counted"])["counted"][0].as_buffer())


def _read_columns(path: str, columns: Sequence[str]) -> pa.Table:
    with pa.OSFile(path) as file:
        return pq.ParquetFile(file).read(columns, use_threads=False)
