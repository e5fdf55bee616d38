"""Converts HTML and XML bodies to text: paragraphs are separated, captions marked, and invisible content dropped."""

import re
import threading
from collections.abc import Mapping
from typing import Any

from headweight.text.captions import CAPTION_MARK


def _split_tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


BLOCK_TAGS = _split_tags(
    "p div section article main header footer blockquote pre h1 h2 h3 h4 h5 h6 ul ol dl table figure hr center "
    "address details summary"
)
INLINE_TAGS = _split_tags("a span b i u s em strong small big sub sup mark font code cite q del ins time abbr ruby rb")
INVISIBLE_TAGS = _split_tags(
    "script style rt rp rtc head title template noscript iframe svg object video audio select button nav"
)
_LINE_TAGS = _split_tags("br li tr dt dd")
_CELL_TAGS = _split_tags("td th")
_CAPTION_TAGS = _split_tags("figcaption caption")
_KNOWN_TAGS = (
    BLOCK_TAGS | INLINE_TAGS | INVISIBLE_TAGS | _LINE_TAGS | _CELL_TAGS | _CAPTION_TAGS | {"img", "html", "body"}
)
_OPTIONAL_END_TAGS = _split_tags("p br hr img li")

_TAG = re.compile(r"""<([a-zA-Z][a-zA-Z\d]*+)(?:\s++(?:[\w:-]++\s*+=[^<>]*+|hidden))?\s*+/?>""")
_END_TAG = re.compile(r"</([a-z\d]++)>")
# What follows a tag that a sentence mentions, as in <br>タグ or <p>と</p>で囲む.
_AFTER_MENTIONED_TAG = re.compile(
    r"\s?(?:タグ|要素|など|という|(?:[をはがのでとやにも]|から)(?![ぁ-ん])|[、。」』）)])"
)
_PARAGRAPH_TAG = re.compile(r"<[pP][\s/>]")
_CAPTION_CLASS = re.compile(r"(?<!has-)(?<!no-)(?<!with-)caption", re.IGNORECASE)
_CAPTION_SHORTCODE = re.compile(r"\[(/?)caption\b[^\[\]]*+\]")
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none")
_WIDE_CHARACTERS = "\u2010-\u2027\u3000-\u9fff\uff00-\uffef"
_SPACES = re.compile(r"[ \t\r\n\f]{2,}+|[\t\r\n\f]")
# Where the source wraps a Japanese line, there was no space.
_WRAP = re.compile(rf"\n(?<=[{_WIDE_CHARACTERS}]\n)|\n(?=[{_WIDE_CHARACTERS}])")
_parser_cache = threading.local()


def convert_if_html(body: str) -> str:
    """Return the text of `body` if it is HTML, and else `body` itself, whatever angle brackets it holds."""
    return convert_html_to_text(body) if "<" in body and is_html(body) else body


def is_html(text: str) -> bool:
    """Return whether `text` has HTML tags that are markup, and not the subject of its sentences."""
    closed: set[str] | None = None
    for tag in _TAG.finditer(text):
        name = tag[1].lower()
        if name not in _KNOWN_TAGS:
            continue
        if tag.start() == 0 and text[-100:].rstrip().endswith(">"):
            return True
        if _AFTER_MENTIONED_TAG.match(text, tag.end()):
            continue
        if name in _OPTIONAL_END_TAGS:
            return True
        if closed is None:
            closed = _find_closed_tags(text.lower())
        if name in closed:
            return True
    return False


def _find_closed_tags(text: str) -> set[str]:
    """Return the names of the end tags, except in quoted code such as <script>…</script>と入力すると."""
    ends = _END_TAG.finditer(text)
    return {end[1] for end in ends if end[1] not in INVISIBLE_TAGS or not _AFTER_MENTIONED_TAG.match(text, end.end())}


def convert_html_to_text(html: str) -> str:
    """Return the text of `html`. If it has a damaged byte it is returned unchanged, so that its row is rejected."""
    if "[caption" in html:  # WordPress's shortcode for a picture.
        html = _CAPTION_SHORTCODE.sub(r"<\1figcaption>", html)
    try:
        source = b"<body>" + html.replace("\0", "").encode()
    except UnicodeError:
        return html
    # A parser is slow to create. It leaves the cache while in use, so an interrupted one is never reused.
    parser = _parser_cache.__dict__.pop("parser", None) or _create_parser()
    parser.target.reset(tags_make_lines=bool(_PARAGRAPH_TAG.search(html)))
    parser.feed(source)
    text = str(parser.close())
    _parser_cache.parser = parser
    return text


