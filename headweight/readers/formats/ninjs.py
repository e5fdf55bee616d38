"""Reads IPTC's ninjs, versions 1 to 3. Version 3 writes in camel case the keys that version 2 wrote in lower case."""

from collections.abc import Iterator, Mapping
from typing import Any

from headweight.readers.columns import normalize_keys
from headweight.readers.markup import convert_html_to_text, convert_if_html
from headweight.readers.rows import ParsedItem, SkippedItem
from headweight.readers.statuses import is_embargoed, parse_status
from headweight.readers.values import is_empty, is_sequence, parse_body

_OTHER_MEDIA = ("picture", "graphic", "video", "audio", "event", "planning")
_EXCERPT_ROLES = ("summary", "abstract", "teaser", "lead", "caption", "short")
_NON_BODY_ROLES = ("type", "format", "url", "uri", "lang", "language", "length")
_INHERITED_KEYS = ("firstcreated", "versioncreated", "embargoed", "embargoeduntil")
_MAX_DEPTH = 10


def read_ninjs(row: Mapping[str, Any]) -> list[ParsedItem | SkippedItem]:
    """Return the article of an item, followed by the articles among its associations."""
    return list(_iter_items(row, {}, 0))


def _iter_items(row: Mapping[str, Any], inherited: dict[str, Any], depth: int) -> Iterator[ParsedItem | SkippedItem]:
    item = inherited | {key: value for key, value in normalize_keys(row).items() if not is_empty(value)}
    if item.get("type") in _OTHER_MEDIA:
        yield SkippedItem()
        return
    # Markup is preferred, because the plain text often lacks the paragraphs.
    bodies = sorted(_list_entries(item, "bodies", "body"), key=lambda body: (_is_excerpt(body), _is_plain(body)))
    members = _list_associations(item) if depth < _MAX_DEPTH else []
    is_package = not bodies and (item.get("type") == "composite" or any(map(_has_body, members)))
    status = _get_status(item)
    yield SkippedItem() if is_package or (depth and not bodies) else _build_item(row, item, bodies, status)
    inherited = {key: item[key] for key in _INHERITED_KEYS if key in item}
    for member in members:
        if is_package:
            yield from _iter_items(member, inherited | {"pubstatus": item.get("pubstatus")}, depth + 1)
        elif _has_body(member):  # An article's pictures and links are parts of it, and are not counted.
            yield from _iter_items(member, inherited, depth + 1)


def _build_item(row: Mapping[str, Any], item: dict[str, Any], bodies: list[dict[str, Any]], status: Any) -> ParsedItem:
    headlines = sorted(_list_entries(item, "headlines", "headline"), key=lambda entry: _get_role(entry) != "main")
    subheadlines = [_extract_text(entry) for entry in headlines if _get_role(entry).startswith("sub")]
    fields = {
        "id": item.get("id") or item.get("uri"),
        "headline": _extract_text(headlines[0]) if len(headlines) > len(subheadlines) else None,
        "subheadline": subheadlines or item.get("subheadline"),
        "body": _extract_text(bodies[0]) if bodies else None,
        "published": item.get("firstcreated") or item.get("contentcreated") or item.get("versioncreated"),
        "updated": item.get("versioncreated"),
        "revision": item.get("version"),
        "status": status,
    }
    return ParsedItem(fields, row)


def _get_status(item: dict[str, Any]) -> Any:
    status = item.get("pubstatus")
    release_time = item.get("embargoed") or item.get("embargoeduntil")
    if release_time and not parse_status(status) and (release_time is True or is_embargoed(release_time)):
        return "embargoed"
    return status


def _list_entries(item: dict[str, Any], list_key: str, prefix: str) -> list[dict[str, Any]]:
    """Return the non-empty entries of `list_key`, then version 1's keys such as `body_html` in the same form."""
    values: Any = item.get(list_key)
    entries = [normalize_keys(value) for value in (values if is_sequence(values) else ()) if isinstance(value, Mapping)]
    for key, value in item.items():
        role = key.removeprefix(prefix)
        if key.startswith(prefix) and isinstance(value, str) and role not in _NON_BODY_ROLES:
            entries.append({"role": role, "value": value})
    return [entry for entry in entries if parse_body(entry.get("value"))]


def _list_associations(item: dict[str, Any]) -> list[Mapping[str, Any]]:
    """Version 1 has an object of items or lists of items, and later versions have a list."""
    values: Any = item.get("associations")
    groups: Any = values.values() if isinstance(values, Mapping) else [values]
    members = (member for group in groups for member in (group if is_sequence(group) else [group]))
    return [member for member in members if isinstance(member, Mapping)]


def _has_body(row: Mapping[str, Any]) -> bool:
    item = normalize_keys(row)
    return item.get("type") not in _OTHER_MEDIA and bool(_list_entries(item, "bodies", "body"))


def _get_role(entry: Mapping[str, Any]) -> str:
    return str(entry.get("role") or "main").lower().rpartition(":")[2]


def _is_excerpt(body: Mapping[str, Any]) -> bool:
    return _get_role(body) in _EXCERPT_ROLES


def _is_plain(entry: Mapping[str, Any]) -> bool:
    return "html" not in str(entry.get("contenttype") or entry.get("role"))


def _extract_text(entry: Mapping[str, Any]) -> str:
    return (convert_if_html if _is_plain(entry) else convert_html_to_text)(parse_body(entry["value"]))
