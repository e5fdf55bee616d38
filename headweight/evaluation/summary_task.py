"""Select the articles whose summaries are scored, and their references."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.arrays import Array
from headweight.base.settings import NeighborSettings
from headweight.corpus.sentences import get_query_sentences
from headweight.corpus.shard import FieldCounts, Shard, build_headline_rows
from headweight.evaluation.dataset import Dataset, remove_headlines, sample_rows
from headweight.evaluation.ranking_scorer import RankingScorer
from headweight.evaluation.rouge import ReferenceIndex, index_references
from headweight.matching.candidates import has_headline
from headweight.retrieval.context import NeighborContext, build_neighbor_context
from headweight.text.lexicon import Lexicon


@dataclass(frozen=True)
class SummaryTask:
    """Some `rows` of a dataset with their references. With `headline_is_reference`, no method sees a headline."""

    dataset: Dataset
    rows: Array
    reference_texts: list[list[str]]
    references: ReferenceIndex
    headline_is_reference: bool

    @property
    def shows_headlines(self) -> bool:
        return not self.headline_is_reference and bool(has_headline(self.block).any())

    @cached_property
    def block(self) -> pa.RecordBatch:
        return self.dataset.analyzed.take(self.rows)

    @cached_property
    def shard_without_headlines(self) -> Shard:
        corpus = self.dataset.corpus
        labels = remove_headlines(corpus.shard.labels)
        headlines = FieldCounts(build_headline_rows(labels, corpus.frequencies), np.zeros(len(labels)))
        return corpus.shard._replace(labels=labels, headlines=headlines)

    def build_context(
        self, settings: NeighborSettings, *, headlines: bool, smart: bool = False, links: bool = False
    ) -> NeighborContext:
        """Find the articles' neighbours in the whole corpus, with or without its `headlines`."""
        corpus = self.dataset.corpus
        if headlines:
            return corpus.build_neighbor_context(self.block, settings, smart=smart, links=links)
        shard = self.shard_without_headlines
        index = (
            corpus.get_postings(settings)
            if settings.retrieval == "body"
            else shard.headlines.build_postings(corpus.frequencies)
        )
        queries = corpus.build_queries(remove_headlines(self.block))
        return build_neighbor_context(queries, shard, index, settings, smart=smart, rivals=False, links=links)

    def build_scorer(self, context: NeighborContext) -> RankingScorer:
        """Return a scorer for the sentences of `context`, which comes from `build_context`."""
        gold = self.dataset.articles["gold_sentences"].take(self.rows).to_pylist()
        return RankingScorer(
            self.block["body"].to_pylist(), get_query_sentences(context.queries), self.references, gold
        )


def build_summary_task(
    dataset: Dataset, eligible: Array, max_articles: int, lexicon: Lexicon, seed: int, *, gold: bool = True
) -> SummaryTask:
    """Sample the rows of the mask `eligible` that have references or, with `gold`, gold sentences.

    If none has, each headline is its article's reference.
    """
    columns = ("references", "gold_sentences") if gold else ("references",)
    has_reference = np.any([np.asarray(pc.list_value_length(dataset.articles[name])) > 0 for name in columns], axis=0)
    headline_is_reference = not (has_reference & eligible).any()
    if headline_is_reference:
        has_reference = has_headline(dataset.analyzed)
    rows = sample_rows(np.flatnonzero(has_reference & eligible), max_articles, seed)
    if headline_is_reference:
        references = [[headline] for headline in dataset.analyzed["headline"].take(rows).to_pylist()]
    else:
        references = dataset.articles["references"].take(rows).to_pylist()
    return SummaryTask(dataset, rows, references, index_references(references, lexicon), headline_is_reference)
