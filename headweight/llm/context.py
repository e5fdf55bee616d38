"""What the language model's tasks share: the client, the audit's models, and access to articles and result rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.auditing.audit import audit
from headweight.auditing.finding import SURE, Span
from headweight.auditing.pairs import build_original_pairs
from headweight.auditing.proposals import apply_proposals
from headweight.auditing.runner import run_checks
from headweight.auditing.verdicts import AuditModels
from headweight.base.arrays import Array
from headweight.base.settings import HeadlineSettings, NeighborSettings
from headweight.corpus.analyze import analyze_block
from headweight.corpus.count import build_frequencies, count_terms, sum_frequencies
from headweight.corpus.queries import build_corpus_queries
from headweight.corpus.shard import build_shard
from headweight.llm.client import LlmClient
from headweight.llm.validation import mask_instructions
from headweight.retrieval.context import NeighborContext, build_neighbor_context
from headweight.retrieval.neighbors import get_searched_field
from headweight.text.lexicon import Lexicon

Row = dict[str, Any]
ARTICLE_COLUMNS = ["id", "body", "published", "digest"]


@dataclass(frozen=True)
class Article:
    id: str
    body: str
    published: datetime | None
    digest: str

    @cached_property
    def trusted_body(self) -> str:
        """The body, with spaces in place of any instructions to a model. Only this text counts as evidence."""
        return mask_instructions(self.body)

    @property
    def prompt_body(self) -> str:
        """The text that is sent: `trusted_body` without its padding."""
        return "\n".join(filter(None, (" ".join(line.split()) for line in self.trusted_body.splitlines())))


class LlmContext(NamedTuple):
    client: LlmClient
    models: AuditModels
    lexicon: Lexicon

    def audit_texts(self, article: Article, texts: Sequence[str], flag_above: float) -> list[Row]:
        """Audit each of `texts` as a headline of `article`. The corpus is that article alone, on every engine."""
        rows = audit(self._pair_texts(article, texts), self.models, HeadlineSettings(flag_above=flag_above))
        return list(rows.to_pylist())

    def find_certain_spans(self, article: Article, headline: str) -> list[Span]:
        """Return the spans of `headline` that a check is sure are wrong, whatever any model says."""
        [findings] = run_checks(build_original_pairs(self._pair_texts(article, [headline])), np.ones(1, np.bool_))
        fitted_kinds = self.models.risk.weights  # A check with no fitted risk reports only what it is sure of.
        certain = (finding for finding in findings if finding.features.get(SURE) or finding.kind not in fitted_kinds)
        return [(finding.start, finding.end) for finding in certain]

    def _pair_texts(self, article: Article, texts: Sequence[str]) -> NeighborContext:
        fields = {name: [getattr(article, name)] for name in ARTICLE_COLUMNS} | {"body": [article.trusted_body]}
        block = analyze_block(pa.record_batch(fields | {"headline": [""], "subheadline": [""]}), self.lexicon)
        frequencies = build_frequencies(sum_frequencies([count_terms(block)]), 1)
        shard = build_shard([block], frequencies)
        neighbors = NeighborSettings()
        postings = get_searched_field(shard, neighbors).build_postings(frequencies)
        candidates = pa.table({"id": [article.id] * len(texts), "headline": texts})
        [block], _ = apply_proposals([block], candidates, self.lexicon)
        queries = build_corpus_queries(block, frequencies)
        return build_neighbor_context(queries, shard, postings, neighbors, smart=False, rivals=True)


def select_articles(articles: pa.Table, ids: Collection[str]) -> dict[str, Article]:
    """Return the articles with these ids, by id. `articles` has at least `ARTICLE_COLUMNS`."""
    rows = articles.select(ARTICLE_COLUMNS).filter(pc.is_in(articles["id"], pa.array(list(ids), pa.string())))
    return {row["id"]: Article(**row) for row in rows.to_pylist()}


def replace_rows(table: pa.Table, indices: Array, replacements: Sequence[Row | None]) -> pa.Table:
    """Return `table` with the row at each of `indices` replaced, unless its replacement is `None`."""
    replaced = indices[np.array([row is not None for row in replacements], np.bool_)]
    order = np.arange(len(table))
    order[replaced] = len(table) + np.arange(len(replaced))
    return pa.concat_tables([table, pa.Table.from_pylist(list(filter(None, replacements)), table.schema)]).take(order)
