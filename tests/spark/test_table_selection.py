"""`run --tables`, and the tables `findings`, `keywords` and `runs`."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import headweight
from headweight import HeadweightError, Store
from headweight.spark.api import read_table
from headweight.spark.refresh import refresh
from headweight.spark.table_selection import OPTIONAL_TABLES, select_tables
from headweight.tables import TABLES
from tests.spark.support import index_by_key, write_lines

pytestmark = pytest.mark.spark


def assert_findings_match_headlines(store):
    expected = [
        (
            row["id"],
            finding.get("field", "headline"),
            finding["kind"],
            finding["reason"],
            row["corpus_version"],
            row["kind"],
        )
        for row in store.table("headlines").to_pylist()
        for finding in (row["findings"] or []) + (row["other_findings"] or [])
    ]
    actual = store.table("findings", columns=["id", "field", "kind", "reason", "corpus_version", "input_kind"])
    assert sorted(tuple(row.values()) for row in actual.to_pylist()) == sorted(expected)
    return {row[0] for row in expected}


def test_names_are_validated_and_findings_imply_headlines():
    assert select_tables(["findings", "runs"]) == ("headlines", "findings")
    assert select_tables(None) == select_tables(["all"]) == OPTIONAL_TABLES
    with pytest.raises(HeadweightError, match="no table 'blocks': choose from neighbors"):
        select_tables(["blocks"])


@pytest.mark.slow
def test_a_store_remembers_its_tables_and_fills_one_that_is_added(spark, sample, tmp_path):
    store = Store(tmp_path / "store")
    feed = write_lines(tmp_path / "feed.jsonl", sample)
    refresh(spark, feed, store.root, tables=["summaries"])
    summaries = store.table("summaries")
    expected = headweight.summarize(sample)
    assert index_by_key(summaries.select(expected.table.column_names)) == index_by_key(expected)
    names = ["articles", "frequencies", "rejects", "runs", "summaries"]
    assert sorted(store.status(verify=True)["tables"]) == names
    assert sorted(path.name for path in Path(store.root, "current").iterdir() if path.is_dir()) == names
    for read in store.table, lambda name: read_table(spark, store.root, name):
        with pytest.raises(HeadweightError, match="version 1 has no table headlines"):
            read("headlines")
    assert not refresh(spark, feed, store.root).published

    refresh(spark, [], store.root, tables=["summaries", "keywords"])
    assert store.table("summaries") == summaries
    actual = store.table("keywords", columns=["id", "term", "weight"]).to_pylist()
    assert sorted(actual, key=str) == sorted(headweight.keywords(sample), key=str)


@pytest.mark.slow
def test_findings_keywords_and_runs_follow_corrections_deletions_and_a_rollback(spark, sample, tmp_path, monkeypatch):
    monkeypatch.setitem(TABLES, "headlines", replace(TABLES["headlines"], articles_per_file=6))
    store = Store(tmp_path / "store")
    articles = index_by_key(row | {"kind": "desk of " + row["id"]} for row in sample)
    settings = headweight.Settings().replace(spark={"keep_versions": 2})
    feed = write_lines(tmp_path / "1.jsonl", articles.values())
    refresh(spark, feed, store.root, settings, keep=["kind"], tables=["findings", "keywords"])
    corrected, deleted, *others = sorted(assert_findings_match_headlines(store))
    assert others
    new = articles[deleted] | {"id": "new"}
    feed = write_lines(tmp_path / "2.jsonl", [articles[corrected] | {"headline": articles[corrected]["body"][:8]}, new])
    refresh(spark, feed, store.root, delete=[deleted])
    assert {*store.paths("headlines")} & {*store.paths("headlines", store.get_manifest(1))}
    assert assert_findings_match_headlines(store) == {"new", *others}
    assert set(store.table("keywords")["id"].to_pylist()) == articles.keys() - {deleted} | {"new"}

    store.rollback()
    store.clean(1)
    assert assert_findings_match_headlines(store) == {corrected, *others}
    runs = store.table("runs", columns=["version", "articles", "added", "replaced", "deleted", "restores"])
    expected = [(1, 38, 38, 0, 0, None), (2, 38, 1, 1, 1, None), (3, 37, None, None, None, 1)]
    assert [tuple(row.values()) for row in runs.to_pylist()] == expected


def test_a_rollback_of_a_released_store_lists_its_earlier_versions(released_store, tmp_path):
    store = Store(shutil.copytree(released_store, tmp_path / "store"))
    store.rollback()
    runs = store.table("runs").to_pylist()
    assert [(row["version"], row["restores"]) for row in runs] == [(1, None), (2, None), (3, 1)]
    assert [row["created"] for row in runs] == [manifest.created for manifest in store.list_manifests()]
