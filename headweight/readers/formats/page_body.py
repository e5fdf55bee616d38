"""Finds the text of a page's article: the element that holds most of the prose, from the headline on."""

import re
from collections import Counter
from typing import Any

from headweight.readers.formats.page_boilerplate import get_boilerplate_name, has_boilerplate_markup, is_link_list
from headweight.readers.markup import INLINE_TAGS, INVISIBLE_TAGS, extract_element_text

_SENTENCE_MARK = re.compile(r"[。｡．！？、]|[.!?](?:\s|$)")
_NON_PROSE_TAGS = INVISIBLE_TAGS | {"a", "h1", "aside", "footer"}
_CORE_SHARE = 0.75


def remove_boilerplate(page: Any, heading: Any) -> None:
    """Empty the menus, advertisements and link lists of `page`, in place.

    A class such as `has-sidebar` or `tag-flood` may be on the article or around it, so the ancestors of `heading`, of
    <main> and of a marked article body are kept.
    """
    landmarks = [*_find_marked_bodies(page), *page.iter("main"), *([] if heading is None else [heading])]
    protected = {ancestor for landmark in landmarks for ancestor in (landmark, *landmark.iterancestors())}
    prose_lengths = _measure_prose_lengths(page)
    pending = [page]
    while pending:
        parent = pending.pop()
        has_sentence = len(parent) and _SENTENCE_MARK.search(_get_direct_text(parent))
        is_beside_prose = bool(prose_lengths[parent]) or parent.tag in ("table", "tbody", "tr")
        for element in parent:
            if element not in protected and element.tag != "body" and not (has_sentence and element.tag in INLINE_TAGS):
                name = get_boilerplate_name(element)
                has_most_prose = prose_lengths[element] > _CORE_SHARE * prose_lengths[page] and name != "comment"
                if (
                    (name and not has_most_prose)
                    or has_boilerplate_markup(element)
                    or is_link_list(element, is_beside_prose)
                ):
                    element.clear(keep_tail=True)
            if len(element):
                pending.append(element)


def extract_page_body(page: Any, heading: Any) -> str:
    """Return the text from `heading`, which may be None, to the end of the prose. This modifies `page`."""
    marked = _find_marked_bodies(page)
    outermost = [part for part in marked if not any(ancestor in marked for ancestor in part.iterancestors())]
    return "\n\n".join(filter(None, map(extract_element_text, outermost))) or _extract_prose(page, heading)


def count_articles(page: Any) -> int:
    """Return the number of <article> elements that have their own heading and prose."""
    prose_lengths = _measure_prose_lengths(page)
    articles = page.xpath("//article[not(.//article)][.//h1 or .//h2 or .//h3]")
    return sum(bool(prose_lengths[article]) for article in articles)


def _find_marked_bodies(page: Any) -> list[Any]:
    return list(page.xpath("//*[@itemprop='articleBody'][not(self::meta)]"))


def _extract_prose(page: Any, heading: Any) -> str:
    lengths = _measure_prose_lengths(page)
    ancestors = [] if heading is None else list(heading.iterancestors())
    article = next((ancestor for ancestor in ancestors if ancestor.tag == "article" and lengths[ancestor]), None)
    # A headline and its lead may have a box of their own, so an element with one paragraph is not yet the article.
    columns = (ancestor for ancestor in ancestors if sum(bool(lengths[child]) for child in ancestor) > 1)
    column = next((ancestor for ancestor in columns if lengths[ancestor] > lengths[page] / 2), page)
    core = _find_core_element(column, lengths) if article is None else article
    if not lengths[core]:
        return ""
    scope = next((ancestor for ancestor in (core, *core.iterancestors()) if ancestor in ancestors), None)
    if scope is None or (scope is not core and _is_after(heading, core, scope)):
        return extract_element_text(core)
    _trim_to_range(heading, core, scope)
    return extract_element_text(scope)


def _get_direct_text(element: Any) -> str:
    if not len(element):
        return str(element.text or "").strip()
    return "".join(filter(None, [element.text, *(child.tail for child in element)])).strip()


def _measure_prose_lengths(page: Any) -> Counter[Any]:
    """Return, for each element, the number of characters within it that are in sentences and outside links."""
    lengths: Counter[Any] = Counter()
    for element in reversed(list(page.iter())):
        if element.tag in _NON_PROSE_TAGS:
            lengths[element] = 0
            continue
        text = _get_direct_text(element)
        lengths[element] += len(text) if _SENTENCE_MARK.search(text) else 0
        lengths[element.getparent()] += lengths[element]
    return lengths


def _find_core_element(column: Any, lengths: Counter[Any]) -> Any:
    """Return the innermost element that holds most of the prose of `column`, and has no similar sibling with prose."""
    core = column
    while (child := max(core, key=lengths.__getitem__, default=None)) is not None:
        similar = [other for other in core if (other.tag, other.get("class")) == (child.tag, child.get("class"))]
        has_peers = any(lengths[other] for other in similar if other is not child) and not child.get("id")
        if child.tag == "p" or child.tag in INLINE_TAGS or has_peers or lengths[child] <= _CORE_SHARE * lengths[column]:
            break
        core = child
    return core


def _is_after(first: Any, second: Any, scope: Any) -> bool:
    return next(element for element in scope.iter() if element is first or element is second) is second


def _trim_to_range(heading: Any, core: Any, scope: Any) -> None:
    """Empty all of `scope` up to the end of `heading`, and after the end of `core`."""
    for element in (heading, *heading.iterancestors()):
        if element is scope:
            break
        element.getparent().text = None
        for earlier in element.itersiblings(preceding=True):
            earlier.clear()
    heading.clear(keep_tail=True)
    for element in (core, *core.iterancestors()):
        if element is scope:
            break
        element.tail = None
        for later in element.itersiblings():
            later.clear()
