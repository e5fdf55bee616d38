"""Each file gives Spark the records that it gives local mode, by whichever route it is read."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import PythonException

from headweight import HeadweightError, readers
from headweight.base.settings import InputSettings
from headweight.readers.story_parts import find_part_ids, propagate_to_parts
from headweight.spark.dataframes import ROW_CONF, override_spark_conf
from headweight.spark.io import records
from headweight.spark.io.sources import InputFiles
from tests.readers.support import CASES

pytestmark = pytest.mark.spark
SETTINGS = InputSettings()


def normalize_rows(rows):
    rows = [row | {"file": row["file"].rpartition("/")[2], "origin": bool(row["origin"])} for row in rows]
    return sorted(rows, key=lambda row: (row["file"], row["line"], row["id"] or ""))


def read_on_spark(spark, inputs, scratch):
    with override_spark_conf(
        spark, ROW_CONF | {"spark.sql.files.maxPartitionBytes": "200", "spark.sql.files.openCostInBytes": "0"}
    ):
        frame = records.read_records(spark, inputs, SETTINGS, f"file://{scratch}")
        return normalize_rows(row.asDict() for row in frame.coalesce(2).collect())


def read_locally(inputs):
    batches = list(readers.read_records(inputs, SETTINGS))
    batches = propagate_to_parts(batches, [part_id for batch in batches for part_id in find_part_ids(batch)])
    return normalize_rows(pa.Table.from_batches(batches).cast(records.SPARK_RECORDS).to_pylist())


@pytest.mark.parametrize("split_from", [records.MIN_SPLIT_BYTES, 1], ids=["on the driver", "in splits"])
def test_local_files(spark, cases, tmp_path, monkeypatch, split_from):
    monkeypatch.setattr(records, "MIN_SPLIT_BYTES", split_from)
    paths = [*cases, *(str(path) for path in CASES.iterdir() if path.stem not in ("database-page", "event-status"))]
    assert read_on_spark(spark, paths, tmp_path) == read_locally(paths)


def test_split_json_lines_that_are_truncated_fail_the_run(spark, write, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "MIN_SPLIT_BYTES", 1)
    path = write("a.jsonl", '\ufeff{"body": "切れ\n' + '{"body": "雨が降った。"}\n' * 16 + '{"body": "雨が')
    with pytest.raises(PythonException, match=r"a\.jsonl line 18: the file is truncated"):
        read_on_spark(spark, [path], tmp_path)


@pytest.mark.parametrize("pattern", ["", "/*"], ids=["folder", "glob"])
@pytest.mark.classic
def test_files_behind_a_hadoop_uri(spark, cases, tmp_path, pattern):
    (tmp_path / "in").mkdir()
    copies = [shutil.copy(path, tmp_path / "in") for path in cases if ":" not in path]  # Hadoop has no such names.
    table = f"input{len(pattern)}"
    spark._jsc.hadoopConfiguration().set(f"fs.viewfs.mounttable.{table}.link./news", tmp_path.as_uri())
    assert read_on_spark(spark, [f"viewfs://{table}/news/in{pattern}"], tmp_path / "scratch") == read_locally(copies)


def test_an_unclosed_quote_names_its_file_and_line(spark, write, tmp_path):
    with pytest.raises(HeadweightError, match=r"quote\.csv line 3"):
        read_on_spark(spark, [write("quote.csv", 'id,body\na,雨だ。\nb,"閉じない\nc,晴れだ。\n')], tmp_path / "scratch")


@pytest.mark.classic
def test_a_uri_with_no_host_is_on_the_default_file_system(spark, write, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "MIN_SPLIT_BYTES", 30)
    row = '{"id": "%s", "body": "雨が降った。"}\n'
    # Read whole, in splits, and in splits of a copy.
    paths = [write("a.csv", "id,body\na,雨だ。\n"), write("b.jsonl", row % "b"), write("_c.jsonl", row % "c")]
    names = [f"viewfs:///news/{Path(path).name}" for path in paths]
    write("gone.txt", "a\nb\na\n")
    default = {"fs.defaultFS": "viewfs://home", "fs.viewfs.mounttable.home.link./news": tmp_path.as_uri()}
    with override_spark_conf(spark, ROW_CONF | default):
        frame = records.read_records(spark, names, SETTINGS, "viewfs:///news/scratch")
        assert normalize_rows(row.asDict() for row in frame.collect()) == read_locally(paths)
        assert InputFiles(spark).read_ids("viewfs:///news/gone.txt", SETTINGS) == ["a", "b"]


def test_parquet_from_another_writer_may_hold_dates_before_1900(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "MIN_SPLIT_BYTES", 1)
    table = pa.table({"id": ["a"], "body": ["鉄道が開業した。"], "published": [datetime(1872, 10, 14, tzinfo=UTC)]})
    paths = [str(tmp_path / name) for name in ("micros.parquet", "int96.parquet")]
    for path in paths:
        pq.write_table(table, path, use_deprecated_int96_timestamps="int96" in Path(path).name)
    assert [row["published"] for row in read_on_spark(spark, paths, tmp_path)] == [-35_507 * 86_400 * 10**6] * 2
