"""The draft page, and the requests that `draft.js` sends."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import HTMLResponse

from headweight.report.articles import Article
from headweight.report.entries import AuditedArticle
from headweight.server import scoring
from headweight.server.dependencies import DeskDependency, DeskState, RawBody, SnapshotDependency, decode_json
from headweight.server.pages import render_page
from headweight.server.snapshot import StoreSnapshot
from headweight.server.workers import estimate_cost

_MAX_HEADLINES = 10
_MAX_BODY_CHARS = 100_000
_ALERT_CHARS = {"min": 10, "default": 60, "max": 200}
router = APIRouter(include_in_schema=False)


class DraftForm(msgspec.Struct):
    body: str
    headlines: str  # one on each line
    id: str = ""  # of the stored article that the draft stands in for
    alert_chars: int = _ALERT_CHARS["default"]
    stage: scoring.Stage = "rules"


@router.get("/draft")
def show_draft_form(snapshot: SnapshotDependency, desk: DeskDependency, id: str = "") -> Response:
    values = {
        "max_headlines": _MAX_HEADLINES,
        "alert_chars": _ALERT_CHARS,
        "stored": snapshot.get_article(id),
        "has_llm": desk.language_model is not None,
    }
    return render_page(desk, "draft.html", snapshot, **values)


@router.post("/draft")
async def check_draft(body: RawBody, snapshot: SnapshotDependency, desk: DeskDependency) -> Response:
    """Return the findings, the alert and the digest as an HTML fragment."""
    form = decode_json(body, DraftForm)
    scorer, decisions = snapshot.scorer, desk.decision_log.read()
    with _parse_draft(form, snapshot, desk) as draft:
        cost = estimate_cost(
            (len(form.body) + len(form.headlines)) * max(len(draft.headlines), 1), len(draft.headlines)
        )
        audited, details, alert = await desk.pool.run(scorer, cost, scoring.check_draft, draft, form.stage, decisions)
    is_reviewed = form.stage == "llm" and bool(draft.headlines)
    if is_reviewed and desk.language_model:
        audited = await desk.language_model.review(scorer, audited, decisions)
    pairs = zip(audited.articles.to_pylist(), audited.rows.to_pylist(), strict=True)
    entries = [AuditedArticle(Article(**text, kept={}), row | {"dismissed": []}) for text, row in pairs]
    articles = snapshot.articles.get_articles([neighbor.id for neighbor in details.nearest])
    values = entries[: len(draft.headlines)], details, alert, articles, is_reviewed, scorer.get_next_stage(form.stage)
    return HTMLResponse(desk.templates.render_macro("draft_result.html", "render_result", *values))


@router.post("/suggestions")
async def write_suggestions(body: RawBody, snapshot: SnapshotDependency, desk: DeskDependency) -> Response:
    """Return the language model's headlines, alert and digest as an HTML fragment."""
    if desk.language_model is None:
        raise HTTPException(404, "the desk was started without --llm")
    with _parse_draft(decode_json(body, DraftForm), snapshot, desk) as draft:
        suggestions = await desk.language_model.suggest(snapshot.scorer, draft)
    return HTMLResponse(desk.templates.render_macro("draft_result.html", "render_suggestions", suggestions))


@contextmanager
def _parse_draft(form: DraftForm, snapshot: StoreSnapshot, desk: DeskState) -> Iterator[scoring.Draft]:
    """Yield the form's draft. An invalid one, found here or in the block, gets an error in the pages' language."""
    strings = desk.templates.strings
    headlines = list(dict.fromkeys(filter(None, map(str.strip, form.headlines.splitlines()))))
    if len(form.body) > _MAX_BODY_CHARS:
        raise HTTPException(413, strings["too_long"])
    if len(headlines) > _MAX_HEADLINES:
        raise HTTPException(422, strings["draft_too_many"].format(_MAX_HEADLINES))
    alert_chars = min(max(form.alert_chars, _ALERT_CHARS["min"]), _ALERT_CHARS["max"])
    try:
        yield scoring.Draft(form.body, headlines, alert_chars, snapshot.get_article(form.id))
    except scoring.InvalidArticlesError as error:
        cause = strings.get(f"cause {error.cause_kind}", error.cause_kind or str(error))
        raise HTTPException(422, strings["draft_refused"].format(cause)) from error
