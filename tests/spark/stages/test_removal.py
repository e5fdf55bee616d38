"""Finding the files that name a stale article, and rewriting them in the background."""

import time
from contextlib import suppress
from threading import Event

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from headweight.base.errors import HeadweightError
from headweight.spark.io.tables import StoredTable
from headweight.spark.stages.removal import remove_rows_in_background
from headweight.store import DataFile, Store
from headweight.store.removal import Removal
from headweight.tables import TABLES

pytestmark = pytest.mark.spark
FILE_COUNT = 2000


class SlowTable:
    """Each of its files has the stale row."""

    is_on_disk = True

    def __init__(self, directory):
        self.original = directory / "part.parquet"
        pq.write_table(pa.table({"id": ["stale", "kept"]}), self.original)
        self.files = [DataFile(str(number), 1) for number in range(FILE_COUNT)]
        self.removals = {self: Removal(TABLES["ledger"], pa.array(["stale"]), pa.array([], pa.string()))}
        self.started = Event()
        self.contents = []

    def get_path(self, file):
        return str(self.original)

    def write_file(self, content):
        self.started.set()
        time.sleep(0.01)
        self.contents.append(content)
        return DataFile("revised", len(content))


def test_ctrl_c_does_not_wait_for_the_remaining_files(spark, tmp_path):
    table = SlowTable(tmp_path)
    with suppress(KeyboardInterrupt), remove_rows_in_background(spark, table.removals):
        table.started.wait()
        raise KeyboardInterrupt
    assert len(table.contents) < FILE_COUNT


def test_a_full_disk_reaches_the_caller(spark, tmp_path):
    def fail_write(content):
        raise HeadweightError("no space")

    table = SlowTable(tmp_path)
    table.write_file = fail_write
    with pytest.raises(HeadweightError, match="no space"), remove_rows_in_background(spark, table.removals) as removal:
        removal.result()


@pytest.mark.parametrize(
    ("name", "ids_by_column", "expected"),
    [
        ("neighbors", {"id": ["a", "unknown"]}, ["a"]),
        ("neighbors", {"id": ["c"], "neighbors": ["c"]}, ["b", "c"]),
        ("headlines", {"id": [], "rival_id": ["a", "b"]}, ["a", "c"]),
        ("blocks", {"ids": ["b2"]}, ["b"]),
        ("blocks", {"ids": []}, []),
    ],
)
def test_only_the_files_that_name_an_id_are_picked(spark, tmp_path, name, ids_by_column, expected):
    store = Store(tmp_path)
    with store.begin() as run:
        for article_id, other in ("ab", "bc", "ca"):
            row = {
                "id": article_id,
                "ids": [article_id, f"{article_id}2"],
                "rival_id": other,
                "neighbors": [{"id": other}],
            }
            pq.write_table(pa.Table.from_pylist([row], TABLES[name].schema), sink := pa.BufferOutputStream())
            run.write(f"{name}/{article_id}.parquet", bytes(sink.getvalue()))
        table = StoredTable(spark, store, run, TABLES[name], [], tuple(run.list_written_files(name)))
        assert [file.name for file in table.find_files_with_ids(ids_by_column)] == [
            f"{article_id}.parquet" for article_id in expected
        ]
