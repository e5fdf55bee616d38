"""The class `Store`: a sequence of versions, of which the last is current."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import msgspec

from headweight.base.errors import HeadweightError
from headweight.base.settings import Settings
from headweight.store import exports
from headweight.store.cleanup import remove_unused_files, remove_versions
from headweight.store.filesystems.base import wrap_os_errors
from headweight.store.integrity import DamagedFileError
from headweight.store.leases import get_lease_path
from headweight.store.manifest import DamagedManifestError, Manifest
from headweight.store.reader import StoreReader
from headweight.store.run import Run, start_leased_run
from headweight.store.stored_settings import load_stored_settings
from headweight.tables import PUBLIC_TABLES

# For this long after a commit, its run may still be updating the exports.
_EXPORT_GRACE_PERIOD = timedelta(minutes=1)


class Store(StoreReader):
    """A store at a local path or a URI. Nothing is created until `begin`."""

    def settings(self, manifest: Manifest | None = None) -> Settings:
        """Return the settings of a version, by default the current one. Their paths are those of the store's copies."""
        return load_stored_settings(self, manifest or self.current())

    def status(self, verify: bool = False) -> dict[str, Any]:
        """Return the current manifest as JSON values, with the full paths of the public tables' files.

        Args:
            verify: Check every file's checksum, and not only its size.

        Raises:
            HeadweightError: A file is damaged, or `current/` or a Delta table shows an older version.
        """
        manifest = self._get_verified_manifest(verify)
        require_updated = verify or datetime.now(UTC) - manifest.created > _EXPORT_GRACE_PERIOD
        exports.verify_exports(self, manifest, verify, require_updated)
        summary = {"version": manifest.version} | {name: manifest.counts.get(name) for name in ("articles", "flagged")}
        summary["open_rejects"] = self.count_open_rejects(manifest)
        fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(manifest))
        return (
            summary
            | fields
            | {"tables": {name: self.paths(name, manifest) for name in PUBLIC_TABLES if not manifest.is_omitted(name)}}
        )

    @contextmanager
    def begin(self) -> Iterator[Run]:
        """Yield a new run, after creating the store if necessary. Exiting without `Run.commit` publishes nothing."""
        with wrap_os_errors(f"write to {self.root}"):
            self.layout.require_writable()
            if self.layout.get_latest_version():
                self.current()  # Raises for a store that is damaged or too new, before anything is changed.
            remove_unused_files(self.layout)  # A crashed run's files may be what fills the disk.
        with start_leased_run(self.layout) as run:
            run.base = self.get_manifest(run.version - 1) if run.version > 1 else None
            yield run

    def rollback(self, version: int | None = None, restore_deleted: bool = False) -> Manifest:
        """Publish a kept version's content as a new version, without the articles that have been deleted since.

        Args:
            version: The version to restore. By default the previous one, and one further back at each repetition.
            restore_deleted: Also undo the deletions since that version.

        Returns:
            The new manifest.

        Raises:
            HeadweightError: The version is not kept or is damaged, or another run committed first.
        """
        from headweight.store.rollback import apply_later_deletions
        from headweight.store.run_history import add_run_history

        with suppress(DamagedManifestError):
            self.current()  # Raises for a directory that is no store, or one that is too new.
        with start_leased_run(self.layout) as run:
            with wrap_os_errors(f"write to {self.root}"):
                # Written before the old manifest is read, so that a clean-up that removes the manifest keeps its files.
                self.filesystem.write(get_lease_path(self.layout, run.id, "rollback"), b"")
                run.base = old = self.get_manifest(
                    self._find_previous_version(run.version - 1) if version is None else version
                )
                self.verify_integrity(old)
                tables, counts = (old.tables, old.counts) if restore_deleted else apply_later_deletions(self, run, old)
            restored = run.commit(
                tokenizer=old.tokenizer,
                settings=old.settings,
                counts=counts,
                timings=old.timings,
                tables=tables,
                columns=old.columns,
                restores=old.restores or old.version,
                finalize=partial(add_run_history, self, run),
            )
        self.update_exports()
        return restored

    def clean(self, keep: int) -> list[int]:
        """Update the exports, remove all but the last `keep` versions, and remove every unused file.

        Returns:
            The removed versions. A version that a running job needs is not removed.

        Raises:
            HeadweightError: The current version is damaged, or an export cannot be updated.
        """
        if keep < 1:
            raise HeadweightError(f"keep must be at least 1, got {keep}")
        with wrap_os_errors(f"clean {self.root}"):
            self._require_store()
            self.layout.require_writable()
            if not self.layout.get_latest_version():
                remove_unused_files(self.layout)
                return []
            self._get_verified_manifest(False)  # If it is damaged, the older versions are needed for a rollback.
            with exports.update_exports_around(self):
                removed = remove_versions(self.layout, keep)
                remove_unused_files(self.layout)
        return removed

    def update_exports(self) -> None:
        """Bring `current/` and the Delta tables to the current version, or raise `HeadweightError`."""
        with exports.update_exports_around(self):
            pass

    def _get_verified_manifest(self, verify_checksums: bool) -> Manifest:
        """Return the current manifest, or raise `DamagedFileError`."""
        while found := self.find_damage(manifest := self.current(), verify_checksums):
            if self.current() == manifest:  # Otherwise a clean-up may have just removed its files.
                raise DamagedFileError(self.root, found)
        return manifest

    def _find_previous_version(self, version: int) -> int:
        """Return the last kept version before the one whose content `version` has."""
        with suppress(DamagedManifestError):
            version = self.get_manifest(version).restores or version
        if earlier := [kept for kept in self._list_versions() if kept < version]:
            return earlier[-1]
        raise HeadweightError(f"{self.root} keeps no version before {version} to roll back to")
