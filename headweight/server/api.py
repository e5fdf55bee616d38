"""The JSON API. A route's docstring is its description in `/openapi.json`."""

from datetime import datetime
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field

from headweight.auditing.audit import HEADLINES
from headweight.auditing.decisions import HEADLINE_FIELD, Decision, FindingKey, compute_text_digest
from headweight.auditing.house import format_house_file
from headweight.base.errors import HeadweightError
from headweight.base.settings import SummaryMethod, View
from headweight.server import scoring
from headweight.server.dependencies import (
    DeskDependency,
    DeskState,
    ListRequestDependency,
    RawBody,
    SnapshotDependency,
    decode_json,
)
from headweight.server.openapi import ARTICLES_REQUEST, MAX_ARTICLES, describe_response
from headweight.server.snapshot import StoreSnapshot
from headweight.server.workers import estimate_cost
from headweight.summaries.summarize import SUMMARIES

MAX_EDITOR_CHARS = 100
Offset = Annotated[int, Field(ge=0, lt=2**31)]


class ErrorResponse(BaseModel):
    detail: str


class DecisionBody(BaseModel):
    """A finding, by its article's `id` and `digest` and its own `kind`, `start`, `end` and `field`; and a decision."""

    model_config = ConfigDict(extra="forbid")
    id: str
    digest: str
    kind: str
    start: Offset
    end: Offset
    field: str = HEADLINE_FIELD
    decision: Decision | None


class DecisionRequest(DecisionBody):
    editor: Annotated[str, Field(max_length=MAX_EDITOR_CHARS, description="Who decided")] = ""
    revision: Annotated[
        int | None, Field(description="The finding's latest revision in `/api/history`, or 0. A later one gives 409")
    ] = None


class HistoryEvent(DecisionBody):
    revision: int
    editor: str
    decided: datetime


class SearchHit(BaseModel):
    id: str
    digest: str
    headline: str | None
    published: datetime | None
    kept: dict[str, str]
    risk: float | None
    flagged: bool
    findings: list[dict[str, Any]]
    other_findings: list[dict[str, Any]] | None
    dismissed: list[dict[str, Any]] | None


class SearchResponse(BaseModel):
    total: int
    articles: list[SearchHit]
    next: str | None


class StatusResponse(BaseModel):
    version: int
    articles: int
    behind: bool


class AuditQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")
    explain: bool = False


class SummarizeQuery(AuditQuery):
    lines: int | None = None
    chars: int | None = None
    line_chars: int | None = None
    sentences: int | None = None
    ratio: float | None = None
    method: SummaryMethod | None = None
    view: View | None = None


router = APIRouter(prefix="/api", responses={"4XX": {"model": ErrorResponse, "description": "Refused, with the cause"}})


@router.post("/audit", name="audit", openapi_extra=ARTICLES_REQUEST, responses=describe_response(HEADLINES))
async def audit_articles(
    body: RawBody, options: Annotated[AuditQuery, Query()], snapshot: SnapshotDependency, desk: DeskDependency
) -> Response:
    """Return the rows of `headweight audit --store`. Findings dismissed at the desk do not flag a row."""
    articles = _decode_articles(body)
    decisions = desk.decision_log.read()
    cost = estimate_cost(len(body), len(articles))
    audited = await desk.pool.run(snapshot.scorer, cost, scoring.audit_articles, articles, decisions, options.explain)
    if desk.language_model and len(audited.rows):
        audited = await desk.language_model.review(snapshot.scorer, audited, decisions)
    return await run_in_threadpool(_encode_rows, audited)


@router.post("/summarize", name="summarize", openapi_extra=ARTICLES_REQUEST, responses=describe_response(SUMMARIES))
async def summarize_articles(
    body: RawBody, options: Annotated[SummarizeQuery, Query()], snapshot: SnapshotDependency, desk: DeskDependency
) -> Response:
    """Return the rows of `headweight summarize --store`."""
    try:
        settings = snapshot.scorer.settings.replace(summary=options.model_dump(exclude={"explain"})).summary
    except HeadweightError as error:
        raise HTTPException(422, str(error)) from error
    articles = _decode_articles(body)
    cost = estimate_cost(len(body), len(articles))
    result = await desk.pool.run(snapshot.scorer, cost, scoring.summarize_articles, articles, settings, options.explain)
    if desk.language_model and len(result.rows):
        result = await desk.language_model.rewrite(snapshot.scorer, result, settings)
    return await run_in_threadpool(_encode_rows, result)


