"""The tables of the version that a refresh builds. Files with no changed row are shared with the base version."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from headweight.spark.dataframes import (
    create_empty_dataframe,
    create_id_dataframe,
    quote_column,
    to_spark_schema,
    union_dataframes,
)
from headweight.store import DataFile, Run, Store, spark_path
from headweight.store.parquet import describe_schema
from headweight.store.paths import is_local
from headweight.tables import TABLES, Table

_TASK_BYTES = 32 * 2**20
# A table is compacted once it has more than this many files that are under a quarter full.
MAX_SMALL_FILES = 8
# Few values repeat, so dictionary encoding would slow every write to save a tenth of the bytes.
_PARQUET_OPTIONS = {"parquet.block.size": str(_TASK_BYTES), "parquet.enable.dictionary": "false"}


def read_files(spark: SparkSession, store: Store, files: Sequence[DataFile], schema: pa.Schema) -> DataFrame:
    """Read Parquet `files` of `store` with `schema`. A column that a file lacks is null."""
    if not files:
        return create_empty_dataframe(spark, schema)
    paths = (spark_path(f"{store.root}/{file.path}") for file in files)
    return spark.read.schema(to_spark_schema(schema)).parquet(*paths)


@dataclass(frozen=True, eq=False)
class StoredTable:
    """An immutable list of one table's files. A write adds files to `run`'s directory and returns a new instance."""

    spark: SparkSession
    store: Store
    run: Run
    declared: Table
    keep: Sequence[str]
    """The setting `input.keep`."""
    files: tuple[DataFile, ...]

    @property
    def name(self) -> str:
        return self.declared.name

    @cached_property
    def schema(self) -> pa.Schema:
        return self.declared.build_schema(self.keep)

    @property
    def kept_columns(self) -> dict[str, str]:
        """The input column that each of this table's kept columns holds."""
        return self.declared.get_kept_names(self.keep)

    @property
    def is_on_disk(self) -> bool:
        return is_local(self.store.root)

    @property
    def is_outdated(self) -> bool:
        """Whether the base version has other columns. Every file is then rewritten, so that all have one schema."""
        return self.run.base is not None and self.run.base.columns.get(self.name) != describe_schema(self.schema)

    @cached_property
    def rows(self) -> DataFrame:
        """Cached, because Spark lists every file each time that it is given their paths."""
        return read_files(self.spark, self.store, self.files, self.schema)

    def with_files(self, files: Iterable[DataFile]) -> "StoredTable":
        """Return this table with `files` in place of its own."""
        files = tuple(files)
        return self if files == self.files else replace(self, files=files)

    def overwrite(self, rows: DataFrame, directory: str = "new") -> "StoredTable":
        """Write `rows` and return a table of those rows alone. Each write to a table needs another `directory`."""
        rows_per_file = 1 if self.name == "blocks" else self.declared.articles_per_file or 0
        writer = rows.select(*map(quote_column, self.schema.names)).write
        writer.options(maxRecordsPerFile=rows_per_file, **_PARQUET_OPTIONS).parquet(
            self.run.get_uri(f"{self.name}/{directory}")
        )
        return self.with_files(self.run.list_written_files(f"{self.name}/{directory}"))

    def append(self, rows: DataFrame) -> "StoredTable":
        """Write `rows` and return this table with them."""
        return self.concat(self.overwrite(rows))

    def concat(self, other: "StoredTable") -> "StoredTable":
        """Return a table of this one's files followed by `other`'s."""
        return self.with_files(self.files + other.files)

    def compact(
        self,
        transform: Callable[[DataFrame], DataFrame] = lambda rows: rows,
        file_bytes: int = _TASK_BYTES,
        extra_files: Sequence[DataFile] = (),
    ) -> "StoredTable":
        """Rewrite, through `transform`, the surplus small files, the files with outdated columns and `extra_files`.

        A file is small if it is under a quarter of `file_bytes`, or of the table's full file if that is smaller.
        """
        small_files = self._find_small_files(file_bytes)
        selected = {*extra_files, *(small_files if len(small_files) > MAX_SMALL_FILES else ())}
        if self.is_outdated and self.declared.public:
            selected = set(self.files)
        if not selected:
            return self
        partition_count = 1 + sum(file.bytes for file in selected) // _TASK_BYTES
        rows = self.with_files(sorted(selected, key=str)).rows.coalesce(partition_count)
        unchanged = self.with_files(file for file in self.files if file not in selected)
        return unchanged.concat(self.overwrite(transform(rows), "compacted"))

    def write_file(self, content: bytes) -> DataFile:
        """Write one Parquet file from the driver. It joins the table through `with_files`."""
        return self.run.write_table_file(self.name, content)

    def find_files_with_ids(self, ids_by_column: Mapping[str, Sequence[str]]) -> list[DataFile]:
        """Return the files in which a column holds one of the ids given for it. Only those columns are read."""
        matches = [
            self.rows.select("_metadata.file_name", _select_ids(self.schema.field(column)).alias("id")).join(
                F.broadcast(create_id_dataframe(self.spark, ids)), "id", "left_semi"
            )
            for column, ids in ids_by_column.items()
            if ids and self.files
        ]
        rows = union_dataframes(matches).select("file_name").distinct().collect() if matches else []
        names = {row["file_name"] for row in rows}
        return [file for file in self.files if file.name in names]

    def get_path(self, file: DataFile) -> str:
        return f"{self.store.root}/{file.path}"

    def get_mounted_paths(self) -> dict[str, str]:
        """Return each file's path by its name if tasks can open it, which `check_shared_directory` has verified."""
        return {file.name: self.get_path(file) for file in self.files} if self.is_on_disk else {}

    def _find_small_files(self, file_bytes: int) -> list[DataFile]:
        article_count = self.run.base.counts["articles"] if self.run.base else 0
        if article_count and self.declared.articles_per_file:
            full_bytes = sum(file.bytes for file in self.files) * self.declared.articles_per_file // article_count
            file_bytes = min(file_bytes, full_bytes)
        return [file for file in self.files if file.bytes < file_bytes // 4]


Tables = Mapping[str, StoredTable]


def open_tables(
    spark: SparkSession,
    store: Store,
    run: Run,
    files: Mapping[str, Sequence[DataFile]],
    keep: Sequence[str],
    omitted: Collection[str] = (),
) -> dict[str, StoredTable]:
    """Return every declared table but the `omitted` ones, starting from the base version's intact `files`."""
    return {
        name: StoredTable(spark, store, run, table, keep, tuple(files.get(name, ())))
        for name, table in TABLES.items()
        if name not in omitted
    }


def _select_ids(field: pa.Field) -> Column:
    """Select a row for each id in a column of ids, of lists of ids, or of lists of structs with an `id`."""
    if not pa.types.is_list(field.type):
        return F.col(field.name)
    return F.explode(f"{field.name}.id" if pa.types.is_struct(field.type.value_type) else field.name)
