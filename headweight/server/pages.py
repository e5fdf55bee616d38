"""The desk's pages for stored articles, and the requests that `desk.js` sends."""

from dataclasses import replace
from typing import Annotated, Any
from urllib.parse import urlencode

import msgspec
import pyarrow as pa
from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse

from headweight.auditing.decisions import HEADLINE_FIELD, Decision, Decisions, FindingKey
from headweight.auditing.house import format_house_entry
from headweight.report.contents import collect_linked_ids
from headweight.report.query import find_match
from headweight.report.timelines import select_stories
from headweight.server import scoring
from headweight.server.api import MAX_EDITOR_CHARS, record_decision
from headweight.server.dependencies import (
    DeskDependency,
    DeskState,
    ListRequestDependency,
    RawBody,
    SnapshotDependency,
    decode_json,
)
from headweight.server.findings import MIN_DISMISSALS
from headweight.server.middleware import SIGN_IN_PATH, set_session_cookie
from headweight.server.snapshot import StoreSnapshot
from headweight.server.workers import estimate_cost
from headweight.store import Store

router = APIRouter(include_in_schema=False)


class Credentials(msgspec.Struct):
    token: str


class KeyBody(msgspec.Struct):
    id: str
    digest: str
    kind: str
    start: int
    end: int
    field: str = HEADLINE_FIELD

    def to_key(self) -> FindingKey:
        return FindingKey(*msgspec.structs.astuple(self))


class DecisionForm(msgspec.Struct):
    key: KeyBody
    decision: Decision | None
    editor: Annotated[str, msgspec.Meta(max_length=MAX_EDITOR_CHARS)]
    revision: int


class PollForm(msgspec.Struct):
    keys: Annotated[list[KeyBody], msgspec.Meta(max_length=10_000)]


@router.get("/")
def show_list(
    request: Request, selection: ListRequestDependency, snapshot: SnapshotDependency, desk: DeskDependency
) -> Response:
    """Show the queue of open flags from every run or, given words or a state, the matching articles."""
    parameters = {name: text for name, text in request.query_params.items() if name not in ("page", "after", "before")}
    if not parameters.get("scope"):
        selection = replace(selection, scope="archive")
    if not parameters.get("state") and not selection.query:
        selection = replace(selection, state="open")
    decisions = desk.decision_log.read()
    page = snapshot.catalog.select_page(selection, decisions, clamp=True)
    query = selection.query
    return render_page(
        desk,
        "list.html",
        snapshot,
        rows=[(entry, query and find_match(entry.article, query)) for entry in snapshot.get_entries(page.rows)],
        page=page,
        decisions=decisions,
        progress=_count_progress(snapshot, decisions),
        selected=parameters | {"state": selection.state},
        is_queue=selection.state == "open" and parameters.keys() <= {"state", "order"},
        make_page_link=lambda **cursor: f"./?{urlencode(parameters | cursor)}",
    )


@router.get("/article")
async def show_article(id: str, snapshot: SnapshotDependency, desk: DeskDependency) -> Response:
    if (row := snapshot.articles.row_by_id.get(id)) is None:
        raise HTTPException(404, "the store has no article with this id")
    [entry] = snapshot.get_entries([row])
    arguments = entry.article, entry.verdict["fit"], snapshot.get_summary(row)
    cost = estimate_cost(len(entry.article.body), 1)
    details = await desk.pool.run(snapshot.scorer, cost, scoring.describe_article, *arguments)
    return render_page(
        desk,
        "article_page.html",
        snapshot,
        entry=entry,
        details=details,
        timeline=snapshot.get_timeline(id),
        articles=snapshot.articles.get_articles(collect_linked_ids([entry.verdict], [details])),
        decisions=desk.decision_log.read(),
    )


