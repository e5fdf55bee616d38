"""Reads NewsML 1, which Japanese wires send."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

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
from headweight.readers.patches import Operation, Patch, Texts, encode_patch, join_texts
from headweight.readers.rows import ParsedItem, SkippedItem
from headweight.readers.statuses import is_embargoed, parse_status
from headweight.readers.story_parts import make_part_id

ITEM_TAGS = ("{*}NewsItem",)
# Each provider has its own vocabulary of roles and media types.
_NON_STORY_CONTENT = re.compile(
    "caption|head|abstract|summary|teaser|contact|style|css|logo|photo|picture|image|graphic|video|audio|thumbnail"
    "|preview|写真|画像|絵解|見出|要約",
    re.IGNORECASE,
)
_MAIN_ROLES = ("main", "body", "main text", "本文")
_LEAD_ROLES = ("lead", "リード", "前文")
_ACTIONS = ("Replace", "Delete", "InsertBefore", "InsertAfter")
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


class _Segment(NamedTuple):
    """An element whose text is all or part of one of a story's fields."""

    field: str
    element: Element
    text: str


def read_items(item: Element) -> Items:
    """Yield each story of a <NewsItem>, or its withdrawal, release or partial update."""
    updated = find_text(item, "NewsManagement/ThisRevisionCreated")
    common = {
        "published": find_text(item, "NewsManagement/FirstCreated") or updated,
        "updated": updated,
        "revision": find_text(item, "Identification/NewsIdentifier/RevisionId"),
        "status": _get_status(item),
    }
    item_id = _get_item_id(item)
    columns = collect_leaf_values(item)
    if all(
        get_local_name(child) in ("Comment", "Catalog", "Identification", "NewsManagement", "Update") for child in item
    ):
        operations = [_read_operation(change) for change in item.iterfind("{*}Update/*") if _is_action(change)]
        yield ParsedItem(common | {"id": item_id, "body": ""}, columns, patch=encode_patch(Patch(operations)))
        return
    stories = _find_stories(item)
    if not stories and _has_only_other_content(item):
        yield SkippedItem()
        return
    stories = stories or [[]]
    for number, (story, anchors) in enumerate(zip(stories, _find_anchors(item, stories), strict=True), 1):
        fields: dict[str, Any] = {"id": make_part_id(item_id, number), "body": "", **_join_segments(story)}
        if "headline" not in fields and not stories[1:]:
            fields["headline"] = find_text(item, ".//HeadLine", ".//hl1")
        patch = Patch(None, anchors, len(stories))
        yield ParsedItem(common | fields, columns, patch=encode_patch(patch))


def _get_item_id(item: Element) -> str | None:
    """Return the item's URN without its revision. A NewsItemId alone recurs on other days and in other wires."""
    parts = [
        find_text(item, f"Identification/NewsIdentifier/{name}") for name in ("ProviderId", "DateId", "NewsItemId")
    ]
    if parts[-1]:
        return ":".join(filter(None, ["urn:newsml", *parts]))
    public_id = find_text(item, "Identification/NewsIdentifier/PublicIdentifier")
    return public_id and ":".join(public_id.split(":")[:5])


def _get_status(item: Element) -> str:
    """Return the status in force now. An item is embargoed while an item that contains it is."""
    status = find_attribute(item, "NewsManagement/Status", "FormalName")
    for change in item.iterfind("{*}NewsManagement/{*}StatusWillChange"):
        if not is_embargoed(find_text(change, "DateAndTime")):
            status = find_attribute(change, "FutureStatus", "FormalName") or status
    outer = next(item.iterancestors("{*}NewsItem"), None)
    is_within_embargo = outer is not None and _get_status(outer).lower() == "embargoed"
    return "Embargoed" if is_within_embargo and not parse_status(status) else status


def _has_only_other_content(item: Element) -> bool:
    """Return whether `item` is a picture, a set of topics, or a package of other items, which are read on their own."""
    contents = item.findall(".//{*}ContentItem")
    if contents:
        return all(map(_is_other_content, contents))
    return find_element(item, ".//NewsItem", ".//NewsItemRef", "TopicSet") is not None


def _find_stories(root: Element) -> list[list[_Segment]]:
    """Group the text under `root` by its headline."""
    texts = {content: text for content in root.iter("{*}ContentItem") if (text := _extract_story_text(content))}
    for component in root.iter("{*}NewsComponent"):
        if component.get("EquivalentsList") == "yes" and (forms := [one for one in texts if _contains(component, one)]):
            best = max(forms, key=lambda content: (_get_role(content) in _MAIN_ROLES, len(texts[content])))
            kept_form = next(child for child in component if _contains(child, best))
            texts = {one: text for one, text in texts.items() if one not in forms or _contains(kept_form, one)}
    contents_by_headline = defaultdict(list)
    headings = {}
    for content in texts:
        heading = _find_heading(content)
        headline = heading[0].text if heading else ""
        headings[headline] = heading
        contents_by_headline[headline].append(content)
    stories = []
    for headline, contents in contents_by_headline.items():
        if any(_get_role(content) in _MAIN_ROLES for content in contents):
            contents = [content for content in contents if _get_role(content) in (*_MAIN_ROLES, *_LEAD_ROLES)]
        distinct = {"".join(texts[content].split()): content for content in reversed(contents)}.values()
        body = [_Segment("body", content, texts[content]) for content in contents if content in distinct]
        stories.append(headings[headline] + body)
    # The main story has the item's id, even if a sidebar comes first.
    return sorted(stories, key=lambda story: _get_role(story[-1].element) not in _MAIN_ROLES)


