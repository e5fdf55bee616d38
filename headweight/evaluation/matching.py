"""Measure matching as the first paper does: how often each method picks an article's own headline from a pool."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.arrays import Array
from headweight.base.errors import HeadweightError
from headweight.base.settings import HeadlineSettings, Settings
from headweight.corpus.sparse_rows import RowPairs
from headweight.evaluation.bootstrap import Estimate, estimate_mean
from headweight.evaluation.corruptions import find_nearest_neighbors
from headweight.evaluation.dataset import Dataset, remove_headlines
from headweight.local.corpus import Corpus
from headweight.local.matching import build_candidate_shard, match_blocks, select_matches
from headweight.local.parallel import map_blocks
from headweight.matching.candidates import has_headline
from headweight.matching.model import HeadlineModel, load_headline_model
from headweight.matching.ranking import build_shortlist, get_shortlist_size, merge_shortlists
from headweight.retrieval.neighbors import compute_cosines
from headweight.text.tagger import Kind

RANDOM_POOL_SIZE = 515
SIMILAR_POOL_SIZE = 303
PUBLISHED_METHODS = ("expected-length", "expected-length-vocab", "tfidf")
# `fitted-alone` matches each article independently; `one-to-one` also assumes that no two share a headline.
METHODS = ("fitted", "fitted-alone", *PUBLISHED_METHODS, "one-to-one")
ERROR_KINDS = ("similar_story", "unrelated", "unrelated_by_number")
# Two bodies with at least this tf-idf cosine count as the same story.
SIMILAR_STORY_COSINE = 0.2
MIN_ARTICLES = 4


class Pool(NamedTuple):
    """The `rows` that are matched against each other's headlines, and the subset that is `counted`."""

    rows: Array
    counted: Array


@dataclass(frozen=True)
class MatchTable:
    """The accuracy and the errors of every method in one kind of pool."""

    articles: int
    candidates: int
    accuracy: dict[str, Estimate]  # by method
    errors: dict[str, dict[str, int]]  # by method, then kind of error


def evaluate_matching(
    dataset: Dataset, settings: Settings, model: HeadlineModel | None = None, seed: int = 0
) -> dict[str, MatchTable]:
    """Return the tables `random`, `similar`, `both` and `all`. Term frequencies come from the whole corpus."""
    model = model or load_headline_model(settings)
    tables = {}
    for name, table_pools in build_pools(dataset, get_measured_rows(dataset), seed).items():
        rows = np.concatenate([pool.counted for pool in table_pools])
        accuracy = {}
        errors = {}
        by_pool = [predict_headlines(dataset, pool, METHODS, model, settings) for pool in table_pools]
        for method in METHODS:
            predicted = np.concatenate([predictions[method] for predictions in by_pool])
            correct = is_correct(dataset, rows, predicted)
            accuracy[method] = estimate_mean(correct, seed)
            errors[method] = _count_error_kinds(dataset, rows[~correct], predicted[~correct])
        tables[name] = MatchTable(len(rows), len(table_pools[0].rows), accuracy, errors)
    return tables


def get_measured_rows(dataset: Dataset) -> Array:
    """Return the rows that have a headline: those of the test split if the input declares one, or else all.

    Raises:
        HeadweightError: There are fewer than `MIN_ARTICLES`.
    """
    rows = np.flatnonzero(has_headline(dataset.analyzed) & (dataset.test | (not dataset.has_declared_split)))
    if len(rows) < MIN_ARTICLES:
        raise HeadweightError(f"evaluating headlines needs at least {MIN_ARTICLES} articles that have one")
    return rows


def build_pools(dataset: Dataset, rows: Array, seed: int = 0) -> dict[str, list[Pool]]:
    """Return the paper's three kinds of pool over `rows`, and `all`. With under 818 rows, the pools are scaled down."""
    scale = min(1.0, len(rows) / (RANDOM_POOL_SIZE + SIMILAR_POOL_SIZE))
    similar_size = max(2, round(SIMILAR_POOL_SIZE * scale))
    random_size = min(RANDOM_POOL_SIZE, len(rows) - similar_size)
    _, nearest_cosine = find_nearest_neighbors(dataset.select_rows(rows), np.arange(len(rows)))
    similar = rows[np.argsort(-nearest_cosine, kind="stable")[:similar_size]]
    shuffled = np.random.default_rng(seed).permutation(rows)
    random = shuffled[: len(rows) - len(rows) % random_size].reshape(-1, random_size)
    both = np.append(shuffled[~np.isin(shuffled, similar)][:random_size], similar)
    groups = {"random": list(random), "similar": [similar], "both": [both]}
    closed = {name: [Pool(np.sort(group), np.sort(group)) for group in members] for name, members in groups.items()}
    return closed | {"all": [Pool(np.flatnonzero(has_headline(dataset.analyzed)), rows)]}


