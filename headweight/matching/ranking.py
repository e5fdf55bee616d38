"""Headline identification: shortlist from each shard, merge, apply competition between articles, then rank.

A shard reports both scores of its best candidates, so the result does not depend on how headlines are sharded.
"""

from collections.abc import Callable, Iterable
from math import sqrt
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.arrays import Array, compute_offsets, concat_batches, flatten_values, get_parent_indices
from headweight.base.ranking import find_candidate_offsets, get_local_indices, select_top_candidates
from headweight.base.settings import HeadlineSettings
from headweight.corpus.analyze import hash_strings
from headweight.corpus.count import index_keyed_frequencies
from headweight.corpus.frequencies import Frequencies
from headweight.corpus.postings import RowRanges, find_top_rows, select_terms_within_budget
from headweight.corpus.queries import Queries
from headweight.corpus.schemas import FREQUENCIES
from headweight.corpus.sparse_rows import RowPairs, SparseRows, compute_dot_products
from headweight.matching.assignment import assign
from headweight.matching.body_index import Bodies, compute_entry_earliness
from headweight.matching.candidates import HeadlineShard, build_body_arrays, has_headline
from headweight.matching.features import COMPETITION, FEATURES
from headweight.matching.headline_arrays import Headlines
from headweight.matching.model import HeadlineModel, compute_weighted_sums, get_coefficients, log_share, log_softmax
from headweight.matching.pair_features import compute_pair_features
from headweight.matching.variants import load_variants
from headweight.scoring.headline_weights import compute_headline_weights

MATCHES = pa.schema(
    {"id": pa.string(), "rank": pa.int32(), "headline_id": pa.string(), "headline": pa.string(), "score": pa.float64()}
)
# `score` ranks; `pair_score` is the score before competition, and `preference` its log softmax within the article.
PAIRS = pa.schema(
    {"id": pa.string(), "headline_id": pa.string(), "headline": pa.string()}
    | dict.fromkeys(("score", "pair_score", "preference"), pa.float64())
)
SHORTLIST = 32
CONTENDERS = 10
# The fitted method reads about this many postings for an article.
POSTING_BUDGET = 8000
# Among more headlines, more of them look alike to the first stage, so its budget and its shortlist grow.
BUDGETED_HEADLINES = 12_500
_MAX_GROWTH = 4
_ONE_TO_ONE_CANDIDATES = 64
_EXTRA_CANDIDATES = 8
_PAIR_BATCH_SIZE = 8192
EVERY_HEADLINE = ""  # No term is empty, so this row can count the headlines themselves.


class Step(NamedTuple):
    """One pass over the pairs. `run` must get all the rows that share a value of the column `key` in one batch."""

    key: str
    run: Callable[[pa.RecordBatch], pa.RecordBatch]
    schema: pa.Schema


def count_headline_terms(block: pa.RecordBatch) -> pa.RecordBatch:
    """Return `FREQUENCIES` with a row for each term of each headline in `block`, for an engine to sum."""
    terms = block["headline_terms"].flatten()
    counts = terms.field("count").cast(pa.int64())
    ones = np.ones(len(terms), np.int64)
    headlines = pa.record_batch([[EVERY_HEADLINE], [1], [np.count_nonzero(has_headline(block))]], FREQUENCIES)
    return concat_batches([pa.record_batch([terms.field("term"), counts, ones], FREQUENCIES), headlines])


def build_headline_vocabulary(totals: pa.RecordBatch) -> Frequencies:
    """Return the headlines' term frequencies, from the keyed sums of `count_headline_terms`."""
    is_term = pc.not_equal(totals["key"], hash_strings([EVERY_HEADLINE])[0])
    headlines = totals.filter(pc.invert(is_term))["document_frequency"][0].as_py()
    return index_keyed_frequencies(totals.filter(is_term), headlines)


def build_final_steps(model: HeadlineModel, settings: HeadlineSettings) -> list[Step]:
    """Return the steps from the `PAIRS` of `merge_shortlists` to `MATCHES`, in which articles may share a headline."""
    return [
        Step("headline_id", lambda pairs: apply_competition(pairs, model, settings), PAIRS),
        Step("id", lambda pairs: rank_matches(pairs, settings), MATCHES),
    ]


