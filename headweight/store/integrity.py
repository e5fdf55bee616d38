"""Checks a version's files against its manifest, and describes how to recover a damaged file."""

import errno
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from headweight.base.errors import HeadweightError
from headweight.store.filesystems.base import get_first_line, wrap_os_errors
from headweight.store.layout import Layout
from headweight.store.manifest import SETTING_TABLE_PREFIX, DataFile, Manifest

MISSING = "is missing"
ALTERED = "does not match its checksum"
_READER_THREADS = 8


class Damage(NamedTuple):
    """A damaged file. `cause` completes a sentence that starts with the file's path."""

    table: str
    file: DataFile
    cause: str


class DamagedFileError(HeadweightError):
    """Reports the damaged file that is hardest to replace, since its recovery also repairs the others."""

    def __init__(self, root: str, found: Sequence[Damage], detail: str = "") -> None:
        worst = min(found, key=lambda item: (item.table != "blocks", not item.table.startswith(SETTING_TABLE_PREFIX)))
        others = f" (one of {len(found):,} damaged files)" if len(found) > 1 else ""
        super().__init__(
            f"{root}/{worst.file.path} {worst.cause}{others}{detail}: restore it from a backup, "
            f"or {_describe_recovery(root, worst.table)}"
        )


def find_damage(layout: Layout, manifest: Manifest, verify_checksums: bool, tables: Collection[str]) -> list[Damage]:
    """Return the files of `tables`, or of all tables if it is empty, whose size or checksum is wrong."""
    files = [(name, file) for name in tables or manifest.tables for file in manifest.get_files(name)]
    with wrap_os_errors(f"check the store {layout.root}"):
        sizes = {
            f"{directory}/{entry.name}": entry.size
            for directory in sorted({file.path.rpartition("/")[0] for _, file in files})
            for entry in layout.filesystem.list_directory(layout.resolve_path(directory))
        }
        checksummed = (file for _, file in files if verify_checksums and file.crc32 is not None)
        get_crc32 = layout.make_checksum_lookup(file for file in checksummed if sizes.get(file.path) == file.bytes)

        def check_file(file: DataFile) -> str | None:
            cause = check_size(file, sizes.get(file.path))
            return _check_content(layout, file, get_crc32) if verify_checksums and not cause else cause

        with ThreadPoolExecutor(_READER_THREADS) as pool:
            causes = list(pool.map(check_file, (file for _, file in files)))
    return [Damage(name, file, cause) for (name, file), cause in zip(files, causes, strict=True) if cause]


def check_size(file: DataFile, size: int | None) -> str | None:
    """Return the cause of damage if `size`, which is None for a missing file, differs from the manifest's."""
    if size is None:
        return MISSING
    return None if size == file.bytes else f"has {size:,} bytes instead of {file.bytes:,}"


def describe_read_error(error: Exception) -> str:
    """Return the cause of damage for a file whose reading or parsing raised `error`."""
    return f"cannot be read ({get_first_line(error)})"


def classify_read_error(error: OSError) -> str:
    """Return the cause of damage that `error` indicates. Raise any other error, such as a refused connection, again."""
    if isinstance(error, FileNotFoundError):
        return MISSING
    if error.errno == errno.EIO:  # Disks and HDFS have checksums too, and return no bytes that fail them.
        return describe_read_error(error)
    raise error


def _check_content(layout: Layout, file: DataFile, get_crc32: Callable[[str], int]) -> str | None:
    """Return the cause of damage if the content of `file` has changed."""
    try:
        if file.crc32 is not None:
            return None if get_crc32(file.path) == file.crc32 else ALTERED
        data = layout.filesystem.read(layout.resolve_path(file.path))
    except OSError as error:
        return classify_read_error(error)
    from headweight.store.migrations.format1 import parse_and_validate
    from headweight.store.parquet import PARSE_ERRORS

    try:
        parse_and_validate(data)
    except PARSE_ERRORS as error:
        return describe_read_error(error)
    return None


def _describe_recovery(root: str, table: str) -> str:
    if table == "blocks":
        return f"feed its articles again: `headweight run ARCHIVE --store {root}`"
    if table.startswith(SETTING_TABLE_PREFIX):
        return f"give the setting {table.removeprefix(SETTING_TABLE_PREFIX)} again to `headweight run --rescore`"
    return f"rebuild it: `headweight run --store {root} --rescore`"
