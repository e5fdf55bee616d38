"""A refresh gives the same rows whether it opens the store's files or gets them from the JVM."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from headweight.spark.datasets import catalog_blocks
from headweight.spark.io import tables
from headweight.spark.refresh import refresh
from headweight.spark.stages import removal
from headweight.store import Store
from tests import reference
from tests.spark.support import SHARDED, compute_local_tables, index_by_key, read_stored_tables, write_lines

pytestmark = pytest.mark.spark


@pytest.mark.slow
def test_both_routes_give_the_rows_of_a_rebuild(spark, tmp_path, monkeypatch):
    first, second, *articles = reference.generate_corpus(150, seed=2)
    settings = SHARDED.replace(neighbors={"size": 3})
    mounted = str(tmp_path / "記事 100%25 [a]")
    refresh(spark, write_lines(tmp_path / "1.jsonl", articles), mounted, settings)
    remote = str(shutil.copytree(mounted, tmp_path / "remote", symlinks=True))
    articles[0] |= {"body": articles[1]["body"] + "qzz。"}
    deleted_id = articles.pop()["id"]
    changed = [first, second, articles[0]]
    feed = write_lines(tmp_path / "2.jsonl", changed)
    refresh(spark, feed, mounted, settings, delete=[deleted_id])
    monkeypatch.setattr(tables, "is_local", lambda path: False)
    monkeypatch.setattr(removal, "_is_worth_searching", lambda *_: True)
    refresh(spark, feed, remote, settings, delete=[deleted_id])

    found = read_stored_tables(mounted)
    for name, expected in compute_local_tables([first, second, *articles], settings).items():
        assert [found[name][row["id"]] for row in changed] == [expected[row["id"]] for row in changed]
    assert read_stored_tables(remote) == found
    assert index_by_key(Store(remote).table("stories")) == index_by_key(Store(mounted).table("stories"))


@pytest.mark.parametrize(("blocks_by_file", "files"), [({"a": [1], "b": [2]}, {1: "A", 2: "B"}), ({"a": [1, 2]}, None)])
def test_tasks_open_only_files_of_one_block(spark, tmp_path, blocks_by_file, files):
    for name, blocks in blocks_by_file.items():
        pq.write_table(pa.table({"block": blocks, "bytes": blocks, "articles": blocks}), tmp_path / name)
    assert catalog_blocks(spark.read.parquet(str(tmp_path)), {"a": "A", "b": "B"}).files == files
