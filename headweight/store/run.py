"""One attempt to publish the next version: its directory, its lease and its commit."""

import logging
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any
from uuid import uuid4

from msgspec.structs import replace

from headweight import __version__
from headweight.base.errors import HeadweightError
from headweight.store import leases
from headweight.store.filesystems.base import get_first_line, wrap_os_errors
from headweight.store.filesystems.object_store import EXPIRY_SECONDS
from headweight.store.layout import DATA, Layout, generate_run_id, get_target_version
from headweight.store.manifest import FORMAT, DataFile, Manifest, encode_manifest
from headweight.store.paths import to_hadoop_uri

log = logging.getLogger(__name__)

_SCRATCH = "scratch"


class Run:
    """A run, as `Store.begin` yields it. It builds on the manifest `base`, if any, and is to publish `version`."""

    def __init__(self, layout: Layout, run_id: str) -> None:
        self.id = run_id
        self.version = get_target_version(run_id)
        self.base: Manifest | None = None
        self._layout = layout
        self._directory = f"{DATA}/{run_id}"
        self._is_published: bool | None = False  # None while the outcome is unknown.

    def get_path(self, name: str) -> str:
        """Return the store path of `name` in this run's directory."""
        return self._layout.resolve_path(f"{self._directory}/{name}")

    def get_uri(self, name: str) -> str:
        """Return `get_path(name)` as Spark's writers take it. Its readers need `spark_path`."""
        return to_hadoop_uri(self.get_path(name))

    @property
    def scratch(self) -> str:
        """The URI of a directory for Spark's intermediate files, which is removed when the run ends."""
        return self.get_uri(_SCRATCH)

    def list_written_files(self, name: str) -> list[DataFile]:
        """Return the Parquet files below `get_path(name)`, sorted and with checksums."""
        with wrap_os_errors(f"write to {self._layout.root}"):
            files = list(self._layout.iter_files(f"{self._directory}/{name}"))
            for file in files:
                # The manifest has checksums, and a damaged checksum file of Hadoop's would stop Spark.
                if file.name.endswith(".crc"):
                    self._layout.filesystem.delete(self._layout.resolve_path(file.path))
        return self.add_checksums(
            [file for file in files if file.name.endswith(".parquet") and file.name[0] not in "._"]
        )

    def add_checksums(self, files: Sequence[DataFile]) -> list[DataFile]:
        """Return `files`, with a checksum computed for each that has none."""
        with wrap_os_errors(f"read the store {self._layout.root}"):
            get_crc32 = self._layout.make_checksum_lookup([file for file in files if file.crc32 is None])
            return [replace(file, crc32=get_crc32(file.path)) if file.crc32 is None else file for file in files]

    def write(self, name: str, data: bytes) -> DataFile:
        """Write the file `name` in this run's directory."""
        with wrap_os_errors(f"write to {self._layout.root}"):
            self._layout.filesystem.write(self.get_path(name), data)
        return DataFile(f"{self._directory}/{name}", len(data), zlib.crc32(data))

    def write_table_file(self, table: str, data: bytes) -> DataFile:
        """Write a Parquet file of `table` under a unique name."""
        return self.write(f"{table}/revised/part-{uuid4()}.parquet", data)

    def back_up_ledger(self, ledger: Sequence[DataFile], copies: Sequence[DataFile]) -> list[DataFile]:
        """Return the files of `spare_ledger`: a copy of each `ledger` file, reused from `copies` where there is one.

        Nothing else records what was deleted or replaced, so the ledger cannot be rebuilt from the other tables.
        """
        reusable = {file.name: file for file in copies if file not in ledger}
        with wrap_os_errors(f"read the store {self._layout.root}"):
            return [
                reusable.get(file.name)
                or self.write(
                    f"spare_ledger/{file.name}", self._layout.filesystem.read(self._layout.resolve_path(file.path))
                )
                for file in ledger
            ]

    def commit(
        self,
        *,
        tokenizer: str,
        settings: Mapping[str, Any],
        counts: Mapping[str, int],
        timings: Mapping[str, float],
        tables: Mapping[str, Sequence[DataFile]],
        columns: Mapping[str, list[str]] | None = None,
        restores: int | None = None,
        finalize: Callable[[Manifest], Manifest] | None = None,
    ) -> Manifest:
        """Publish `tables`, which consist of this run's files and its base's, and return the new manifest.

        `finalize` may add tables that are computed from the manifest. The other arguments are its fields.

        Raises:
            HeadweightError: Another run committed first, the lease has expired, or the file system failed.
        """
        if self._is_published is not False:
            raise ValueError("a run commits only once")
        manifest = Manifest(
            format=FORMAT,
            version=self.version,
            run=self.id,
            created=datetime.now(UTC).replace(microsecond=0),
            headweight=__version__,
            tokenizer=tokenizer,
            settings=dict(settings),
            counts=dict(counts),
            timings=dict(timings),
            tables={name: list(files) for name, files in tables.items()},
            columns=dict(columns or {}),
            restores=restores,
        )
        manifest = finalize(manifest) if finalize else manifest
        new_paths = manifest.file_paths - (self.base.file_paths if self.base else set())
        for path in new_paths:
            if not path.startswith(f"{self._directory}/") or path.startswith(f"{self._directory}/{_SCRATCH}/"):
                raise ValueError(f"{path} belongs neither to this run's tables nor to its base")
        directories = {str(parent) for path in new_paths for parent in PurePosixPath(path).parents}
        with wrap_os_errors(f"commit to {self._layout.root}"):
            self._require_permit()
            for path in new_paths | directories:
                self._layout.filesystem.sync(self._layout.resolve_path(path))
            self._publish(encode_manifest(manifest))
        return manifest

    def _publish(self, data: bytes) -> None:
        layout = self._layout
        filesystem = layout.filesystem
        staged = leases.get_lease_path(layout, self.id, "staged")
        target = layout.get_manifest_path(self.version)
        filesystem.write(staged, data)
        filesystem.sync(staged)
        self._require_permit()
        self._is_published = None
        failure = "it cannot be read back"
        try:
            filesystem.publish(staged, target)
        except BlockingIOError as error:
            self._is_published = False
            raise HeadweightError(f"{error} to {layout.root}, so this one changed nothing: run it again") from error
        except OSError as error:
            failure = get_first_line(error)
        # Neither success nor failure is conclusive: a retried request can fail although its first attempt succeeded.
        try:
            self._is_published = filesystem.read(target) == data
        except OSError as error:
            raise HeadweightError(
                f"cannot confirm version {self.version} of {layout.root} ({failure}): "
                "see `headweight status`, and run again if it is not there"
            ) from error
        if not self._is_published:
            raise HeadweightError(
                f"another run published version {self.version} of {layout.root} first, "
                "so this one changed nothing: run it again"
            )
        with suppress(OSError):  # The version is published, whatever fails from here on.
            filesystem.sync(layout.versions_directory)
            if self.version == 1:
                layout.mark_published()

    def _require_permit(self) -> None:
        if not leases.has_permit(self._layout, self.id):
            raise HeadweightError(
                f"lease of run {self.id} in {self._layout.root} expired (heartbeat timeout {EXPIRY_SECONDS:.0f} s); "
                "nothing was committed; run it again"
            )

    def close(self) -> None:
        """Release the lease, and remove the scratch directory or, without a commit, all files of this run."""
        if self._is_published is None:
            return  # The lease expires, and clean-up then sees whether a manifest references the files.
        try:
            unused = self.get_path(_SCRATCH) if self._is_published else self._layout.resolve_path(self._directory)
            self._layout.filesystem.delete(unused)
            leases.revoke_lease(self._layout, self.id)
        except OSError as error:
            log.warning("left files of run %s to a later clean-up: %s", self.id, get_first_line(error))


@contextmanager
def start_leased_run(layout: Layout) -> Iterator[Run]:
    """Yield a run on the current version, which clean-up keeps until the run ends."""
    while True:
        with wrap_os_errors(f"write to {layout.root}"):
            run = Run(layout, generate_run_id(layout.get_latest_version() + 1))
        try:
            with wrap_os_errors(f"write to {layout.root}"):
                leases.acquire_lease(layout, run.id)
                # The base is safe only if it was still current once clean-up could see the lease.
                if layout.get_latest_version() + 1 != run.version:
                    continue
            with leases.send_heartbeats(layout, run.id):
                yield run
            return
        finally:
            run.close()
