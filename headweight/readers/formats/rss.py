"""Reads RSS 1.0 and 2.0."""

from html import unescape

from headweight.readers.formats.wordpress import read_wxr_fields
from headweight.readers.formats.xml import Element, Items, collect_leaf_values, extract_content_text, find_text
from headweight.readers.markup import convert_html_to_text
from headweight.readers.rows import ParsedItem, SkippedItem

ITEM_TAGS = ("item", "{http://purl.org/rss/1.0/}item", "{http://backend.userland.com/rss2}item")
_RDF_ABOUT = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"
_FULL_TEXT_TAGS = ("{http://purl.org/rss/1.0/modules/content/}encoded", "{http://www.w3.org/1999/xhtml}body")
_DC_DESCRIPTION = "{http://purl.org/dc/elements/1.1/}description"


def read_items(item: Element) -> Items:
    """Yield the article of one item. Its title is in its own namespace: media:title is a picture's."""
    namespace = item.tag.removesuffix("item")
    link = item.findtext(f"{namespace}link", "").strip()
    tags = (*_FULL_TEXT_TAGS, f"{namespace}description", _DC_DESCRIPTION)
    bodies = (_extract_body(container) for tag in tags for container in item.iterfind(tag))
    columns = collect_leaf_values(item)
    fields = {
        "id": find_text(item, "guid") or item.get(_RDF_ABOUT) or link,
        "headline": unescape(item.findtext(f"{namespace}title", "")),
        "body": next(filter(None, bodies), ""),
        "published": find_text(item, "pubDate", "date", "published", "issued"),
        "status": _get_media_status(item),
    }
    if "post_type" in columns:
        if (wordpress_fields := read_wxr_fields(columns)) is None:
            yield SkippedItem()
            return
        fields |= wordpress_fields
    yield ParsedItem(fields, columns | {"url": link})


def _extract_body(container: Element) -> str:
    return extract_content_text(container) if len(container) else convert_html_to_text(container.text or "")


def _get_media_status(item: Element) -> str | None:
    """Media RSS puts the status in `state`, and the feeds that aggregators specify put it in the text."""
    for status in item.iterfind("{*}status"):
        if status.prefix == "media" or "/mrss" in status.tag:
            state = (status.get("state") or status.text or "").strip().lower()
            return "withheld" if state == "blocked" else state
    return None
