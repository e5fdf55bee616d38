"""Two-stage retrieval of Ds: a cheap first score selects candidates, and the cosine of the bodies ranks them.

A shard reports both scores for its top candidates, so the result does not depend on the partitioning.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from headweight.base.arrays import (
    Array,
    compute_offsets,
    get_parent_indices,
    make_list_array,
    make_struct_array,
    make_struct_list_type,
)
from headweight.base.ranking import find_candidate_offsets, find_top_indices
from headweight.base.settings import NeighborSettings
from headweight.corpus.near_duplicates import mark_independent_neighbors
from headweight.corpus.postings import Postings, RowRanges, find_top_rows, select_terms_within_budget
from headweight.corpus.queries import Queries
from headweight.corpus.shard import UNDATED, FieldCounts, Shard, build_headline_rows, get_published_micros
from headweight.corpus.sparse_rows import VOTE_SCALE, RowPairs, SparseRows, compute_dot_products, compute_inverse_norms
from headweight.text.japan import JAPAN

NEIGHBORS = pa.schema({"id": pa.string(), "neighbors": make_struct_list_type(id=pa.string(), similarity=pa.float32())})
PUBLISHED_CANDIDATES = 1000
# Body retrieval reads about this many postings for an article.
POSTING_BUDGET = 10_000
# In a larger corpus every list is longer, so the budget grows too. docs/methods.md has the rates.
BUDGETED_ARTICLES = 100_000
_EXTRA_CANDIDATES = 10
_CANDIDATES_PER_DENSITY_STEP = 48
_MAX_DENSITY_ARTICLES = 1_000_000
_DAY = 86_400_000_000
_JAPAN_OFFSET = int(JAPAN.utcoffset(None).total_seconds()) * 10**6


class SearchQueries(NamedTuple):
    """The vectors and metadata that a shard needs to find candidates for some articles."""

    probes: SparseRows  # for the first score
    bodies: SparseRows  # for the cosine
    published: Array
    id_keys: Array


def get_searched_field(shard: Shard, settings: NeighborSettings) -> FieldCounts:
    """Return the bodies or the headlines of `shard`, according to `settings.retrieval`."""
    return shard.bodies if settings.retrieval == "body" else shard.headlines


def has_date_filter(settings: NeighborSettings) -> bool:
    """Return whether publication times restrict Ds."""
    return settings.window_days is not None or settings.earlier_only


def build_search_queries(queries: Queries, settings: NeighborSettings) -> SearchQueries:
    """Return the probe and cosine vectors of `queries`."""
    if settings.retrieval == "body":
        starts, term, _ = queries.counts
        chosen = np.flatnonzero(select_probe_entries(queries, settings))
        probes = SparseRows(np.searchsorted(chosen, starts), term[chosen], queries.unit_tfidf[chosen])
    else:
        probes = build_headline_probes(build_headline_rows(queries.block, queries.frequencies), queries.frequencies.idf)
    return SearchQueries(
        probes, _build_cosine_vectors(queries), get_published_micros(queries.block), queries.block["id_key"].to_numpy()
    )


def find_candidates(
    search: SearchQueries, shard: Shard, postings: Postings, settings: NeighborSettings, limit: int
) -> pa.RecordBatch:
    """Return each article's top `limit` rows of `shard`, with both scores. `postings` index `get_searched_field`."""
    limit = max(1, min(limit, len(shard.rank)))
    reach = _compute_row_ranges(search, shard, settings)
    starts, rows, first_scores = find_top_rows(search.probes, postings, reach, shard.rank, shard.by_rank, limit, False)
    vocabulary_size = len(postings.starts) - 2
    return pa.record_batch(
        {
            "article": get_parent_indices(starts).astype(np.int32),
            "row": rows,
            "id": shard.labels["id"].take(rows),
            "first_score": first_scores,
            "similarity": _compute_pair_cosines(search.bodies, RowPairs(starts, rows), shard.bodies, vocabulary_size),
        }
    )


def choose_neighbors(candidates: pa.RecordBatch, fingerprint: Array, settings: NeighborSettings) -> pa.RecordBatch:
    """Return Ds without the article itself, nearest first. A `vote` is the similarity, or 0 for a near duplicate."""
    similarity = candidates["similarity"].to_numpy()
    nearest = find_top_indices(candidates["article"].to_numpy(), similarity, candidates["id"], settings.neighbor_count)
    chosen = candidates.select(["article", "row", "id", "similarity"]).take(nearest[similarity[nearest] > 0])
    similarity = chosen["similarity"].to_numpy()
    starts = compute_offsets(np.bincount(chosen["article"].to_numpy()))
    counted = mark_independent_neighbors(starts, similarity, fingerprint[chosen["row"].to_numpy()])
    return chosen.append_column("vote", pa.array((similarity * counted * VOTE_SCALE).astype(np.int32)))


