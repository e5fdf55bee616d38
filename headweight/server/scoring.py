"""Auditing and summarizing the articles of a request. Nothing of them is stored, cached or logged."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from headweight.auditing.audit import audit
from headweight.auditing.decisions import Decisions
from headweight.auditing.explain import explain_audit
from headweight.auditing.verdicts import AuditModels
from headweight.base.arrays import concat_batches
from headweight.base.errors import HeadweightError
from headweight.base.resolver import resolve_settings
from headweight.base.settings import Settings, SummarySettings
from headweight.corpus.analyze import analyze_block, split_into_blocks
from headweight.local.stored import load_stored_corpus
from headweight.readers import convert_to_records
from headweight.readers.deduplication import load_articles
from headweight.readers.repeated_headlines import remove_draft_headline
from headweight.report.articles import TEXTS, Article
from headweight.report.details import ArticleDetails, DetailsBuilder
from headweight.report.totals import get_cause_kind
from headweight.store import Manifest, Store
from headweight.summaries.summarize import Auditor, summarize_block
from headweight.tables import load_models

Stage = Literal["rules", "deep", "llm"]
_MAX_CAUSES = 5


class InvalidArticlesError(HeadweightError):
    """A request's articles cannot be read. `cause_kind` is the kind of the first reject, such as "no body"."""

    def __init__(self, message: str, cause_kind: str | None = None) -> None:
        super().__init__(message)
        self.cause_kind = cause_kind


class Draft(NamedTuple):
    body: str
    headlines: list[str]
    alert_chars: int
    stored: Article | None = None  # the article that the draft stands in for

    @property
    def alert_settings(self) -> SummarySettings:
        return SummarySettings(lines=1, chars=self.alert_chars)


class ScoredArticles(NamedTuple):
    """Result rows, and the `TEXTS` of their articles in the same order."""

    rows: pa.Table
    articles: pa.Table


class DraftResult(NamedTuple):
    audited: ScoredArticles  # a row for each headline
    details: ArticleDetails
    alert: dict[str, Any]  # the row of `summarize --lines 1`


class Scorer:
    """The settings, models and corpus of one store version. `given` overrides the store's settings."""

    def __init__(self, store: Store, manifest: Manifest, given: Settings) -> None:
        self.store_root = store.root
        self.manifest = manifest
        self.given = given
        self.settings = resolve_settings(given, store.settings(manifest))
        self.models = load_models(self.settings)
        manifest.require_tokenizer(self.models.lexicon.signature)
        corpus = load_stored_corpus(store, manifest)
        # The cache keeps only the newest version's postings, and these are still in use while those are built.
        postings = corpus.get_postings(self.settings.neighbors)
        self.corpus = replace(corpus, get_or_build=lambda name, build: postings)
        self.details_builder = DetailsBuilder(self.corpus, self.settings, self.models)

    def get_next_stage(self, stage: Stage) -> Stage | None:
        """Return the slower check of a draft that follows `stage`, if the settings have one."""
        if stage == "rules" and self.models.headlines.deep:
            return "deep"
        return "llm" if stage != "llm" and self.settings.llm.url else None

    def analyze_articles(self, articles: list[dict[str, Any]]) -> list[pa.RecordBatch]:
        """Read and tokenize `articles` as the commands do. Raises `InvalidArticlesError` if any row is rejected."""
        settings = self.given.replace(input={"max_reject_share": 1, "keep": [], "include_unpublished": True}).input
        try:
            loaded = load_articles(convert_to_records(articles, settings), settings)
        except HeadweightError as error:
            raise InvalidArticlesError(str(error)) from error
        if rejects := loaded.rejects[:_MAX_CAUSES].to_pylist():
            message = "; ".join(f"article {reject['line']}: {reject['cause']}" for reject in rejects)
            raise InvalidArticlesError(message, get_cause_kind(rejects[0]))
        return [analyze_block(block, self.models.lexicon) for block in split_into_blocks(loaded.articles)]

    def analyze_draft(self, draft: Draft) -> pa.RecordBatch:
        """Return an `ANALYZED` block with a row for each headline of `draft`, or one row if it has none."""
        stored = draft.stored
        row: dict[str, Any] = {"id": stored.id, "published": stored.published} if stored else {}
        row["body"] = remove_draft_headline(draft.body, [*draft.headlines, (stored and stored.headline) or ""])
        # The rows are read separately, since they may share an id.
        rows = ([row | {"headline": headline}] for headline in draft.headlines or [""])
        return concat_batches([block for articles in rows for block in self.analyze_articles(articles)])

    def audit_block(self, block: pa.RecordBatch, models: AuditModels, explain: bool = False) -> pa.RecordBatch:
        """Return the `HEADLINES` rows of an `ANALYZED` block."""
        context = self.corpus.build_neighbor_context(block, self.settings.neighbors, rivals=True)
        rows = audit(context, models, self.settings.headlines)
        return rows.append_column("explanation", explain_audit(context, models)) if explain else rows

    def summarize_block(
        self, block: pa.RecordBatch, settings: SummarySettings, models: AuditModels, explain: bool = False
    ) -> pa.RecordBatch:
        """Return the `SUMMARIES` rows of an `ANALYZED` block. `models` decide `needs_review`."""
        options = {"smart": settings.method == "smart", "links": bool(settings.lines)}
        context = self.corpus.build_neighbor_context(block, self.settings.neighbors, **options)
        auditor = Auditor(models, self.settings.headlines)
        rows = summarize_block(context, self.models.summary, settings, explain, self.models.lexicon, auditor)
        return rows.append_column("body", block["body"]) if explain else rows


