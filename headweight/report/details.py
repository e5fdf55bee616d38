"""The details on an article's page: the digest, similar articles, top terms, and the breakdown of the fit."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from headweight.auditing.explain import explain_audit
from headweight.base.arrays import Array, flatten_values
from headweight.base.ranking import select_top_candidates
from headweight.base.settings import Settings, SummarySettings
from headweight.local.corpus import Corpus
from headweight.report.breakdown import ScorePart, compute_breakdown
from headweight.report.text import Span, select_informative_terms
from headweight.retrieval.context import NeighborContext, aggregate_neighbors
from headweight.summaries.names import expand_terms_to_names, select_top_names
from headweight.summaries.summarize import Auditor, summarize_block
from headweight.tables import Models
from headweight.text.lexicon import Lexicon

_NEAREST_COUNT = 5
# Below this cosine, two articles share little more than the language.
_MIN_SIMILARITY = 0.1
_TERM_COUNT = 8
DIGEST_SETTINGS = SummarySettings(lines=3, chars=120)


class Neighbor(NamedTuple):
    id: str
    similarity: float


@dataclass(frozen=True, kw_only=True)
class ArticleDetails:
    digest: dict[str, Any]  # the row of `summarize --lines 3 --chars 120`
    summary: str
    summary_spans: list[Span]
    score_parts: list[ScorePart]
    common_terms: list[str]
    distinct_terms: list[str]
    nearest: list[Neighbor]


class DetailsBuilder(NamedTuple):
    corpus: Corpus
    settings: Settings
    models: Models

    def build_details(
        self, block: pa.RecordBatch, fits: Mapping[str, float | None], summaries: Mapping[str, dict[str, Any]]
    ) -> dict[str, ArticleDetails]:
        """Return the details of each article of an `ANALYZED` block, by id.

        An article whose fit is None gets no breakdown, and one that `summaries` lacks is summarized now.
        """
        ids = block["id"].to_pylist()
        is_smart = self.settings.summary.method == "smart"
        context = self.corpus.build_neighbor_context(block, self.settings.neighbors, smart=is_smart, links=True)
        if any(article_id not in summaries for article_id in ids):
            summaries = {
                row["id"]: summaries.get(row["id"], row) for row in self.summarize(context, self.settings.summary)
            }
        digests = self.summarize(context, DIGEST_SETTINGS)
        explanations = explain_audit(context, self.models.headlines).to_pylist()
        nearest_context = _restrict_to_nearest(context, self.corpus)
        common_terms, distinct_terms = _extract_story_terms(nearest_context, self.models.lexicon)
        nearest = _group_by_article(nearest_context.neighbors, len(block))
        return {
            article_id: ArticleDetails(
                digest=digests[row],
                summary=summaries[article_id]["summary"],
                summary_spans=[(s["start"], s["end"]) for s in summaries[article_id]["sentences"] if s["selected"]],
                score_parts=[] if (fit := fits[article_id]) is None else compute_breakdown(explanations[row], fit),
                common_terms=common_terms[row],
                distinct_terms=distinct_terms[row],
                nearest=[Neighbor(neighbor["id"], neighbor["similarity"]) for neighbor in nearest[row]],
            )
            for row, article_id in enumerate(ids)
        }

    def summarize(self, context: NeighborContext, settings: SummarySettings) -> list[dict[str, Any]]:
        """Return the `SUMMARIES` rows of the context's block."""
        models = self.models
        auditor = Auditor(models.headlines, self.settings.headlines)
        return list(summarize_block(context, models.summary, settings, False, models.lexicon, auditor).to_pylist())


def _restrict_to_nearest(context: NeighborContext, corpus: Corpus) -> NeighborContext:
    """Limit Ds to the articles that the page lists. In a small corpus the full Ds is the corpus, and uninformative."""
    related = context.neighbors.filter(context.neighbors["similarity"].to_numpy() >= _MIN_SIMILARITY)
    nearest = select_top_candidates(related, "similarity", _NEAREST_COUNT)
    return aggregate_neighbors(context.queries, nearest, corpus.shard, smart=False, rivals=False)


def _extract_story_terms(context: NeighborContext, lexicon: Lexicon) -> Iterator[list[list[str]]]:
    """Yield each article's top terms that a neighbor also has, then each article's top terms that none has."""
    queries = context.queries
    terms = expand_terms_to_names(queries.block, lexicon)
    is_informative = select_informative_terms(terms, flatten_values(queries.block["kinds"]))
    is_shared = context.similar.document_frequency > 1

    def select_top_terms(weights: Array, mask: Array) -> list[list[str]]:
        best = select_top_names(queries.entry_article[mask], terms.filter(mask), weights[mask], _TERM_COUNT)
        return [[row["term"] for row in rows] for rows in _group_by_article(best, len(queries))]

    yield select_top_terms(context.compute_weights("hgs", "common"), is_informative & is_shared)
    # Among terms that no neighbor has, the distinct view ranks by count alone; tf-idf adds their rarity.
    yield select_top_terms(context.compute_weights("tfidf", "plain"), is_informative & ~is_shared)


def _group_by_article(rows: pa.RecordBatch, article_count: int) -> list[list[dict[str, Any]]]:
    grouped: list[list[dict[str, Any]]] = [[] for _ in range(article_count)]
    for row in rows.to_pylist():
        grouped[row["article"]].append(row)
    return grouped
