"""The local disk. This does not use fsspec, whose import would add 80 ms to every command that opens a store."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR

from headweight.store.filesystems.base import FileInfo, FileSystem, compute_stream_crc32


class LocalFileSystem(FileSystem):
    """A disk that supports hard links. Symbolic links are listed and deleted, but not followed."""

    def list_directory(self, directory: str) -> list[FileInfo]:
        with suppress(FileNotFoundError), os.scandir(directory) as listing:
            return [info for entry in listing if (info := self.get_info(entry.path))]
        return []

    def get_info(self, path: str) -> FileInfo | None:
        with suppress(FileNotFoundError):
            status = os.lstat(path)
            return FileInfo(os.path.basename(path), S_ISDIR(status.st_mode), status.st_size, status.st_mtime)  # noqa: PTH119
        return None

    def read(self, path: str, max_bytes: int | None = None) -> bytes:
        with Path(path).open("rb") as file:
            return file.read(max_bytes)

    def compute_crc32(self, path: str) -> int:
        with Path(path).open("rb") as file:
            return compute_stream_crc32(file)

    def write(self, path: str, data: bytes) -> None:
        _create_parent(path).write_bytes(data)

    def copy(self, source: str, target: str) -> None:
        shutil.copyfile(source, _create_parent(target))

    def publish(self, staged: str, target: str) -> None:
        os.link(staged, _create_parent(target))  # Unlike a rename, a link never replaces its target.

    def delete(self, path: str) -> None:
        # A concurrent clean-up may be deleting the same tree.
        while info := self.get_info(path):
            with suppress(FileNotFoundError):
                (shutil.rmtree if info.is_directory else os.unlink)(path)

    def sync(self, path: str) -> None:
        is_windows = sys.platform == "win32"  # It cannot open a directory, and flushes only files open for writing.
        if is_windows and Path(path).is_dir():
            return
        descriptor = os.open(path, os.O_RDWR if is_windows else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _create_parent(path: str) -> Path:
    """Create the parent directories of `path`, and return it as a `Path`."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return Path(path)
