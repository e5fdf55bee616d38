"""The protocol that finds Ds in a corpus of several shards.

1. Every shard receives each article's request, and answers with up to `compute_per_shard_limit` candidates.
2. `plan_fetches` merges the answers, and selects the rows of Ds.
3. The shards return those rows, and `merge_fetched_rows` builds the same input that a single shard gives.

If a shard's last answer still ranks among the candidates, it may hold more, so it repeats that search with the full
limit. The result therefore does not depend on the partitioning.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array, concat_batches, flatten_values, get_list_offsets, make_list_array
from headweight.base.jit import compile_kernel
from headweight.base.ranking import find_top_indices, select_top_candidates
from headweight.base.settings import NeighborSettings
from headweight.corpus.frequencies import Frequencies
from headweight.corpus.postings import Postings
from headweight.corpus.queries import Queries
from headweight.corpus.shard import FieldCounts, Shard, ShardExcerpt, build_headline_rows, build_shard
from headweight.corpus.sparse_rows import SparseRows, compute_inverse_norms, take_rows
from headweight.retrieval.neighbors import (
    build_search_queries,
    choose_neighbors,
    compute_candidate_limit,
    find_candidates,
    get_searched_field,
    has_date_filter,
)
from headweight.retrieval.requests import cast_to_smallest_dtype, decode_requests

_FETCH_COLUMNS = ["article", "row", "first_score", "similarity"]
_RANKING_COLUMNS = ["article", "id", "first_score", "similarity"]


@dataclass(frozen=True)
class ShardIndex:
    """A shard with its inverted index, which is built on first use."""

    shard: Shard
    frequencies: Frequencies
    settings: NeighborSettings
    known_queries: Queries | None = None  # all the articles that will search it, if they are few

    @cached_property
    def postings(self) -> Postings:
        probed = (
            None if self.known_queries is None else build_search_queries(self.known_queries, self.settings).probes.term
        )
        return get_searched_field(self.shard, self.settings).build_postings(self.frequencies, probed)

    def find_candidates(self, requests: pa.RecordBatch, limit: int) -> pa.RecordBatch:
        """Return up to `limit` candidates for each row of `requests`."""
        search = decode_requests(requests, self.frequencies)
        found = find_candidates(search, self.shard, self.postings, self.settings, limit)
        return found.set_column(0, "article", requests["article"].take(found["article"]))

    def answer_requests(self, requests: pa.RecordBatch, limit: int) -> pa.RecordBatch:
        """As `find_candidates`, but `id` is null unless it breaks a tie. This saves a third of the bytes."""
        found = self.find_candidates(requests, limit)
        keys = found["article"].to_numpy().astype(np.int64) << 32 | found["first_score"].to_numpy().view(np.uint32)
        ordered = np.sort(keys)
        is_tied = np.isin(keys, ordered[1:][ordered[1:] == ordered[:-1]])
        ids = found["id"].take(pa.array(np.arange(len(found)), mask=~is_tied))
        return found.set_column(found.column_names.index("id"), "id", ids)

    def search_exhaustively(self, requests: pa.RecordBatch, limit: int) -> tuple[pa.RecordBatch, pa.RecordBatch]:
        """Return the candidates to fetch, and the dominated ones, which count toward `limit` but cannot join Ds."""
        found = select_top_candidates(self.find_candidates(requests, limit), "first_score", limit)
        is_dominated = _mark_dominated(
            found["article"].to_numpy(), found["similarity"].to_numpy(), self.settings.neighbor_count
        )
        return found.filter(~is_dominated), found.select(_RANKING_COLUMNS).filter(is_dominated)

    def fetch_rows(self, candidates: pa.RecordBatch) -> pa.RecordBatch:
        """Return `candidates` with their term counts, headline, length, fingerprint and publication time."""
        shard = self.shard
        rows = candidates["row"].to_numpy()
        labels = shard.labels.take(rows)
        starts, terms, counts = take_rows(shard.bodies.counts, rows)
        return pa.record_batch(
            {name: candidates[name] for name in _FETCH_COLUMNS if name != "row"}
            | dict(zip(labels.column_names, labels.columns, strict=True))
            | {
                "terms": make_list_array(starts, terms),
                "counts": make_list_array(starts, cast_to_smallest_dtype(counts)),
            }
            | {"length": shard.length[rows], "fingerprint": shard.fingerprint[rows], "published": shard.published[rows]}
        )


def build_shard_index(
    blocks: Iterable[pa.RecordBatch],
    frequencies: Frequencies,
    settings: NeighborSettings,
    known_queries: Queries | None,
) -> ShardIndex:
    """Index `blocks`. With `known_queries`, rows are sorted by date only if a date filter requires it."""
    shard = build_shard(blocks, frequencies, by_date=known_queries is None or has_date_filter(settings))
    return ShardIndex(shard, frequencies, settings, known_queries)


def compute_per_shard_limit(limit: int, shard_count: int) -> int:
    """Return how many candidates to request from each shard: the mean share of `limit` plus a safety margin."""
    share = limit / shard_count
    return min(limit, math.ceil(share + 3.5 * math.sqrt(share) + 2))


def plan_fetches(
    requests: pa.RecordBatch, answers: list[pa.RecordBatch], settings: NeighborSettings, limit: int
) -> Iterator[tuple[pa.RecordBatch, pa.RecordBatch]]:
    """Yield, for each shard in the order of `answers`, the candidates to fetch and the requests to repeat in full."""
    shard_count = len(answers)
    source = np.arange(shard_count).repeat([len(answer) for answer in answers])
    best = _select_best_with_ties(
        concat_batches(answers).append_column("shard", pa.array(source)), "first_score", limit
    )
    article = best["article"].to_numpy()
    cell = article.astype(np.int64) * shard_count + best["shard"].to_numpy()
    taken = np.bincount(cell, minlength=len(requests) * shard_count)
    per_shard_limit = compute_per_shard_limit(limit, shard_count)
    has_more = (taken == per_shard_limit) & (per_shard_limit < limit)
    retry_articles, retry_shards = np.divmod(np.flatnonzero(has_more), shard_count)
    # While an article's candidate set is unresolved, any of its candidates may join Ds.
    is_unresolved = np.isin(article, retry_articles) | (np.bincount(article)[article] > limit)
    nearest = _select_best_with_ties(best.filter(~is_unresolved), "similarity", settings.neighbor_count)
    fetches = concat_batches([nearest, best.filter(is_unresolved & ~has_more[cell])])
    fetch_shard = fetches["shard"].to_numpy()
    order = np.argsort(fetch_shard, kind="stable")
    starts = np.searchsorted(fetch_shard[order], np.arange(shard_count + 1))
    for shard in range(shard_count):
        shard_rows = order[starts[shard] : starts[shard + 1]]
        yield fetches.select(_FETCH_COLUMNS).take(shard_rows), requests.take(retry_articles[retry_shards == shard])


def merge_fetched_rows(
    responses: list[pa.RecordBatch], frequencies: Frequencies, settings: NeighborSettings
) -> tuple[pa.RecordBatch, ShardExcerpt]:
    """Return Ds and the rows that it refers to, from the shards' fetched rows and dominated candidates."""
    dominated = [batch for batch in responses if batch.column_names == _RANKING_COLUMNS]
    whole = (pa.table(batch) for batch in responses if batch.column_names != _RANKING_COLUMNS)
    rows = pa.concat_tables(whole, promote_options="permissive")
    fetched = pa.record_batch([column.combine_chunks() for column in rows.columns], rows.column_names)
    bodies = SparseRows(
        get_list_offsets(fetched["terms"]),
        flatten_values(fetched["terms"]),
        flatten_values(fetched["counts"]).astype(np.int32),
    )
    headlines = build_headline_rows(fetched, frequencies)
    excerpt = ShardExcerpt(
        fetched.select(["id", "headline", "headline_terms"]),
        FieldCounts(bodies, compute_inverse_norms(bodies, frequencies.idf)),
        FieldCounts(headlines, compute_inverse_norms(headlines, frequencies.idf)),
        *(fetched[name].to_numpy() for name in ("length", "fingerprint", "published")),
    )
    candidates = concat_batches([fetched.select(_RANKING_COLUMNS), *dominated])
    candidates = candidates.append_column("row", pa.array(np.arange(len(candidates), dtype=np.int32)))
    best = select_top_candidates(candidates, "first_score", compute_candidate_limit(settings, frequencies.documents))
    return choose_neighbors(best, excerpt.fingerprint, settings), excerpt


def _select_best_with_ties(candidates: pa.RecordBatch, score: str, limit: int) -> pa.RecordBatch:
    """Return each article's top `limit` by `score`, plus the candidates without an id that tie with the last."""
    article, scores = candidates["article"].to_numpy(), candidates[score].to_numpy()
    best = find_top_indices(article, scores, candidates["id"], limit)
    least = np.full(article.max(initial=0) + 1, np.inf, np.float32)
    np.minimum.at(least, article[best], scores[best])
    kept = (scores == least[article]) & np.asarray(candidates["id"].is_null())
    kept[best] = True
    return candidates.filter(kept)


@compile_kernel
def _mark_dominated(article: Array, similarity: Array, neighbor_count: int) -> Array:
    """Mark each candidate that at least `neighbor_count` others beat on both scores. Input is sorted by first score."""
    is_dominated = np.zeros(len(article), np.bool_)
    first = 0
    for candidate in range(len(article)):
        if article[candidate] != article[first]:
            first = candidate
        nearer = 0
        for earlier in range(first, candidate):
            nearer += similarity[earlier] > similarity[candidate]
        is_dominated[candidate] = nearer >= neighbor_count
    return is_dominated
