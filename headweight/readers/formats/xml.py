"""Streams the items of an XML document, with entities and the network disabled, and looks up their parts."""

import base64
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from functools import cache
from html.entities import name2codepoint
from typing import IO, Any

from lxml import etree

from headweight.base.errors import HeadweightError
from headweight.readers.decoding import DECODING_ERRORS, detect_encoding
from headweight.readers.markup import INLINE_TAGS, INVISIBLE_TAGS, convert_if_html, extract_element_text
from headweight.readers.rows import InvalidRow, ParsedItem, Row, SkippedItem
from headweight.readers.schema import MAX_DOCUMENT_CHARS
from headweight.readers.values import INVALID_TEXT

Element = Any
Items = Iterable[ParsedItem | SkippedItem | InvalidRow]
PARSER_OPTIONS: dict[str, Any] = {"resolve_entities": False, "load_dtd": False, "no_network": True}
PARSER_OPTIONS |= {"remove_comments": True, "remove_pis": True}

_CHUNK_CHARS = 1 << 16
# A noncharacter replaces each damaged byte, so that the byte rejects its own item and not the document.
_DAMAGE_MARK = "\ufdd0"
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")  # Feeds hold these although XML forbids them.
_HTML_ENTITY = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(\w{2,8});", re.DOTALL)
# NITF is the wires' markup for text.
_NITF_TO_HTML = {
    **dict.fromkeys(("body.head", "body.end", "hl1", "byline", "media-metadata"), "head"),
    **dict.fromkeys(("media", "media-caption"), "figcaption"),
    "hl2": "h2",
}
_LAYOUT_TAGS = {"p", "br", "li", "tr", "td", "th", "dt", "dd", "pre", "caption", "figcaption"}
_PRESERVED_TAGS = INLINE_TAGS | INVISIBLE_TAGS | _LAYOUT_TAGS


def read_xml_rows(
    stream: IO[str], file: str, tags: Sequence[str], read_items: Callable[[Element], Items]
) -> Iterator[Row]:
    """Yield the rows that `read_items` makes of each element with one of the `tags`. Its `ValueError` is a reject.

    Raises:
        HeadweightError: The XML is not well-formed, or an element is over `MAX_DOCUMENT_CHARS`.
    """
    parser: Any = etree.XMLPullParser(tag=tags, encoding="utf-8", **PARSER_OPTIONS)
    buffered_chars = 0
    try:
        for chunk in _iter_repaired_chunks(stream):
            if (buffered_chars := buffered_chars + len(chunk)) > MAX_DOCUMENT_CHARS:
                raise HeadweightError(f"{file}: an item is over the limit of {MAX_DOCUMENT_CHARS:,} characters")
            parser.feed(chunk.encode())
            for _, element in parser.read_events():
                raw = etree.tostring(element, encoding="unicode", with_tail=False)
                try:
                    _check_item(element, raw)
                    items = list(read_items(element))
                except ValueError as error:
                    items = [InvalidRow(INVALID_TEXT if isinstance(error, UnicodeError) else str(error))]
                yield from ((file, element.sourceline, item, raw) for item in items)
                element.clear()
                if element.getprevious() is not None and element.getprevious().tag == element.tag:
                    element.getparent().remove(element.getprevious())
                buffered_chars = 0
        parser.close()
    except etree.XMLSyntaxError as error:
        cause = " ".join(error.msg.split())
        raise HeadweightError(f"{file} line {error.lineno}: invalid XML ({cause}); repair the file") from None


def find_element(element: Element, *paths: str) -> Element | None:
    """Return the element at the first of `paths` that exists. Each step matches any namespace."""
    for path in paths:
        if (found := element.find(_add_namespace_wildcards(path))) is not None:
            return found
    return None


def find_text(element: Element, *paths: str) -> str | None:
    """Return the text at the first of `paths` that has any, on one line and without ruby readings."""
    for path in paths:
        if (found := element.find(_add_namespace_wildcards(path))) is not None and (text := extract_line(found)):
            return text
    return None


def find_attribute(element: Element, path: str, *names: str) -> str:
    """Return the first of the attributes `names` that the element at `path` has, or ""."""
    found = find_element(element, path)
    return "" if found is None else next(filter(None, map(found.get, names)), "")


