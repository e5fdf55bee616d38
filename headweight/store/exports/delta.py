"""`STORE/delta/TABLE`: the current version as read-only Delta Lake tables, whose logs name the store's own files.

Each log entry is published as a manifest is, so of two runs that want one entry's number, one gets it and the other
reads the log again. Each entry records the store's version, so a table never returns to an older one.
"""

import json
import random
import re
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from headweight.base.errors import HeadweightError
from headweight.store.filesystems.base import get_first_line
from headweight.store.filesystems.object_store import EXPIRY_SECONDS
from headweight.store.layout import CONTROL
from headweight.store.manifest import Manifest
from headweight.store.paths import is_local
from headweight.store.reader import StoreReader
from headweight.tables import PUBLIC_TABLES, TABLES

if TYPE_CHECKING:
    from headweight.store.exports.delta_protocol import TableState

DIRECTORY = "delta"
_KEPT_ENTRIES = 10
_MAX_CONFLICTS = 8
_ENTRY, _CHECKPOINT = "json", "checkpoint.parquet"
_LOG_FILE_NAME = re.compile(r"([0-9]{20})\.(json|checkpoint\.parquet)")
_DERIVED_FILE_NAME = re.compile(r"([0-9]{6,})-[0-9a-f]+\.parquet")


def update_delta_tables(store: StoreReader) -> None:
    """Bring every public table's log to the current version, if the store has Delta tables."""
    if _is_enabled(store):
        manifest = store.current()
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda name: _DeltaLog(store, name).update(manifest), PUBLIC_TABLES))


def find_fault(store: StoreReader, manifest: Manifest) -> str | None:
    """Describe the first Delta table that exists and does not show the version of `manifest`."""
    for name in PUBLIC_TABLES if _is_enabled(store) else ():
        names, state = _DeltaLog(store, name).read_state()
        if names and state.store_version != manifest.version:
            return f"{DIRECTORY}/{name} does not show version {manifest.version}"
    return None


def _is_enabled(store: StoreReader) -> bool:
    return not is_local(store.root) or Path(store.root, DIRECTORY).is_dir()


