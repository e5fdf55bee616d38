import math
import random
from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from headweight.base.arrays import concat_batches
from headweight.base.settings import Settings
from headweight.local.corpus import build_corpus
from headweight.local.matching import build_candidate_shard, match_blocks
from headweight.matching import ranking as match_stage
from headweight.matching.assignment import assign
from headweight.matching.candidates import build_headline_shard
from headweight.matching.model import load_headline_model, log_share
from headweight.matching.ranking import (
    apply_competition,
    build_shortlist,
    match_one_to_one,
    merge_shortlists,
    rank_matches,
)

PUBLISHED = ["expected-length", "expected-length-vocab", "tfidf"]
METHODS = ["fitted", *PUBLISHED]
WRONG = {"fire-2", "rail-3", "hospital-3"}


def run_match(blocks, headlines, corpus=None, explain=False, **chosen):
    settings = Settings(workers=1).replace(headlines=chosen)
    return match_blocks(corpus or build_corpus(blocks), blocks, headlines, settings, explain).to_pylist()


def compute_reference_scores(block, method):
    """The paper's formulas, word for word."""
    rows = block.to_pylist()
    bodies = {row["id"]: dict(zip(row["terms"], row["counts"], strict=True)) for row in rows}
    total = sum(map(Counter, bodies.values()), Counter())

    def weight(word, body):
        if word not in body:
            return 0.0
        if method == "tfidf":
            return body[word] * math.log(len(bodies) / sum(word in other for other in bodies.values()))
        size = len(total) if method == "expected-length-vocab" else total.total()
        return body[word] * math.log(size / total[word]) / sum(body.values())

    words = {row["id"]: [term["term"] for term in row["headline_terms"]] for row in rows}
    return {
        article: {name: sum(weight(word, body) for word in own) / max(len(own), 1) for name, own in words.items()}
        for article, body in bodies.items()
    }


@pytest.mark.parametrize("top", [1, 30])
@pytest.mark.parametrize("method", PUBLISHED)
def test_published_methods_agree_with_a_literal_reference(analyzed, method, top):
    # So few words that their counts pass the vocabulary size and weights turn negative.
    generator = random.Random(1)
    words = ["猫", "犬", "鳥", "山", "川", "海", "雨", "雪"]

    def text(count):
        return "と".join(generator.choices(words, [20, 10, 5, 3, 1, 1, 1, 1], k=count)) + "。"

    rows = [{"id": f"{n:02}", "headline": text(1 + n % 4), "body": text(2 + n % 7)} for n in range(22)]
    rows += [{"id": "none", "headline": "！", "body": text(3)}, {"id": "unseen", "headline": "宇宙", "body": text(3)}]
    blocks = analyzed(rows)
    expected = compute_reference_scores(blocks[0], method)
    found = run_match(blocks, blocks, method=method, top=top)
    assert (min(min(own.values()) for own in expected.values()) < 0) == (method == "expected-length-vocab")
    for article, scores in expected.items():
        best = sorted(scores, key=lambda name: (-round(scores[name], 9), name))[:top]
        own = [row for row in found if row["id"] == article]
        assert [(row["rank"], row["headline_id"]) for row in own] == list(enumerate(best, 1))
        assert [row["score"] for row in own] == pytest.approx([scores[name] for name in best], rel=1e-12, abs=1e-15)


def test_the_fitted_matcher_finds_the_samples_headlines(block):
    found = [row for row in run_match([block], [block]) if row["id"] not in WRONG]
    assert sum(row["id"] == row["headline_id"] for row in found) >= len(found) - 1


def test_one_article_alone_is_matched_against_a_file_of_headlines(block):
    found = [run_match([block.slice(row, 1)], [block])[0] for row in range(len(block))]
    true = [row for row in found if row["id"] not in WRONG]
    assert np.mean([row["id"] == row["headline_id"] for row in true]) > 0.85


def test_the_matcher_ignores_which_headline_came_with_an_article(block, sample, analyzed):
    bare = analyzed([{"id": row["id"], "body": row["body"]} for row in sample])
    assert run_match(bare, [block], top=3) == run_match([block], [block], top=3)


