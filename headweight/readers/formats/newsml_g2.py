"""Reads NewsML-G2: one item, or several in a message."""

from headweight.readers.formats.xml import (
    Element,
    Items,
    collect_leaf_values,
    extract_base64_text,
    extract_content_text,
    extract_line,
    find_attribute,
    find_element,
    find_text,
    get_local_name,
)
from headweight.readers.rows import ParsedItem, SkippedItem
from headweight.readers.statuses import is_embargoed, parse_status

ITEM_TAGS = tuple(f"{{*}}{kind}Item" for kind in ("news", "package", "planning", "concept", "knowledge", "catalog"))


def read_items(item: Element) -> Items:
    """Yield the article of a news item whose class is text. Any other item is skipped."""
    item_class = find_attribute(item, "itemMeta/itemClass", "qcode", "uri") or "text"
    if get_local_name(item) != "newsItem" or not item_class.endswith("text"):
        yield SkippedItem()
        return
    renditions = (*item.iterfind("{*}contentSet/{*}inlineXML"), *item.iterfind("{*}contentSet/{*}inlineData"))
    bodies = map(_extract_rendition, sorted(renditions, key=lambda rendition: bool(rendition.get("encoding"))))
    headlines = sorted(item.iterfind("{*}contentMeta/{*}headline"), key=_is_secondary)
    subheadlines = [extract_line(headline) for headline in headlines[1:] if "sub" in headline.get("role", "").lower()]
    updated = find_text(item, "itemMeta/versionCreated")
    fields = {
        "id": item.get("guid"),
        "headline": extract_line(headlines[0]) if headlines else find_text(item, ".//hl1", "itemMeta/title"),
        "subheadline": subheadlines or find_text(item, ".//hedline/hl2"),
        "body": next(filter(None, bodies), ""),
        "published": find_text(item, "itemMeta/firstCreated", "contentMeta/contentCreated") or updated,
        "updated": updated,
        "revision": item.get("version", "1"),
        "status": _get_status(item),
    }
    yield ParsedItem(fields, collect_leaf_values(item))


def _extract_rendition(rendition: Element) -> str:
    encoding = rendition.get("encoding", "").lower()
    if not encoding:
        return extract_content_text(rendition)
    is_text = any(kind in rendition.get("contenttype", "text") for kind in ("text", "html", "nitf"))
    return extract_base64_text(rendition) if "base64" in encoding and is_text else ""


def _get_status(item: Element) -> str:
    status = find_attribute(item, "itemMeta/pubStatus", "qcode", "uri")
    embargo = find_element(item, "itemMeta/embargoed")
    return "embargoed" if embargo is not None and not parse_status(status) and is_embargoed(embargo.text) else status


def _is_secondary(headline: Element) -> bool:
    return not headline.get("role", "main").lower().endswith("main")
