"""Local mode against tests/fixtures/store-v1, a store that every later version must open."""

import shutil

import pytest

import headweight
from headweight import HeadweightError, Store
from headweight.local import cache, stored
from headweight.store import PUBLIC_TABLES


def get_term_weights(result, article):
    return {row["term"]: row["weight"] for row in result if row["id"] == article}


def test_the_first_format_opens_whole(released_store, sample):
    store = Store(released_store)
    ids = sorted(article["id"] for article in sample)
    assert store.status()["articles"] == len(ids)
    assert all(sorted(store.table(name)["id"].to_pylist()) == ids for name in ("neighbors", "headlines", "summaries"))
    assert set(store.status()["tables"]) == set(PUBLIC_TABLES)
    bodies = {
        row["id"]: row["body"] for block in stored.stored_blocks(store, store.current()) for row in block.to_pylist()
    }
    assert bodies == {article["id"]: article["body"] for article in sample}


@pytest.mark.parametrize("command", [headweight.summarize, headweight.audit, headweight.neighbors])
def test_stored_articles_score_as_they_do_in_their_own_corpus(released_store, sample, command):
    assert command(sample[:5], store=released_store).to_pylist() == command(sample).to_pylist()[:5]


@pytest.mark.parametrize("draft_id", ["draft", "flood-1"], ids=["new", "replacing"])
@pytest.mark.parametrize("method", ["tfidf", "hgs"])
def test_a_draft_is_counted_into_the_corpus(released_store, sample, draft_id, method):
    draft = {"id": draft_id, "body": "汐見野市で大雨が続き、Zzz川も氾濫した。大雨は続く。"}
    other = {"id": "other", "body": "大雨とZzz。"}
    corpus = [draft, *(article for article in sample if article["id"] != draft_id)]
    options = {"top": 0, "method": method, "view": "plain"}
    actual = get_term_weights(headweight.keywords([draft, other], store=released_store, **options), draft_id)
    assert actual == pytest.approx(get_term_weights(headweight.keywords(corpus, **options), draft_id))


def test_the_index_is_built_once_for_a_version(released_store, tmp_path, monkeypatch):
    store = shutil.copytree(released_store, tmp_path / "store")
    first = headweight.neighbors(["汐見野市の大雨で鈴瀬川が氾濫した。"], store=store).to_pylist()
    assert first[0]["neighbors"][0]["id"].startswith("flood")
    cache._loaded.clear()
    with monkeypatch.context() as patch:
        patch.delattr(stored, "_build_corpus_index")
        assert headweight.neighbors(["汐見野市の大雨で鈴瀬川が氾濫した。"], store=store).to_pylist() == first
    Store(store).rollback()
    assert headweight.neighbors(["汐見野市の大雨で鈴瀬川が氾濫した。"], store=store).to_pylist() != first


def test_an_index_that_other_code_built_is_not_used(tmp_path, monkeypatch):
    store = str(tmp_path / "store")
    builds = iter(["old", "new"])
    assert cache.load_or_build_index(store, "run", "index", lambda: next(builds)) == "old"
    cache._loaded.clear()
    assert cache.load_or_build_index(store, "run", "index", lambda: next(builds)) == "old"
    cache._loaded.clear()
    monkeypatch.setattr(cache, "_INSTALLATION", "after an upgrade")
    assert cache.load_or_build_index(store, "run", "index", lambda: next(builds)) == "new"


def test_a_draft_is_matched_against_the_store_s_headlines(released_store, sample):
    assert headweight.match([sample[0]["body"]], store=released_store)[0]["headline_id"] == sample[0]["id"]


def test_another_tokenizer_is_refused(released_store):
    settings = headweight.Settings().replace(text={"stop_words": ["する"]})
    with pytest.raises(HeadweightError, match=r"same \[text\] settings"):
        headweight.summarize(["雨だ。"], store=released_store, conf=settings)
