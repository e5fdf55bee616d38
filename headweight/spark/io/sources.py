"""Input files on any file system."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pyspark.sql import SparkSession

from headweight.base.errors import HeadweightError
from headweight.base.settings import InputSettings
from headweight.base.uris import is_remote, is_uri
from headweight.readers import collect_ids
from headweight.readers.columns import ReadOptions
from headweight.readers.decoding import HEAD_BYTES
from headweight.readers.formats import read_source_rows
from headweight.readers.records import build_record_batches
from headweight.readers.rows import Row
from headweight.readers.sources import Source, drop_notice_files, expand_input, get_glob_root, select_data_files
from headweight.readers.streams import check_file_size
from headweight.spark.io.listing import expand_glob, list_files
from headweight.spark.io.locations import get_filesystem
from headweight.store.filesystems.base import wrap_os_errors
from headweight.store.paths import to_hadoop_uri


class InputFile(NamedTuple):
    """An input file with its size in bytes."""

    source: Source
    size: int  # 0 for a pipe, which can be read only once

    @property
    def is_remote(self) -> bool:
        return is_uri(self.source.path)


class InputFiles:
    """Lists, copies and reads input on the driver's disk and on the file systems that the session can reach."""

    def __init__(self, spark: SparkSession) -> None:
        self._filesystem = get_filesystem(spark)
        self.qualify_uri = self._filesystem.qualify_uri

    def copy(self, source: str, target: str) -> None:
        """Copy a file between two URIs."""
        with wrap_os_errors(f"copy {source} to {target}"):
            self._filesystem.copy(source, target)

    def find(self, inputs: Sequence[str]) -> list[InputFile]:
        """Return the distinct files of all `inputs`, so that a mistyped name fails before any file is read."""
        return list(dict.fromkeys(found for name in drop_notice_files(inputs) for found in self._expand(name)))

    def read_head(self, file: InputFile) -> bytes:
        """Return the first `HEAD_BYTES` of `file`."""
        if not file.is_remote:
            with Path(file.source.path).open("rb") as local:
                return local.read(HEAD_BYTES)
        with wrap_os_errors(f"read {file.source.path}"):
            return self._filesystem.read(file.source.path, HEAD_BYTES)

    def iter_rows(self, file: InputFile, options: ReadOptions) -> Iterator[Row]:
        """Yield the rows of `file` on the driver. A remote file is first copied to a temporary directory."""
        if not file.is_remote:
            yield from read_source_rows(file.source, options)
            return
        with tempfile.TemporaryDirectory() as directory:
            self.copy(file.source.path, to_hadoop_uri(copy := f"{directory}/input"))
            check_file_size(file.source.file, Path(copy).stat().st_size, file.size)
            yield from read_source_rows(file.source._replace(path=copy), options)

    def read_ids(self, name: str, settings: InputSettings) -> list[str]:
        """Like `headweight.readers.read_ids`, for a file on any file system."""
        options = ReadOptions(settings, "id")
        return collect_ids(
            build_record_batches((row for file in self.find([name]) for row in self.iter_rows(file, options)), options)
        )

    def _expand(self, name: str) -> list[InputFile]:
        if not is_remote(name):
            paths = ((source, Path(source.path)) for source in expand_input(name))
            return [InputFile(source, path.stat().st_size if path.is_file() else 0) for source, path in paths]
        with wrap_os_errors(f"read {name}"):
            root = uri = self.qualify_uri(name)
            if (found := list_files(self._filesystem, uri)) is None:
                root, found = get_glob_root(uri), expand_glob(self._filesystem, uri)
            elif uri in found:
                return [InputFile(Source(uri, uri, uri.rpartition("/")[2]), found[uri])]
        if found is None:
            raise HeadweightError(f"{name}: no such file or folder")
        sizes = {Source(path, path, path.removeprefix(root.rstrip("/") + "/")): size for path, size in found.items()}
        return [InputFile(source, sizes[source]) for source in select_data_files(name, sorted(sizes))]
