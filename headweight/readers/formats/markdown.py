"""Reads a Markdown file as one article, with its YAML or TOML front matter."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from typing import IO, Any

from markdown_it import MarkdownIt

from headweight.readers.columns import ReadOptions, normalize_keys
from headweight.readers.formats.multiple_articles import check_single_article, raise_several_articles
from headweight.readers.markup import convert_html_to_text
from headweight.readers.origins import make_file_item
from headweight.readers.rows import InvalidRow, ParsedItem, Row
from headweight.readers.schema import MAX_CHARS
from headweight.readers.sources import Source

_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n(?=\s*[^\s:=]+ ?[:=]|\s*#.*\n)(.*?)^(?:\1|\.\.\.)[ \t]*$", re.S | re.M
)
_FURTHER_FRONT_MATTER = re.compile(r"^(---|\+\+\+)[ \t]*\n(?:\w+ ?[:=].*\n){0,20}?title ?[:=]", re.MULTILINE)
_TEMPLATE_TAG_OR_FOOTNOTE = re.compile(r"\{\{[<%][^{}]*+\}\}|\{%[^{}]*+\}|\[\^[^\]\s]{1,20}\]:?")
# CommonMark does not close emphasis between punctuation and a letter, as in **「来年」**に.
_UNPARSED_EMPHASIS = re.compile(r"\*\*(?=\S)([^*\n]+)\*\*")
_STRUCK_TEXT = re.compile(r"<s>[^<]*+</s>|~~[^~\n]++~~")
_MAX_FRONT_MATTER_CHARS = 50_000


def read_markdown_rows(stream: IO[str], source: Source, options: ReadOptions) -> Iterator[Row]:
    """Yield the file's one row. Raise `HeadweightError` if it holds several articles."""
    content = stream.read(MAX_CHARS + 1)
    try:
        item: Any = _build_item(content, source, options)
    except ValueError as error:
        item = InvalidRow(str(error))
    yield source.file, 1, item, content


def _build_item(content: str, source: Source, options: ReadOptions) -> ParsedItem:
    if len(content) > MAX_CHARS:
        raise ValueError(f"too long: the file has more than the limit of {MAX_CHARS:,} characters")
    text = re.sub("\r\n?", "\n", content)
    metadata: dict[str, Any] = {}
    if front_matter := _FRONT_MATTER.match(text, 0, _MAX_FRONT_MATTER_CHARS):
        metadata = _parse_front_matter(front_matter[2], is_toml=front_matter[1] == "+++")
        text = text[front_matter.end() :]
        if _FURTHER_FRONT_MATTER.search(text):
            raise_several_articles(source.file, "several blocks of front matter")
    flags = {key: str(value).lower() for key, value in normalize_keys(metadata).items()}
    # Jekyll's `published` is a Boolean, not a date.
    columns = {key: value for key, value in metadata.items() if key != "published" or flags[key][:1].isdigit()}
    names = options.match_fields(columns)
    # A draft is checked and summarized like any article, but a store leaves it out.
    is_draft = flags.get("draft") in ("true", "yes") or flags.get("published") in ("false", "no")
    fields: dict[str, Any] = {
        "id": columns.get(names["id"]),
        "subheadline": columns.get(names["subheadline"]),
        "status": "draft" if is_draft and options.for_store else None,
    }
    html = _STRUCK_TEXT.sub("", _get_parser().render(_TEMPLATE_TAG_OR_FOOTNOTE.sub("", text)))
    html = _UNPARSED_EMPHASIS.sub(r"\1", html)
    if not columns.get(names["headline"]) and (heading := re.match(r"\s*<h([12])>(.*?)</h\1>", html, re.DOTALL)):
        if html.count("<h1>") > 1:
            raise_several_articles(source.file, "several top-level headings")
        fields["headline"] = " ".join(convert_html_to_text(heading[2]).splitlines())
        html = html[heading.end() :]
    fields["body"] = convert_html_to_text(html)
    check_single_article(fields["body"], source.file)
    return make_file_item(source, content, fields, columns)


def _parse_front_matter(text: str, is_toml: bool) -> dict[str, Any]:
    import yaml

    try:
        if not is_toml and any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
            raise ValueError("YAML aliases are not expanded, for safety")
        # BaseLoader leaves every value as text, so a date with no zone is Japan time, as in any other format.
        metadata = tomllib.loads(text) if is_toml else yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise ValueError(f"invalid front matter: {cause}; put a value that holds ': ' or brackets in quotes") from None
    if not isinstance(metadata, dict):
        raise ValueError("invalid front matter: write each line as `key: value`, with a space after the colon")
    return metadata


@cache
def _get_parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])
