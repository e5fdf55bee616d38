"""A rollback keeps deletions. In the fixture of format 2, version 2 deleted `soccer-2`."""

import shutil
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from headweight import HeadweightError
from headweight.local.stored import stored_blocks
from headweight.store.parquet import serialize_parquet
from headweight.store.rollback import _VersionEditor
from headweight.tables import PUBLIC_TABLES, TABLES
from tests.store.support import copy_store, flip_bit, list_files_on_disk, list_referenced_files, read_article_ids

DELETED = "soccer-2"


@pytest.fixture
def store(format_2_store, tmp_path):
    store = copy_store(format_2_store, tmp_path)
    shutil.rmtree(Path(store.root, "delta"))
    return store


def list_tombstone_ids(store):
    return [row["id"] for row in store.table("ledger").to_pylist() if row["state"] == "deleted"]


def commit_tables(run, tables, **counts):
    base = run.base
    run.commit(tokenizer=base.tokenizer, settings=base.settings, counts=base.counts | counts, timings={}, tables=tables)


def publish_ledger_row(store, row):
    """Publish a version whose ledger has `row` in place of the one with its id."""
    with store.begin() as run:
        rows = [*(old for old in store.table("ledger").to_pylist() if old["id"] != row["id"]), row]
        file = run.write_table_file("ledger", serialize_parquet(pa.Table.from_pylist(rows, TABLES["ledger"].schema)))
        commit_tables(run, run.base.tables | {"ledger": [file]})


def test_the_deleted_article_is_in_no_table_and_stays_in_the_ledger(store, sample):
    manifest = store.rollback()
    expected_ids = sorted(article["id"] for article in sample[:28] if article["id"] != DELETED)
    assert (manifest.restores, manifest.counts["articles"], manifest.counts["scored"]) == (1, 27, 27)
    for name in ("articles", "neighbors", "headlines", "summaries", "stories"):
        assert sorted(store.table(name)["id"].to_pylist()) == expected_ids
    assert sorted(store.bodies()["id"].to_pylist()) == expected_ids
    assert DELETED in str(store.table("neighbors", 1)["neighbors"].to_pylist())
    assert not any(DELETED in str(store.table(name).to_pylist()) for name in PUBLIC_TABLES if name != "runs")
    stories = {row["id"]: (row["story_id"], row["position"]) for row in store.table("stories").to_pylist()}
    assert (stories["soccer-1"], stories["soccer-3"]) == (("soccer-1", 1), ("soccer-1", 2))
    assert list_tombstone_ids(store) == [DELETED]
    assert store.table("spare_ledger") == store.table("ledger")
    store.clean(1), store.status(verify=True)
    assert list_files_on_disk(store.root) == list_referenced_files(store) | {"desk/decisions.db"}


def test_the_frequencies_are_those_of_the_remaining_articles(store):
    store.rollback()
    occurrences, documents = Counter(), Counter()
    for block in stored_blocks(store, store.current()):
        for terms, counts in zip(block["terms"].to_pylist(), block["counts"].to_pylist(), strict=True):
            occurrences.update(dict(zip(terms, counts, strict=True)))
            documents.update(terms)
    found = {term: tuple(counts) for term, *counts in map(dict.values, store.table("frequencies").to_pylist())}
    assert found == {term: (occurrences[term], documents[term]) for term in documents}
    assert len(found) < len(store.table("frequencies", 1))


def test_restore_deleted_brings_the_article_back_for_later_rollbacks_too(store):
    assert store.rollback(restore_deleted=True).tables.items() >= store.get_manifest(1).tables.items()
    store.rollback(1)
    assert DELETED in read_article_ids(store)
    assert list_tombstone_ids(store) == []


def test_the_deletion_outlasts_the_version_that_made_it(store):
    store.rollback()
    Path(store.layout.get_manifest_path(2)).unlink()
    store.rollback(1)
    assert DELETED not in read_article_ids(store)


@pytest.mark.parametrize("is_same_text", [True, False])
def test_an_article_that_came_back_is_restored_only_if_its_text_is_the_same(store, is_same_text):
    (row,) = store.table("ledger", 1).filter(pc.field("id") == DELETED).to_pylist()
    publish_ledger_row(store, row if is_same_text else row | {"digest": "corrected"})
    store.rollback(1)
    assert (DELETED in read_article_ids(store)) == is_same_text


def test_a_deleted_id_that_was_only_rejected_loses_its_raw_text(store):
    publish_ledger_row(store, {"id": "no-body", "state": "deleted", "received": 1, "former": []})
    manifest = store.rollback(2)
    assert (len(store.table("rejects")), manifest.counts["open_rejects"], manifest.counts["articles"]) == (0, 0, 37)
    assert sorted(list_tombstone_ids(store)) == ["no-body", DELETED]


def test_a_rollback_past_a_damaged_manifest_keeps_its_deletions(store):
    Path(store.layout.get_manifest_path(2)).write_text("{")
    store.rollback()
    assert DELETED not in read_article_ids(store)


def test_a_damaged_ledger_is_read_from_its_copy_and_two_damaged_ones_stop_the_rollback(store, tmp_path):
    for path in store.paths("ledger"):
        flip_bit(path, 80)
    twice_damaged = copy_store(store.root, tmp_path / "twice")
    store.rollback()
    assert DELETED not in read_article_ids(store)
    for path in twice_damaged.paths("spare_ledger"):
        flip_bit(path, 80)
    with pytest.raises(HeadweightError, match=r"which articles version 2 deleted.*--restore-deleted"):
        twice_damaged.rollback()
    assert twice_damaged.rollback(restore_deleted=True).counts["articles"] == 28


def test_a_deletion_in_format_1_is_inferred_from_the_blocks(released_store, tmp_path):
    store = copy_store(released_store, tmp_path)
    with store.begin() as run:
        editor = _VersionEditor(store, run, run.base)
        editor.remove_from_corpus(pa.array(["fire-1"]))
        commit_tables(run, editor.tables, deleted=1)
    assert store.rollback().counts["articles"] == 37
    assert "fire-1" not in read_article_ids(store) + store.table("articles")["id"].to_pylist()
    assert (len(store.table("ledger")), list_tombstone_ids(store)) == (38, ["fire-1"])
