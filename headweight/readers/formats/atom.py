"""Reads Atom (RFC 4287), with its deleted entries (RFC 6721) and drafts (RFC 5023)."""

import re

from headweight.readers.formats.xml import (
    Element,
    Items,
    collect_leaf_values,
    extract_content_text,
    find_text,
    get_local_name,
)
from headweight.readers.markup import convert_html_to_text
from headweight.readers.rows import ParsedItem

ITEM_TAGS = ("{*}entry", "{*}deleted-entry")
_TEXT_TYPE = re.compile("^text|html|xml|^$")


def read_items(entry: Element) -> Items:
    """Yield the article or withdrawal of one entry."""
    if get_local_name(entry) == "deleted-entry":
        yield ParsedItem({"id": entry.get("ref"), "updated": entry.get("when"), "status": "deleted"})
        return
    namespace = entry.tag.removesuffix("entry")
    links = (link for link in entry.iterfind(f"{namespace}link") if link.get("rel", "alternate") == "alternate")
    url = next((link.get("href") for link in links), None)
    updated = find_text(entry, "updated", "modified")
    bodies = (_extract_text(entry.find(f"{namespace}{name}")) for name in ("content", "summary"))
    fields = {
        "id": find_text(entry, "id") or url,
        "headline": " ".join(filter(None, _extract_text(entry.find(f"{namespace}title")).splitlines())),
        "body": next(filter(None, bodies), ""),
        "published": find_text(entry, "published", "issued") or updated,
        "updated": updated,
        "status": "draft" if find_text(entry, "control/draft") == "yes" else None,
    }
    yield ParsedItem(fields, collect_leaf_values(entry) | {"link": url, "url": url})


def _extract_text(container: Element | None) -> str:
    """Return the text of a text construct. Content of any other type is Base64, and gives ""."""
    if container is None or container.get("mode") == "base64" or not _TEXT_TYPE.search(container.get("type", "text")):
        return ""
    is_escaped_html = "html" in container.get("type", "") and not len(container)
    return convert_html_to_text(container.text or "") if is_escaped_html else extract_content_text(container)