@pytest.mark.parametrize("chosen", [{"method": method, "top": 3} for method in METHODS] + [{"one_to_one": True}])
def test_shards_blocks_and_order_change_nothing(analyzed, block, sample, chosen, monkeypatch):
    monkeypatch.setattr(match_stage, "BUDGETED_HEADLINES", 50)
    monkeypatch.setattr(match_stage, "_PAIR_BATCH_SIZE", 100)
    # Copies make ties, and more candidates than a shortlist holds.
    headlines = concat_batches(analyzed([row | {"id": f"{row['id']}/{copy}"} for row in sample for copy in range(3)]))
    settings = Settings().replace(headlines=chosen)
    corpus = build_corpus([block])
    generator = np.random.default_rng(0)
    model = load_headline_model(settings)
    own = settings.headlines
    vocabulary = build_candidate_shard(corpus, [headlines], own).vocabulary
    shards = [
        build_headline_shard([headlines.take(rows)], corpus.frequencies, vocabulary, own.method)
        for rows in np.split(generator.permutation(len(headlines)), [0, 5, 70])
    ]
    blocks = [block.take(rows) for rows in np.split(generator.permutation(len(block)), [1, 20])]
    pairs = concat_batches(
        [
            merge_shortlists(
                b,
                [build_shortlist(corpus.build_queries(b), shard, model, own) for shard in shards],
                vocabulary.documents,
                own,
            )
            for b in blocks
        ]
    )
    pairs = pairs.take(generator.permutation(len(pairs)))
    early = pc.less(pairs["headline_id"], "m")
    pairs = concat_batches([apply_competition(pairs.filter(part), model, own) for part in (early, pc.invert(early))])
    found = match_one_to_one([pairs[:90], pairs[:0], pairs[90:]]) if own.one_to_one else rank_matches(pairs, own)
    expected = pa.Table.from_pylist(run_match([block], [headlines], **chosen))
    order = [("id", "ascending"), ("rank", "ascending")]
    assert found.sort_by(order).to_pylist() == expected.sort_by(order).to_pylist()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("top", "rows"), [(2, 2), (35, 35), (100, 39)])
def test_every_article_gets_top_rows_in_input_order(analyzed, sample, method, top, rows):
    blocks = analyzed([*sample, {"id": "a", "headline": "？", "body": "……"}, {"id": "b", "body": "宇宙。"}])
    found = run_match(blocks, blocks, method=method, top=top)
    assert [row["id"] for row in found] == [name for name in blocks[0]["id"].to_pylist() for _ in range(rows)]


@pytest.mark.parametrize("chosen", [{"method": method} for method in METHODS] + [{"one_to_one": True}])
def test_no_candidates_or_no_articles_give_no_rows(analyzed, block, chosen):
    assert run_match([block], analyzed([{"id": "a", "body": "雨。"}]), explain=True, **chosen) == []
    assert run_match([block.slice(0, 0)], [block], build_corpus([block]), explain=True, **chosen) == []


@pytest.mark.parametrize("method", METHODS)
def test_a_draft_matches_on_a_term_that_the_store_has_never_seen(analyzed, block, method):
    draft = analyzed([{"id": "draft", "body": "カピバラが現れた。"}])
    headlines = analyzed([{"id": name, "headline": name, "body": "。"} for name in ("アルパカ", "カピバラ")])
    found = run_match(draft, headlines, replace(build_corpus([block]), is_stored=True), method=method, top=2)
    assert found[0]["headline_id"] == "カピバラ"
    assert found[0]["score"] > found[1]["score"]


@pytest.mark.parametrize(
    ("body", "right", "wrong"),
    [
        ("アメリカの代表が来日した。", "米代表が来日", "仏代表が来日"),
        ("ワールドカップの日程が決まった。", "Ｗ杯の日程決まる", "五輪の日程決まる"),
        ("東京電力が値上げを発表した。", "東電が値上げ", "関電が値上げ"),
    ],
)
def test_variants_and_abbreviations_count_as_evidence(analyzed, body, right, wrong):
    headlines = analyzed([{"id": "1", "headline": wrong, "body": "。"}, {"id": "2", "headline": right, "body": "。"}])
    assert run_match(analyzed([{"id": "a", "body": body}]), headlines)[0]["headline"] == right


