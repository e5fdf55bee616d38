"""The desk's use of the user's language model: second opinions, and written headlines, alerts and digests."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa
from anyio import CapacityLimiter, to_thread

from headweight.auditing.decisions import Decisions
from headweight.auditing.proposals import apply_proposals
from headweight.base.settings import LlmSettings, SummarySettings
from headweight.llm.client import LlmClient
from headweight.llm.context import LlmContext
from headweight.llm.digests import rewrite_digests
from headweight.llm.review import review_headlines
from headweight.llm.suggestions import suggest_headlines
from headweight.report.details import DIGEST_SETTINGS
from headweight.server.scoring import Draft, ScoredArticles, Scorer

T = TypeVar("T")


class WrittenSuggestions(NamedTuple):
    """What the language model wrote and the audit passed. A line that failed is the extracted one."""

    headlines: list[str]
    alert: dict[str, Any]
    digest: dict[str, Any]


class LanguageModel:
    """One client for the server's life. It has no cache, so drafts are not kept."""

    def __init__(self, settings: LlmSettings) -> None:
        self._client = LlmClient(settings)
        # Requests wait for seconds, so they get threads of their own.
        self._limiter = CapacityLimiter(settings.concurrency)

    async def review(self, scorer: Scorer, audited: ScoredArticles, decisions: Decisions) -> ScoredArticles:
        """Apply a second opinion to every row. A row that got no valid answer keeps its `checker`."""
        context = self._build_context(scorer, decisions)
        return audited._replace(rows=await self._run(review_headlines, context, audited.rows, audited.articles))

    async def rewrite(self, scorer: Scorer, summarized: ScoredArticles, settings: SummarySettings) -> ScoredArticles:
        """Replace extracted lines with written ones that pass the audit."""
        context = self._build_context(scorer, Decisions())
        return summarized._replace(rows=await self._run(rewrite_digests, context, *summarized, settings))

    async def suggest(self, scorer: Scorer, draft: Draft) -> WrittenSuggestions:
        """Write headlines, an alert and a digest for `draft`."""
        return await self._run(_write_suggestions, self._build_context(scorer, Decisions()), scorer, draft)

    def _build_context(self, scorer: Scorer, decisions: Decisions) -> LlmContext:
        return LlmContext(self._client, scorer.models.headlines._replace(decisions=decisions), scorer.models.lexicon)

    async def _run(self, function: Callable[..., T], *arguments: Any) -> T:
        return await to_thread.run_sync(function, *arguments, limiter=self._limiter)


def _write_suggestions(context: LlmContext, scorer: Scorer, draft: Draft) -> WrittenSuggestions:
    block = scorer.analyze_draft(draft)[:1]
    articles = pa.Table.from_batches([block])

    def audit_candidates(candidates: pa.Table) -> pa.Table:
        [candidate_block], order = apply_proposals([block], candidates, context.lexicon)
        return pa.Table.from_batches([scorer.audit_block(candidate_block, context.models)]).take(order)

    def write_lines(settings: SummarySettings) -> dict[str, Any]:
        rows = pa.Table.from_batches([scorer.summarize_block(block, settings, context.models)])
        return dict(rewrite_digests(context, rows, articles, settings).to_pylist()[0])

    headlines = suggest_headlines(context, articles, scorer.settings.suggestions, audit_candidates)["headline"]
    return WrittenSuggestions(headlines.to_pylist(), write_lines(draft.alert_settings), write_lines(DIGEST_SETTINGS))
