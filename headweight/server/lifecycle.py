"""Starting and stopping the server. Every invalid setting is reported before the first request."""

import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import uvicorn

from headweight.auditing.decision_log import DecisionLog
from headweight.auditing.decisions import Decisions
from headweight.base.errors import HeadweightError
from headweight.base.options import Location
from headweight.base.settings import ServerSettings, Settings
from headweight.report.query import parse_query
from headweight.server.access import build_access_policy
from headweight.server.app import create_app, load_templates
from headweight.server.dependencies import DeskState
from headweight.server.listing import ListRequest
from headweight.server.scoring import Draft, check_draft
from headweight.server.sessions import RevokedSessions
from headweight.server.snapshot import StoreSnapshot
from headweight.server.watcher import StoreWatcher
from headweight.server.workers import ScoringPool
from headweight.store import Store
from headweight.store.paths import is_local
from headweight.store.stored_settings import DESK_DECISIONS_PATH

_SHUTDOWN_TIMEOUT_SECONDS = 5
# Longer than a browser's or a proxy's, which would otherwise send on a connection just as it closes.
_KEEP_ALIVE_SECONDS = 75


class BoundServer(NamedTuple):
    """A server that is listening on its socket, and answers once `run` is called."""

    server: uvicorn.Server
    socket: socket.socket
    desk: DeskState

    @property
    def url(self) -> str:
        host, port = self.socket.getsockname()[:2]
        host = socket.gethostname() if host in ("0.0.0.0", "::") else host
        return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"

    @property
    def sign_in_url(self) -> str:
        """The address to print. It holds the token only if the desk generated it."""
        return f"{self.url}?token={self.desk.access.token}" if self.desk.access.is_token_generated else self.url

    def run(self) -> None:
        self.server.run([self.socket])


@contextmanager
def open_server(location: Location, settings: Settings) -> Iterator[BoundServer]:
    """Bind the socket, open the decisions and load the store at `location`; release them on exit."""
    access = build_access_policy(settings.server)
    store = Store(location)
    store.current()
    decisions_path = settings.server.decisions or _get_default_decisions_path(store)
    with (
        _bind_socket(settings.server) as listener,
        closing(DecisionLog(decisions_path)) as decision_log,
        closing(RevokedSessions(decisions_path)) as revoked_sessions,
        closing(StoreWatcher(store, settings)) as watcher,
        closing(ScoringPool()) as pool,
    ):
        decision_log.fill_text_digests(watcher.snapshot.compute_missing_text_digests(decision_log.read()))
        _warm_up(watcher.snapshot)
        templates = load_templates(settings.report.lang)
        language_model = None
        if settings.llm.url:
            from headweight.server.language_model import LanguageModel

            language_model = LanguageModel(settings.llm)
        desk = DeskState(watcher, decision_log, revoked_sessions, access, pool, templates, language_model)
        config = uvicorn.Config(
            create_app(desk, f"/{settings.server.path_prefix.strip('/')}".rstrip("/")),
            # A URL holds the words searched for, which may be a draft's.
            access_log=False,
            log_config=None,
            server_header=False,
            ws="none",
            lifespan="off",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_SECONDS,
        )
        yield BoundServer(uvicorn.Server(config), listener, desk)


def _get_default_decisions_path(store: Store) -> str:
    if not is_local(store.root):
        raise HeadweightError(f"{store.root} is not a local directory, so decisions need a file: give --decisions FILE")
    return str(Path(store.root, DESK_DECISIONS_PATH))


def _warm_up(snapshot: StoreSnapshot) -> None:
    """Load the dictionaries, the models and the kernels, which would otherwise delay the first request."""
    body = "市は14日、新しい橋の工事を始めたと発表した。工事には12人が加わる。"
    check_draft(snapshot.scorer, Draft(body, ["橋の工事に13人"], 60), "deep", Decisions())
    snapshot.catalog.select_page(
        ListRequest(query=parse_query("橋の工事", snapshot.scorer.models.lexicon)), Decisions()
    )


def _bind_socket(settings: ServerSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise HeadweightError(
            f"cannot listen on {settings.host} port {settings.port}: {error.strerror}; give another --port or --host"
        ) from error
    # Otherwise a response's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
