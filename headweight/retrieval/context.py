"""Sums over Ds for each of an article's terms: the input of all scoring."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array, flatten_values, get_list_offsets, make_list_array
from headweight.base.ranking import find_candidate_offsets, find_top_indices, get_local_indices
from headweight.base.settings import NeighborSettings, View, Weighting
from headweight.corpus.postings import Postings
from headweight.corpus.queries import Queries
from headweight.corpus.shard import Articles, Shard
from headweight.corpus.sparse_rows import SMART_SCALE, VOTE_SCALE, RowPairs, sum_rows
from headweight.retrieval.neighbors import (
    build_search_queries,
    choose_neighbors,
    compute_candidate_limit,
    compute_cosines,
    find_candidates,
)
from headweight.scoring.theme_weights import Counts, compute_smart_shares, compute_theme_weights

# The number of headlines of Ds, the closest by cosine, that are scored as rivals.
MAX_RIVALS = 3
# The number of nearest neighbors that can be linked into a story. Each has one bit of a 32-bit sum.
MAX_LINK_CANDIDATES = 31


class NeighborAggregates(NamedTuple):
    """The sums over the members of Ds, and the members that the audit and the links examine."""

    entries: pa.RecordBatch  # count, documents, votes, headline_votes; optionally smart and bitmasks
    lengths: Array
    rivals: pa.RecordBatch  # article, cosine, similarity, published, id, headline, headline_terms
    link_candidates: pa.RecordBatch  # neighbor, published, term_count, headline_keys, headline_kinds


def aggregate_neighbors(
    queries: Queries, neighbors: pa.RecordBatch, shard: Articles, *, smart: bool, rivals: bool, links: bool = False
) -> "NeighborContext":
    """Sum the counts of `neighbors` for each term of `queries`.

    Args:
        queries: The articles.
        neighbors: Their Ds, from `choose_neighbors`.
        shard: Holds the `row` of every neighbor.
        smart: Also sum the shares that the SMART weighting needs.
        rivals: Also find the closest headlines, for the audit.
        links: Also record which neighbors have each term, for stories.
    """
    pairs = RowPairs(find_candidate_offsets(neighbors, len(queries)), neighbors["row"].to_numpy())
    votes = neighbors["vote"].to_numpy()
    vocabulary_size = queries.frequencies.distinct_terms
    sums, shares = sum_rows(queries.counts, pairs, votes, shard.bodies.counts, vocabulary_size, smart)
    headline_sums, _ = sum_rows(queries.counts, pairs, votes, shard.headlines.counts, vocabulary_size, False)
    entries = {"count": sums[:, 0], "documents": sums[:, 1], "votes": sums[:, 2], "headline_votes": headline_sums[:, 2]}
    link_candidates = pa.record_batch({})
    if links:
        neighbor_rank = get_local_indices(pairs.starts)
        is_linkable = neighbor_rank < MAX_LINK_CANDIDATES
        bits = (is_linkable << neighbor_rank % MAX_LINK_CANDIDATES).astype(np.int32)
        entries["bitmasks"] = sum_rows(queries.counts, pairs, bits, shard.bodies.counts, vocabulary_size, False)[0][
            :, 2
        ]
        link_candidates = _collect_link_candidates(np.flatnonzero(is_linkable), pairs.row[is_linkable], shard)
    lengths = np.bincount(neighbors["article"].to_numpy(), shard.length[pairs.row], len(queries))
    aggregates = NeighborAggregates(
        pa.record_batch(entries | ({"smart": shares} if smart else {})),
        lengths.astype(np.int64),
        _find_closest_headlines(queries, neighbors, pairs, shard) if rivals else pa.record_batch({}),
        link_candidates,
    )
    return NeighborContext(queries, neighbors, aggregates)


@dataclass(frozen=True)
class NeighborContext:
    """A block of articles with their Ds and its aggregates."""

    queries: Queries
    neighbors: pa.RecordBatch
    aggregates: NeighborAggregates

    @cached_property
    def similar(self) -> Counts:
        """The counts of Ds, including the article itself."""
        article_counts = self.queries.article
        entry_article = self.queries.entry_article
        members = np.bincount(self.neighbors["article"].to_numpy(), minlength=len(self.queries))
        return Counts(
            article_counts.term_frequency + self._get_sums("count"),
            1 + self._get_sums("documents"),
            article_counts.terms + self.aggregates.lengths[entry_article],
            1 + members[entry_article],
        )

    @cached_property
    def total_votes(self) -> Array:
        """For each article, the summed similarity of its independent neighbours."""
        article = self.neighbors["article"].to_numpy()
        votes = self.neighbors["vote"].to_numpy()
        return np.bincount(article, votes, len(self.queries)) / VOTE_SCALE

    def compute_vote_share(self, column: str) -> Array:
        """Return each entry's share of the neighbors' total vote, by `column`: `votes` or `headline_votes`."""
        # The article's own vote of 1 keeps a few distant neighbours from counting as agreement.
        return self._get_sums(column) / VOTE_SCALE / (1 + self.total_votes)[self.queries.entry_article]  # type: ignore[no-any-return]

    def compute_weights(self, weighting: Weighting, view: View) -> Array:
        """Return the second paper's weight of each entry."""
        article = self.queries.article
        similar = self.similar
        if weighting == "smart":
            shares = compute_smart_shares(self.queries.counts.starts, article.term_frequency)
            article = article._replace(smart_shares=shares)
            similar = similar._replace(smart_shares=shares + self._get_sums("smart") / SMART_SCALE)
        return compute_theme_weights(weighting, view, article, similar, self.queries.corpus)

    def get_rivals(self) -> pa.RecordBatch:
        """Return each article's closest headlines in Ds. It has no columns unless built with `rivals=True`."""
        return self.aggregates.rivals

    @property
    def has_links(self) -> bool:
        return "bitmasks" in self.aggregates.entries.column_names

    @cached_property
    def neighbor_bitmasks(self) -> Array:
        """For each entry, a bit for each link candidate whose body has the term. Bit 0 is the nearest neighbor."""
        return self._get_sums("bitmasks")

    def get_link_candidates(self) -> pa.RecordBatch:
        """Return the nearest neighbors, each with its row in `neighbors` as `neighbor`."""
        return self.aggregates.link_candidates

    def _get_sums(self, column: str) -> Array:
        return np.asarray(self.aggregates.entries[column], np.int64)


