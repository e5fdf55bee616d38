"""Reads a Word document (docx) as one article, with its tracked changes accepted and no ruby readings or comments."""

import re
import zipfile
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from lxml import etree

from headweight.base.errors import HeadweightError
from headweight.readers.columns import ReadOptions
from headweight.readers.dates import is_date
from headweight.readers.formats.multiple_articles import check_single_article, is_heading_line, raise_several_articles
from headweight.readers.formats.xml import PARSER_OPTIONS, Element, find_element, get_local_name
from headweight.readers.origins import make_file_item
from headweight.readers.rows import Row
from headweight.readers.schema import MAX_ROW_CHARS
from headweight.readers.sources import Source
from headweight.text.captions import CAPTION_MARK

_MAIN_PART = re.compile(r"word/document\d*\.xml")
_REMOVED_TAGS = ("{*}del", "{*}moveFrom", "{*}rt", "{*}Fallback", "{*}pPrChange", "{*}rPrChange")
_SPECIAL_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Japanese Word often writes ruby as an equation field: EQ \* jc2 … \o\ad(\s\up 9(きりがせ),霧ケ瀬)
_RUBY_FIELD = re.compile(r"\s*EQ\b.*\\s\\(?:up|do) ?\d+\([^()]*\)[,;](.*)\)\s*", re.DOTALL)
_HEADLINE_LABEL = re.compile(r"\s*[【\[]?(?:主?見出し|タイトル)[】\]:：]+\s*")


class _Paragraph(NamedTuple):
    style: str  # the style's name in lower case, without spaces
    text: str


def read_word_rows(archive: zipfile.ZipFile, source: Source, options: ReadOptions) -> Iterator[Row]:
    """Yield the document's one row, or a row for each paragraph if a list of headlines or ids is expected.

    Raises:
        HeadweightError: The document is damaged, too large, or holds several articles.
    """
    main_part = next(filter(_MAIN_PART.fullmatch, archive.namelist()), "word/document.xml")
    paragraphs = list(_iter_paragraphs(_parse_part(archive, main_part, source), _read_style_names(archive, source)))
    content = "\n".join(paragraph.text for paragraph in paragraphs)
    if options.required != "body":
        column = options.accepted_names[options.required][0]
        yield from ((source.file, line, {column: text}, text) for line, (_, text) in enumerate(paragraphs, 1))
        return
    check_single_article(content, source.file)
    styles = [paragraph.style for paragraph in paragraphs]
    headline_style = "title" if "title" in styles else "heading1"
    starts = [index for index, pair in enumerate(pairwise([None, *styles])) if pair[0] != pair[1] == headline_style]
    if starts[1:] and (headline_style == "title" or starts[0] == 0):
        raise_several_articles(source.file, f"{len(starts)} paragraphs in the style of a headline")
    headline_index = _find_headline_index(paragraphs, starts)
    lines: dict[str, list[str]] = {"headline": [], "subheadline": [], "body": []}
    for index, (style, text) in enumerate(paragraphs):
        if index == headline_index:
            lines["headline"].append(" ".join(_HEADLINE_LABEL.sub("", text, count=1).splitlines()))
        elif style in ("subtitle", "title"):
            lines["subheadline"].append(text.strip())
        else:
            lines["body"].append(CAPTION_MARK + " ".join(text.splitlines()) if style == "caption" else text)
    fields = {field: ("\n\n" if field == "body" else "\n").join(texts) for field, texts in lines.items()}
    yield source.file, 1, make_file_item(source, content, fields, {}), content


def _find_headline_index(paragraphs: list[_Paragraph], styled_indices: list[int]) -> int | None:
    """Return the first paragraph styled or labelled as a headline above the prose, or else an unpunctuated first."""
    leading = range(next((index for index, (_, text) in enumerate(paragraphs) if "。" in text), 1) + 1)
    labelled = [index for index in leading[: len(paragraphs)] if _HEADLINE_LABEL.match(paragraphs[index].text)]
    styled = [index for index in styled_indices if index in leading or paragraphs[index].style == "title"]
    plain = [index for index in leading[: len(paragraphs) - 1] if is_heading_line(paragraphs[index].text)]
    return next(iter(styled + labelled + [index for index in plain if not is_date(paragraphs[index].text)]), None)


def _parse_part(archive: zipfile.ZipFile, name: str, source: Source) -> Element:
    try:
        with archive.open(name) as part:
            content = part.read(MAX_ROW_CHARS + 1)
        if len(content) > MAX_ROW_CHARS:
            raise HeadweightError(f"{source.file}: {name} is over the limit of {MAX_ROW_CHARS:,} bytes")
        return etree.fromstring(content, etree.XMLParser(**PARSER_OPTIONS))
    except (KeyError, etree.XMLSyntaxError) as error:
        raise HeadweightError(f"{source.file}: cannot read the Word document ({error.args[0]})") from None


def _read_style_names(archive: zipfile.ZipFile, source: Source) -> dict[str, str]:
    """Japanese Word gives styles ids such as a3, but keeps their English names."""
    if "word/styles.xml" not in archive.namelist():
        return {}
    styles = _parse_part(archive, "word/styles.xml", source).iter("{*}style")
    return {_get_attribute(style, "styleId"): _get_attribute(find_element(style, "name"), "val") for style in styles}


def _iter_paragraphs(document: Element, style_names: dict[str, str]) -> Iterator[_Paragraph]:
    """Yield the paragraphs that have text. A paragraph whose end was deleted is merged with the next."""
    merged = {paragraph for paragraph in document.iter("{*}p") if find_element(paragraph, "pPr/rPr/del") is not None}
    for row in document.findall(".//{*}trPr/{*}del/../.."):
        row.clear()
    etree.strip_elements(document, *_REMOVED_TAGS)
    text = ""
    for paragraph in document.iter("{*}p"):
        text += _extract_paragraph_text(paragraph)
        if paragraph not in merged:
            style_id = _get_attribute(find_element(paragraph, "pPr/pStyle"), "val")
            if text.strip():
                yield _Paragraph(style_names.get(style_id, style_id).lower().replace(" ", ""), text.strip("\n "))
            text = ""


def _extract_paragraph_text(paragraph: Element) -> str:
    parts = []
    instruction = ""
    for run in paragraph.iter("{*}r"):
        # A text box's paragraphs are nested in this one, and are read on their own.
        if next(run.iterancestors("{*}p")) is not paragraph or _is_invisible(run):
            continue
        for child in run.iterchildren(etree.Element):
            name = get_local_name(child)
            if name == "instrText":
                instruction += child.text or ""
            elif name == "fldChar":
                parts.append(ruby[1] if (ruby := _RUBY_FIELD.fullmatch(instruction[:2000])) else "")
                instruction = ""
            else:
                parts.append(child.text or "" if name == "t" else _SPECIAL_CHARACTERS.get(name, ""))
    return "".join(parts)


def _is_invisible(run: Element) -> bool:
    """Hidden text, and text that an editor struck out by hand."""
    marks = (find_element(run, f"rPr/{name}") for name in ("vanish", "strike", "dstrike"))
    return any(mark is not None and _get_attribute(mark, "val") not in ("0", "false", "off") for mark in marks)


def _get_attribute(element: Element | None, name: str) -> str:
    """Return an attribute in the element's own namespace, which differs between Transitional and Strict files."""
    return "" if element is None else str(element.get(f"{element.tag.rpartition('}')[0]}}}{name}", ""))
