import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import duckdb
import pytest

import headweight
from headweight import HeadweightError
from headweight.base.settings import Settings
from headweight.local.stored import stored_blocks
from headweight.spark.api import read_table
from headweight.spark.io import tables
from headweight.spark.refresh import refresh
from headweight.spark.stages import tokenize
from headweight.store import PUBLIC_TABLES, Store
from headweight.tables import TABLES
from tests import reference
from tests.spark.support import SHARDED, compute_local_tables, index_by_key, read_stored_tables, write_lines

pytestmark = pytest.mark.spark


def read_frequencies(store):
    return {row["term"]: tuple(row.values())[1:] for row in Store(store).table("frequencies").to_pylist()}


def count_frequencies(articles):
    bodies = [reference.count_terms(article["body"]) for article in articles]
    return {word: (count, sum(word in body for body in bodies)) for word, count in sum(bodies, Counter()).items()}


def test_refreshes_of_additions_edits_and_deletions(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_SMALL_FILES", 1)
    store = str(tmp_path / "夜間 store[1]")
    pool = reference.generate_corpus(60, seed=11)
    first = pool[:40]
    added = pool[40:]
    refresh(spark, write_lines(tmp_path / "1.jsonl", first), store, Settings().replace(spark={"keep_versions": 2}))
    before = read_stored_tables(store)
    assert before == compute_local_tables(first)

    edited = first[0] | {"body": "qzz qaaa。"}
    # The most cited neighbour and rival, so that deleting them touches other rows.
    rivals = Counter(row["rival_id"] for row in before["headlines"].values())
    gone = [article["id"] for article in sorted(first[2:], key=lambda article: -rivals[article["id"]])[:2]]
    feed = write_lines(tmp_path / "2.jsonl", [edited, first[1], *added, {"id": "bad", "body": {}}])
    outcome = refresh(spark, feed, store, delete=[*gone, "unknown"])
    now = [article for article in [edited, *first[1:], *added] if article["id"] not in gone]
    verdicts = Store(store).table("headlines").to_pylist()
    assert outcome.manifest.counts == {
        "articles": 58, "read": 23, "accepted": 22, "duplicates": 0, "rejected": 1,
        "added": 20, "replaced": 1, "unchanged": 1, "deleted": 2, "scored": 21,
        "superseded": 0, "withdrawn": 0, "recovered": 0, "held_back": 0, "open_rejects": 1,
        "unpublished": 0, "skipped": 0,
        "flagged": sum(row["flagged"] for row in verdicts if row["corpus_version"] == 2),
    }  # fmt: skip
    assert outcome.unmatched_ids == ["unknown"]
    assert read_frequencies(store) == count_frequencies(now)

    after = read_stored_tables(store)
    rebuilt = compute_local_tables(now)
    versions = {row["id"]: row["corpus_version"] for row in Store(store).table("summaries").to_pylist()}
    fresh = {article["id"] for article in [edited, *added]}
    assert versions == {article["id"]: 2 if article["id"] in fresh else 1 for article in now}
    assert all(after[name][article_id] == rebuilt[name][article_id] for name in after for article_id in fresh)
    assert all(
        after["summaries"][article_id] == before["summaries"][article_id] for article_id in versions.keys() - fresh
    )
    everything = repr([Store(store).table(name).to_pylist() for name in PUBLIC_TABLES])
    assert not any(f"'{article_id}'" in everything for article_id in gone)
    opened = Store(store)
    assert sorted(
        article_id for block in stored_blocks(opened, opened.current()) for article_id in block["id"].to_pylist()
    ) == sorted(versions)

    assert not refresh(spark, feed, store, delete=gone).published

    monkeypatch.setattr(tokenize, "ingest_partition", lambda batches, *_: (batch for batch in batches if False))
    refresh(spark, [], store, SHARDED, rescore=True)
    assert read_stored_tables(store) == rebuilt
    assert [row["id"] for row in read_table(spark, store, "rejects").collect()] == ["bad"]
    assert [kept.version for kept in Store(store).list_manifests()] == [2, 3]


@pytest.mark.parametrize("on_disk", [True, False], ids=["by the driver", "by the executors"])
def test_a_refresh_keeps_the_files_that_it_does_not_change(spark, tmp_path, monkeypatch, on_disk):
    monkeypatch.setattr(tables, "is_local", lambda path: on_disk)
    monkeypatch.setitem(TABLES, "neighbors", replace(TABLES["neighbors"], articles_per_file=4))
    monkeypatch.setattr(tables, "MAX_SMALL_FILES", 100)
    monkeypatch.setattr("headweight.spark.stages.feed.MAX_BROADCAST_IDS", 10)
    store = Store(tmp_path / "store")
    pool = reference.generate_corpus(60, seed=3)
    settings = Settings().replace(neighbors={"size": 3})
    refresh(spark, write_lines(tmp_path / "1.jsonl", pool), store.root, settings)
    before = {path: store.read_file(path).to_pylist() for path in store.paths("neighbors")}
    cited = Counter(other["id"] for rows in before.values() for row in rows for other in row["neighbors"])
    edited, *_, gone = (article_id for article_id, _ in cited.most_common())
    feed = [article | {"body": "qzz。"} if article["id"] == edited else article for article in pool]
    counts = refresh(spark, write_lines(tmp_path / "2.jsonl", feed), store.root, delete=[gone]).manifest.counts
    assert (counts["replaced"], counts["deleted"], counts["added"]) == (1, 1, 0)

    def is_changed(row):
        return row["id"] in (edited, gone) or any(other["id"] == gone for other in row["neighbors"])

    untouched = {path for path, rows in before.items() if not any(map(is_changed, rows))}
    assert len(untouched) >= 10
    assert before.keys() & store.paths("neighbors") == untouched
    assert f"'{gone}'" not in repr(store.table("neighbors").to_pylist())


@pytest.mark.slow
def test_frequencies_follow_a_small_change_without_counting_anew(spark, tmp_path, monkeypatch):
    store = str(tmp_path / "store")
    pool = reference.generate_corpus(60, seed=3)
    recent = [{"id": "edited", "body": "qonly qshared。"}, {"id": "gone", "body": "qonce qshared qshared。"}]
    refresh(spark, write_lines(tmp_path / "1.jsonl", pool), store)
    monkeypatch.delattr("headweight.spark.stages.count._RECOUNT_CONF")
    refresh(spark, write_lines(tmp_path / "2.jsonl", recent), store, allow_no_headlines=True)
    assert read_frequencies(store) == count_frequencies([*pool, *recent])
    edited = {"id": "edited", "body": "qshared qnew。"}
    refresh(spark, write_lines(tmp_path / "3.jsonl", [edited]), store, delete=["gone"], allow_no_headlines=True)
    assert read_frequencies(store) == count_frequencies([*pool, edited])


@pytest.mark.slow
def test_spark_reads_an_old_date_from_a_file_that_lost_a_row(spark, tmp_path):
    store = str(tmp_path / "store")
    articles = [{"id": article_id, "body": "雨が降った。", "published": "1872-02-21"} for article_id in "abcdefgh"]
    refresh(spark, write_lines(tmp_path / "1.jsonl", articles), store)
    refresh(spark, [], store, delete=["a"])
    assert spark.read.parquet(f"{store}/current/articles").where("year(published) = 1872").count() == 7


def test_rescoring_counts_anew(spark, sample, released_store, tmp_path):
    store = str(shutil.copytree(released_store, tmp_path / "store"))
    for path in Store(store).paths("frequencies"):
        Path(path).unlink()
    refresh(spark, [], store, rescore=True)
    assert read_frequencies(store) == read_frequencies(released_store)


def test_a_released_store_takes_another_feed(spark, sample, released_store, tmp_path):
    store = str(shutil.copytree(released_store, tmp_path / "store"))
    feed = spark.createDataFrame([("extra", "汐見野市で再び大雨が降った。")], "id string, `本文` string")
    refresh(spark, feed, store, rescore=True, allow_no_headlines=True)
    assert read_stored_tables(store) == compute_local_tables(
        [*sample, {"id": "extra", "body": "汐見野市で再び大雨が降った。"}]
    )
    paths = Store(store).status()["tables"]["headlines"]
    with duckdb.connect() as database:
        counts = database.execute("select count(*), count(distinct id) from read_parquet(?)", [paths]).fetchall()
    assert counts == [(39, 39)]


def test_deleting_every_article_leaves_empty_tables(spark, sample, released_store, tmp_path):
    store = str(shutil.copytree(released_store, tmp_path / "store"))
    assert (
        refresh(spark, [], store, delete=["no-body", *(article["id"] for article in sample)]).manifest.counts[
            "articles"
        ]
        == 0
    )
    assert read_stored_tables(store) == {"neighbors": {}, "summaries": {}, "headlines": {}}
    assert read_frequencies(store) == {}
    assert len(Store(store).table("rejects")) == 0


def test_too_many_rejects_or_another_tokenizer_publish_nothing(spark, sample, released_store, tmp_path):
    store = str(shutil.copytree(released_store, tmp_path / "store"))
    feed = write_lines(tmp_path / "night.jsonl", [sample[0] | {"id": "new"}, {"id": "no body"}])
    with pytest.raises(HeadweightError, match=r"1 rejected.*night\.jsonl line 2"):
        refresh(spark, feed, store)
    with pytest.raises(HeadweightError, match="build a new store"):
        refresh(spark, feed, store, Settings().replace(text={"stop_words": ["する"]}))
    assert Store(store).current() == Store(released_store).current()


def test_a_user_dictionary_reaches_the_executors(spark, tmp_path):
    (tmp_path / "words.txt").write_text("経済産業省\n", encoding="utf-8")
    settings = Settings().replace(
        text={"user_dictionary": str(tmp_path / "words.txt"), "stop_words": ["する"]},
        spark={"conf": {"spark.hadoop.fs.s3a.secret.key": "hunter2"}, "master": "sc://127.0.0.1/;token=hunter2"},
    )
    store = str(tmp_path / "store")
    feed = write_lines(tmp_path / "n.jsonl", [{"id": "a", "body": "経済産業省が発表した。"}])
    refresh(spark, feed, store, settings)
    assert index_by_key(Store(store).table("frequencies"), "term").keys() == {"経済産業省", "発表"}
    assert "hunter2" not in repr([Store(store).status(), Store(store).current()])


def test_an_edited_file_is_checked_in_place_of_its_stored_self(spark, sample, tmp_path):
    store = str(tmp_path / "store")
    draft = tmp_path / "draft.txt"
    draft.write_text(sample[0]["body"], encoding="utf-8")
    refresh(spark, [str(draft), *write_lines(tmp_path / "rest.jsonl", sample[1:])], store)
    (stored,) = (
        article_id for article_id in Store(store).table("articles")["id"].to_pylist() if article_id.startswith("draft-")
    )
    edited = sample[0]["body"] + "市は避難所を閉じた。"
    draft.write_text(edited, encoding="utf-8")
    (row,) = headweight.neighbors(draft, store=store).to_pylist()
    assert row == headweight.neighbors([{"id": stored, "body": edited}], store=store).to_pylist()[0]
    assert stored not in [other["id"] for other in row["neighbors"]]
    draft.write_text(sample[20]["body"], encoding="utf-8")
    assert headweight.neighbors(draft, store=store)[0]["id"] != stored