def _find_heading(content: Element) -> list[_Segment]:
    """Return the headline and subheadlines of the nearest component that has them, or else those in the NITF."""
    components = list(content.iterancestors("{*}NewsComponent"))
    nitf = [*content.iterfind(".//{*}hl1"), *content.iterfind(".//{*}hedline/{*}hl2")]
    for component in components:
        lines = (line for line in component.iterfind("{*}NewsLines/*") if get_local_name(line).endswith("HeadLine"))
        if heading := _build_heading(list(lines)):
            # Stories that have their own NITF headlines may share the headline of their package.
            is_package = nitf and len({extract_line(line) for line in component.iter("{*}hl1")}) > 1
            return _build_heading(nitf) if is_package else heading
    return _build_heading(nitf)


def _build_heading(lines: list[Element]) -> list[_Segment]:
    """The first line is the headline. Further lines in its language are subheadlines."""
    texts = {line: text for line in lines if (text := extract_line(line))}
    first = next((line for line in texts if get_local_name(line) in ("HeadLine", "hl1")), None)
    if first is None:
        return []
    language = first.get(_XML_LANG)
    others = (line for line in texts if texts[line] != texts[first] and line.get(_XML_LANG, language) == language)
    return [_Segment("headline", first, texts[first]), *(_Segment("subheadline", line, texts[line]) for line in others)]


def _extract_story_text(content: Element) -> str:
    container = find_element(content, "DataContent", "Encoding//DataContent")
    if container is None or _is_other_content(content):
        return ""
    notations = [encoding.get("Notation", "").lower() for encoding in content.iter("{*}Encoding")]
    if not notations:
        return extract_content_text(container)
    if notations != ["base64"]:
        raise ValueError(f"not text: the content is encoded as {', '.join(notations)}; only base64 is read")
    return extract_base64_text(container)


def _is_other_content(content: Element) -> bool:
    kinds = [find_attribute(content, name, "FormalName") for name in ("MediaType", "MimeType")]
    return any(map(_NON_STORY_CONTENT.search, [*kinds, _get_role(content)]))


def _get_role(element: Element) -> str:
    roles = (find_attribute(above, "Role", "FormalName") for above in element.iterancestors("{*}NewsComponent"))
    return next(filter(None, roles), "").lower()


def _contains(ancestor: Element, element: Element) -> bool:
    return element is ancestor or ancestor in element.iterancestors()


def _join_segments(segments: list[_Segment]) -> Texts:
    return join_texts((segment.field, segment.text) for segment in segments)


def _find_anchors(item: Element, stories: list[list[_Segment]]) -> list[dict[str, Texts | None]]:
    """Return `Patch.anchors` of each story."""
    covered: dict[str, dict[int, list[_Segment]]] = {duid: {} for duid in item.xpath(".//@Duid", smart_strings=False)}
    for index, story in enumerate(stories if covered else []):
        for segment in story:
            for element in (
                segment.element,
                *segment.element.iterancestors(),
                *segment.element.iterfind(".//*[@Duid]"),
            ):
                if (duid := element.get("Duid")) in covered:
                    is_within_text = next(element.iterancestors("{*}DataContent"), None) is not None
                    is_paragraph = is_within_text and segment.field == "body"
                    part = segment._replace(text=extract_content_text(element)) if is_paragraph else segment
                    covered[duid].setdefault(index, []).append(part)
    return [
        {
            duid: _join_segments(segments.get(index, [])) if segments.keys() <= {index} else None
            for duid, segments in covered.items()
        }
        for index in range(len(stories))
    ]


def _is_action(change: Element) -> bool:
    return get_local_name(change) in _ACTIONS


def _read_operation(change: Element) -> Operation:
    stories = _find_stories(change)
    if stories[1:]:
        raise ValueError("partial update: it adds several stories; feed a full revision")
    segments = stories[0] if stories else []
    for element in change.iter("{*}HeadLine", "{*}SubHeadLine", "{*}DataContent", "{*}p"):
        name = get_local_name(element)
        if name.endswith("HeadLine"):
            is_new = all(segment.element is not element for segment in segments)
            if is_new and not _NON_STORY_CONTENT.search(_get_role(element)):
                segments.append(_Segment(name.lower(), element, extract_line(element)))
        elif element.getparent() is change:
            segments.append(_Segment("body", element, extract_content_text(element)))
    action: Any = get_local_name(change)
    return Operation(action, change.get("DuidRef", "").removeprefix("#"), _join_segments(segments))