@router.get("/story")
def show_story(
    id: Annotated[list[str], Query(max_length=10)], snapshot: SnapshotDependency, desk: DeskDependency
) -> Response:
    """Show the story of the first `id` that still exists or else of an article that shared a story with it."""
    known = snapshot.articles.row_by_id
    article_id = next(filter(known.__contains__, id), None)
    article_id = article_id or next(filter(known.__contains__, _list_former_story(desk.watcher.store, id)), None)
    if article_id is None:
        raise HTTPException(404, "the store has no article of this story")
    if (timeline := snapshot.get_timeline(article_id)) is None:
        return RedirectResponse(f"article?{urlencode({'id': article_id})}")
    return render_page(desk, "story_page.html", snapshot, timeline=timeline)


@router.get("/house")
def show_proposals(snapshot: SnapshotDependency, desk: DeskDependency) -> Response:
    proposals = snapshot.findings.summarize(desk.decision_log.read()).proposals
    values = {"proposals": proposals, "min_dismissals": MIN_DISMISSALS, "format_entry": format_house_entry}
    return render_page(desk, "house.html", snapshot, **values)


@router.post("/decision")
def save_decision(request: Request, body: RawBody, snapshot: SnapshotDependency, desk: DeskDependency) -> Response:
    """Record a decision and return the finding's state. `conflict` means that a colleague's decision was kept."""
    form = decode_json(body, DecisionForm)
    if (key := form.key.to_key()) not in snapshot.findings:
        raise HTTPException(409, "the article has changed since this finding was read")
    editor = form.editor.strip() or desk.templates.strings["unnamed_editor"].format(
        (request.state.session_id or "")[:4]
    )
    is_saved = record_decision(desk, snapshot, key, form.decision, editor, form.revision)
    state = snapshot.findings.get_state(key, desk.decision_log.read(wait=True))
    return JSONResponse({"state": state.to_dict(), "conflict": not is_saved})


@router.post("/poll")
def get_updates(body: RawBody, snapshot: SnapshotDependency, desk: DeskDependency) -> Response:
    """Return the served version, the counts above the list, and the states of an open page's findings."""
    decisions = desk.decision_log.read()
    findings = snapshot.findings
    keys = [key.to_key() for key in decode_json(body, PollForm).keys]
    states = [findings.get_state(key, decisions).to_dict() if key in findings else None for key in keys]
    summary = desk.templates.render_macro("progress.html", "render_progress", _count_progress(snapshot, decisions))
    return JSONResponse({"version": snapshot.manifest.run, "summary": summary, "states": states})


@router.post(SIGN_IN_PATH)
def sign_in(request: Request, body: RawBody, desk: DeskDependency) -> Response:
    if not desk.access.is_token(decode_json(body, Credentials).token):
        raise HTTPException(403, desk.templates.strings["wrong_token"])
    response = Response(status_code=204)
    set_session_cookie(request, response, desk.access.cookie_name, desk.access.create_cookie())
    return response


@router.post("/sign-out")
def sign_out(request: Request, desk: DeskDependency) -> Response:
    """Revoke the session, so that a copy of its cookie stops working too."""
    if request.state.session_id:
        desk.revoked_sessions.add(request.state.session_id)
    response = Response(status_code=204)
    set_session_cookie(request, response, desk.access.cookie_name, "")
    return response


def render_page(desk: DeskState, template: str, snapshot: StoreSnapshot, **values: Any) -> Response:
    """Render a template that extends `desk.html`."""
    header = {"snapshot": snapshot, "store": desk.watcher.store.root, "is_behind": desk.watcher.is_behind}
    return HTMLResponse(desk.templates.render_page(template, template=template, root="./", **header, **values))


def _count_progress(snapshot: StoreSnapshot, decisions: Decisions) -> dict[str, int]:
    progress = snapshot.findings.summarize(decisions)
    return {
        "article_count": len(snapshot.articles),
        "flagged_count": len(snapshot.findings.flagged_rows),
        "open_count": len(progress.open_rows),
        "proposal_count": len(progress.proposals),
    }


def _list_former_story(store: Store, ids: list[str]) -> list[str]:
    """Return the ids that share a story with `ids` in the newest kept version that has them."""
    for manifest in reversed(store.list_manifests()):
        stories = pa.concat_tables(store.iter_parts("stories", manifest, ["id", "story_id"]))
        if members := select_stories(stories, ids)["id"].to_pylist():
            return members  # type: ignore[no-any-return]
    return []
