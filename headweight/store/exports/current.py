"""`STORE/current/TABLE`: the current version as plain directories of Parquet files, on a local disk.

`current` is a symbolic link to a directory of hard links, so it changes atomically. A file name is never reused for
other rows, so a reader that a commit overtakes either reads the version that it listed, or fails.
"""

import os
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import filterfalse
from pathlib import Path

import msgspec

from headweight.base.errors import HeadweightError
from headweight.store.filesystems import LocalFileSystem
from headweight.store.layout import CONTROL
from headweight.store.manifest import Manifest
from headweight.store.reader import StoreReader
from headweight.tables import PUBLIC_TABLES, TABLES

LINK = "current"
LOCK_TIMEOUT_SECONDS = 60.0
_RECORD_NAME = "_headweight.json"
_DISK = LocalFileSystem()


class _LinkRecord(msgspec.Struct):
    """The run whose version a directory holds, and the size and CRC-32 of each of its files."""

    run: str
    files: dict[str, tuple[int, int]]


def update_current_link(store: StoreReader) -> None:
    """Point `current` at the current version, and remove the directories of older versions."""
    link = Path(store.root, LINK)
    parent = Path(store.root, CONTROL, LINK)
    if os.path.lexists(link) and not _is_managed(link):
        raise HeadweightError("headweight did not create it: move it away")
    with _lock_directory(parent):
        manifest = store.current()
        if not link.is_symlink() or find_fault(store, manifest, verify_checksums=True, require_updated=True):
            _replace_link(link, parent / f"{manifest.version:06d}-{secrets.token_hex(4)}", store, manifest)
        # A reader may still be listing the previous version, so its directory stays for as long as its manifest.
        previous = manifest.version - 1
        is_previous_kept = Path(store.layout.get_manifest_path(previous)).exists()
        for path in parent.glob("*-*"):
            if path.name != link.readlink().name and not (
                is_previous_kept and path.name.startswith(f"{previous:06d}-")
            ):
                _DISK.delete(str(path))


def remove_uploaded_copy(store: StoreReader) -> None:
    """Remove the copy of `current` that a store uploaded from a disk has, since it cannot be kept up to date."""
    copy = store.layout.resolve_path(LINK)
    # A user's directory of that name has no record. The record goes last, so that an interrupted removal is resumed.
    if any(entry.name == _RECORD_NAME for entry in store.filesystem.list_directory(copy)):
        for path in (*(f"{copy}/{name}" for name in PUBLIC_TABLES), copy):
            store.filesystem.delete(path)
    store.filesystem.delete(store.layout.resolve_path(f"{CONTROL}/{LINK}"))


def find_fault(store: StoreReader, manifest: Manifest, verify_checksums: bool, require_updated: bool) -> str | None:
    """Describe the first file of `current` that is damaged or, with `require_updated`, that it is stale."""
    link = Path(store.root, LINK)
    directory = link.resolve()
    record = _read_record(directory)
    if record.run != manifest.run:
        is_stale = require_updated and os.path.lexists(link)
        return f"{LINK} does not show version {manifest.version}" if is_stale else None
    originals = {Path(path).name: Path(store.root, path) for path in manifest.file_paths}
    for relative_path, (size, crc32) in record.files.items():
        path = directory / relative_path
        with suppress(FileNotFoundError):
            # The checksum of a hard link is checked with the version's own file.
            is_link = path.name in originals and path.samefile(originals[path.name])
            if path.stat().st_size == size and (
                is_link or not verify_checksums or _DISK.compute_crc32(str(path)) == crc32
            ):
                continue
        return f"{LINK}/{relative_path} is missing or altered"
    return None


def _replace_link(link: Path, directory: Path, store: StoreReader, manifest: Manifest) -> None:
    _fill_directory(directory, store, manifest)
    (staged := directory.with_suffix(".link")).symlink_to(directory.relative_to(store.root))
    if link.is_dir() and not link.is_symlink():  # The program that copied the store followed the link.
        link.rename(directory.with_suffix(".copy"))
    staged.replace(link)


def _fill_directory(directory: Path, store: StoreReader, manifest: Manifest) -> None:
    """Create a subdirectory for each public table: hard links if its files have the current schema, else copies."""
    from headweight.store.parquet import describe_schema, serialize_parquet

    files = {}
    for name in filterfalse(manifest.is_omitted, PUBLIC_TABLES):
        (directory / name).mkdir(parents=True)
        columns = describe_schema(TABLES[name].build_schema(manifest.keep))
        if manifest.get_files(name) and manifest.columns.get(name) == columns:
            for file in manifest.get_files(name):
                (directory / name / file.name).hardlink_to(Path(store.root, file.path))
                files[f"{name}/{file.name}"] = (file.bytes, file.crc32 or 0)
        else:  # Other programs take the schema of one file for that of all.
            for index, rows in enumerate(store.iter_parts(name, manifest)):
                path = directory / name / f"part-{index:05d}-{manifest.run}.parquet"
                size = path.write_bytes(serialize_parquet(rows))
                _DISK.sync(str(path))
                files[f"{name}/{path.name}"] = (size, _DISK.compute_crc32(str(path)))
        _DISK.sync(str(directory / name))
    (directory / _RECORD_NAME).write_bytes(msgspec.json.encode(_LinkRecord(manifest.run, files)))
    _DISK.sync(str(directory))


def _read_record(directory: Path) -> _LinkRecord:
    """Return the record in `directory`, or an empty one if it cannot be read."""
    with suppress(OSError, ValueError, msgspec.DecodeError):
        return msgspec.json.decode((directory / _RECORD_NAME).read_bytes(), type=_LinkRecord)
    return _LinkRecord("", {})


def _is_managed(link: Path) -> bool:
    """Return whether `link` is headweight's link, or a copy of its target."""
    return CONTROL in link.readlink().parts if link.is_symlink() else (link / _RECORD_NAME).exists()


@contextmanager
def _lock_directory(directory: Path) -> Iterator[None]:
    """Hold an exclusive lock on `directory`, or raise `TimeoutError` after `LOCK_TIMEOUT_SECONDS`."""
    directory.mkdir(exist_ok=True)
    deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
    with (directory / "lock").open("w") as lock:
        while sys.platform != "win32":
            import fcntl

            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if time.monotonic() >= deadline:
                raise TimeoutError(f"another process has held {lock.name} for {LOCK_TIMEOUT_SECONDS:.0f} s")
            time.sleep(0.02)
        yield
