"""The file system interface of the store and of the Spark driver."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

from headweight.base.errors import HeadweightError


class FileInfo(NamedTuple):
    """A directory entry. `size` is in bytes, and `modified` in seconds since 1970 by the file system's clock."""

    name: str
    is_directory: bool
    size: int
    modified: float


class FileSystem(ABC):
    """File operations on literal paths or URIs. Failures raise `OSError`, and a missing file `FileNotFoundError`."""

    @abstractmethod
    def list_directory(self, directory: str) -> list[FileInfo]:
        """Return the entries of `directory`, or an empty list if it does not exist."""

    @abstractmethod
    def get_info(self, path: str) -> FileInfo | None:
        """Return the entry at `path`, or None. The parent directory, which may be forbidden, is not listed."""

    @abstractmethod
    def read(self, path: str, max_bytes: int | None = None) -> bytes:
        """Return the file's content, or its first `max_bytes` bytes."""

    @abstractmethod
    def compute_crc32(self, path: str) -> int:
        """Return zlib's CRC-32 of the file, without holding the whole file in memory."""

    @abstractmethod
    def write(self, path: str, data: bytes) -> None:
        """Create or replace a file, and create its parent directories. The write need not be atomic."""

    @abstractmethod
    def copy(self, source: str, target: str) -> None:
        """Copy a file. Either path may be local."""

    @abstractmethod
    def publish(self, staged: str, target: str) -> None:
        """Atomically give `target` the content of `staged`, unless `target` exists or `staged` has been deleted.

        `staged` ends in `.staged`, and lies in the directory where all writers of `target` stage. The caller learns the
        outcome by reading `target`, since a retried request can fail although its first attempt succeeded.

        Raises:
            BlockingIOError: Nothing was published, because another writer is publishing.
        """

    @abstractmethod
    def delete(self, path: str) -> None:
        """Delete a file or a directory tree, if it exists."""

    def sync(self, path: str) -> None:  # noqa: B027
        """Make a finished file or directory durable. On a remote file system, closing the file has done so."""

    def qualify_uri(self, uri: str) -> str:
        """Return `uri` as Spark reports it: with the default file system's host, if it has no host."""
        return uri


def compute_stream_crc32(stream: IO[bytes]) -> int:
    """Return zlib's CRC-32 of the remaining bytes of `stream`."""
    crc32 = 0
    while chunk := stream.read(2**20):
        crc32 = zlib.crc32(chunk, crc32)
    return crc32


@contextmanager
def wrap_os_errors(action: str) -> Iterator[None]:
    """Convert an `OSError` to a one-line `HeadweightError` that starts with "cannot `action`"."""
    try:
        yield
    except OSError as error:
        raise HeadweightError(f"cannot {action}: {get_first_line(error)}") from error


def get_first_line(error: object) -> str:
    """Return the first line of the message of `error`."""
    return str(error).partition("\n")[0]
