"""Pairs of a headline and a body of one block: their matching features, and an `AuditContext` for each."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import groupby

import numpy as np
import pyarrow as pa

from headweight.auditing.context import AuditContext
from headweight.auditing.context_builder import MAX_HEADLINE_LENGTH, BlockBodies, FoldedHeadlines, build_term_getter
from headweight.auditing.proposals import select_audited_headlines
from headweight.base.arrays import Array
from headweight.corpus.shard import UNDATED, get_published_micros
from headweight.corpus.sparse_rows import VOTE_SCALE
from headweight.matching.body_index import NeighborFeatures
from headweight.matching.candidates import build_headline_arrays, has_headline
from headweight.matching.pair_features import compute_pair_features
from headweight.matching.variants import load_variants
from headweight.retrieval.context import NeighborContext
from headweight.text.folding import fold_strings

# Two bodies with this cosine are of one story, unless they are months apart, as two Olympics are.
SAME_STORY_COSINE = 0.3
_SAME_STORY_MICROSECONDS = 60 * 86_400 * 10**6


class PairFeatures:
    """Headlines paired with bodies. A row is one pair, and `features` has its matching `FEATURES`.

    Args:
        neighbor_context: The block of bodies, and their Ds.
        labels: The columns `article` (an index into the block, ascending), `headline` and `headline_terms`.
        by_term: Whether to fill `parts` with each term's share of the features.
        bodies: The `bodies` of other pairs of the same block, to avoid building them again.
    """

    def __init__(
        self,
        neighbor_context: NeighborContext,
        labels: pa.RecordBatch,
        by_term: bool = False,
        bodies: BlockBodies | None = None,
    ) -> None:
        queries = neighbor_context.queries
        self.labels = labels
        self.article = labels["article"].to_numpy()
        self.neighbor_context = neighbor_context
        self.bodies = bodies or BlockBodies(queries, compute_neighbor_features(neighbor_context))
        self._headlines, self._folded = build_headline_arrays(labels, queries.frequencies)
        starts = np.searchsorted(self.article, np.arange(len(queries) + 1))
        rows = np.arange(len(labels), dtype=np.int32)
        self.features, self._match_types, self.parts = compute_pair_features(
            self.bodies.arrays, self._headlines, load_variants(), starts, rows, by_term
        )

    def iter_contexts(self, fully: Array, for_fit: Array | None = None) -> Iterator[tuple[int, AuditContext]]:
        """Yield the row and context of each pair where the mask `fully` or the mask `for_fit` is true."""
        selected = fully if for_fit is None else fully | for_fit
        is_for_fit = (~fully).tolist()
        headlines = self.labels["headline"].to_pylist()
        lines = FoldedHeadlines(headlines, self._folded)
        documents = self.bodies.arrays.documents[self.article]
        base_forms = self.labels["headline_terms"].flatten().field("term")
        get_terms = build_term_getter(lines, self._headlines, base_forms, self._match_types, documents, selected)
        for article, rows in groupby(np.flatnonzero(selected).tolist(), self.article.tolist().__getitem__):
            body = self.bodies.get_body(article)
            get_story = partial(self._get_story_headlines, article)
            for row in rows:
                line, source = lines.get_line(row)
                yield row, AuditContext(headlines[row], line, source, get_terms(row), body, get_story, is_for_fit[row])

    def _get_story_headlines(self, article: int) -> list[str]:
        return self._story_headlines.get(article, [])

    @cached_property
    def _story_headlines(self) -> dict[int, list[str]]:
        rivals = select_same_story_rivals(self.neighbor_context)
        lines = fold_strings(rivals["headline"].to_pylist())
        by_article: dict[int, list[str]] = {}
        for article, line in zip(rivals["article"].to_pylist(), lines, strict=True):
            by_article.setdefault(article, []).append(line[:MAX_HEADLINE_LENGTH])
        return by_article


def build_original_pairs(neighbor_context: NeighborContext, by_term: bool = False) -> PairFeatures:
    """Pair each body with its article's headline, or with its candidates. Articles with neither are left out."""
    audited = select_audited_headlines(neighbor_context.queries.block)
    return PairFeatures(neighbor_context, audited.filter(has_headline(audited)), by_term)


def compute_neighbor_features(neighbor_context: NeighborContext) -> NeighborFeatures:
    neighbors = neighbor_context.neighbors
    closest = np.zeros(len(neighbor_context.queries))
    np.maximum.at(closest, neighbors["article"].to_numpy(), neighbors["vote"].to_numpy() / VOTE_SCALE)
    headline_share = neighbor_context.compute_vote_share("headline_votes")
    return NeighborFeatures(headline_share, neighbor_context.compute_weights("tf-ratio", "distinct"), closest)


def select_same_story_rivals(neighbor_context: NeighborContext) -> pa.RecordBatch:
    """Return the rivals whose article is of the same story. It is empty if no rivals were gathered."""
    rivals = neighbor_context.get_rivals()
    if not rivals.num_columns:
        return pa.record_batch({"article": pa.array([], pa.int32()), "headline": pa.array([], pa.string())})
    rival_times = rivals["published"].to_numpy()
    article_times = get_published_micros(neighbor_context.queries.block)[rivals["article"].to_numpy()]
    is_undated = (article_times == UNDATED) | (rival_times == UNDATED)
    is_recent = is_undated | (np.abs(article_times - rival_times) <= _SAME_STORY_MICROSECONDS)
    return rivals.filter(is_recent & (rivals["similarity"].to_numpy() >= SAME_STORY_COSINE))
