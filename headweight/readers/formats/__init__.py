"""Detects a file's format from its content, and passes the file to that format's reader.

To add a format, write a module here whose function yields `Row`s, and add its test to `_read_binary_rows` or
`_read_text_format_rows`. An XML format is instead a line in `documents._XML_READERS`. Readers are imported on first
use, so that a format's library costs nothing to those who do not read it.
"""

import io
import logging
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from importlib import import_module
from typing import IO, Any

from headweight.base.errors import HeadweightError
from headweight.readers.columns import ReadOptions
from headweight.readers.decoding import DECODING_ERRORS, HEAD_BYTES, detect_encoding
from headweight.readers.formats.json_documents import read_json_document_rows
from headweight.readers.formats.json_lines import is_json_lines, read_json_line_rows
from headweight.readers.rows import Row
from headweight.readers.sources import (
    JSON_SUFFIXES,
    MARKDOWN_SUFFIXES,
    STDIN,
    TABLE_SUFFIXES,
    WORD_SUFFIXES,
    WORKBOOK_SUFFIXES,
    Source,
    get_suffix,
)
from headweight.readers.streams import attach_file_name, check_file_size, iter_bounded_lines, rewind_stream

log = logging.getLogger(__name__)

_COMPRESSION = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh\d(?:1AY|\x17rE))|(?P<lzma>\xfd7zXZ)")
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*(\{|\]\s*$|"[^\n]*"\s*[,\]]))')
_MHTML_START = re.compile(rb"(?:From|MIME-Version):(?s:.{0,4000}?)Content-Type: multipart/related", re.IGNORECASE)
_FRONT_MATTER_START = re.compile(r"\s*(---|\+\+\+)\s*\n(?:.*\n){0,50}?(?:title|headline|date)\s*[:=]")
_MAINICHI_START = re.compile(r"\s*[＼\\￥¥](?:ＩＤ|ID|Ｃ０|C0)[＼\\￥¥]")
_MOVABLE_TYPE_START = re.compile(r"\s*(?:-{5,8}\s+)*(?:[A-Z][A-Z _]+:.*\n\s*)+-----\s")
_MAX_NESTING = 5


def read_source_rows(source: Source, options: ReadOptions) -> Iterator[Row]:
    """Open a local file or standard input, and yield its rows. Raise `HeadweightError` if it cannot be read whole."""
    with attach_file_name(source.file):
        if source.path == STDIN:
            if sys.stdin is None:
                raise HeadweightError("standard input is closed: pipe the articles in, or name a file")
            yield from read_stream_rows(sys.stdin.buffer, source, options)
            return
        # The readers close the stream, and the descriptor must outlive it.
        with open(source.path, "rb", buffering=0) as opened:  # noqa: PTH123
            size = os.fstat(opened.fileno()).st_size if opened.seekable() else 0
            try:
                yield from read_stream_rows(open(opened.fileno(), "rb", closefd=False), source, options)  # noqa: SIM115
            except HeadweightError:
                check_file_size(source.file, os.fstat(opened.fileno()).st_size, size)  # That would be the real cause.
                raise
            check_file_size(source.file, os.fstat(opened.fileno()).st_size, size)


def read_stream_rows(stream: IO[bytes], source: Source, options: ReadOptions) -> Iterator[Row]:
    """Yield the rows of `source`, whose content is `stream`."""
    with attach_file_name(source.file):
        rows = _read_binary_rows(stream, source, options, 0)
        if first := next(rows, None):
            yield first
            yield from rows
        else:
            log.warning("%s holds no rows", source.file)


def is_utf8_json_lines(head: bytes, file: str, options: ReadOptions) -> bool:
    """Return whether a file that starts with `head` can be split at any line feed and parsed as bytes."""
    encoding = detect_encoding(head, options.settings.encoding)
    text = head.decode(encoding, "replace")
    return encoding.startswith("utf-8") and _is_json(text, file) and is_json_lines(text, options) and "\r{" not in text