def extract_line(element: Element) -> str:
    """Return all the text in `element` on one line. Ruby readings are removed from the tree."""
    text = element.text or ""
    if len(element):
        etree.strip_elements(element, "{*}rt", "{*}rp", with_tail=False)
        text = "".join(element.itertext())
    return " ".join(filter(None, map(str.strip, text.splitlines())))


def collect_leaf_values(element: Element) -> dict[str, Any]:
    """Return the text of each innermost element by its name, for `--keep` and `--column`. Repeats give a list."""
    values = defaultdict(list)
    attributes = ("FormalName", "qcode", "term", "href")
    for leaf in element.iter(etree.Element):
        if not len(leaf) and (text := (leaf.text or "").strip() or next(filter(None, map(leaf.get, attributes)), "")):
            values[get_local_name(leaf)].append(text)
    return {name: texts if texts[1:] else texts[0] for name, texts in values.items()}


def extract_content_text(container: Element) -> str:
    """Return the text of an element that holds XHTML, NITF, a wire's own markup, escaped HTML or plain text."""
    if not len(container):
        return convert_if_html(container.text or "").strip()
    copy = deepcopy(container)
    for element in copy.iter():
        name = get_local_name(element).lower()
        parent = element.getparent()
        is_within_text = parent is not None and (
            parent.tag == "p"
            or parent.tag in INLINE_TAGS
            or (parent.text or "").strip()
            or (element.tail or "").strip()
        )
        is_block = name not in _PRESERVED_TAGS and not is_within_text
        element.tag = _NITF_TO_HTML.get(name, "div" if is_block else name)
    if copy.tag == "title":  # Atom's, which is visible.
        copy.tag = "div"
    return extract_element_text(copy)


def extract_base64_text(container: Element) -> str:
    """Like `extract_content_text`, for Base64 content. Raise `ValueError` if that is not valid."""
    try:
        content = base64.b64decode("".join((container.text or "").split()), validate=True)
    except ValueError as error:
        raise ValueError(f"invalid Base64: {error}") from None
    text = content.decode(detect_encoding(content, None), DECODING_ERRORS)
    if "\0" in text:
        raise ValueError("not text: the Base64 content is binary")
    try:
        root = etree.fromstring(text.strip().encode(), etree.XMLParser(encoding="utf-8", **PARSER_OPTIONS))
    except etree.XMLSyntaxError:
        return convert_if_html(text).strip()
    _check_item(root, "")
    return extract_content_text(root)


def get_local_name(element: Element) -> str:
    """Return the tag of `element` without its namespace."""
    return str(element.tag.rpartition("}")[2])


@cache
def _add_namespace_wildcards(path: str) -> str:
    return "/".join(step if step in ("", ".") else f"{{*}}{step}" for step in path.split("/"))


def _check_item(element: Element, raw: str) -> None:
    if _DAMAGE_MARK in raw:
        raise ValueError(INVALID_TEXT)
    if (entity := next(element.iter(etree.Entity), None)) is not None:
        raise ValueError(f"XML entity: {entity.text} is not expanded, for safety; write its text instead")


def _iter_repaired_chunks(stream: IO[str]) -> Iterator[str]:
    """Yield the text without control characters and HTML's named entities. No chunk ends in an entity or CDATA."""

    def to_numeric_entity(found: re.Match[str]) -> str:
        return f"&#{name2codepoint[found[1]]};" if found[1] in name2codepoint else found[0]

    buffer = stream.read(_CHUNK_CHARS).lstrip("\ufeff \t\r\n")
    while buffer:
        more = stream.read(_CHUNK_CHARS)
        end = buffer.find("&", -10) if more else -1
        cdata_start = buffer.rfind("<![CDATA[")
        if cdata_start > buffer.rfind("]]>") and more and len(buffer) <= MAX_DOCUMENT_CHARS:
            end = cdata_start
        chunk, buffer = (buffer, more) if end < 0 else (buffer[:end], buffer[end:] + more)
        yield _HTML_ENTITY.sub(to_numeric_entity, _SURROGATE.sub(_DAMAGE_MARK, _CONTROL.sub("", chunk)))