@pytest.mark.parametrize(("articles", "headlines"), [(38, 5), (5, 38), (38, 38)])
def test_one_to_one_uses_no_headline_twice(block, articles, headlines):
    found = run_match([block.slice(0, articles)], [block.slice(0, headlines)], explain=True, one_to_one=True)
    given_out = [row["headline_id"] for row in found if row["headline_id"]]
    assert len(found) == articles
    assert len(set(given_out)) == len(given_out) == min(articles, headlines)
    assert [row["headline_id"] for row in found[:4]] == [row["id"] for row in found[:4]]


@given(st.integers(1, 4), st.integers(1, 4), st.integers(0, 1000))
def test_assignment_agrees_with_brute_force(articles, headlines, seed):
    scores = np.random.default_rng(seed).integers(-5, 6, (articles, headlines)).astype(float)
    narrow = scores if articles <= headlines else scores.T
    best = max(
        sum(narrow[row, column] for row, column in enumerate(columns))
        for columns in permutations(range(narrow.shape[1]), len(narrow))
    )
    article, headline = np.indices(scores.shape).reshape(2, -1)
    assert scores.ravel()[assign(article, headline, scores.ravel())].sum() == best


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([3, 1000]), st.integers(0, 1000))
def test_a_sparse_assignment_agrees_with_scipy_in_any_row_order(articles, headlines, levels, seed):
    generator = np.random.default_rng(seed)
    cells = generator.permutation(articles * headlines)[: 3 * articles]
    (article, headline) = np.divmod(cells, headlines)
    scores = generator.integers(levels, size=len(cells)).astype(float)
    # An article without a headline scores as the worst pair does; so does a pair that is not in the table.
    gains = np.zeros((articles, headlines))
    gains[article, headline] = scores - scores.min()
    won = assign(article, headline, scores)
    assert len(set(article[won])) == len(set(headline[won])) == len(won)
    assert gains[article[won], headline[won]].sum() == gains[linear_sum_assignment(gains, maximize=True)].sum()
    assert set(cells[::-1][assign(article[::-1], headline[::-1], scores[::-1])]) == set(cells[won])


@pytest.mark.parametrize(("budgeted", "size"), [(152, 32), (38, 64), (1, 128)])
def test_the_shortlist_grows_with_the_root_of_the_headlines(analyzed, block, sample, monkeypatch, budgeted, size):
    monkeypatch.setattr(match_stage, "BUDGETED_HEADLINES", budgeted)
    settings = Settings()
    corpus = build_corpus([block])
    headlines = analyzed([row | {"id": f"{row['id']}/{copy}"} for row in sample for copy in range(4)])
    shard = build_candidate_shard(corpus, headlines, settings.headlines)
    assert len(shard.labels) == 152
    assert (
        len(build_shortlist(corpus.build_queries(block[:1]), shard, load_headline_model(settings), settings.headlines))
        == size
    )


def test_shares_are_taken_within_each_group():
    shares = log_share(np.array([1, 0, 1]), np.log([1.0, 7.0, 3.0]))
    assert np.exp(shares) == pytest.approx([0.25, 1, 0.75])


@pytest.mark.parametrize("method", METHODS)
def test_explanations_name_each_term_and_add_up_to_the_score(block, method):
    terms = {row["id"]: [term["term"] for term in row["headline_terms"]] for row in block.to_pylist()}
    for row in run_match([block.slice(0, 9), block.slice(9)], [block], explain=True, method=method, top=2):
        assert [part["label"] for part in row["explanation"] if part["kind"] == "term"] == terms[row["headline_id"]]
        assert sum(part["contribution"] for part in row["explanation"]) == pytest.approx(row["score"])


def test_a_headline_quoted_in_a_link_list_does_not_win(analyzed):
    link = "駅前の図書館、来春に開館へ"
    body = f"市は新しい橋の工事を始めた。完成は3年後の予定だ。\n■関連記事\n・{link}\n"
    headlines = analyzed(
        [{"id": "1", "headline": link, "body": "。"}, {"id": "2", "headline": "橋が着工", "body": "。"}]
    )
    assert run_match(analyzed([{"id": "a", "body": body}]), headlines)[0]["headline"] == "橋が着工"
