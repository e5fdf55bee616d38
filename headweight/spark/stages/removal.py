"""Schedules `store.removal` over a table's files. Arrow rewrites a file several times faster than Spark does by rows.

Files on a disk are rewritten in the driver's threads. Remote files go to the executors, since the driver could read
them only through py4j. docs/performance.md compares the two.
"""

from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from threading import Event

import pyarrow as pa
from pyspark.sql import SparkSession

from headweight.base.process import get_cpu_count
from headweight.spark.context import broadcast_value, run_in_background
from headweight.spark.dataframes import Batches, map_batches, materialize_dataframe
from headweight.spark.io.tables import StoredTable
from headweight.store import DataFile, spark_path
from headweight.store.removal import Removal, remove_rows_from_file

# Each thread holds a whole decoded file in the driver's memory.
_MAX_THREADS = 8
_MIN_SEARCHED_BYTES = 64 * 2**20
# About this many other rows refer to an article, with the default size of Ds.
_REFERENCES_PER_ARTICLE = 30
_CONTENTS = pa.schema({"name": pa.string(), "content": pa.binary()})
Removals = Mapping[StoredTable, Removal]
TablesByFile = Mapping[DataFile, StoredTable]
# Pairs of a file and its replacement.
RewrittenFiles = Generator[tuple[DataFile, DataFile], None, None]


@contextmanager
def remove_rows_in_background(spark: SparkSession, removals: Removals) -> Iterator[Future[dict[str, StoredTable]]]:
    """Run `remove_rows` in a thread. Leaving the block abandons the files that are not yet rewritten."""
    abandoned = Event()
    # Searched before the thread starts, since later stages set the session to read a few rows at a time.
    tables_by_file = _find_candidate_files(removals)
    with run_in_background(spark, [partial(_rewrite_files, tables_by_file, removals, abandoned.is_set)]) as (outcome,):
        try:
            yield outcome
        finally:
            abandoned.set()


def remove_rows(removals: Removals) -> dict[str, StoredTable]:
    """Return each table by name, with the files that hold or refer to its removal's ids rewritten."""
    return _rewrite_files(_find_candidate_files(removals), removals)


def _find_candidate_files(removals: Removals) -> TablesByFile:
    """Return the files that may have to be rewritten."""

    def list_candidates(table: StoredTable, removal: Removal) -> list[DataFile]:
        if not _is_worth_searching(table, removal):
            return list(table.files)
        return table.find_files_with_ids({column: ids.to_pylist() for column, ids in removal.ids_by_column.items()})

    pending = {table: removal for table, removal in removals.items() if len(removal.stale_ids)}
    return {file: table for table, removal in pending.items() for file in list_candidates(table, removal)}


def _is_worth_searching(table: StoredTable, removal: Removal) -> bool:
    """Return whether a search of the id columns is likely to exclude many large files. Ids are spread evenly."""
    mentions = len(removal.stale_ids) + _REFERENCES_PER_ARTICLE * len(removal.deleted_ids) * bool(
        removal.table.reference_column
    )
    is_large = sum(file.bytes for file in table.files) >= _MIN_SEARCHED_BYTES
    return not table.is_on_disk and is_large and mentions < len(table.files)


def _rewrite_files(
    tables_by_file: TablesByFile, removals: Removals, is_abandoned: Callable[[], bool] = lambda: False
) -> dict[str, StoredTable]:
    replacements = {}
    if tables_by_file:
        rewrite = _rewrite_on_driver if all(table.is_on_disk for table in removals) else _rewrite_on_executors
        with closing(rewrite(tables_by_file, removals)) as pairs:
            for old, new in pairs:
                if is_abandoned():
                    raise CancelledError
                replacements[old] = new
    return {table.name: table.with_files(replacements.get(file, file) for file in table.files) for table in removals}


def _rewrite_on_driver(tables_by_file: TablesByFile, removals: Removals) -> RewrittenFiles:
    def rewrite_file(file: DataFile) -> tuple[DataFile, DataFile]:
        table = tables_by_file[file]
        content = remove_rows_from_file(Path(table.get_path(file)).read_bytes(), removals[table])
        return file, file if content is None else table.write_file(content)

    with ThreadPoolExecutor(min(max(1, get_cpu_count() - 1), _MAX_THREADS)) as pool:  # Spark runs concurrently.
        yield from pool.map(rewrite_file, tables_by_file)


def _rewrite_on_executors(tables_by_file: TablesByFile, removals: Removals) -> RewrittenFiles:
    """Executors can write only rows, so the new files go through the driver, a task's worth at a time."""
    spark = next(iter(removals)).spark
    files_by_name = {file.name: file for file in tables_by_file}
    broadcast_removals = broadcast_value(spark, {file.name: removals[table] for file, table in tables_by_file.items()})

    def rewrite(batches: Batches) -> Batches:
        for batch in batches:
            for name, content in zip(batch["file_name"].to_pylist(), batch["content"], strict=True):
                rewritten = remove_rows_from_file(content.as_buffer(), broadcast_removals.value[name])
                if rewritten is not None:
                    yield pa.record_batch([[name], [rewritten]], _CONTENTS)

    files = spark.read.format("binaryFile").load(
        [spark_path(table.get_path(file)) for file, table in tables_by_file.items()]
    )
    rewritten = map_batches(files.select("_metadata.file_name", "content"), rewrite, _CONTENTS)
    try:
        for name, content in materialize_dataframe(rewritten).toLocalIterator(prefetchPartitions=True):
            yield files_by_name[name], tables_by_file[files_by_name[name]].write_file(bytes(content))
    finally:
        rewritten.unpersist()
