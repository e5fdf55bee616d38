"""Input as a DataFrame of records. Spark only carries bytes and columns; `headweight.readers` interprets them."""

import codecs
import io
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from headweight.base.settings import InputSettings
from headweight.readers import RECORDS
from headweight.readers.columns import ReadOptions
from headweight.readers.formats import is_utf8_json_lines, read_stream_rows
from headweight.readers.formats.json_lines import read_json_line_rows
from headweight.readers.memory import MEMORY_FILE_NAME, iter_arrow_rows
from headweight.readers.records import build_record_batches
from headweight.readers.rows import Row
from headweight.readers.schema import RequiredField
from headweight.readers.sources import XML_SUFFIXES, get_suffix
from headweight.readers.story_parts import PART_ID_PATTERN, propagate_to_parts
from headweight.readers.streams import check_file_size
from headweight.spark.context import has_local_executors
from headweight.spark.dataframes import (
    Batches,
    create_empty_dataframe,
    map_batches,
    quote_column,
    to_spark_schema,
    union_dataframes,
)
from headweight.spark.io.sources import InputFile, InputFiles
from headweight.store import spark_path
from headweight.store.paths import normalize_location, to_hadoop_uri

# Dates travel as numbers, so that no session's time zone or calendar can touch them.
SPARK_RECORDS = pa.schema(
    field.with_type(pa.int64()) if pa.types.is_timestamp(field.type) else field for field in RECORDS
)
_NEWSML_SUFFIXES = XML_SUFFIXES | {".tar", ".tgz", ".zip", ""}
MIN_SPLIT_BYTES = 32 * 2**20
_MAX_WHOLE_FILE_BYTES = 256 * 2**20
_STAGED_BYTES = 32 * 2**20
# Spark goes by names: it skips the first kind even when asked for it, and decompresses the second whatever it holds.
_HIDDEN_NAME = re.compile(r"/[_.][^/]*$")
_COMPRESSED_NAME = re.compile(r"\.(gz|gzip|bz2|deflate|lz4|snappy|zstd?)$", re.IGNORECASE)