class _DeltaLog:
    """The log of one table. Every entry has a checkpoint, and `_last_checkpoint` names the newest."""

    def __init__(self, store: StoreReader, table: str) -> None:
        self._store = store
        self._filesystem = store.filesystem
        self._table = table
        self._table_directory = f"{store.root}/{DIRECTORY}/{table}"
        self._log_directory = f"{self._table_directory}/_delta_log"
        self._staging_directory = f"{store.root}/{CONTROL}/{DIRECTORY}/{table}"

    def update(self, manifest: Manifest) -> None:
        """Make the table show the version of `manifest`, or a later one."""
        conflict_count = 0
        while True:
            try:
                if self._write_missing_files(manifest):
                    return
            except BlockingIOError:
                if (conflict_count := conflict_count + 1) > _MAX_CONFLICTS:
                    raise
                time.sleep(random.uniform(0, 0.05 * 2**conflict_count))

    def read_state(self) -> tuple[list[str], "TableState"]:
        """Return the names of the log's files, sorted, and the state after its last entry."""
        from headweight.store.parquet import PARSE_ERRORS

        while True:
            names = self._list_log_files()
            try:
                return names, self._read_log(names)
            except (*PARSE_ERRORS, AttributeError) as error:
                if isinstance(error, OSError) and not isinstance(error, FileNotFoundError):
                    raise
                if self._list_log_files() == names:  # Otherwise another run has just removed old entries.
                    raise HeadweightError(
                        f"{self._log_directory} is damaged ({get_first_line(error)}): delete it to have it rebuilt"
                    ) from error

    def _read_log(self, names: list[str]) -> "TableState":
        from headweight.store.exports.delta_protocol import TableState
        from headweight.store.parquet import parse_parquet

        state = TableState()
        checkpoint = _get_last_index([name for name in names if name.endswith(_CHECKPOINT)])
        if checkpoint >= 0:
            state.apply(parse_parquet(self._filesystem.read(self._get_path(checkpoint, _CHECKPOINT))).to_pylist())
        for index in range(checkpoint + 1, _get_last_index(names) + 1):
            state.apply(map(json.loads, self._filesystem.read(self._get_path(index, _ENTRY)).splitlines()))
        return state

    def _write_missing_files(self, manifest: Manifest) -> bool:
        """Write whichever of the entry, its checkpoint and `_last_checkpoint` is missing. Return True if none was."""
        names, state = self.read_state()
        if state.store_version > manifest.version:  # A later run has overtaken this one, or a backup was restored.
            manifest = self._store.current()
        index = _get_last_index(names)
        schema = TABLES[self._table].build_schema(manifest.keep)
        if not state.matches(manifest.version, schema):
            index += 1
            actions = state.plan_entry(
                manifest.version, schema, self._get_file_sizes(manifest), time.time_ns() // 10**6
            )
            entry = "".join(json.dumps(action, separators=(",", ":")) + "\n" for action in actions).encode()
            if not self._publish(self._get_path(index, _ENTRY), entry):
                return False
            state.apply(actions)
        if f"{index:020d}.{_CHECKPOINT}" not in names:
            self._publish(self._get_path(index, _CHECKPOINT), state.encode_checkpoint())
        pointer_path = f"{self._log_directory}/_last_checkpoint"
        pointer = json.dumps({"version": index, "size": state.count_checkpoint_rows()}).encode()
        is_complete = False
        with suppress(OSError):  # The file may be missing, or another run may be replacing it.
            is_complete = index == _get_last_index(names) and self._filesystem.read(pointer_path) == pointer
        if is_complete:
            self._remove_expired(names, manifest)
            return True
        try:
            self._filesystem.write(pointer_path, pointer)  # A slow run writes an old one, which its next call corrects.
        except OSError as error:  # On HDFS, one of two concurrent writers of a file fails.
            raise BlockingIOError(get_first_line(error)) from error
        return False

    def _get_file_sizes(self, manifest: Manifest) -> dict[str, int]:
        """Return the size of each of the table's files by its relative path, which holds under any URI scheme."""
        from headweight.store.parquet import serialize_parquet

        if self._table in manifest.tables or manifest.is_omitted(self._table):
            return {f"../../{file.path}": file.bytes for file in manifest.get_files(self._table)}
        sizes = {}
        for rows in filter(len, self._store.iter_parts(self._table, manifest)):  # A migration may derive the table.
            name = f"{manifest.version:06d}-{secrets.token_hex(8)}.parquet"
            self._filesystem.write(f"{self._table_directory}/{name}", data := serialize_parquet(rows))
            sizes[name] = len(data)
        return sizes

    def _publish(self, target: str, data: bytes) -> bool:
        """Create `target` unless it exists, and return whether it holds `data`."""
        staged = f"{self._staging_directory}/{secrets.token_hex(8)}.staged"
        try:
            self._filesystem.write(staged, data)
            self._filesystem.sync(staged)
            self._filesystem.publish(staged, target)
        except OSError:
            if self._filesystem.get_info(target) is None:
                raise
        finally:
            self._filesystem.delete(staged)
        return self._filesystem.read(target) == data

    def _remove_expired(self, names: list[str], manifest: Manifest) -> None:
        """Remove old log entries, the staged files of crashed runs, and the files derived for older versions."""
        for name in names:
            if int(name[:20]) <= _get_last_index(names) - _KEPT_ENTRIES:
                self._filesystem.delete(f"{self._log_directory}/{name}")
        for entry in self._filesystem.list_directory(self._staging_directory):
            if time.time() - entry.modified > EXPIRY_SECONDS:
                self._filesystem.delete(f"{self._staging_directory}/{entry.name}")
        for entry in self._filesystem.list_directory(self._table_directory):
            if (derived := _DERIVED_FILE_NAME.fullmatch(entry.name)) and int(derived[1]) < manifest.version:
                self._filesystem.delete(f"{self._table_directory}/{entry.name}")

    def _list_log_files(self) -> list[str]:
        entries = self._filesystem.list_directory(self._log_directory)
        return sorted(entry.name for entry in entries if _LOG_FILE_NAME.fullmatch(entry.name))

    def _get_path(self, index: int, suffix: str) -> str:
        return f"{self._log_directory}/{index:020d}.{suffix}"


def _get_last_index(names: list[str]) -> int:
    """Return the Delta version of the last of the sorted log file `names`, or -1 if there are none."""
    return int(names[-1][:20]) if names else -1
