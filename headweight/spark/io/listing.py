"""Lists input files on a `FileSystem`, with Hadoop's glob syntax. fsspec's own walk would hide a refused listing."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from headweight.readers.sources import get_glob_root
from headweight.store import FileSystem
from headweight.store.filesystems.base import FileInfo

_ALTERNATIVES = re.compile(r"(?<!\\)\{([^{}]*)\}")


def list_files(filesystem: FileSystem, uri: str) -> dict[str, int] | None:
    """Return the size of each file at or below the literal `uri`, by its URI, or None if `uri` does not exist."""
    info = filesystem.get_info(uri)
    return None if info is None else dict(_walk(filesystem, uri, info))


def expand_glob(filesystem: FileSystem, glob: str) -> dict[str, int] | None:
    """Return the size of each file at or below a match of `glob`, by its URI, or None if nothing matches."""
    root = get_glob_root(glob)
    patterns = _expand_braces(glob.removeprefix(root))
    matches = [match for pattern in patterns for match in _iter_matches(filesystem, root, pattern)]
    return {uri: size for match in matches for uri, size in _walk(filesystem, *match)} if matches else None


def _iter_matches(filesystem: FileSystem, directory: str, pattern: str) -> Iterator[tuple[str, FileInfo]]:
    """Yield the entries below `directory` whose relative path matches `pattern`, which has no braces."""
    first, _, rest = pattern.partition("/")
    name_pattern = re.sub(r"\\(.)", r"[\1]", first.replace("[^", "[!"))
    for info in filesystem.list_directory(directory):
        if fnmatchcase(info.name, name_pattern):
            uri = f"{directory.removesuffix('/')}/{info.name}"
            if not rest:
                yield uri, info
            elif info.is_directory:
                yield from _iter_matches(filesystem, uri, rest)


def _walk(filesystem: FileSystem, uri: str, info: FileInfo) -> Iterator[tuple[str, int]]:
    if not info.is_directory:
        yield uri, info.size
        return
    for child in filesystem.list_directory(uri):
        yield from _walk(filesystem, f"{uri.removesuffix('/')}/{child.name}", child)


def _expand_braces(glob: str) -> list[str]:
    """Return the globs without braces that `glob` stands for: `{a,b}c` gives `ac` and `bc`."""
    if not (match := _ALTERNATIVES.search(glob)):
        return [glob]
    prefix, suffix = glob[: match.start()], glob[match.end() :]
    return [expanded for option in match[1].split(",") for expanded in _expand_braces(prefix + option + suffix)]
