"""Conversions between Arrow and DataFrames, persistence, and the session settings that the stages need."""

import gc
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any
from uuid import uuid4

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from headweight.base.process import configure_allocators
from headweight.store import spark_path

Batches = Iterable[pa.RecordBatch]

# Set in a session that a command started, whose Python workers run nobody else's code.
DEDICATED_WORKERS_KEY = "spark.headweight.ownWorkers"
ROW_CONF = {
    "spark.sql.adaptive.enabled": "true",
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": "32m",
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "2000",
    "spark.sql.execution.arrow.pyspark.enabled": "true",
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    "spark.sql.parquet.columnarReaderBatchSize": "1024",
    # Splits then depend on the files alone, not on how many executors are up.
    "spark.sql.files.minPartitionNum": "1",
    "spark.sql.files.maxPartitionBytes": "32m",
    "spark.sql.files.openCostInBytes": "256k",
    # Proleptic Gregorian timestamps, as every other Parquet reader expects.
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.int96RebaseModeInRead": "CORRECTED",
    # Spark describes a plan, with every persisted one under it, at each step of its execution.
    "spark.sql.ui.explainMode": "simple",
    # A skipped file would be a silent loss of articles.
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
}
# Spark 4 measures a batch after each row unless there is no limit, and for a narrow row that is most of the work.
NARROW_ROW_CONF = ROW_CONF | {"spark.sql.execution.arrow.maxBytesPerBatch": str(2**31 - 1)}
# Spark sizes its batches in rows, and one of these rows is a block of megabytes.
BLOCK_ROW_CONF = ROW_CONF | {
    "spark.sql.execution.arrow.maxRecordsPerBatch": "1",
    "spark.sql.parquet.columnarReaderBatchSize": "2",
}


@contextmanager
def override_spark_conf(spark: SparkSession, values: Mapping[str, str]) -> Iterator[None]:
    """Set the session's `values` for the duration of the block, and restore the previous ones on exit."""
    before = {key: spark.conf.get(key, None) for key in values}
    for key, value in values.items():
        spark.conf.set(key, value)
    try:
        yield
    finally:
        for key, old in before.items():
            if old is None:
                spark.conf.unset(key)
            else:
                spark.conf.set(key, old)


def to_spark_schema(schema: pa.Schema) -> StructType:
    """Return the Spark schema of an Arrow `schema`."""
    return from_arrow_schema(schema)


def map_batches(frame: DataFrame, function: Callable[[Batches], Batches], schema: pa.Schema) -> DataFrame:
    """Apply `function` to each partition's Arrow batches. Its batches must have the columns of `schema`."""
    has_dedicated_workers = frame.sparkSession.conf.get(DEDICATED_WORKERS_KEY, None) == "true"

    def run_task(batches: Batches) -> Iterator[pa.RecordBatch]:
        if has_dedicated_workers:
            configure_allocators()
            gc.freeze()  # A worker collects after every task, and would visit all that its caches have gathered.
        # mapInArrow matches columns by position; selecting by name keeps two columns of one type from being swapped.
        return (batch.select(schema.names) for batch in function(batches))

    return frame.mapInArrow(run_task, to_spark_schema(schema))


def create_local_dataframe(spark: SparkSession, table: pa.Table) -> DataFrame:
    """Return a driver's `table` as a DataFrame. Through pandas it stays in the plan, and starts no Python worker."""
    return spark.createDataFrame(table.to_pandas(), to_spark_schema(table.schema))


def create_id_dataframe(spark: SparkSession, ids: Sequence[str]) -> DataFrame:
    """Return a DataFrame with the one column `id`."""
    return create_local_dataframe(spark, pa.table({"id": pa.array(ids, pa.string())}))


def union_dataframes(frames: Iterable[DataFrame]) -> DataFrame:
    """Return the union, by column name, of at least one DataFrame."""
    return reduce(lambda first, second: first.unionByName(second), frames)


def quote_column(name: str) -> Column:
    """Return the column with exactly this `name`, which may contain dots or backticks."""
    return F.col(f"`{name.replace('`', '``')}`")


def collect_arrow_table(frame: DataFrame, schema: pa.Schema) -> pa.Table:
    """Collect the columns of `schema` on the driver."""
    rows: Any = frame.select(*schema.names).toPandas()
    rows.attrs = {}  # Spark Connect leaves its metrics here, which pyarrow warns that it cannot keep.
    return pa.Table.from_pandas(rows, schema, preserve_index=False)


def persist_on_disk(frame: DataFrame) -> DataFrame:
    """Persist `frame` on the executors' disks. Unlike a local checkpoint, that survives the loss of an executor."""
    return frame.persist(StorageLevel.DISK_ONLY)


def materialize_dataframe(frame: DataFrame) -> DataFrame:
    """Persist `frame` and compute it now, under the session's current settings."""
    persist_on_disk(frame).write.format("noop").mode("overwrite").save()
    return frame


def stage_as_parquet(frame: DataFrame, scratch: str) -> DataFrame:
    """Write `frame` under `scratch` and read it back, which gives Spark its size and truncates its plan."""
    frame.write.parquet(directory := f"{scratch}/{uuid4()}")
    return frame.sparkSession.read.schema(frame.schema).parquet(spark_path(directory))


def create_empty_dataframe(spark: SparkSession, schema: pa.Schema) -> DataFrame:
    """Return a DataFrame with `schema` and no rows."""
    return spark.range(0).select(
        *(F.lit(None).cast(field.dataType).alias(field.name) for field in to_spark_schema(schema))
    )
