"""Reads a saved web page: its headline and dates here, and its body with `page_body.py`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from itertools import islice
from typing import IO, Any

from lxml import etree

from headweight.readers.dates import is_date
from headweight.readers.formats.multiple_articles import check_single_article, raise_several_articles
from headweight.readers.formats.page_body import count_articles, extract_page_body, remove_boilerplate
from headweight.readers.formats.page_boilerplate import remove_boilerplate_lines
from headweight.readers.markup import convert_if_html, extract_element_text
from headweight.readers.origins import make_file_item
from headweight.readers.rows import InvalidRow, ParsedItem, Row, SkippedItem
from headweight.readers.schema import MAX_DOCUMENT_CHARS
from headweight.readers.sources import Source
from headweight.readers.values import INVALID_TEXT, parse_article_url

_MAX_TAGS = 200_000
_MAX_DATE_LINE_CHARS = 60
_SITE_SUFFIX = re.compile(
    r"\s*[|｜].*|\s[-–—－]\s(?!.*\s[-–—－]\s).*|[:：][^:：]{1,15}(?:新聞|日報|新報|通信|デジタル)$"
)
_PUBLISHED_KEYS = ("article:published_time", "datepublished", "pubdate", "date", "dc.date", "dcterms.issued")
_UPDATED_KEYS = ("article:modified_time", "datemodified", "og:updated_time", "lastmod")
_VISIBLE_DATE = re.compile(
    r"(?:\d{4}|(?:令和|平成)(?:\d\d?|元))\s?[-/.年]\s?\d\d?\s?[-/.月]\s?\d\d?日?(?:\s?[(（].[)）])?"
    r"(?:\s*(?:午[前後])?\d\d?[:：時](?:\d\d?分?)?|\s*正午)?"
)
# True for an article's heading, and false for the heading of a list of <article> elements.
_IS_ARTICLE_HEADING = """ancestor::article or following::text()[contains(., '。')][1][not(ancestor::article)]
    or following::article[1][not(.//h1 or .//h2[.//a or not(preceding-sibling::*)])]"""
_EVENT_DATE = re.compile(r"開催|(?<!公開|配信|更新|掲載|投稿)日時|期間|[\d日分)）](?:[にはのをま〜～]|から)")
_HEADING_CANDIDATES = """//h1 | //h2 | //h3 | //*[@class][self::div or self::p or self::td][contains(@class, 'itle')
    or contains(@class, 'ttl') or contains(@class, 'eadline') or contains(@class, 'midashi')]"""
_HEADLINE_NAME = re.compile(
    r"(?:post|entry|article|news|kiji)[-_]?(?:main[-_]?)?(?:title|ttl|headline)\b", re.IGNORECASE
)
_SUBHEADLINE_NAME = re.compile(r"sub-?_?(?:title|head|ttl)|sode", re.IGNORECASE)


def read_page_rows(stream: IO[str], source: Source) -> Iterator[Row]:
    """Yield the page's one row, or none if the file is blank."""
    html = stream.read(MAX_DOCUMENT_CHARS + 1)
    if html.strip():
        yield source.file, 1, read_page(html, source), html


def read_page(html: str, source: Source) -> ParsedItem | SkippedItem | InvalidRow:
    """Return the article of a page. Raise `HeadweightError` if the page holds several."""
    try:
        page = _parse_page(html)
    except ValueError as error:
        return InvalidRow(INVALID_TEXT if isinstance(error, UnicodeError) else str(error))
    metadata = _extract_metadata(page)
    if metadata.get("generator", "").startswith("headweight"):  # A report, written beside its input.
        return SkippedItem()
    titles = list(filter(None, (metadata.get("headline"), metadata.get("og:title"), page.findtext(".//title"))))
    heading, is_in_title = _find_heading(page, titles, metadata.get("og:site_name", ""))
    headline = _strip_site_name(titles[0], metadata) if titles else None
    subheadline = None
    if heading is not None:
        headline = " ".join(extract_element_text(heading).splitlines())
        subheadline = _find_subheadline(heading)
    url = next(iter(page.xpath("//link[@rel='canonical']/@href")), metadata.get("og:url", ""))
    published = next(filter(is_date, map(metadata.get, _PUBLISHED_KEYS)), None)
    published = published or next(filter(is_date, _iter_visible_dates(heading, page)), None)

    remove_boilerplate(page, heading)
    has_main_article = is_in_title and ("headline" in metadata or heading.xpath(_IS_ARTICLE_HEADING))
    if not has_main_article and page.find(".//article") is not None and (count := count_articles(page)) > 1:
        raise_several_articles(source.file, f"{count} <article> elements")
    text = extract_page_body(page, heading)
    check_single_article(text, source.file)
    paragraphs = remove_boilerplate_lines(text).split("\n\n")
    date_lines = [line for line in paragraphs if len(line) <= _MAX_DATE_LINE_CHARS and _is_date_line(line)]
    fields = {
        "headline": headline,
        "subheadline": subheadline,
        "body": "\n\n".join(line for line in paragraphs if line not in date_lines)
        or convert_if_html(metadata.get("articlebody", "")),
        "published": published or next(iter(date_lines), None),
        "updated": next(filter(is_date, map(metadata.get, _UPDATED_KEYS)), None),
    }
    return make_file_item(source, html, fields, metadata | {"url": url}, url if parse_article_url(url) else None)


def _parse_page(html: str) -> Any:
    """Return the root element. Raise `ValueError` with the cause if the page cannot be read whole."""
    if len(html) > MAX_DOCUMENT_CHARS or html.count("<") > _MAX_TAGS:
        raise ValueError(f"too long: a page's limit is {MAX_DOCUMENT_CHARS:,} characters and {_MAX_TAGS:,} tags")
    if not html.rstrip("\x1a\0 \t\r\n").endswith(">"):
        lowercase = html.lower()
        if "<body" in lowercase and "</body" not in lowercase and "</html" not in lowercase:
            raise ValueError("truncated: the page ends in the middle of its text or of a tag; save it again")
    parser: Any = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, no_network=True, huge_tree=True
    )
    page = etree.fromstring(html.replace("\0", "").encode(), parser)
    if page is None or parser.error_log.filter_from_fatals():
        raise ValueError("invalid HTML: the page is empty, or nested too deeply to be read whole")
    return page


def _extract_metadata(page: Any) -> dict[str, str]:
    """Return the values of the <meta> elements and of the article in the JSON-LD, by their names in lower case."""
    metadata = {}
    for element in reversed(page.xpath("//meta[@content] | //time[@itemprop][@datetime]")):
        name = element.get("property") or element.get("itemprop") or element.get("name") or ""
        metadata[name.lower()] = element.get("content") or element.get("datetime") or ""
    for script in reversed(page.xpath("//script[@type='application/ld+json']")):
        with suppress(ValueError, RecursionError):
            if article := _find_json_ld_article(json.loads(script.text or "", strict=False)):
                metadata |= {name.lower(): unescape(value) for name, value in article.items() if isinstance(value, str)}
    return metadata


def _find_json_ld_article(data: Any) -> dict[str, Any] | None:
    if isinstance(data, list):
        return next(filter(None, map(_find_json_ld_article, data)), None)
    if not isinstance(data, dict):
        return None
    return data if re.search("Article|Posting", str(data.get("@type"))) else _find_json_ld_article(data.get("@graph"))


def _find_heading(page: Any, titles: list[str], site_name: str) -> tuple[Any, bool]:
    """Return the element that shows the headline, or None, and whether it matches one of the page's `titles`.

    Many sites put their own name in the <h1>.
    """
    compact_titles = ["".join(title.split()) for title in titles]
    candidates = []
    for heading in page.xpath(_HEADING_CANDIDATES):
        is_heading_tag = heading.tag in ("h1", "h2", "h3")
        if not is_heading_tag and (
            len(heading) > 1 or heading.xpath("h1 | h2 | h3 | div | ancestor::a | ancestor::h1")
        ):
            continue
        text = "".join(extract_element_text(heading).split())
        is_navigation = heading.xpath(
            "(.//a | ancestor::a)[@href='/' or @rel='home'] | ancestor::nav | ancestor::aside"
        )
        if not text or text == "".join(site_name.split()) or is_navigation:
            continue
        share = max((len(text) / len(title) for title in compact_titles if text in title), default=0)
        is_in_title = share > 0.5 or (share > 0.2 and any(title.startswith(text) for title in compact_titles))
        is_in_article = bool(heading.xpath("ancestor::article | ancestor::main"))
        is_named = not is_heading_tag and not share and _HEADLINE_NAME.search(heading.get("class", ""))
        if is_in_title or is_named or (heading.tag == "h1" and (is_in_article or not share)):
            candidates.append(((is_in_title, is_heading_tag, is_in_article, share), heading))
    (is_in_title, *_), best = max(candidates, key=lambda candidate: candidate[0], default=((False,), None))
    return best, is_in_title


def _find_subheadline(heading: Any) -> str | None:
    following = heading.getnext()
    if following is None:
        return None
    is_marked = _SUBHEADLINE_NAME.search(following.get("class", "")) or heading.getparent().tag == "hgroup"
    text = extract_element_text(following) if is_marked else ""
    return text if text and "。" not in text else None


def _iter_visible_dates(heading: Any, page: Any) -> Iterator[str]:
    """Yield the article's <time> elements, then the dates in the short lines around `heading`, nearest first.

    Today's date in the masthead, and another article's in a list, are outside that scope.
    """
    scope = page if heading is None else next(heading.iterancestors("article", "main"), heading.getparent())
    for time in scope.xpath(".//time[not(ancestor::aside or ancestor::nav or ancestor::a)]"):
        yield time.get("datetime") or extract_element_text(time)
    for element in () if heading is None else islice([heading, *heading.iterancestors()], 3):
        if element.tag in ("article", "main", "body"):
            break
        following = list(islice(element.itersiblings(), 3))
        for sibling in [*following, *islice(element.itersiblings(preceding=True), 3)]:
            is_masthead = sibling not in following and sibling.getparent().tag == "body" and not _is_dateline(sibling)
            if not is_masthead and sibling.tag not in ("aside", "nav", "footer", "ul", "script"):
                yield from _iter_dates_before_prose(sibling)


def _is_dateline(element: Any) -> bool:
    """Distinguish a line of its own from a site's header, which has links or is called one."""
    names = f"{element.tag} {element.get('class', '')} {element.get('id', '')}"
    return element.find(".//a") is None and not re.search("head|top|today", names, re.IGNORECASE)


def _iter_dates_before_prose(element: Any) -> Iterator[str]:
    if any(len("".join(link.itertext())) > 20 for link in element.iter("a")):  # A list of other articles.
        return
    for line in extract_element_text(element).splitlines():
        if "。" in line:
            return
        if _is_date_line(line):
            yield line
        elif len(line) <= _MAX_DATE_LINE_CHARS and (found := _VISIBLE_DATE.search(line)):
            yield from () if _EVENT_DATE.search(line) else (found[0],)  # A byline may share the line.


def _is_date_line(line: str) -> bool:
    return not line.isdigit() and "。" not in line and any(map(str.isdigit, line)) and is_date(line)


def _strip_site_name(title: str, metadata: dict[str, str]) -> str:
    if title == metadata.get("headline"):
        return title
    title = re.sub(r"\s*\n\s*", " ", title[:1000])
    if site_name := metadata.get("og:site_name"):
        title = re.sub(rf"\s*[-–—:：|｜(（]\s*{re.escape(site_name)}[)）]?\s*$", "", title)
    return _SITE_SUFFIX.sub("", title.strip())