def build_shortlist(
    queries: Queries, shard: HeadlineShard, model: HeadlineModel, settings: HeadlineSettings
) -> pa.RecordBatch:
    """Return the best candidates in `shard` for each article, with their `first_score` and final `score`."""
    size = get_shortlist_size(settings, shard.vocabulary.documents)
    if shard.headlines is None:
        weights = compute_published_weights(queries, settings.method)
        probes = SparseRows(
            queries.counts.starts, shard.vocabulary.lookup_term_ids(flatten_values(queries.block["keys"])), weights
        )
        pairs, first_scores = _search(probes, shard, size)
        sums = compute_dot_products(probes, pairs, shard.terms, shard.vocabulary.distinct_terms)
        scores = sums / np.maximum(np.diff(shard.terms.starts)[pairs.row], 1)
    else:
        bodies = build_body_arrays(queries, shard.vocabulary)
        pairs, first_scores = search_candidates(bodies, shard, size)
        scores = _score_pairs(bodies, shard.headlines, pairs, get_coefficients(model.match, FEATURES))
    labels = {name: shard.labels[name].take(pairs.row) for name in ("id", "headline")}
    return pa.record_batch(
        {"article": get_parent_indices(pairs.starts), **labels, "first_score": first_scores, "score": scores}
    )


def merge_shortlists(
    block: pa.RecordBatch, shortlists: list[pa.RecordBatch], headlines: int, settings: HeadlineSettings
) -> pa.RecordBatch:
    """Return `PAIRS` with each article's best candidates over all shards. `headlines` is their total row count."""
    chosen = concat_batches(shortlists)
    size = get_shortlist_size(settings, headlines)
    if len(chosen) > size * len(block):  # Every article has equally many.
        chosen = select_top_candidates(chosen, "first_score", size)
    kept = max(settings.top, CONTENDERS) if settings.method == "fitted" else settings.top
    chosen = select_top_candidates(chosen, "score", _ONE_TO_ONE_CANDIDATES if settings.one_to_one else kept)
    preference = log_softmax(find_candidate_offsets(chosen, len(block)), chosen["score"].to_numpy())
    columns = [chosen[name] for name in ("id", "headline", "score", "score")]
    return pa.record_batch([block["id"].take(chosen["article"]), *columns, preference], PAIRS)


def apply_competition(pairs: pa.RecordBatch, model: HeadlineModel, settings: HeadlineSettings) -> pa.RecordBatch:
    """Lower each pair's score as far as other articles suit its headline better.

    `pairs` must hold all the pairs of each headline that it names.
    """
    if settings.method != "fitted" or settings.one_to_one:
        return pairs
    lost = compute_weighted_sums(compute_competition_features(pairs), get_coefficients(model.competition, COMPETITION))
    return pairs.set_column(PAIRS.get_field_index("score"), "score", pa.array(pairs["pair_score"].to_numpy() + lost))


def rank_matches(pairs: pa.RecordBatch, settings: HeadlineSettings) -> pa.RecordBatch:
    """Return `MATCHES`, with articles in order of first appearance. `pairs` must hold all the pairs of its articles."""
    numbered = pairs.append_column("article", pairs["id"].dictionary_encode().indices)
    best = select_top_candidates(numbered, "score", settings.top, tie="headline_id")
    rank = 1 + get_local_indices(compute_offsets(np.bincount(best["article"].to_numpy())))
    return best.append_column("rank", pa.array(rank, pa.int32())).select(MATCHES.names)


def match_one_to_one(batches: Iterable[pa.RecordBatch]) -> pa.RecordBatch:
    """Return `MATCHES` from all the `PAIRS`: one row an article, with nulls if it is left without a headline.

    Pairs are held as integers, since their text could exceed the 2 GiB limit of an Arrow column.
    """
    articles, headlines = _Numbering("id"), _Numbering("headline_id", "headline")
    held = [(articles.add(pairs), headlines.add(pairs), pairs["score"].to_numpy().copy()) for pairs in batches]
    if not held:
        return pa.RecordBatch.from_pylist([], MATCHES)
    article, headline, scores = map(np.concatenate, zip(*held, strict=True))
    held.clear()
    ids, labels = articles.get_rows()["id"], headlines.get_rows()
    # The solver breaks ties by position, so positions follow ids.
    assigned = assign(_rank_values(ids)[article], _rank_values(labels["headline_id"])[headline], scores)
    index = pc.index_in(np.arange(len(ids)), pa.array(article[assigned]))
    chosen = labels.take(headline[assigned]).append_column("score", pa.array(scores[assigned])).take(index)
    return pa.record_batch([ids, np.ones(len(ids), np.int32), *chosen.columns], MATCHES)


