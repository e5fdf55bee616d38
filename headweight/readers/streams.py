"""Reads byte streams within size limits, and turns I/O failures and truncation into errors that name the file."""

import io
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, AnyStr

import pyarrow as pa

from headweight.base.errors import HeadweightError
from headweight.readers.columns import ReadOptions
from headweight.readers.decoding import HEAD_BYTES
from headweight.readers.schema import MAX_ROW_CHARS

BUFFER_BYTES = 1 << 18


@contextmanager
def attach_file_name(file: str, *errors: type[Exception]) -> Iterator[None]:
    """Raise decoding, I/O and decompression errors, and any of `errors`, as a `HeadweightError` that names `file`."""
    try:
        yield
    except UnicodeError as error:
        raise HeadweightError(f"{file}: cannot decode the text ({error}); give the right --encoding") from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError, pa.ArrowException, *errors) as error:
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())
        raise HeadweightError(f"{file}: cannot read the file ({cause})") from error


def check_file_size(file: str, found: int, expected: int) -> None:
    """Raise `HeadweightError` if `file` shrank while it was read. It may grow, as a log does."""
    if found < expected:
        raise HeadweightError(f"{file}: it shrank while it was read; run again once it has been written whole")


def raise_if_truncated(file: str, line: int, options: ReadOptions) -> None:
    """Raise `HeadweightError` for a file that ends inside a row, unless the user accepts any share of rejects.

    The rows after the cut are not in the file, so they would be lost without being counted.
    """
    if options.settings.max_reject_share < 1:
        raise HeadweightError(
            f"{file} line {line}: the file is truncated: it ends in the middle of a row, as a cut transfer does. "
            "Fetch it again; if it is whole, end its last line with a line break"
        )


def iter_bounded_lines(stream: IO[AnyStr]) -> Iterator[AnyStr]:
    """Yield lines with their endings. A line over `MAX_ROW_CHARS` is cut just past that, and the rest is discarded."""
    while line := stream.readline(MAX_ROW_CHARS + 1):
        yield line
        if len(line) > MAX_ROW_CHARS:
            while line and line[-1:] not in ("\n", b"\n", "\r"):
                line = stream.readline(BUFFER_BYTES)


def rewind_stream(stream: Any, head: bytes, seek: bool) -> IO[bytes]:
    """Return the whole of `stream`, from which `head` was read. Unless `seek` is set, `stream` is only read forward."""
    if len(head) < HEAD_BYTES:
        return io.BytesIO(head)
    if seek and stream.seekable():
        stream.seek(0)
        return io.BufferedReader(stream, BUFFER_BYTES)
    return io.BufferedReader(_PrefixedStream(head, stream), BUFFER_BYTES)


class _PrefixedStream(io.RawIOBase):
    """Reads `head`, then `rest`."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
