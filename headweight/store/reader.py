"""Reads a store's versions. Every file is checked against the manifest before it is parsed."""

import os
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from headweight.base.errors import HeadweightError
from headweight.store.filesystems import FileSystem, open_filesystem
from headweight.store.filesystems.base import wrap_os_errors
from headweight.store.integrity import (
    ALTERED,
    Damage,
    DamagedFileError,
    check_size,
    classify_read_error,
    describe_read_error,
    find_damage,
)
from headweight.store.layout import BulkChecksummer, Layout
from headweight.store.manifest import DamagedManifestError, DataFile, Manifest
from headweight.store.paths import normalize_location
from headweight.tables import PUBLIC_TABLES, TABLES

if TYPE_CHECKING:
    import pyarrow as pa


class StoreReader:
    """The read-only methods of `Store`. They raise `HeadweightError` if the store is missing or damaged.

    Args:
        location: A local path or a URI.
        files: The file system, such as `HadoopFiles(spark)`. By default, one that needs no Spark.
        bulk_checksummer: Computes many files' checksums at once, as Spark's executors do.
    """

    def __init__(
        self,
        location: str | os.PathLike[str],
        files: FileSystem | None = None,
        bulk_checksummer: BulkChecksummer | None = None,
    ) -> None:
        self.root = normalize_location(location)
        self.filesystem = files or open_filesystem(self.root)
        self.layout = Layout(self.root, self.filesystem, bulk_checksummer)
        self._files_by_path: dict[str, tuple[Manifest, str, DataFile]] = {}

    def current(self) -> Manifest:
        """Return the manifest of the current version."""
        with wrap_os_errors(f"read the store {self.root}"):
            while True:
                version = self._list_versions()[-1]
                try:
                    return self.layout.read_manifest(version)
                except FileNotFoundError:
                    if self.layout.get_latest_version() == version:  # Otherwise a clean-up has just removed it.
                        raise

    def get_manifest(self, version: int | None = None) -> Manifest:
        """Return the manifest of a kept `version`, by default of the current one."""
        if version is None:
            return self.current()
        with wrap_os_errors(f"read the store {self.root}"):
            try:
                return self.layout.read_manifest(version)
            except FileNotFoundError:
                kept = ", ".join(map(str, self._list_versions()))
                raise HeadweightError(f"{self.root} has no version {version}: it keeps {kept}") from None

    def list_manifests(self, skip_damaged: bool = False) -> list[Manifest]:
        """Return the manifests of all kept versions, oldest first."""
        manifests = []
        with wrap_os_errors(f"read the store {self.root}"):
            for version in self._list_versions():
                with suppress(FileNotFoundError, *[DamagedManifestError] * skip_damaged):
                    manifests.append(self.layout.read_manifest(version))
        return manifests

    def paths(self, table: str, manifest: Manifest | None = None) -> list[str]:
        """Return the Parquet files of `table` in a version, by default the current one. For Spark, see `spark_path`."""
        manifest = manifest or self.current()
        _require_table(table)
        listed = {self.layout.resolve_path(file.path): (manifest, table, file) for file in manifest.get_files(table)}
        self._files_by_path |= listed
        return list(listed)

    def table(self, name: str, version: int | None = None, columns: Sequence[str] | None = None) -> "pa.Table":
        """Read a whole table.

        Args:
            name: One of `PUBLIC_TABLES`. One that is newer than the version has no rows. One that `run --tables`
                omitted is an error.
            version: A kept version, by default the current one.
            columns: The columns to read, by default all. A column that the version lacks is null.
        """
        import pyarrow as pa

        return pa.concat_tables(self.iter_parts(name, self.get_manifest(version), columns))

    def iter_parts(self, name: str, manifest: Manifest, columns: Sequence[str] | None = None) -> Iterator["pa.Table"]:
        """Yield the table `name` one file at a time. There is at least one part, which may have no rows."""
        schema = _get_schema(name, manifest, columns)
        manifest.require_table(name)
        if name == "articles" and name not in manifest.tables:
            from headweight.store.migrations.format1 import derive_articles

            return derive_articles(self, manifest, schema)
        if files := manifest.get_files(name):
            return (self.read_rows(manifest, name, file, columns) for file in files)
        return iter([schema.empty_table()])

    def read_file(self, path: str, columns: Sequence[str] | None = None) -> "pa.Table":
        """Read a file whose `path` the method `paths` of this instance has returned."""
        return self.read_rows(*self._files_by_path[path], columns)

    def read_rows(
        self, manifest: Manifest, table: str, file: DataFile, columns: Sequence[str] | None = None
    ) -> "pa.Table":
        """Read one `file` of `table`, with the current schema."""
        from headweight.store.migrations.format1 import parse_and_validate
        from headweight.store.parquet import PARSE_ERRORS, cast_to_schema, parse_parquet

        schema = _get_schema(table, manifest, columns)
        data = self.read_verified_bytes(manifest, table, file)
        parse = parse_and_validate if file.crc32 is None else parse_parquet
        try:
            return cast_to_schema(parse(data, schema.names), schema)
        except PARSE_ERRORS as error:
            raise self._make_damage_error(manifest, [Damage(table, file, describe_read_error(error))]) from error

    def bodies(self, ids: Collection[str] | None = None, version: int | None = None) -> "pa.Table":
        """Return the `id` and `body` of the articles with `ids`, or of all. All offsets refer to this text."""
        import pyarrow as pa

        from headweight.corpus.blocks import BODIES, extract_bodies

        requested_ids = None if ids is None else pa.array([ids] if isinstance(ids, str) else list(ids), pa.string())
        parts = self.iter_parts("blocks", self.get_manifest(version), ["ids", "text"])
        return pa.Table.from_batches((batch for rows in parts for batch in extract_bodies(rows, requested_ids)), BODIES)

    def read_verified_bytes(self, manifest: Manifest, table: str, file: DataFile) -> bytes:
        """Return the content of one `file` of `table`, after checking its size and checksum."""
        with wrap_os_errors(f"read the store {self.root}"):
            try:
                data = self.filesystem.read(self.layout.resolve_path(file.path))
            except OSError as error:
                raise self._make_damage_error(manifest, [Damage(table, file, classify_read_error(error))]) from None
        is_altered = file.crc32 is not None and zlib.crc32(data) != file.crc32
        if cause := check_size(file, len(data)) or (ALTERED if is_altered else None):
            raise self._make_damage_error(manifest, [Damage(table, file, cause)])
        return data

    def find_damage(
        self, manifest: Manifest, verify_checksums: bool = True, tables: Collection[str] = ()
    ) -> list[Damage]:
        """Return the damaged files of `tables`, by default of all tables."""
        return find_damage(self.layout, manifest, verify_checksums, tables)

    def verify_integrity(self, manifest: Manifest, tables: Collection[str] = ()) -> None:
        """Raise `HeadweightError` if any file of `tables`, by default of all tables, is damaged."""
        if found := self.find_damage(manifest, tables=tables):
            raise self._make_damage_error(manifest, found)

    def count_open_rejects(self, manifest: Manifest) -> int:
        """Return the number of rows in `rejects`, which is read only if the manifest does not record it."""
        if "open_rejects" in manifest.counts:
            return manifest.counts["open_rejects"]
        return sum(map(len, self.iter_parts("rejects", manifest, ["id"])))

    def _make_damage_error(self, manifest: Manifest, found: list[Damage]) -> HeadweightError:
        """Return the error for `found`, whose recovery depends on whether the file is current, old or cleaned up."""
        path = self.layout.resolve_path(found[0].file.path)
        if found[0].file.path in self.current().file_paths:
            return DamagedFileError(self.root, found)
        if manifest.version not in self._list_versions():
            return HeadweightError(f"{path} is gone, since its version was just cleaned up: try again")
        return HeadweightError(f"{path} {found[0].cause}: restore it from a backup, or use another version")

    def _list_versions(self) -> list[int]:
        """Return the kept versions' numbers, of which there is at least one."""
        if versions := self.layout.list_versions():
            return versions
        self._require_store()
        raise HeadweightError(f"{self.root} has no version yet: let `headweight run` finish once")

    def _require_store(self) -> None:
        if not self.layout.exists():
            raise HeadweightError(f"{self.root} is not a store: check the path, or build one with `headweight run`")


def _require_table(name: str) -> None:
    if name not in TABLES:
        raise HeadweightError(f"there is no table {name!r}: choose from {', '.join(PUBLIC_TABLES)}")


def _get_schema(name: str, manifest: Manifest, columns: Sequence[str] | None) -> "pa.Schema":
    """Return the current schema of the table `name` with the version's kept columns, restricted to `columns`."""
    import pyarrow as pa

    _require_table(name)
    schema = TABLES[name].build_schema(manifest.keep)
    if unknown := set(columns or ()).difference(schema.names):
        raise HeadweightError(f"{name} has no column {min(unknown)!r}: choose from {', '.join(schema.names)}")
    return schema if columns is None else pa.schema(map(schema.field, columns))
