"""Reads the members of tar and zip archives."""

import tarfile
import zipfile
from collections.abc import Callable, Iterator
from typing import IO, Any

from headweight.readers.decoding import infer_japanese_encoding
from headweight.readers.rows import Row
from headweight.readers.sources import Source, find_page_assets, is_data_file
from headweight.readers.streams import BUFFER_BYTES, attach_file_name

MemberReader = Callable[[Any, Source], Iterator[Row]]
_NAME_IS_UTF8 = 0x800


def read_tar_rows(stream: IO[bytes], source: Source, read: MemberReader) -> Iterator[Row]:
    """Yield the rows that `read` finds in each data file of a tar stream."""
    with (
        attach_file_name(source.file, tarfile.TarError),
        tarfile.open(fileobj=stream, mode="r|", encoding="utf-8") as archive,
    ):
        for entry in archive:
            name = entry.name.encode(errors="surrogateescape")
            if entry.isfile() and (
                member := _make_member_source(source, name.decode(infer_japanese_encoding(name), "replace"))
            ):
                with attach_file_name(member.file):
                    yield from read(archive.extractfile(entry), member)
        while stream.read(BUFFER_BYTES):  # gzip checks its sum only at the very end.
            pass


def read_zip_rows(archive: zipfile.ZipFile, source: Source, read: MemberReader) -> Iterator[Row]:
    """Yield the rows that `read` finds in each data file of `archive`.

    Windows writes the names in CP932 and macOS in UTF-8, and neither sets the flag that says so.
    """
    entries = archive.infolist()
    unmarked = {entry: entry.orig_filename.encode("cp437") for entry in entries if not entry.flag_bits & _NAME_IS_UTF8}
    encoding = infer_japanese_encoding(b"\n".join(unmarked.values()))
    decoded = (
        unmarked[entry].decode(encoding, "replace") if entry in unmarked else entry.filename for entry in entries
    )
    names = [name.replace("\\", "/") for name in decoded]
    parts = find_page_assets(names)
    for entry, name in zip(entries, names, strict=True):
        if not name.endswith("/") and name not in parts and (member := _make_member_source(source, name)):
            yield from read(archive.open(entry), member)


def _make_member_source(archive: Source, name: str) -> Source | None:
    name = name.removeprefix("./")
    file = f"{archive.file}/{name}"
    return Source(archive.path, file, name) if is_data_file(name, file) else None
