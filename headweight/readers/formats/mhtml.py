"""Reads a page that a browser saved as a single file."""

import email
from collections.abc import Iterator
from typing import IO, cast

from headweight.readers.columns import ReadOptions
from headweight.readers.decoding import DECODING_ERRORS, detect_encoding
from headweight.readers.formats.pages import read_page
from headweight.readers.rows import InvalidRow, Row
from headweight.readers.schema import MAX_DOCUMENT_CHARS
from headweight.readers.sources import Source


def read_mhtml_rows(stream: IO[bytes], source: Source, options: ReadOptions) -> Iterator[Row]:
    """Yield the page's one row. The page is the first part, so the pictures after it are not read."""
    head = stream.read(MAX_DOCUMENT_CHARS)
    parts = list(email.message_from_bytes(head).walk())
    page = next((part for part in parts if part.get_content_type() == "text/html"), None)
    if page is None or (page is parts[-1] and stream.read(1)):
        yield source.file, 1, InvalidRow(f"no body: no whole page in the first {MAX_DOCUMENT_CHARS:,} bytes"), head
        return
    content = cast("bytes", page.get_payload(decode=True))
    encoding = detect_encoding(content, options.settings.encoding, declared=page.get_content_charset())
    html = content.decode(encoding, DECODING_ERRORS)
    yield source.file, 1, read_page(html, source), html
