"""The Python API against the literal reference."""

from datetime import datetime
from itertools import accumulate

import pytest

import headweight
from headweight.retrieval import neighbors as neighbor_stage
from tests import reference

ARTICLES = reference.generate_corpus(40, seed=1)


def assert_same_neighbors(result, expected):
    actual = {row["id"]: row["neighbors"] for row in result}
    assert {article_id: [n["id"] for n in nearest] for article_id, nearest in actual.items()} == {
        article_id: [other for other, _ in nearest] for article_id, nearest in expected.items()
    }
    for article_id, nearest in expected.items():
        assert [n["similarity"] for n in actual[article_id]] == pytest.approx(
            [cosine for _, cosine in nearest], rel=1e-6
        )


@pytest.mark.parametrize("view", ["plain", "common", "distinct", "mixed"])
@pytest.mark.parametrize("method", ["tfidf", "tf-ratio", "smart", "hgs"])
def test_term_weights(method, view):
    expected = reference.compute_theme_weights(ARTICLES, method, view, size=6)
    result = headweight.keywords(ARTICLES, top=0, method=method, view=view, neighbors=6)
    flat = {(article_id, word): weight for article_id, weights in expected.items() for word, weight in weights.items()}
    assert {(row["id"], row["term"]): row["weight"] for row in result} == pytest.approx(flat, rel=1e-9, abs=1e-11)


@pytest.mark.parametrize("retrieval", ["body", "headline"])
@pytest.mark.parametrize(("seed", "size"), [(2, 1), (3, 8), (4, 500)])
def test_neighbors_agree_with_brute_force(retrieval, seed, size):
    articles = reference.generate_corpus(150, seed)
    result = headweight.neighbors(articles, neighbors=size, retrieval=retrieval)
    assert_same_neighbors(result, reference.find_neighbors(articles, size, retrieval))


def test_the_headline_stage_cuts_its_candidates_by_score_then_id(monkeypatch):
    monkeypatch.setattr(neighbor_stage, "PUBLISHED_CANDIDATES", 12)
    articles = reference.generate_corpus(200, seed=5, vocabulary=15)
    result = headweight.neighbors(articles, neighbors=5, retrieval="headline")
    assert_same_neighbors(result, reference.find_neighbors(articles, 5, "headline", candidates=12))


def test_a_tight_posting_budget_still_finds_nearly_all_of_the_ten_nearest(monkeypatch):
    monkeypatch.setattr(neighbor_stage, "POSTING_BUDGET", 150)
    articles = reference.generate_corpus(300, seed=6, vocabulary=400)
    exact = reference.find_neighbors(articles, 11)
    actual = {(row["id"], nearest["id"]) for row in headweight.neighbors(articles) for nearest in row["neighbors"]}
    expected = {(article_id, other) for article_id, nearest in exact.items() for other, _ in nearest}
    assert len(expected & actual) / len(expected) >= 0.95


def test_past_the_most_crowded_size_the_posting_budget_grows_with_the_root_of_the_corpus(monkeypatch):
    articles = reference.generate_corpus(300, seed=6, vocabulary=400)

    monkeypatch.setattr(neighbor_stage, "_MAX_DENSITY_ARTICLES", 12)

    def find_neighbors(budget, budgeted_articles):
        monkeypatch.setattr(neighbor_stage, "POSTING_BUDGET", budget)
        monkeypatch.setattr(neighbor_stage, "BUDGETED_ARTICLES", budgeted_articles)
        return headweight.neighbors(articles).to_pylist()

    assert find_neighbors(20, 12) == find_neighbors(100, 300) == find_neighbors(100, 1200) != find_neighbors(20, 300)


@pytest.mark.parametrize(("window_days", "earlier_only"), [(0, False), (3, False), (None, True), (2, True)])
def test_ds_can_be_limited_in_time(window_days, earlier_only):
    def is_allowed(article, other):
        article_time, other_time = (datetime.fromisoformat(one["published"]) for one in (article, other))
        in_window = window_days is None or abs((article_time.date() - other_time.date()).days) <= window_days
        return in_window and (other_time < article_time or not earlier_only)

    articles = reference.generate_corpus(120, seed=7)
    result = headweight.neighbors(articles, neighbors=6, window_days=window_days, earlier_only=earlier_only)
    assert_same_neighbors(result, reference.find_neighbors(articles, 6, is_allowed=is_allowed))


@pytest.mark.parametrize("length", [{"ratio": 0.1}, {"ratio": 0.5}, {"ratio": 1}, {"sentences": 2}, {"chars": 45}])
def test_summaries_take_the_heaviest_sentences(length):
    weights = reference.compute_theme_weights(ARTICLES, "tfidf", "common", size=6)
    result = headweight.summarize(ARTICLES, method="tfidf", view="common", neighbors=6, **length)
    for article, row in zip(ARTICLES, result, strict=True):
        sentences = [text + "。" for text in article["body"].split("。")[:-1]]
        scores = [sum(weights[article["id"]][word] for word in reference.count_terms(text)) for text in sentences]
        order = sorted(range(len(sentences)), key=lambda i: (-round(scores[i], 9), i))
        selected = []
        for i in order:
            used = sum(len(sentences[j]) for j in selected)
            done = len(selected) == length.get("sentences") or used / len(article["body"]) >= length.get("ratio", 2)
            if not done and used + len(sentences[i]) <= length.get("chars", 10**6):
                selected.append(i)
        ends = list(accumulate(map(len, sentences)))
        assert row["summary"] == "".join(sentences[i] for i in sorted(selected))
        assert row["sentences"] == [
            {
                "start": end - len(text),
                "end": end,
                "score": pytest.approx(score),
                "rank": order.index(i) + 1,
                "selected": i in selected,
            }
            for i, (text, end, score) in enumerate(zip(sentences, ends, scores, strict=True))
        ]