class _Numbering:
    """Numbers the values of a column in order of first appearance, and keeps the first row of each."""

    def __init__(self, key: str, *others: str) -> None:
        self._columns = [key, *others]
        self._numbers: dict[str, int] = {}
        self._firsts: list[pa.RecordBatch] = []

    def add(self, batch: pa.RecordBatch) -> Array:
        known = len(self._numbers)
        keys = batch[self._columns[0]].dictionary_encode()
        distinct = (self._numbers.setdefault(key, len(self._numbers)) for key in keys.dictionary.to_pylist())
        numbers: Array = np.fromiter(distinct, np.int32)[keys.indices.to_numpy()]
        new = np.flatnonzero(numbers >= known)
        self._firsts.append(batch.select(self._columns).take(new[np.unique(numbers[new], return_index=True)[1]]))
        return numbers

    def get_rows(self) -> pa.RecordBatch:
        return concat_batches(self._firsts)


def compute_competition_features(pairs: pa.RecordBatch) -> Array:
    """Return the `COMPETITION` features of each pair. Both are 0 for a headline that has only one pair."""
    headline = pairs["headline_id"].dictionary_encode().indices.to_numpy()
    return np.column_stack([log_share(headline, pairs[name].to_numpy()) for name in ("pair_score", "preference")])


def compute_published_weights(queries: Queries, method: str) -> Array:
    """Return the weight of each body term under the published `method`."""
    return compute_headline_weights(
        method, queries.article, queries.corpus, queries.distinct_terms[queries.entry_article]
    )


def search_candidates(bodies: Bodies, shard: HeadlineShard, limit: int) -> tuple[RowPairs, Array]:
    """Return each body's `limit` best headlines and their scores, by the fitted method's cheap first stage.

    It searches by the body's rare, repeated and early terms, as many as the posting budget allows.
    """
    weight = bodies.rarity * (2 - 1 / np.sqrt(bodies.frequency) + 0.5 * compute_entry_earliness(bodies))
    term = shard.vocabulary.lookup_term_ids(bodies.key)
    cost = shard.vocabulary.document_frequency[term]
    budget = int(POSTING_BUDGET * _compute_growth(shard.vocabulary.documents))
    chosen = np.flatnonzero(
        select_terms_within_budget(bodies.entry_starts, weight / np.sqrt(cost + 1), cost, budget) & (cost > 0)
    )
    return _search(SparseRows(np.searchsorted(chosen, bodies.entry_starts), term[chosen], weight[chosen]), shard, limit)


def _score_pairs(bodies: Bodies, headlines: Headlines, pairs: RowPairs, weights: Array) -> Array:
    """Return the model's score of each pair. It works in batches, since a block's features take tens of megabytes."""
    scores = np.empty(len(pairs.row))
    for first in range(0, len(scores), _PAIR_BATCH_SIZE):
        rows = pairs.row[first : first + _PAIR_BATCH_SIZE]
        starts = np.clip(pairs.starts - first, 0, len(rows))
        features, _, _ = compute_pair_features(bodies, headlines, load_variants(), starts, rows, False)
        scores[first : first + len(rows)] = compute_weighted_sums(features, weights)
    return scores


def _rank_values(distinct: pa.Array) -> Array:
    return np.asarray(pc.rank(distinct), np.int32) - 1


def _search(probes: SparseRows, shard: HeadlineShard, limit: int) -> tuple[RowPairs, Array]:
    articles = len(probes.starts) - 1
    rank = shard.rank
    everything = RowRanges(np.zeros(articles, np.int64), np.full(articles, len(rank)), np.full(articles, -1))
    starts, rows, scores = find_top_rows(
        probes, shard.postings, everything, rank, rank, max(min(limit, len(rank)), 1), True
    )
    return RowPairs(starts, rows), scores


def get_shortlist_size(settings: HeadlineSettings, headlines: int) -> int:
    """Return how many candidates the first stage keeps for an article, given the number of `headlines`."""
    if settings.method != "fitted":
        return _ONE_TO_ONE_CANDIDATES if settings.one_to_one else settings.top + _EXTRA_CANDIDATES
    return max(
        int(SHORTLIST * _compute_growth(headlines)), _ONE_TO_ONE_CANDIDATES if settings.one_to_one else settings.top
    )


def _compute_growth(headlines: int) -> float:
    return min(sqrt(max(1, headlines / BUDGETED_HEADLINES)), _MAX_GROWTH)
