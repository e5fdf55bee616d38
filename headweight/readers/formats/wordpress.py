"""Reads WordPress's posts: from its REST API, and from its export format, WXR, which extends RSS."""

import re
from collections.abc import Mapping
from typing import Any

from headweight.readers.columns import normalize_name
from headweight.readers.markup import convert_html_to_text
from headweight.readers.rows import ParsedItem, SkippedItem
from headweight.readers.schema import MAX_ID_CHARS
from headweight.readers.values import parse_body, parse_label

# Any other post type may be a site's own kind of article.
_NON_ARTICLE_TYPE = re.compile(
    "attachment|revision|nav_menu_item|custom_css|customize_changeset|oembed_cache|user_request|wp_.*|acf-.*|wpcf7_.*"
)
_SITE_ROOT = re.compile(r"https?://[^/?#]+")


def is_rest_post(row: Mapping[str, Any]) -> bool:
    """Return whether `row`, which has the key `content`, is a post from the REST API."""
    return type(row["content"]) is dict and "rendered" in row["content"]


def read_post(post: Mapping[str, Any]) -> ParsedItem | SkippedItem:
    """Return the article of a post from the REST API. Its id is its guid, as in the site's feed and export."""
    if _NON_ARTICLE_TYPE.fullmatch(str(post.get("type"))):
        return SkippedItem()
    number = parse_label(post.get("id"), "id", MAX_ID_CHARS)
    site = _SITE_ROOT.match(str(post.get("link")))
    is_protected = post["content"].get("protected") is True or bool(post.get("password"))
    fields = {
        "id": _get_rendered(post, "guid") or (f"{site[0]}/?p={number}" if site and number else None),
        "headline": convert_html_to_text(_get_rendered(post, "title")),
        "body": convert_html_to_text(_get_rendered(post, "content")),
        # `date` and `modified` are in the site's own time zone, which they do not name.
        "published": _append_utc_zone(post.get("date_gmt")),
        "updated": _append_utc_zone(post.get("modified_gmt")),
        "status": _get_status(post.get("status"), is_protected),
    }
    return ParsedItem(fields, {"url": post.get("link"), **post}, previous_id=number if fields["id"] else None)


def read_wxr_fields(leaves: Mapping[str, Any]) -> dict[str, Any] | None:
    """Return the fields that WXR adds to an RSS item with these `leaves`, or None if it is not an article."""
    post_type = leaves["post_type"]
    if (
        post_type == "page"
        or (post_type != "post" and "encoded" not in leaves)
        or _NON_ARTICLE_TYPE.fullmatch(str(post_type))
    ):
        return None
    local_date = leaves.get("post_date")
    fields = {
        "published": _append_utc_zone(leaves.get("post_date_gmt")) or (None if "pubDate" in leaves else local_date),
        "updated": _append_utc_zone(leaves.get("post_modified_gmt")),
        "status": _get_status(leaves.get("status"), "post_password" in leaves),
    }
    if "-0001" in str(leaves.get("pubDate")):  # A draft has no date yet.
        fields["published"] = local_date or ""
    return {name: value for name, value in fields.items() if value is not None}


def _get_rendered(post: Mapping[str, Any], key: str) -> str:
    value = post.get(key)
    return parse_body(value.get("rendered")) if isinstance(value, Mapping) else ""


def _get_status(status: Any, is_protected: bool) -> str:
    """Workflow plugins add statuses such as `pitch`. Only `publish` is public."""
    status = normalize_name(str(status or "publish"))
    if status == "trash":
        return "trash"
    return "publish" if status.startswith("publish") and not is_protected else "private"


def _append_utc_zone(time: Any) -> str | None:
    return f"{time.removesuffix('Z')}Z" if isinstance(time, str) and time and time[:4] != "0000" else None
