"""The Delta logs, as delta-rs reads them."""

import itertools
import json
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from deltalake.exceptions import DeltaError

from headweight import HeadweightError, Store
from tests.store.support import (
    HookedFileSystem,
    copy_store,
    list_files_on_disk,
    make_interrupting_filesystem,
    publish_version,
    write_article_files,
)


@pytest.fixture
def store(store, quick_commits, monkeypatch):
    """A store with one version, which exports only `summaries`."""
    monkeypatch.setattr("headweight.store.exports.delta.PUBLIC_TABLES", ["summaries"])
    publish_version(store, "a")
    Path(store.root, "delta").mkdir()
    store.update_exports()
    return store


def query_summaries(store):
    query = QueryBuilder().register("t", DeltaTable(f"{store.root}/delta/summaries"))
    return pa.table(query.execute("select * from t").read_all())


def read_delta_ids(store):
    return sorted(query_summaries(store)["id"].to_pylist())


def test_it_follows_commits_rollbacks_and_clean_up_with_a_short_log(store):
    for number in range(12):
        publish_version(store, f"n{number}", removed=[f"n{number - 1}"])
        store.clean(2)
    assert read_delta_ids(store) == ["a", "n11"]
    store.rollback()
    store.clean(1)
    assert read_delta_ids(store) == ["a", "n10"]
    assert DeltaTable(f"{store.root}/delta/summaries").transaction_version("headweight") == 14
    log = Path(store.root, "delta/summaries/_delta_log")
    assert sorted(int(path.stem) for path in log.glob("*.json")) == list(range(4, 14))
    checkpoint = pq.read_table(log / f"{13:020d}.checkpoint.parquet")
    assert json.loads((log / "_last_checkpoint").read_text()) == {"version": 13, "size": len(checkpoint)}
    for path in log.glob("*.json"):  # The protocol forbids two actions on one file.
        actions = [json.loads(line) for line in path.read_text().splitlines()]
        paths = [action[kind]["path"] for action in actions for kind in ("add", "remove") if kind in action]
        assert len(paths) == len(set(paths)) == 2


def test_the_entries_alone_give_the_same_table_as_the_checkpoint(store):
    publish_version(store, "b", "c", removed=["a"]), store.update_exports()
    for path in Path(store.root).glob("delta/summaries/_delta_log/*checkpoint*"):
        path.unlink()
    assert read_delta_ids(store) == ["b", "c"]


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.delete(),
        lambda table: table.optimize.compact(),
        lambda table: table.restore(0),
        lambda table: write_deltalake(table, pa.table({"id": ["x"]}), mode="overwrite", schema_mode="overwrite"),
    ],
    ids=["delete", "optimize", "restore", "overwrite"],
)
def test_delta_writers_are_refused(store, change):
    publish_version(store, "b"), store.update_exports()
    with pytest.raises(DeltaError, match="headweightReadOnly"):
        change(DeltaTable(f"{store.root}/delta/summaries"))
    assert read_delta_ids(store) == ["a", "b"]


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("has_checkpoints", [True, False])
def test_vacuum_deletes_no_file_of_a_kept_version(store, full, has_checkpoints):
    publish_version(store, "b", removed=["a"]), store.update_exports()
    for path in () if has_checkpoints else Path(store.root).glob("delta/summaries/_delta_log/*checkpoint*"):
        path.unlink()
    before = list_files_on_disk(store.root)
    with suppress(DeltaError):
        DeltaTable(f"{store.root}/delta/summaries").vacuum(0, False, False, full=full)
    assert list_files_on_disk(store.root) == before


def test_a_log_of_format_2_becomes_read_only_and_keeps_its_table_id(format_2_store, tmp_path):
    store = copy_store(format_2_store, tmp_path)
    table_id = DeltaTable(f"{store.root}/delta/summaries").metadata().id
    store.clean(2)
    table = DeltaTable(f"{store.root}/delta/summaries")
    assert (table.metadata().id, len(query_summaries(store))) == (table_id, 37)
    with pytest.raises(DeltaError, match="headweightReadOnly"):
        table.delete()


def test_clean_up_removes_no_file_that_the_log_still_names(store):
    def read_before_delete(step, operation, path, *_):
        if operation == "delete" and "/data/" in path:
            results.append(read_delta_ids(store))

    results = []
    publish_version(store, "b", removed=["a"])
    Store(store.root, HookedFileSystem(read_before_delete)).clean(1)
    assert results == [["b"]]


def iter_interrupted_copies(store, directory, action):
    """Yield copies of the store, each after an update that called `action(copy)` at one step later."""
    for _ in range(10):
        publish_version(store), store.clean(1)
    publish_version(store, "b", removed=["a"])
    for step in itertools.count(1):
        copy = copy_store(store.root, directory / str(step))
        filesystem = make_interrupting_filesystem(step, partial(action, copy))
        error = None
        try:
            Store(copy.root, filesystem).update_exports()
        except HeadweightError as raised:
            error = raised
        if filesystem.step_count < step:
            assert step > 20
            return
        yield copy, error


def test_an_update_that_is_overtaken_at_any_step_does_not_bring_its_version_back(store, tmp_path):
    def overtake(copy):
        publish_version(copy, "c", removed=["b"])
        copy.clean(1)

    for copy, error in iter_interrupted_copies(store, tmp_path, overtake):
        assert (read_delta_ids(copy), error) == (["c"], None)
        pointer = json.loads(Path(copy.root, "delta/summaries/_delta_log/_last_checkpoint").read_text())
        assert pointer["version"] == DeltaTable(f"{copy.root}/delta/summaries").version()


def test_a_failure_at_any_step_is_reported_and_the_next_update_catches_up(store, tmp_path):
    def fail(_):
        raise OSError("no space")

    stale_count = 0
    for copy, error in iter_interrupted_copies(store, tmp_path, fail):
        if (ids := read_delta_ids(copy)) != ["b"]:
            stale_count += 1
            assert ids == ["a"]
            assert "is published, but" in str(error)
            with pytest.raises(HeadweightError, match="delta/summaries does not show version 12"):
                copy.status(verify=True)
        copy.update_exports()
        assert read_delta_ids(copy) == ["b"]
    assert stale_count


def test_a_kept_column_comes_and_goes_with_its_version(store):
    with store.begin() as run:
        tables = {"summaries": write_article_files(store, run, "b")}
        settings = {"input": {"keep": ["担当 部"]}}
        run.commit(tokenizer="t1", settings=settings, counts={"articles": 1}, timings={}, tables=tables)
    store.update_exports()
    assert "担当 部" in query_summaries(store).column_names
    store.rollback()
    assert "担当 部" not in query_summaries(store).column_names
    assert read_delta_ids(store) == ["a"]


def test_a_damaged_log_fails_clean_and_status_until_it_is_deleted(store):
    log = Path(store.root, "delta/summaries/_delta_log")
    (log / f"{1:020d}.json").write_text("{")
    publish_version(store, "b")
    for action in lambda: store.clean(1), lambda: store.status(verify=True):
        with pytest.raises(HeadweightError, match="_delta_log is damaged"):
            action()
    shutil.rmtree(log)
    store.clean(1)
    assert read_delta_ids(store) == ["a", "b"]
