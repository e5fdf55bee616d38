"""Reads files and in-memory data into article records and rejects. `docs/input.md` gives the rules.

The data flows from `sources` (paths to files) through `formats` (a file to rows) and `records` (a row to a validated
record) to `deduplication` (records to one article for each id).
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import pyarrow as pa

from headweight.base.errors import HeadweightError
from headweight.base.settings import InputSettings
from headweight.readers.columns import ReadOptions
from headweight.readers.deduplication import LoadedArticles, ReadCounts, check_rejects, load_articles
from headweight.readers.kept_columns import append_kept_columns, get_kept_columns
from headweight.readers.memory import iter_memory_rows
from headweight.readers.records import build_record_batches
from headweight.readers.schema import ARTICLES, MAX_CHARS, RECORDS, REJECTS, RequiredField

__all__ = [
    "ARTICLES",
    "MAX_CHARS",
    "RECORDS",
    "REJECTS",
    "LoadedArticles",
    "ReadCounts",
    "append_kept_columns",
    "check_rejects",
    "collect_ids",
    "convert_to_records",
    "get_kept_columns",
    "load_articles",
    "read_ids",
    "read_records",
]


def read_records(
    inputs: Sequence[str], settings: InputSettings, required: RequiredField = "body", extras: Sequence[str] = ()
) -> Iterator[pa.RecordBatch]:
    """Stream batches of `RECORDS` from files.

    Args:
        inputs: Files, directories, globs, or `-` for standard input.
        settings: The user's input settings.
        required: The field without which a row is rejected.
        extras: Further input columns, appended to each record as JSON.

    Raises:
        HeadweightError: An input is missing, unreadable, truncated or ambiguous.
    """
    return _read_files(inputs, ReadOptions(settings, required, tuple(extras)))


def convert_to_records(
    data: Any, settings: InputSettings, required: RequiredField = "body", extras: Sequence[str] = ()
) -> Iterator[pa.RecordBatch]:
    """Like `read_records`, for `data` in memory: dicts or strings, an Arrow table or batch, or a pandas frame."""
    options = ReadOptions(settings, required, tuple(extras))
    return build_record_batches(iter_memory_rows(data, options), options)


def read_ids(path: str, settings: InputSettings) -> list[str]:
    """Return the distinct ids in a file that has one on each line, or in any table with an id column."""
    return collect_ids(_read_files([path], ReadOptions(settings, "id")))


def collect_ids(batches: Iterable[pa.RecordBatch]) -> list[str]:
    """Return the distinct ids of some `RECORDS`, in order. Raise `HeadweightError` at the first reject."""
    ids: list[str] = []
    for batch in batches:
        for row in batch.select(["id", "file", "line", "cause"]).to_pylist():
            if row["cause"]:
                raise HeadweightError(f"{row['file']} line {row['line']}: {row['cause']}")
            ids.append(row["id"])
    return list(dict.fromkeys(ids))


def _read_files(inputs: Sequence[str], options: ReadOptions) -> Iterator[pa.RecordBatch]:
    from headweight.readers.formats import read_source_rows
    from headweight.readers.sources import find_sources

    rows = chain.from_iterable(read_source_rows(source, options) for source in find_sources(inputs))
    return build_record_batches(rows, options)