def build_neighbor_lists(block: pa.RecordBatch, neighbors: pa.RecordBatch) -> pa.RecordBatch:
    """Return `NEIGHBORS`, with a row for each article of `block`."""
    members = make_struct_array(id=neighbors["id"], similarity=neighbors["similarity"])
    return pa.record_batch(
        [block["id"], make_list_array(find_candidate_offsets(neighbors, len(block)), members)], NEIGHBORS
    )


def compute_cosines(queries: Queries, pairs: RowPairs, field: FieldCounts) -> np.ndarray:
    """Return the tf-idf cosine of each article's body with its paired rows of `field`."""
    return _compute_pair_cosines(_build_cosine_vectors(queries), pairs, field, queries.frequencies.distinct_terms)


def compute_candidate_limit(settings: NeighborSettings, article_count: int) -> int:
    """Return the number of first-stage candidates for each article, in a corpus of `article_count` articles."""
    if settings.retrieval == "headline":
        return max(PUBLISHED_CANDIDATES, settings.neighbor_count)
    return (
        settings.neighbor_count * 4 // 3
        + _EXTRA_CANDIDATES
        + int(_CANDIDATES_PER_DENSITY_STEP * (_compute_density_factor(article_count) - 1))
    )


def select_probe_entries(queries: Queries, settings: NeighborSettings) -> Array:
    """Mark the entries with the highest expected similarity per posting, within the posting budget."""
    cost = queries.corpus.document_frequency
    articles = queries.frequencies.documents
    growth = (
        max(1, settings.neighbor_count // 30)
        * max(1, articles / BUDGETED_ARTICLES) ** 0.5
        * _compute_density_factor(articles) ** 0.25
    )
    # A window holds a small part of each posting list, and its nearest articles share fewer rare terms.
    budget = int(POSTING_BUDGET * growth) if settings.window_days is None else np.iinfo(np.int64).max
    return select_terms_within_budget(queries.counts.starts, queries.unit_tfidf**2 / np.sqrt(cost), cost, budget)


def build_headline_probes(rows: SparseRows, idf: Array) -> SparseRows:
    """Return the term counts `rows` as unit tf-idf vectors."""
    return rows._replace(
        value=rows.value * idf[rows.term] * compute_inverse_norms(rows, idf)[get_parent_indices(rows.starts)]
    )


def _compute_density_factor(article_count: int) -> float:
    """Return the factor that widens the search in a large corpus, where more articles are almost equally near."""
    return float(max(1, min(article_count, _MAX_DENSITY_ARTICLES) / BUDGETED_ARTICLES) ** (2 / 3))


def _build_cosine_vectors(queries: Queries) -> SparseRows:
    return queries.to_weighted_rows(queries.unit_tfidf * queries.frequencies.idf[queries.counts.term])


def _compute_pair_cosines(bodies: SparseRows, pairs: RowPairs, field: FieldCounts, vocabulary_size: int) -> Array:
    products = compute_dot_products(bodies, pairs, field.counts, vocabulary_size)
    return np.asarray(products * field.inverse_norm[pairs.row], np.float32)


def _compute_row_ranges(search: SearchQueries, shard: Shard, settings: NeighborSettings) -> RowRanges:
    """Return the range of `shard`'s date-sorted rows that each article may match, and its own row to exclude."""
    published = search.published
    first, last = np.zeros(len(published), np.int64), np.full(len(published), len(shard.rank))
    if has_date_filter(settings):
        dated = published != UNDATED
        earliest, latest = np.full(len(dated), UNDATED + 1), np.full(len(dated), np.iinfo(np.int64).max)
        if settings.window_days is not None:
            midnight = published[dated] - (published[dated] + _JAPAN_OFFSET) % _DAY
            earliest[dated] = midnight - settings.window_days * _DAY
            latest[dated] = midnight + (settings.window_days + 1) * _DAY
        if settings.earlier_only:
            latest = published
        # The date filter applies only to dated articles.
        first = np.where(dated, np.searchsorted(shard.published, earliest), first)
        last = np.where(dated, np.searchsorted(shard.published, latest), last)
    return RowRanges(first, last, shard.find_rows(search.id_keys))