def _read_binary_rows(stream: Any, source: Source, options: ReadOptions, depth: int) -> Iterator[Row]:
    if depth > _MAX_NESTING:
        raise HeadweightError(f"{source.file}: archives are nested over {_MAX_NESTING} deep; unpack it")
    head = stream.read(HEAD_BYTES)
    stream = rewind_stream(stream, head, seek=depth == 0 and source.path != STDIN)
    suffix = get_suffix(source.file)
    if compression := _COMPRESSION.match(head):
        return _read_binary_rows(import_module(str(compression.lastgroup)).open(stream), source, options, depth + 1)
    if head[257:263] in (b"ustar\0", b"ustar "):
        from headweight.readers.formats.archives import read_tar_rows

        return read_tar_rows(stream, source, lambda inner, member: _read_binary_rows(inner, member, options, depth + 1))
    if head.startswith((b"PAR1\x15", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) or suffix == ".parquet":
        return _read_seekable_rows(stream, head, source, options, depth)
    if suffix in WORD_SUFFIXES or (suffix in WORKBOOK_SUFFIXES and suffix != ".xls"):  # ".xls" is often TSV.
        kind = "Word document" if suffix in WORD_SUFFIXES else "workbook"
        raise HeadweightError(f"{source.file}: not a {kind}; it is damaged or misnamed")
    if _MHTML_START.match(head):
        from headweight.readers.formats.mhtml import read_mhtml_rows

        return read_mhtml_rows(stream, source, options)
    return _read_text_format_rows(stream, head, source, options)


def _read_text_format_rows(stream: IO[bytes], head: bytes, source: Source, options: ReadOptions) -> Iterator[Row]:
    file = source.file
    encoding = detect_encoding(head, options.settings.encoding)
    text = head.decode(encoding, "replace")
    is_json = _is_json(text, file)
    if is_json and is_utf8_json_lines(head, file, options):
        return read_json_line_rows(iter_bounded_lines(stream), file, options)
    # A damaged byte becomes a lone surrogate, which rejects its own row and no other.
    decoded = io.TextIOWrapper(stream, encoding, DECODING_ERRORS, newline="")
    if is_json and is_json_lines(text, options):
        return read_json_line_rows(iter_bounded_lines(decoded), file, options)
    if is_json:
        return read_json_document_rows(decoded, file, options)
    if head.startswith((b"%PDF-", b"{\\rtf", b"\x28\xb5\x2f\xfd")) or ("\0" in text and re.search("[\x01-\x08]", text)):
        raise HeadweightError(f"{file}: not text, or in an unknown format; use JSON, Parquet, CSV, xlsx, docx or text")
    if options.required == "body" and (get_suffix(file) in MARKDOWN_SUFFIXES or _FRONT_MATTER_START.match(text)):
        from headweight.readers.formats.markdown import read_markdown_rows

        return read_markdown_rows(decoded, source, options)
    if _MAINICHI_START.match(text):
        from headweight.readers.formats.mainichi import read_mainichi_rows

        return read_mainichi_rows(decoded, file, options)
    if "BODY:" in text and _MOVABLE_TYPE_START.match(text[:10_000].replace("\r", "\n")):
        from headweight.readers.formats.movable_type import read_movable_type_rows

        return read_movable_type_rows(decoded, file, options)
    return _read_other_text_rows(decoded, text, source, options)


def _read_other_text_rows(stream: io.TextIOWrapper, head: str, source: Source, options: ReadOptions) -> Iterator[Row]:
    """Read a page, XML, a delimited table or plain text."""
    from headweight.readers.formats import delimited, documents, text

    if (rows := documents.read_document_rows(stream, head, source)) is not None:
        return rows
    is_table = get_suffix(source.file) in TABLE_SUFFIXES or get_suffix(source.file) in WORKBOOK_SUFFIXES
    if stream.encoding == "utf-16":  # Excel's "Unicode text" of a single column has no tab to show that it is a table.
        is_table |= options.match_fields([head.partition("\n")[0]])[options.required] is not None
    if dialect := delimited.find_dialect(head, options, is_table):
        return delimited.read_delimited_rows(stream, dialect, source.file, options)
    return text.read_text_rows(stream, source, options)


def _is_json(head: str, file: str) -> bool:
    return bool(_JSON_START.match(head)) or (get_suffix(file) in JSON_SUFFIXES and ("{" in head or "," not in head))


def _read_seekable_rows(
    stream: IO[bytes], head: bytes, source: Source, options: ReadOptions, depth: int
) -> Iterator[Row]:
    """Read a format whose index is at the end of the file. A pipe or an archive member is copied to disk first."""
    import tempfile
    import zipfile

    from headweight.readers.formats.archives import read_zip_rows
    from headweight.readers.formats.parquet import read_parquet_rows
    from headweight.readers.formats.workbooks import read_workbook_rows

    with ExitStack() as stack:
        if not stream.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, copy)
            stream = copy
        if not head.startswith((b"PK", b"\xd0")):
            yield from read_parquet_rows(stream, source.file, options)
            return
        stack.enter_context(attach_file_name(source.file, zipfile.BadZipFile, RuntimeError))
        archive = zipfile.ZipFile(stream) if head.startswith(b"PK") else None
        names = archive.namelist() if archive else []
        if archive and "[Content_Types].xml" in names and any(name.startswith("word/") for name in names):
            from headweight.readers.formats.word import read_word_rows

            yield from read_word_rows(archive, source, options)
        elif get_suffix(source.file) in (*WORD_SUFFIXES, ".doc", ".odt") or b"opendocument.text" in head[:100]:
            raise HeadweightError(f"{source.file}: not an unencrypted Word document; save it as docx with no password")
        elif archive is None or "[Content_Types].xml" in names or "mimetype" in names:
            yield from read_workbook_rows(stream, archive, source.file, options)
        else:
            yield from read_zip_rows(
                archive, source, lambda inner, member: _read_binary_rows(inner, member, options, depth + 1)
            )
