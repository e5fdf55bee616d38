"""Expands the user's inputs (files, directories, globs and `-`) to the files to read."""

import glob
import logging
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from headweight.base.errors import HeadweightError
from headweight.base.uris import is_remote, is_uri

log = logging.getLogger(__name__)

STDIN = "<stdin>"
TABLE_SUFFIXES = {".csv", ".tsv", ".tab"}
JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
COMPRESSED_SUFFIXES = {".gz", ".bz2", ".xz"}
PAGE_SUFFIXES = {".html", ".htm", ".xhtml", ".mhtml", ".mht"}
XML_SUFFIXES = {".xml", ".rss", ".rdf", ".atom", ".nml", ".newsml"}
WORD_SUFFIXES = {".docx", ".docm"}
MARKDOWN_SUFFIXES = {".md", ".markdown"}
DATA_SUFFIXES = TABLE_SUFFIXES | JSON_SUFFIXES | WORKBOOK_SUFFIXES | PAGE_SUFFIXES | XML_SUFFIXES
DATA_SUFFIXES |= WORD_SUFFIXES | MARKDOWN_SUFFIXES | {".txt", ".parquet", ".pq", ".tar", ".tgz", ".zip"}
_NOTICE = re.compile(r"((?i:readme|licen[cs]e)|CHANGES|CHANGELOG|CONTRIBUTING|NOTICE)([._-](ja|en))?(\.txt|\.md)?")
_IGNORED_DIRECTORIES = {"_temporary", "_spark_metadata", "__MACOSX"}
_PAGE_ASSET_DIRECTORY = re.compile(r"(.*)[_.]files/")
_GLOB = re.compile(r"[*?\[{]")


class Source(NamedTuple):
    """One input file.

    Attributes:
        path: The path to open.
        file: The name in records and messages.
        relative: The path below the named directory, glob or archive, from which a text file's id is derived.
    """

    path: str
    file: str
    relative: str

    @property
    def location(self) -> str | None:
        """The absolute path or URI. Standard input and a shell's <(...) have none."""
        if not self.relative or self.file.startswith(("/dev/", "/proc/")):
            return None
        return re.sub("/+", "/", self.file) if is_uri(self.file) else os.path.abspath(self.file)  # noqa: PTH100


def find_sources(inputs: Sequence[str]) -> list[Source]:
    """Return the distinct files of all `inputs`. A mistyped name raises `HeadweightError` before any is read."""
    if isinstance(inputs, str | os.PathLike):
        inputs = [inputs]
    names = drop_notice_files(list(map(os.fspath, inputs)))
    return list(dict.fromkeys(source for name in names for source in expand_input(name)))


def drop_notice_files(inputs: Sequence[str]) -> list[str]:
    """Drop a README or LICENSE that a shell's `*.txt` included. If it is the only input, it stays."""
    return [name for name in inputs if not _NOTICE.fullmatch(Path(name).name)] or list(inputs)


def expand_input(name: str) -> list[Source]:
    """Return the local files that one input names. Raise `HeadweightError` if there are none."""
    if name == "-":
        return [Source(STDIN, STDIN, "")]
    if is_remote(name):
        raise HeadweightError(
            f"{name}: only Spark jobs read such addresses; copy the file here or use `headweight run`"
        )
    # Unlike Path's, these functions raise nothing for an odd name.
    local = os.path.expanduser(unquote(urlsplit(name).path) if is_uri(name) else name)  # noqa: PTH111
    if os.path.isdir(local):  # noqa: PTH112
        return select_data_files(name, _walk_directory(local, local))
    if os.path.exists(local):  # noqa: PTH110
        return [Source(local, local, Path(local).name)]
    matches = sorted(glob.glob(local, recursive=True))  # noqa: PTH207
    if not matches:
        raise HeadweightError(f"{name}: no such file or folder")
    root = get_glob_root(local) or "."
    return select_data_files(
        name, dict.fromkeys(source for match in matches for source in _walk_directory(match, root))
    )


def select_data_files(name: str, found: Iterable[Source]) -> list[Source]:
    """Return the data files among those `found` under the directory or glob `name`, or raise `HeadweightError`."""
    candidates = list(found)
    parts = find_page_assets([source.file for source in candidates])
    requested_suffix = Path(name).suffix
    sources = [
        source
        for source in candidates
        if source.file not in parts and is_data_file(source.relative, source.file, requested_suffix)
    ]
    if not sources:
        raise HeadweightError(f"{name}: no data files there (tables, text, pages, feeds or archives of them)")
    return sources


def find_page_assets(names: Sequence[str]) -> set[str]:
    """Return the `names` that a browser saved with a page: those in `rain_files/`, beside `rain.html`."""
    found = [
        (name, directory[1]) for name in names if "files/" in name and (directory := _PAGE_ASSET_DIRECTORY.match(name))
    ]
    pages = {split_name(name)[0] for name in names if get_suffix(name) in PAGE_SUFFIXES} if found else set()
    return {name for name, page in found if page in pages}


def is_data_file(relative: str, file: str, requested_suffix: str = "") -> bool:
    """Return whether to read a file that was not named explicitly, and warn if its extension is unknown.

    Hidden files, lock files, licences and Hadoop's markers are not data, but `_a.jsonl` is.
    """
    parts = [part for part in relative.split("/") if part != "."] or [""]
    suffix = get_suffix(relative)
    if any(part.startswith((".", "~$")) or part in _IGNORED_DIRECTORIES for part in parts):
        return False
    if _NOTICE.fullmatch(parts[-1]):
        return False
    if not suffix:
        return not parts[-1].startswith("_")
    if suffix not in DATA_SUFFIXES and suffix != requested_suffix.lower():
        log.warning("skipped %s: not a known kind of data file; name it to read it", file)
        return False
    return True


@lru_cache(maxsize=8)  # Format detection asks for the same file's several times.
def get_suffix(name: str) -> str:
    """Return the extension in lower case, ignoring that of compression."""
    return split_name(name)[1].lower()


def split_name(name: str) -> tuple[str, str]:
    """Return a path without its extensions, and the extension that gives the format. pathlib is too slow for this."""
    stem, last = posixpath.splitext(name)
    if last.lower() in COMPRESSED_SUFFIXES:
        stem, last = posixpath.splitext(stem)
    return (stem + last, "") if last == "." else (stem, last)


def get_glob_root(pattern: str) -> str:
    """Return the directory above the first wildcard of `pattern`, with its trailing slash."""
    fixed = _GLOB.split(pattern, maxsplit=1)[0]
    return fixed[: fixed.rfind("/") + 1]


def _walk_directory(top: str, root: str) -> Iterator[Source]:
    def raise_listing_error(error: OSError) -> None:
        raise HeadweightError(f"{error.filename}: cannot list the directory ({error.strerror})")

    if not Path(top).is_dir():
        yield Source(top, top, os.path.relpath(top, root))
        return
    seen = set()
    for directory, subdirectories, names in os.walk(top, onerror=raise_listing_error, followlinks=True):
        if (real := os.path.realpath(directory)) in seen:
            subdirectories.clear()
            continue
        seen.add(real)
        subdirectories[:] = sorted(name for name in subdirectories if not name.startswith("."))
        # Joined once for each directory, with a placeholder for the file name.
        prefix = str(Path(directory, "_"))[:-1]
        relative_prefix = Path(os.path.relpath(directory, root), "_").as_posix()[:-1]
        for name in sorted(names):
            yield Source(prefix + name, prefix + name, relative_prefix + name)
