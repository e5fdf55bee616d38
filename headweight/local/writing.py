"""Validates output paths, and replaces output files atomically."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from headweight.base.errors import HeadweightError

_MAX_STEM_LENGTH = 50  # keeps a temporary file's name within 255 bytes


def validate_output_file(target: str, inputs: list[str]) -> None:
    """Raise `HeadweightError` if `target` cannot be written or is one of `inputs`. Call it before the work starts."""
    path = Path(target)
    if not path.parent.is_dir() or path.is_dir():
        raise HeadweightError(f"cannot write {target}: name a file in a directory that exists")
    with _wrap_write_errors(target):
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError("it is read-only")
        if not _is_device(path):
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
    if path.exists():
        from headweight.readers.sources import find_sources

        if any(Path(source.path).exists() and path.samefile(source.path) for source in find_sources(inputs)):
            raise HeadweightError(f"{target} is also an input: write to another file")


def validate_output_directory(target: str | os.PathLike[str]) -> None:
    """Raise `HeadweightError` if the directory `target` can be neither written nor created."""
    path = Path(target).absolute()
    with _wrap_write_errors(target):
        tempfile.TemporaryFile(dir=next(ancestor for ancestor in (path, *path.parents) if ancestor.exists())).close()


@contextmanager
def replace_atomically(target: str) -> Iterator[Path]:
    """Yield a temporary path to write, and rename it to `target` if the block succeeds."""
    with _wrap_write_errors(target):
        if _is_device(Path(target)):
            yield Path(target)
            return
        path = Path(target).resolve()
        staged = path.with_name(f".{path.name[:_MAX_STEM_LENGTH]}.{secrets.token_hex(8)}")
        try:
            # Private until it gets the permissions of the file that it replaces.
            staged.touch(0o600 if path.exists() else 0o666, exist_ok=False)
            yield staged
            if path.exists():
                staged.chmod(path.stat().st_mode)
            staged.replace(path)
        finally:
            staged.unlink(missing_ok=True)


def _is_device(path: Path) -> bool:
    """Return whether `path` is a special file, such as /dev/null or a named pipe, which must not be replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def _wrap_write_errors(target: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HeadweightError(f"cannot write {target}: {error.strerror or error}") from error