def predict_headlines(
    dataset: Dataset, pool: Pool, methods: Sequence[str], model: HeadlineModel, settings: Settings
) -> dict[str, Array]:
    """Return, by method, the row whose headline each counted row of `pool` is matched to, or -1."""
    candidate_blocks = dataset.get_blocks(pool.rows)
    fitted = [method for method in methods if method not in PUBLISHED_METHODS]
    # An article's pick depends on the other articles only where they compete for headlines.
    query_blocks = (
        candidate_blocks if {"fitted", "one-to-one"}.intersection(fitted) else dataset.get_blocks(pool.counted)
    )
    matches = (
        _match_with_model(dataset.corpus, query_blocks, candidate_blocks, fitted, model, settings.workers)
        if fitted
        else {}
    )
    for method in set(methods).intersection(PUBLISHED_METHODS):
        defaults = msgspec.structs.replace(settings, headlines=HeadlineSettings())
        published = defaults.replace(headlines={"method": method})
        matches[method] = match_blocks(
            dataset.corpus, dataset.get_blocks(pool.counted), candidate_blocks, published, model=model
        )
    ids = dataset.analyzed["id"]
    counted = ids.take(pool.counted)
    predicted = {
        name: method_matches["headline_id"].take(pc.index_in(counted, method_matches["id"]))
        for name, method_matches in matches.items()
    }
    return {method: np.asarray(pc.index_in(predicted[method], ids).fill_null(-1)) for method in methods}


def _match_with_model(
    corpus: Corpus,
    blocks: list[pa.RecordBatch],
    candidate_blocks: list[pa.RecordBatch],
    methods: list[str],
    model: HeadlineModel,
    workers: int | None,
) -> dict[str, pa.RecordBatch]:
    """Return the matches of each fitted method. They share one shortlist, since scoring it is most of the work."""
    method_settings = {method: HeadlineSettings(one_to_one=method == "one-to-one") for method in methods}
    shard = build_candidate_shard(corpus, candidate_blocks, HeadlineSettings())
    # Only ids are compared, and the text would be most of the pairs' memory.
    shard = shard._replace(labels=remove_headlines(shard.labels))
    count = shard.vocabulary.documents
    longest = max(method_settings.values(), key=lambda settings: get_shortlist_size(settings, count))

    def score_block(block: pa.RecordBatch) -> dict[HeadlineSettings, pa.RecordBatch]:
        shortlist = build_shortlist(corpus.build_queries(block), shard, model, longest)
        return {
            settings: merge_shortlists(block, [shortlist], count, settings)
            for settings in set(method_settings.values())
        }

    pairs = map_blocks("matching", score_block, blocks, workers)
    independent = msgspec.structs.replace(model, competition={})
    return {
        method: select_matches(
            [block_pairs[settings] for block_pairs in pairs],
            independent if method == "fitted-alone" else model,
            settings,
        )
        for method, settings in method_settings.items()
    }


def is_correct(dataset: Dataset, rows: Array, predicted: Array) -> Array:
    """Return whether the headline of each `predicted` row has the same text as that of its entry in `rows`."""
    text = np.asarray(dataset.analyzed["headline"].dictionary_encode().indices.fill_null(-1))
    return (predicted >= 0) & (text[predicted] == text[rows])  # type: ignore[no-any-return]


def _count_error_kinds(dataset: Dataset, rows: Array, predicted: Array) -> dict[str, int]:
    """Count wrong predictions by `ERROR_KINDS`.

    An unrelated headline counts as `unrelated_by_number` if it shares a number with the body. No prediction is
    `unrelated`.
    """
    corpus = dataset.corpus
    block = dataset.analyzed.take(rows[predicted >= 0])
    other = dataset.analyzed.take(predicted[predicted >= 0])
    pairs = RowPairs(np.arange(len(block) + 1), corpus.shard.find_rows(other["id_key"].to_numpy()).astype(np.int32))
    similar = compute_cosines(corpus.build_queries(block), pairs, corpus.shard.bodies) >= SIMILAR_STORY_COSINE
    by_number = sum(
        any(term["kind"] == Kind.NUMBER and term["key"] in keys for term in terms)
        for keys, terms in zip(
            block["keys"].filter(~similar).to_pylist(),
            other["headline_terms"].filter(~similar).to_pylist(),
            strict=True,
        )
    )
    related = int(similar.sum())
    return dict(zip(ERROR_KINDS, (related, len(rows) - related - by_number, by_number), strict=True))
