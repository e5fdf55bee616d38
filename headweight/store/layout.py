"""The directory layout of a store."""

import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from headweight.base.errors import HeadweightError
from headweight.store.filesystems import FileSystem
from headweight.store.manifest import DataFile, Manifest, decode_manifest

CONTROL = "_headweight"
DATA = "data"
RUN_ID = re.compile(r"[0-9]{6,}-[0-9a-f]{16}")
_PUBLISHED = "published"
_MANIFEST_NAME = re.compile(r"([0-9]{6,})\.json")
# Maps files' paths and sizes to their CRC-32s, faster than `FileSystem.compute_crc32`. It may omit any file.
BulkChecksummer = Callable[[Mapping[str, int]], Mapping[str, int]]


@dataclass(frozen=True)
class Layout:
    """Resolves and lists the paths of the store at `root`. Its methods let `OSError` through."""

    root: str
    filesystem: FileSystem
    bulk_checksummer: BulkChecksummer | None = None

    @property
    def versions_directory(self) -> str:
        return self.resolve_path(f"{CONTROL}/versions")

    @property
    def leases_directory(self) -> str:
        return self.resolve_path(f"{CONTROL}/runs")

    def resolve_path(self, relative: str) -> str:
        """Return the store path of `relative`, a path relative to the store."""
        return f"{self.root}/{relative}"

    def get_manifest_path(self, version: int) -> str:
        return f"{self.versions_directory}/{version:06d}.json"

    def read_manifest(self, version: int) -> Manifest:
        path = self.get_manifest_path(version)
        return decode_manifest(self.filesystem.read(path), version, path)

    def make_checksum_lookup(self, files: Iterable[DataFile]) -> Callable[[str], int]:
        """Return a function from the relative path of one of `files` to its CRC-32. All checksums come from here."""
        sizes = {self.resolve_path(file.path): file.bytes for file in files}
        known = self.bulk_checksummer(sizes) if self.bulk_checksummer else {}

        def get_crc32(relative: str) -> int:
            path = self.resolve_path(relative)
            return known[path] if path in known else self.filesystem.compute_crc32(path)

        return get_crc32

    def list_versions(self) -> list[int]:
        """Return the numbers of the published versions, oldest first."""
        # A listing is not atomic: during a commit and its clean-up it can miss both the old and the new version.
        previous = None
        while (names := self._list_names(self.versions_directory)) != previous:
            previous = names
        return sorted(int(match[1]) for name in names if (match := _MANIFEST_NAME.fullmatch(name)))

    def get_latest_version(self) -> int:
        """Return the current version's number, or 0 before the first commit."""
        return max(self.list_versions(), default=0)

    def list_run_ids(self) -> set[str]:
        """Return the ids of the runs that have a data directory."""
        return {name for name in self._list_names(self.resolve_path(DATA)) if RUN_ID.fullmatch(name)}

    def iter_files(self, directory: str) -> Iterator[DataFile]:
        """Yield the files below `directory`, sorted, without checksums. Hidden directories are skipped."""
        for entry in sorted(self.filesystem.list_directory(self.resolve_path(directory))):
            if not entry.is_directory:
                yield DataFile(f"{directory}/{entry.name}", entry.size)
            elif not entry.name.startswith((".", "_")):
                yield from self.iter_files(f"{directory}/{entry.name}")

    def exists(self) -> bool:
        """Return whether `root` is a store, possibly without a version."""
        return CONTROL in self._list_names(self.root)

    def mark_published(self) -> None:
        """Write the marker that distinguishes a lost first manifest from a first run that crashed."""
        self.filesystem.write(self.resolve_path(f"{CONTROL}/{_PUBLISHED}"), b"")

    def require_writable(self) -> None:
        """Raise `HeadweightError` if `root` holds foreign files, or if the store has lost its newest manifests."""
        if self._list_names(self.root) and not self.exists():
            raise HeadweightError(f"{self.root} is not empty and is not a store: give a new or empty directory")
        first = int(_PUBLISHED in self._list_names(self.resolve_path(CONTROL)))
        reached = max([first, *(get_target_version(run_id) - 1 for run_id in self.list_run_ids())])
        if reached > self.get_latest_version():
            raise HeadweightError(
                f"{self.get_manifest_path(reached)} is missing: restore it from a backup, or build a new store"
            )

    def _list_names(self, directory: str) -> set[str]:
        return {entry.name for entry in self.filesystem.list_directory(directory)}


def generate_run_id(version: int) -> str:
    """Return a unique id for a run that is to publish `version`."""
    return f"{version:06d}-{secrets.token_hex(8)}"


def get_target_version(run_id: str) -> int:
    """Return the only version that the run can publish. Its base is the version before."""
    return int(run_id.partition("-")[0])