def audit_articles(
    scorer: Scorer, articles: list[dict[str, Any]], decisions: Decisions, explain: bool
) -> ScoredArticles:
    """Audit `articles`, with the desk's current `decisions`."""
    models = scorer.models.headlines._replace(decisions=decisions)
    return _score_blocks(scorer.analyze_articles(articles), lambda block: scorer.audit_block(block, models, explain))


def summarize_articles(
    scorer: Scorer, articles: list[dict[str, Any]], settings: SummarySettings, explain: bool
) -> ScoredArticles:
    """Summarize `articles` with `settings`."""
    summarize = partial(scorer.summarize_block, settings=settings, models=scorer.models.headlines, explain=explain)
    return _score_blocks(scorer.analyze_articles(articles), summarize)


def describe_article(
    scorer: Scorer, article: Article, fit: float | None, summary: dict[str, Any] | None
) -> ArticleDetails:
    """Return the details of a stored article, given its stored `fit` and row of `summaries`."""
    # Tokenizing one article again is faster than unpacking its block.
    block = analyze_block(pa.RecordBatch.from_pylist([article._asdict()], TEXTS), scorer.models.lexicon)
    summaries = {article.id: summary} if summary else {}
    return scorer.details_builder.build_details(block, {article.id: fit}, summaries)[article.id]


def check_draft(scorer: Scorer, draft: Draft, stage: Stage, decisions: Decisions) -> DraftResult:
    """Audit each headline of `draft`, and make its digest and alert. The stage "rules" omits the entailment model."""
    block = scorer.analyze_draft(draft)
    models = scorer.models.headlines._replace(decisions=decisions)
    models = models.rules_only if stage == "rules" else models
    audited = _score_blocks([block], lambda block: scorer.audit_block(block, models))
    details_builder = scorer.details_builder._replace(models=scorer.models._replace(headlines=models))
    [details] = details_builder.build_details(block[:1], {block["id"][0].as_py(): None}, {}).values()
    [alert] = scorer.summarize_block(block[:1], draft.alert_settings, models).to_pylist()
    return DraftResult(audited, details, alert)


def _score_blocks(blocks: list[pa.RecordBatch], score: Callable[[pa.RecordBatch], pa.RecordBatch]) -> ScoredArticles:
    if not blocks:
        return ScoredArticles(pa.table({}), pa.table({}))
    return ScoredArticles(pa.Table.from_batches(map(score, blocks)), pa.Table.from_batches(blocks).select(TEXTS.names))
