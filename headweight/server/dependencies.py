"""FastAPI dependencies that the pages and the JSON API share."""

from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import msgspec
from fastapi import Depends, HTTPException, Query, Request

from headweight.auditing.decision_log import DecisionLog
from headweight.report.query import parse_query
from headweight.report.templates import Templates
from headweight.server.access import AccessPolicy
from headweight.server.listing import PAGE_ROWS, Cursor, ListRequest, Order, Scope, State
from headweight.server.sessions import RevokedSessions
from headweight.server.snapshot import StoreSnapshot
from headweight.server.watcher import StoreWatcher
from headweight.server.workers import ScoringPool

if TYPE_CHECKING:
    from headweight.server.language_model import LanguageModel

T = TypeVar("T")
_KEPT_PREFIX = "kept."


@dataclass(frozen=True)
class DeskState:
    """The objects that live as long as the server."""

    watcher: StoreWatcher
    decision_log: DecisionLog
    revoked_sessions: RevokedSessions
    access: AccessPolicy
    pool: ScoringPool
    templates: Templates
    language_model: "LanguageModel | None"


async def _get_desk(request: Request) -> DeskState:
    return request.app.state.desk  # type: ignore[no-any-return]


async def _get_snapshot(request: Request) -> StoreSnapshot:
    """FastAPI calls this once for each request, which therefore sees one version throughout."""
    return (await _get_desk(request)).watcher.snapshot


async def _read_body(request: Request) -> bytes:
    return await request.body()


DeskDependency = Annotated[DeskState, Depends(_get_desk)]
SnapshotDependency = Annotated[StoreSnapshot, Depends(_get_snapshot)]
RawBody = Annotated[bytes, Depends(_read_body)]


def _parse_list_request(
    request: Request,
    snapshot: SnapshotDependency,
    q: Annotated[str, Query(max_length=200, description="Words that an article must all have")] = "",
    scope: Annotated[Scope | None, Query(description="Default: `archive` with `q`, otherwise `latest`")] = None,
    state: Literal[State, ""] = "",
    kind: Annotated[str, Query(description="The kind of a finding")] = "",
    since: Annotated[date | None, Query(description="The first day of publication, in Japan")] = None,
    until: Annotated[date | None, Query(description="The last day of publication, in Japan")] = None,
    order: Annotated[Literal[Order, ""], Query(description="Default: `relevance` with `q`, otherwise `risk`")] = "",
    page: Annotated[int, Query(ge=1, le=1_000_000, description=f"Each page has {PAGE_ROWS} articles")] = 1,
    after: Annotated[str, Query(description="The previous response's `next`")] = "",
    before: Annotated[str, Query(include_in_schema=False)] = "",
) -> ListRequest:
    parameters = request.query_params.items()
    kept = {
        name.removeprefix(_KEPT_PREFIX): text for name, text in parameters if name.startswith(_KEPT_PREFIX) and text
    }
    if unknown := kept.keys() - set(snapshot.articles.kept.column_names):
        raise HTTPException(422, f"the store keeps no column {min(unknown)!r}")
    try:
        after_cursor, before_cursor = (Cursor.from_string(text) if text else None for text in (after, before))
    except ValueError as error:
        raise HTTPException(422, f"after must be the `next` of a response, got {after or before!r}") from error
    query = parse_query(q, snapshot.scorer.models.lexicon)
    return ListRequest(
        query=query if query.words else None,
        scope=scope or ("archive" if q.strip() else "latest"),
        state=state or "all",
        kind=kind,
        kept=kept,
        since=since,
        until=until,
        order=order or "relevance",
        page_number=page,
        after=after_cursor,
        before=before_cursor,
    )


ListRequestDependency = Annotated[ListRequest, Depends(_parse_list_request)]


def decode_json(body: bytes, schema: type[T]) -> T:
    """Decode a request body as `schema`. Raises HTTP 400 if it is not JSON, and 422 if it does not fit `schema`."""
    try:
        return msgspec.json.decode(body.removeprefix(b"\xef\xbb\xbf"), type=schema)
    except msgspec.ValidationError as error:
        raise HTTPException(422, str(error)) from error
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise HTTPException(400, f"the body is not JSON in UTF-8: {error}") from error