@router.get("/search", name="search")
def search_articles(
    request: ListRequestDependency, snapshot: SnapshotDependency, desk: DeskDependency
) -> SearchResponse:
    """Search and filter the stored articles. `kept.NAME=VALUE` filters by a kept column."""
    page = snapshot.catalog.select_page(request, desk.decision_log.read())
    hits = [SearchHit(**entry.verdict | entry.article._asdict()) for entry in snapshot.get_entries(page.rows)]
    return SearchResponse(total=page.total, articles=hits, next=page.next_cursor and str(page.next_cursor))


@router.get("/decisions", name="decisions", response_model_exclude_unset=True)
def list_decisions(snapshot: SnapshotDependency, desk: DeskDependency) -> list[DecisionBody]:
    """List the decisions whose article has not changed since."""
    decisions = snapshot.list_current_decisions(desk.decision_log.read())
    return [DecisionBody(**key.to_dict(), decision=decision) for key, decision in decisions.items()]


@router.put("/decisions", name="decide", response_model_exclude_unset=True)
def put_decision(body: DecisionRequest, snapshot: SnapshotDependency, desk: DeskDependency) -> DecisionBody:
    """Record a decision, which is on disk before the response is sent. A `decision` of null takes it back."""
    key = FindingKey(**body.model_dump(include=set(FindingKey._fields)))
    if not record_decision(desk, snapshot, key, body.decision, body.editor or "API", body.revision):
        raise HTTPException(409, f"the finding has another decision after revision {body.revision}")
    return DecisionBody(**key.to_dict(), decision=body.decision)


@router.get("/history")
def list_history(desk: DeskDependency, id: str | None = None) -> list[HistoryEvent]:
    """List who decided what and when, oldest first, for the article `id` or for all."""
    events = (event for event in desk.decision_log.read().events if id in (None, event.key.id))
    names = ("decision", "revision", "editor", "decided")
    return [HistoryEvent(**e.key._asdict(), **{name: getattr(e, name) for name in names}) for e in events]


@router.get(
    "/house.toml", name="house", response_class=Response, responses={200: {"content": {"application/toml": {}}}}
)
def export_house_file(request: Request, snapshot: SnapshotDependency, desk: DeskDependency) -> Response:
    """Return the store's house file, updated with the decisions. Each `accept=KIND:TEXT` adds a proposed entry."""
    house = snapshot.build_house(desk.decision_log.read(), request.query_params.getlist("accept"))
    headers = {"Content-Disposition": 'attachment; filename="house.toml"'}
    return Response(format_house_file(house), 200, headers, "application/toml")


@router.get("/status", name="status")
async def get_status(snapshot: SnapshotDependency, desk: DeskDependency) -> StatusResponse:
    """Return the version being served, and whether a newer one failed to load."""
    behind = desk.watcher.is_behind
    return StatusResponse(version=snapshot.manifest.version, articles=len(snapshot.articles), behind=behind)


def record_decision(
    desk: DeskState,
    snapshot: StoreSnapshot,
    key: FindingKey,
    decision: Decision | None,
    editor: str,
    expected_revision: int | None,
) -> bool:
    """Validate `key` and call `DecisionLog.record`. Raises HTTP 404 for no such finding, 409 for a changed article."""
    if (article := snapshot.get_article(key.id)) is None:
        raise HTTPException(404, "the store has no article with this id")
    if article.digest != key.digest:
        raise HTTPException(409, "the article has changed since this finding was read")
    finding = snapshot.findings.get(key)
    if decision and finding is None:
        raise HTTPException(404, "the article has no such finding")
    text_digest = compute_text_digest(article.headline, article.body)
    is_dismissed = bool(finding and finding.is_dismissed)
    return desk.decision_log.record(key, text_digest, decision, editor, expected_revision, is_dismissed)


def _encode_rows(scored: scoring.ScoredArticles) -> Response:
    return Response(msgspec.json.encode(scored.rows.to_pylist()), media_type="application/json")


def _decode_articles(body: bytes) -> list[dict[str, Any]]:
    articles = decode_json(body, list[dict[str, Any]])
    if len(articles) > MAX_ARTICLES:
        raise HTTPException(413, f"a request can have up to {MAX_ARTICLES:,} articles, got {len(articles):,}")
    return articles
