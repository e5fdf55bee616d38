"""The list of browser sessions that have signed out."""

import sqlite3
import time
from contextlib import closing, suppress

from headweight.server.access import SESSION_SECONDS

_WRITE_TIMEOUT_SECONDS = 5


class RevokedSessions:
    """Session ids whose cookies are no longer accepted.

    They are kept in the decisions' SQLite file, so that a sign-out holds after a restart and on other desks.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self._cached: set[str] = set()
        self._execute("CREATE TABLE IF NOT EXISTS revoked_sessions (id TEXT PRIMARY KEY, revoked REAL NOT NULL)")
        self._execute("DELETE FROM revoked_sessions WHERE revoked < ?", time.time() - SESSION_SECONDS)
        self._reader = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
        self._reload()

    def __contains__(self, session_id: object) -> bool:
        self._reload()
        return session_id in self._cached

    def add(self, session_id: str) -> None:
        """Revoke a session. Raises `sqlite3.Error` if the file cannot be written; this process rejects it anyway."""
        self._cached.add(session_id)
        self._execute("INSERT OR IGNORE INTO revoked_sessions VALUES (?, ?)", session_id, time.time())

    def close(self) -> None:
        self._reader.close()

    def _reload(self) -> None:
        # This runs on the event loop, so it does not wait for a writer's lock.
        with suppress(sqlite3.OperationalError):
            self._cached.update(row[0] for row in self._reader.execute("SELECT id FROM revoked_sessions"))

    def _execute(self, statement: str, *parameters: object) -> None:
        with closing(sqlite3.connect(self._path, timeout=_WRITE_TIMEOUT_SECONDS, isolation_level=None)) as connection:
            connection.execute(statement, parameters)
