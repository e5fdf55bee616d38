"""The SQLite file of decision events. It holds ids, offsets and editors' names, and no text of any article."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from headweight.auditing.decisions import Decision, DecisionEvent, Decisions, FindingKey
from headweight.base.errors import HeadweightError

COPY_NAME = "applied-decisions.json"
_LOCK_TIMEOUT_SECONDS = 5
_COLUMNS = 'id, digest, kind, start, "end", field, text_digest, decision, editor, decided'
_CREATE_TABLE = """
    CREATE TABLE IF NOT EXISTS events (
        revision INTEGER PRIMARY KEY, id TEXT NOT NULL, digest TEXT NOT NULL, kind TEXT NOT NULL,
        start INTEGER NOT NULL, "end" INTEGER NOT NULL, field TEXT NOT NULL, text_digest TEXT, decision TEXT,
        editor TEXT NOT NULL, decided TEXT NOT NULL
    )
"""
# Format 1 has the table `decisions`, with the latest decision on each finding.
_FORMAT_1_COLUMNS = """id, digest, kind, start, "end", 'headline', NULL, decision, '', decided"""


class DecisionWriteError(HeadweightError):
    """A decision could not be written to the file."""


class DecisionLog:
    """Appends to the file and caches its contents. Several processes can share one file."""

    def __init__(self, path: str) -> None:
        """Open or create the file `path`, and migrate it from format 1."""
        self.path = path
        self._lock = threading.Lock()
        try:
            Path(path).parent.mkdir(exist_ok=True)
            with self._open_transaction() as connection:
                connection.execute(_CREATE_TABLE)
                if _has_table(connection, "decisions"):
                    select = f"SELECT {_FORMAT_1_COLUMNS} FROM decisions ORDER BY decided"
                    connection.execute(f"INSERT INTO events ({_COLUMNS}) {select}")
                    connection.execute("DROP TABLE decisions")
                connection.execute("PRAGMA user_version = 2")
                self._decisions = _select_decisions(connection)
            self._reader = sqlite3.connect(path, timeout=0.02, isolation_level=None, check_same_thread=False)
            self._data_version = None
        except (OSError, sqlite3.Error, DecisionWriteError) as error:
            cause = error.__cause__ or error
            raise HeadweightError(f"cannot keep decisions in {path} ({cause}): give --decisions FILE") from error

    def read(self, wait: bool = False) -> Decisions:
        """Return every event. While a writer holds the file's lock, return those last read, unless `wait` is set."""
        if wait:
            return read_decisions(self.path)
        with self._lock, suppress(sqlite3.OperationalError):
            if (version := self._reader.execute("PRAGMA data_version").fetchone()) != self._data_version:
                self._decisions = _select_decisions(self._reader)
                self._data_version = version
        return self._decisions

    def record(
        self,
        key: FindingKey,
        text_digest: str,
        decision: Decision | None,
        editor: str,
        expected_revision: int | None = None,
        is_dismissed: bool = False,
    ) -> bool:
        """Append an event, unless the finding already has this decision. It is on disk when this returns.

        Args:
            expected_revision: The revision of the finding's state that the editor saw. None skips the check.
            is_dismissed: Whether the finding is dismissed in the absence of events.

        Returns:
            False, with nothing written, if someone has decided otherwise since `expected_revision`.

        Raises:
            DecisionWriteError: The file is locked, full or not writable.
        """
        with self._open_transaction() as connection:
            related = _select_decisions(connection, "WHERE id = ? OR text_digest = ?", key.id, text_digest)
            state = related.get_state(key, text_digest, is_dismissed)
            if state.decision == decision:
                return True
            if expected_revision is not None and expected_revision < state.revision:
                return False
            row = *key, text_digest, decision, editor, datetime.now(UTC).isoformat(timespec="seconds")
            connection.execute(f"INSERT INTO events ({_COLUMNS}) VALUES ({', '.join('?' * len(row))})", row)
        return True

    def fill_text_digests(self, text_digests: Mapping[int, str]) -> None:
        """Set the text digests, by revision, of events that were migrated from format 1."""
        with self._open_transaction() as connection:
            rows = [(text_digest, revision) for revision, text_digest in text_digests.items()]
            connection.executemany("UPDATE events SET text_digest = ? WHERE revision = ?", rows)

    def close(self) -> None:
        self._reader.close()

    @contextmanager
    def _open_transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, _LOCK_TIMEOUT_SECONDS, isolation_level=None)) as connection:
                connection.execute("PRAGMA synchronous = EXTRA")
                connection.execute("BEGIN IMMEDIATE")
                yield connection
                connection.execute("COMMIT")
        except sqlite3.Error as error:
            raise DecisionWriteError(f"the decision was not saved: {error}") from error


def read_decisions(path: str) -> Decisions:
    """Return the events in the file `path` without changing it, or none if it does not exist.

    The file is a log of either format or, if it is named `COPY_NAME`, the output of `encode_decisions`.
    """
    if not Path(path).exists():
        return Decisions()
    try:
        if Path(path).name == COPY_NAME:
            return Decisions(msgspec.json.decode(Path(path).read_bytes(), type=list[DecisionEvent]))
        uri = f"{Path(path).absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, _LOCK_TIMEOUT_SECONDS, uri=True)) as connection:
            if _has_table(connection, "events"):
                return _select_decisions(connection)
            return _parse_rows(connection.execute(f"SELECT row_number() OVER (), {_FORMAT_1_COLUMNS} FROM decisions"))
    except (OSError, sqlite3.Error, msgspec.DecodeError) as error:
        raise HeadweightError(f"cannot read the desk's decisions in {path}: {error}") from error


def encode_decisions(decisions: Decisions) -> bytes:
    """Return the events as JSON, for the copy that a store version keeps."""
    return msgspec.json.encode(decisions.events)


def _select_decisions(connection: sqlite3.Connection, condition: str = "", *parameters: str) -> Decisions:
    query = f"SELECT revision, {_COLUMNS} FROM events {condition} ORDER BY revision"
    return _parse_rows(connection.execute(query, parameters))


def _parse_rows(rows: sqlite3.Cursor) -> Decisions:
    return Decisions(DecisionEvent(row[0], FindingKey(*row[1:7]), *row[7:]) for row in rows)


def _has_table(connection: sqlite3.Connection, name: str) -> bool:
    return bool(connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchone())