def read_records(
    spark: SparkSession,
    inputs: Sequence[str],
    settings: InputSettings,
    scratch: str,
    required: RequiredField = "body",
    for_store: bool = False,
) -> DataFrame:
    """Return the `SPARK_RECORDS` of some files. `required` and `for_store` are as in `ReadOptions`.

    Call this and run the result under `ROW_CONF`, which fixes where files are split. The caller removes `scratch`.
    """
    options = ReadOptions(settings, required, for_store=for_store)
    sources = InputFiles(spark)
    frames = [create_empty_dataframe(spark, SPARK_RECORDS)]
    on_driver = []
    json_lines: dict[str, InputFile] = {}
    whole: dict[str, InputFile] = {}
    for number, file in enumerate(sources.find(inputs)):
        uri = file.source.path if file.is_remote else to_hadoop_uri(normalize_location(file.source.path))
        name = file.source.file
        listed = not _HIDDEN_NAME.search(uri)
        # Hadoop cannot open a local file with a colon in its name.
        head = sources.read_head(file) if file.size >= MIN_SPLIT_BYTES and ":" not in uri.rpartition("/")[2] else b""
        is_parquet = head.startswith(b"PAR1")
        if is_parquet or (
            head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{") and is_utf8_json_lines(head, name, options)
        ):
            is_reachable = file.is_remote or has_local_executors(spark)
            if not (listed and is_reachable) or _COMPRESSED_NAME.search(uri):
                sources.copy(uri, uri := sources.qualify_uri(f"{scratch}/input-{number}"))
            if not is_parquet:
                json_lines[uri] = file
            elif (frame := _split_parquet(spark, uri, name, options)) is not None:
                frames.append(frame)
            else:
                on_driver.append(file)
        elif file.is_remote and listed and 0 < file.size <= _MAX_WHOLE_FILE_BYTES:
            whole[uri] = file
        else:
            on_driver.append(file)
    if json_lines:
        frames.append(_split_json_lines(spark, json_lines, options))
    unsplit = [_read_whole_files(spark, whole, options)] if whole else []
    if staged := list(_stage_on_driver(sources, on_driver, options, scratch)):
        unsplit.append(spark.read.schema(to_spark_schema(SPARK_RECORDS)).parquet(*map(spark_path, staged)))
    if unsplit and any(get_suffix(file.source.file) in _NEWSML_SUFFIXES for file in [*whole.values(), *on_driver]):
        unsplit = [_propagate_to_parts(union_dataframes(unsplit))]
    return union_dataframes(frames + unsplit)


def convert_to_records(
    frame: DataFrame, settings: InputSettings, required: RequiredField = "body", for_store: bool = False
) -> DataFrame:
    """Like `read_records`, for a DataFrame. Its rows have no order, so their `line` is 0."""
    return _convert_columns(frame, F.lit(0), MEMORY_FILE_NAME, ReadOptions(settings, required, for_store=for_store))


def _propagate_to_parts(records: DataFrame) -> DataFrame:
    """Apply each NewsML item's withdrawals and releases to its further stories among `records`."""
    part_ids = [row["id"] for row in records.select("id").where(F.col("id").rlike(PART_ID_PATTERN)).collect()]
    if not part_ids:
        return records
    return map_batches(records, lambda batches: propagate_to_parts(batches, part_ids), SPARK_RECORDS)


def _convert_columns(frame: DataFrame, line: Column, file: str, options: ReadOptions) -> DataFrame:
    """Return the `SPARK_RECORDS` of `frame`'s rows, attributed to `line` of `file`."""
    names = options.match_header(frame.columns, file)
    columns = (quote_column(name).alias(f"c{index}") for index, name in enumerate(names))

    def iter_rows(batch: pa.RecordBatch) -> Iterator[Row]:
        values = iter_arrow_rows(batch.drop_columns("line").rename_columns(names))
        return ((file, number, row, None) for number, row in zip(batch["line"].to_pylist(), values, strict=True))

    chosen = frame.select(line.alias("line"), *columns)
    return map_batches(
        chosen, lambda batches: _to_record_batches(chain.from_iterable(map(iter_rows, batches)), options), SPARK_RECORDS
    )


def _split_parquet(spark: SparkSession, uri: str, file: str, options: ReadOptions) -> DataFrame | None:
    """Read a large Parquet file in parallel, or return None if Spark cannot read its types."""
    try:
        frame = spark.read.parquet(spark_path(uri))
        frame.schema  # noqa: B018  # Spark Connect looks at the file only now.
    except (AnalysisException, Py4JJavaError):  # A type that Spark lacks, such as nanoseconds. 3.5 wraps the error.
        return None
    return _convert_columns(frame, F.col("_metadata.row_index") + 1, file, options)


def _split_json_lines(spark: SparkSession, files: dict[str, InputFile], options: ReadOptions) -> DataFrame:
    """Read large JSON Lines files in parallel. A first pass counts each split's lines, to number the records."""
    lines = spark.read.text([*map(spark_path, files)], lineSep="\n").select(
        F.col("_metadata.file_path").alias("path"),
        F.col("_metadata.file_block_start").alias("start"),
        F.col("value").cast("binary"),
    )
    names = {_normalize_uri(uri): file.source.file for uri, file in files.items()}
    lines_before: Counter[str] = Counter()
    bytes_read: Counter[str] = Counter()
    splits = {}
    counted = lines.groupBy("path", "start").agg(F.count("*"), F.sum(F.length("value") + 1))
    for path, start, count, size in sorted(counted.collect()):
        splits[path, start] = range(1 + lines_before[path], 1 + lines_before[path] + count)
        lines_before[path] += count
        bytes_read[_normalize_uri(unquote(path))] += size
    unterminated = set()
    for uri, file in files.items():  # Hadoop drops a byte order mark.
        check_file_size(file.source.file, bytes_read[_normalize_uri(uri)] + len(codecs.BOM_UTF8), file.size)
        if file.size - bytes_read[_normalize_uri(uri)] not in (0, len(codecs.BOM_UTF8)):
            unterminated.add(file.source.file)

    def iter_rows(batches: Batches) -> Iterator[Row]:
        flat = (row for batch in batches for row in zip(*(column.to_pylist() for column in batch.columns), strict=True))
        for (path, start), split in groupby(flat, itemgetter(0, 1)):
            name = names[_normalize_uri(unquote(path))]
            numbers = splits[path, start]
            is_unterminated = name in unterminated and numbers.stop > lines_before[path]
            split_lines = _restore_line_feeds(split, len(numbers), is_unterminated, name)
            yield from read_json_line_rows(split_lines, name, options, numbers.start)

    return map_batches(lines, lambda batches: _to_record_batches(iter_rows(batches), options), SPARK_RECORDS)


def _restore_line_feeds(
    split: Iterable[tuple[str, int, bytes]], line_count: int, is_unterminated: bool, file: str
) -> Iterator[bytes]:
    """Yield the lines of a split as they are in the file. Raise `HeadweightError` if there are under `line_count`."""
    found = 0
    for found, (_, _, line) in enumerate(split, 1):
        yield line if is_unterminated and found == line_count else line + b"\n"
    check_file_size(file, found, line_count)


def _read_whole_files(spark: SparkSession, files: dict[str, InputFile], options: ReadOptions) -> DataFrame:
    """Read each remote file whole in a task."""
    located = {_normalize_uri(uri): file for uri, file in files.items()}

    def iter_rows(batches: Batches) -> Iterator[Row]:
        for file in (file for batch in batches for file in batch.to_pylist()):
            source, size = located[_normalize_uri(unquote(file["file_path"]))]
            check_file_size(source.file, len(file["content"]), size)
            yield from read_stream_rows(io.BytesIO(file["content"]), source, options)

    contents = spark.read.format("binaryFile").load([*map(spark_path, files)]).select("_metadata.file_path", "content")
    return map_batches(contents, lambda batches: _to_record_batches(iter_rows(batches), options), SPARK_RECORDS)


def _stage_on_driver(sources: InputFiles, files: list[InputFile], options: ReadOptions, scratch: str) -> Iterator[str]:
    """Read files on the driver, a few batches at a time, into Parquet files that the executors can reach."""
    with tempfile.TemporaryDirectory() as directory:
        rows = (row for file in files for row in sources.iter_rows(file, options))
        size = 0

        def get_part_index(batch: pa.RecordBatch) -> int:
            nonlocal size
            size += batch.nbytes
            return int(size) // _STAGED_BYTES

        for part, batches in groupby(_to_record_batches(rows, options), get_part_index):
            pq.write_table(pa.Table.from_batches(batches), Path(directory, "part"), use_dictionary=False)
            sources.copy(to_hadoop_uri(f"{directory}/part"), target := f"{scratch}/records-{part}.parquet")
            yield target


def _to_record_batches(rows: Iterable[Row], options: ReadOptions) -> Batches:
    return (batch.cast(SPARK_RECORDS) for batch in build_record_batches(rows, options))


def _normalize_uri(uri: str) -> str:
    """Collapse repeated slashes, since Spark reports `file:///a` as `file:/a`."""
    return re.sub("/+", "/", uri)
