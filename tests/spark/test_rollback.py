"""A refresh after a rollback, and a refresh whose exports fail. Version 2 of the fixture deleted `soccer-2`."""

from pathlib import Path

import pytest

from headweight import HeadweightError
from headweight.spark.refresh import refresh
from headweight.store.stored_settings import DESK_DECISIONS_PATH
from tests.spark.support import write_lines
from tests.store.support import copy_store, flip_bit, read_article_ids

pytestmark = pytest.mark.spark
DELETED = "soccer-2"


def read_sorted_rows(store, name):
    return sorted(store.table(name).to_pylist(), key=str)


@pytest.mark.slow
def test_a_rollback_equals_a_deletion_from_the_old_version_and_holds_the_article_back(
    spark, format_2_store, sample, tmp_path
):
    actual, expected = (copy_store(format_2_store, tmp_path / name) for name in ("actual", "expected"))
    actual.rollback()
    expected.rollback(restore_deleted=True)
    Path(expected.root, DESK_DECISIONS_PATH).unlink()  # A refresh would also apply the desk's dismissal.
    refresh(spark, [], expected.root, delete=[DELETED])
    for name in ("articles", "frequencies", "neighbors", "headlines", "summaries", "stories"):
        assert read_sorted_rows(actual, name) == read_sorted_rows(expected, name)

    outcome = refresh(spark, write_lines(tmp_path / "archive.jsonl", sample), actual.root)
    assert outcome.held_back["id"].to_pylist() == [DELETED]
    assert read_sorted_rows(actual, "frequencies") == read_sorted_rows(
        copy_store(format_2_store, tmp_path), "frequencies"
    )
    assert (actual.status(verify=True)["format"], len(actual.table("stories"))) == (3, 37)


@pytest.mark.slow
def test_a_run_fails_while_an_export_is_stale_and_a_run_without_changes_catches_up(spark, format_2_store, tmp_path):
    store = copy_store(format_2_store, tmp_path)
    (obstacle := Path(store.root, "_headweight/current/lock")).unlink()
    obstacle.mkdir()
    with pytest.raises(HeadweightError, match=r"version 3 is published, but .*/current "):
        refresh(spark, [], store.root, delete=["fire-1"])
    assert "fire-1" not in read_article_ids(store)
    obstacle.rmdir()
    assert not refresh(spark, [], store.root, delete=["fire-1"]).published
    assert spark.read.parquet(f"file://{store.root}/current/articles").count() == 36


@pytest.mark.slow
def test_a_run_that_would_forget_deletions_needs_drop_lost(spark, format_2_store, tmp_path):
    store = copy_store(format_2_store, tmp_path)
    for path in store.paths("ledger") + store.paths("spare_ledger"):
        flip_bit(path, 80)
    with pytest.raises(HeadweightError, match=r"and its copy are damaged.*drop_lost=True"):
        refresh(spark, [], store.root, rescore=True)
    assert refresh(spark, [], store.root, rescore=True, drop_lost=True).manifest.counts["articles"] == 37