def build_neighbor_context(
    queries: Queries,
    shard: Shard,
    postings: Postings,
    settings: NeighborSettings,
    *,
    smart: bool,
    rivals: bool,
    links: bool = False,
) -> NeighborContext:
    """Retrieve and aggregate Ds in a corpus of a single shard. See `aggregate_neighbors` for the flags."""
    limit = compute_candidate_limit(settings, queries.frequencies.documents)
    candidates = find_candidates(build_search_queries(queries, settings), shard, postings, settings, limit)
    neighbors = choose_neighbors(candidates, shard.fingerprint, settings)
    return aggregate_neighbors(queries, neighbors, shard, smart=smart, rivals=rivals, links=links)


def _find_closest_headlines(
    queries: Queries, neighbors: pa.RecordBatch, pairs: RowPairs, shard: Articles
) -> pa.RecordBatch:
    cosine = compute_cosines(queries, pairs, shard.headlines)
    article = neighbors["article"].to_numpy()
    closest = find_top_indices(article, cosine, neighbors["id"], MAX_RIVALS)
    closest = closest[cosine[closest] > 0]
    labels = shard.labels.take(pairs.row[closest])
    return pa.record_batch(
        [
            article[closest],
            cosine[closest],
            neighbors["similarity"].take(closest),
            shard.published[pairs.row[closest]],
            *labels.columns,
        ],
        ["article", "cosine", "similarity", "published", *labels.column_names],
    )


def _collect_link_candidates(neighbor: Array, rows: Array, shard: Articles) -> pa.RecordBatch:
    terms = shard.labels["headline_terms"].take(rows)
    headlines = {
        f"headline_{name}s": make_list_array(get_list_offsets(terms), flatten_values(terms, name))
        for name in ("key", "kind")
    }
    starts = shard.bodies.counts.starts
    term_count = (starts[rows + 1] - starts[rows]).astype(np.int32)
    return pa.record_batch(
        {"neighbor": neighbor, "published": shard.published[rows], "term_count": term_count} | headlines
    )
