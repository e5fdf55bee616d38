import random
import shutil
from pathlib import Path

import pytest

from headweight import HeadweightError, Settings, Store
from headweight.matching.model import HEADLINE_MODEL
from headweight.spark.refresh import refresh
from headweight.summaries.salience import SUMMARY_MODEL_PATH
from tests.cluster.support import assert_holds
from tests.corpus.support import generate_feeds, get_last_revisions
from tests.spark.support import compute_local_tables, index_by_key, read_stored_tables, write_lines

pytestmark = pytest.mark.cluster


def test_shuffled_and_repeated_refreshes_end_at_the_same_store(spark, tmp_path):
    rng = random.Random(12)
    feeds = generate_feeds(rng, 3)
    expected = get_last_revisions(feeds).values()
    ends = []
    for number in range(2):
        store = str(tmp_path / f"store-{number}")
        for feed in rng.sample([*feeds, rng.choice(feeds)], 4):
            refresh(spark, write_lines(tmp_path / "n.jsonl", feed), store, Settings().replace(input={"keep": ["desk"]}))
        assert_holds(store, expected)
        assert {row["id"]: row["desk"] for row in Store(store).table("summaries").to_pylist()} == {
            row["id"]: row["desk"] for row in expected
        }
        refresh(spark, [], store, rescore=True)
        assert read_stored_tables(store) == compute_local_tables(list(expected))
        ends.append([index_by_key(Store(store).table(name)) for name in ("articles", "stories")])
    assert ends[0] == ends[1]


def test_an_edited_text_file_replaces_its_old_self_and_a_namesake_does_not(spark, sample, tmp_path):
    store = str(tmp_path / "store")
    draft = tmp_path / "draft.txt"
    edited = sample[0]["body"] + "市は避難所を閉じた。"
    for text in sample[0]["body"], edited, sample[0]["body"], sample[20]["body"]:
        draft.write_text(text, encoding="utf-8")
        refresh(spark, [str(draft)], store)
    assert sorted(Store(store).bodies()["body"].to_pylist()) == sorted([edited, sample[20]["body"]])


def test_lost_articles_are_named_and_can_be_dropped_and_fed_later(spark, sample, released_store, tmp_path):
    store = Store(shutil.copytree(released_store, tmp_path / "store"))
    path = store.paths("blocks")[1]
    lost = sorted(article_id for ids in store.read_file(path, ["ids"])["ids"].to_pylist() for article_id in ids)
    Path(path).write_bytes(b"")
    with pytest.raises(HeadweightError, match=f"has 0 bytes.* lacks 15 of its articles .{lost[0]}, "):
        refresh(spark, [], store.root, rescore=True)
    assert refresh(spark, [], store.root, drop_lost=True).manifest.counts["articles"] == 23
    assert all(len(store.table(name)) == 23 for name in ("articles", "neighbors", "headlines", "summaries", "stories"))
    assert refresh(spark, write_lines(tmp_path / "all.jsonl", sample), store.root).manifest.counts["recovered"] == 15
    assert len(store.table("articles")) == len(store.bodies()) == 38


def test_settings_stay_until_they_are_changed_and_damage_needs_a_rescore(spark, sample, tmp_path):
    store = Store(tmp_path / "store")
    (model := tmp_path / "model").mkdir()
    for shipped in HEADLINE_MODEL, SUMMARY_MODEL_PATH:
        shutil.copy(shipped, model)
    (words := tmp_path / "words.txt").write_text("汐見野市\n", encoding="utf-8")
    chosen = Settings().replace(
        model=str(model), neighbors={"earlier_only": True}, text={"user_dictionary": str(words)}
    )
    feed = write_lines(tmp_path / "all.jsonl", sample)
    refresh(spark, feed, store.root, chosen)
    expected = read_stored_tables(store.root)
    moved = model.rename(tmp_path / "moved")
    words.unlink()
    assert not refresh(spark, feed, store.root, Settings(model=str(moved))).published
    assert not refresh(spark, write_lines(tmp_path / "none.jsonl", []), store.root, allow_empty=True).published

    Path(store.paths("summaries")[0]).unlink()
    with pytest.raises(HeadweightError, match=r"summaries.* is missing.*rescore=True"):
        refresh(spark, feed, store.root)
    Path(store.settings().model, HEADLINE_MODEL.name).write_text("{}")
    with pytest.raises(HeadweightError, match="give the setting model again"):
        refresh(spark, [], store.root, rescore=True)
    refresh(spark, [], store.root, Settings(model=str(moved)), rescore=True)
    assert read_stored_tables(store.root) == expected

    refresh(spark, feed, store.root, lambda stored: stored.replace(neighbors={"earlier_only": False}))
    assert store.settings().model.startswith(store.root)
    assert not store.settings().neighbors.earlier_only
    refresh(spark, feed, store.root, reset_settings=True)
    assert store.settings().model is None
    assert store.status(verify=True)["version"] == 4


def test_a_first_feed_of_withdrawals_alone_is_remembered(spark, sample, tmp_path):
    store = str(tmp_path / "store")
    refresh(spark, write_lines(tmp_path / "1.jsonl", [{"id": sample[0]["id"], "pubstatus": "canceled"}]), store)
    refresh(spark, write_lines(tmp_path / "2.jsonl", sample[:3]), store)
    assert read_stored_tables(store) == compute_local_tables(sample[1:3])
