"""Distinguishes saved pages and the XML formats by their root element."""

import re
from collections.abc import Iterator
from importlib import import_module
from typing import IO

from headweight.base.errors import HeadweightError
from headweight.readers.decoding import HEAD_BYTES
from headweight.readers.markup import BLOCK_TAGS, INLINE_TAGS
from headweight.readers.rows import Row
from headweight.readers.sources import PAGE_SUFFIXES, WORKBOOK_SUFFIXES, XML_SUFFIXES, Source, get_suffix

# The module for each root element. It defines `ITEM_TAGS` and `read_items`.
_XML_READERS = {
    **dict.fromkeys(("rss", "RDF"), "rss"),
    **dict.fromkeys(("feed", "entry"), "atom"),
    "NewsML": "newsml1",
    **dict.fromkeys(("newsMessage", "newsItem", "packageItem", "planningItem"), "newsml_g2"),
    **dict.fromkeys(("conceptItem", "knowledgeItem", "catalogItem"), "newsml_g2"),
}
_PROLOG = r"(?:[\s\ufeff]|<\?[^>]*+>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\]\s*)?>)*+"
_ROOT = re.compile(rf"({_PROLOG})<((?:[\w.-]+:)?([^\W\d][\w.-]*+))[\s/>]", re.DOTALL | re.IGNORECASE)
_PAGE_ROOTS = ("html", "head", "body", "meta")


def read_document_rows(stream: IO[str], head: str, source: Source) -> Iterator[Row] | None:
    """Return the rows of a page or an XML document that starts with `head`.

    Returns:
        None for any other text, even if it opens with <速報> or is a few paragraphs of HTML.

    Raises:
        HeadweightError: The file is XML of an unknown kind.
    """
    suffix = get_suffix(source.file)
    if "<" not in head and suffix not in PAGE_SUFFIXES and suffix not in XML_SUFFIXES:
        return None
    found = _ROOT.match(head)
    prolog, tag, root = found.groups() if found else ("", "", "")
    if root in _XML_READERS:
        from headweight.readers.formats.xml import read_xml_rows

        reader = import_module(f"{__package__}.{_XML_READERS[root]}")
        return read_xml_rows(stream, source.file, reader.ITEM_TAGS, reader.read_items)
    if root.lower() in _PAGE_ROOTS or "<!doctype html" in prolog.lower() or suffix in PAGE_SUFFIXES:
        if suffix in WORKBOOK_SUFFIXES:
            raise HeadweightError(f"{source.file}: a web page, not a workbook; open it in Excel and save it as xlsx")
        from headweight.readers.formats.pages import read_page_rows

        return read_page_rows(stream, source)
    is_long = len(head.encode(errors="replace")) > HEAD_BYTES // 2
    is_closed = head.rstrip().endswith(f"</{tag}>") or (is_long and "</" in head)
    is_unknown = found and is_closed and root.lower() not in BLOCK_TAGS | INLINE_TAGS | {"img", "script", "style"}
    if is_unknown or head.lstrip("\ufeff \r\n").startswith("<?xml") or (suffix in XML_SUFFIXES and head.strip()):
        cause = f"XML of an unknown kind (<{tag[:50]}>)" if tag else "not XML, or damaged at its start"
        raise HeadweightError(f"{source.file}: {cause}; use RSS, Atom, NewsML 1 or NewsML-G2, or convert it to JSON")
    return None