def _create_parser() -> Any:
    """Return an event parser. It builds no tree, so no depth or size limit can truncate the text."""
    from lxml import etree

    return etree.HTMLParser(target=_TextWriter(), encoding="utf-8", no_network=True)


def extract_element_text(root: Any) -> str:
    """Return the text within an lxml element whose tags are HTML's."""
    from lxml import etree

    writer = _TextWriter()
    writer.reset(tags_make_lines=next(root.iter("p", "br"), None) is not None)
    for event, element in etree.iterwalk(root, events=("start", "end")):
        if event == "start":
            writer.start(element.tag, dict(element.attrib))
            writer.data(element.text or "")
        else:
            writer.end(element.tag)
            writer.data("" if element is root else element.tail or "")
    return writer.close()


def is_hidden(attributes: Mapping[str, str]) -> bool:
    """Return whether an element with these `attributes` is not displayed."""
    return "hidden" in attributes or bool(_HIDDEN_STYLE.search(attributes.get("style", "")))


class _TextWriter:
    """An lxml parser target that accumulates the visible text."""

    def reset(self, tags_make_lines: bool) -> None:
        """Reset the writer. Unless `tags_make_lines`, the source's own line breaks separate the paragraphs."""
        self._tags_make_lines = tags_make_lines
        self._output: list[str] = []
        self._line: list[str] = []
        self._pending_breaks = 0
        # The depth of the current element within an invisible element, a caption and a <pre>.
        self._invisible_depth = 0
        self._caption_depth = 0
        self._pre_depth = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if self._invisible_depth or tag in INVISIBLE_TAGS or (attributes and is_hidden(attributes)):
            self._invisible_depth += 1
        elif self._caption_depth:
            self._caption_depth += 1
            self._line.append("" if tag in INLINE_TAGS else " ")
        elif tag in _CAPTION_TAGS or (attributes and _CAPTION_CLASS.search(attributes.get("class", ""))):
            self._flush_line(2)
            self._caption_depth = 1
        elif tag in BLOCK_TAGS:
            self._flush_line(2)
            self._pre_depth += tag == "pre"
        elif tag == "br":
            self._flush_line(0)
            self._pending_breaks = min(self._pending_breaks + 1, 2)
        elif tag in _LINE_TAGS:
            self._flush_line(1)
        elif tag in _CELL_TAGS:
            self._line.append(" ")

    def end(self, tag: str) -> None:
        if self._invisible_depth:
            self._invisible_depth -= 1
        elif self._caption_depth > 1:
            self._caption_depth -= 1
        elif self._caption_depth:
            self._flush_line(2)
            self._caption_depth = 0
        elif tag in BLOCK_TAGS:
            self._flush_line(2)
            self._pre_depth -= tag == "pre"
        elif tag in _LINE_TAGS:
            self._flush_line(1)

    def data(self, text: str) -> None:
        if not self._invisible_depth and (self._line or not text.isspace()):
            self._line.append(text)

    def close(self) -> str:
        self._flush_line(0)
        return "".join(self._output[1:])

    def _flush_line(self, breaks: int) -> None:
        if not self._line:
            if breaks > self._pending_breaks:
                self._pending_breaks = breaks
            return
        text = "".join(self._line).strip()
        self._line.clear()
        if self._caption_depth and text:
            self._output += "\n" * self._pending_breaks, CAPTION_MARK + _collapse_whitespace(text)
        elif text and self._tags_make_lines and not self._pre_depth:
            self._output += "\n" * self._pending_breaks, _collapse_whitespace(text)
        elif text:
            lines = "\n".join(_collapse_whitespace(line.strip()) for line in text.split("\n"))
            self._output += "\n" * self._pending_breaks, re.sub("\n{3,}", "\n\n", lines)
        self._pending_breaks = breaks if text else max(self._pending_breaks, breaks)


def _collapse_whitespace(text: str) -> str:
    if not ("\n" in text or "  " in text or "\t" in text or "\r" in text or "\xa0" in text):
        return text
    spaced = _SPACES.sub(lambda gap: "\n" if "\n" in gap[0] else " ", text.replace("\xa0", " "))
    return _WRAP.sub("", spaced).replace("\n", " ")
