"""Polling a store for new versions. A new snapshot replaces the served one only once it has fully loaded."""

import threading

import pyarrow as pa

from headweight.base.errors import HeadweightError
from headweight.base.progress import log
from headweight.base.settings import Settings
from headweight.server.middleware import log_failure
from headweight.server.snapshot import StoreSnapshot
from headweight.store import Store

_POLL_INTERVAL_SECONDS = 1
_RETRY_INTERVAL_SECONDS = 15


class StoreWatcher:
    """Holds the `snapshot` being served. `is_behind` is true while the store's current version fails to load."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self.store = store
        self.snapshot = StoreSnapshot(store, settings)
        self.is_behind = False
        self._settings = settings
        self._lock = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._poll, name="store-watcher", daemon=True).start()

    def reload_if_changed(self) -> None:
        """Load the current version if it is new. On failure, log the cause once and keep the old snapshot."""
        with self._lock:
            try:
                if self.store.current().run != self.snapshot.manifest.run:
                    self.snapshot = StoreSnapshot(self.store, self._settings, self.snapshot)
                    pa.default_memory_pool().release_unused()
                    log.info("now serving version %s", self.snapshot.manifest.version)
                self.is_behind = False
            except Exception as error:
                description = f"still serving version {self.snapshot.manifest.version}"
                if not self.is_behind and isinstance(error, HeadweightError):
                    log.error("%s: %s", description, error)
                elif not self.is_behind:
                    log_failure(description, error)
                self.is_behind = True

    def close(self) -> None:
        self._closed.set()

    def _poll(self) -> None:
        while not self._closed.wait(_RETRY_INTERVAL_SECONDS if self.is_behind else _POLL_INTERVAL_SECONDS):
            self.reload_if_changed()
