"""Remove from bodies the text that reveals a headline."""

import re
from collections.abc import Container

import pyarrow as pa
import pyarrow.compute as pc

from headweight.corpus.analyze import split_into_blocks
from headweight.text.line_breaks import BULLETS
from headweight.text.roles import BOILERPLATE, FRAGMENT, sentence_roles
from headweight.text.sentences import split_sentences

_LINK_LIST_HEADING = re.compile(
    "関連(?:する|した)?(?:記事|ニュース|リンク|情報|サイト|ページ|エントリ)|[あ合併]わせて読|こちらの記事も|バックナンバー"
    "|(?:おすすめ|オススメ|注目|人気|最新)の?(?:記事|ニュース)|(?:記事|ニュース|情報)を(?:もっと)?(?:見る|みる|読む)"
)
# A shorter headline may well be an ordinary phrase of its body.
_MIN_TITLE_LENGTH = 8
_MAX_HEADING_LENGTH = 40
_DECORATION = BULLETS + " \t\r\u3000"


def remove_leaks(articles: pa.Table) -> pa.ChunkedArray:
    """Return the bodies without link lists, without their own headline, and without lines that are any headline."""
    lines = articles["headline"].drop_null().to_pylist()
    titles = {title for line in lines if len(title := line.strip(_DECORATION)) >= _MIN_TITLE_LENGTH}
    chunks = []
    for block in split_into_blocks(articles.select(["body", "headline"])):
        # Few bodies have a list, and Arrow finds those several times as fast as `re`.
        has_list = pc.match_substring_regex(block["body"], _LINK_LIST_HEADING.pattern)
        rows = zip(*(column.to_pylist() for column in (*block.columns, has_list)), strict=True)
        bodies = [
            _remove_titles(_remove_link_lists(body) if has_links else body, headline, titles)
            for body, headline, has_links in rows
        ]
        chunks.append(pa.array(bodies, pa.string()))
    return pa.chunked_array(chunks, pa.string())


def _remove_link_lists(body: str) -> str:
    """Truncate `body` at the first link list after its first quarter, and remove the earlier lists."""
    spans = split_sentences(body)
    roles = sentence_roles(body, spans)
    kept = []
    position = 0
    in_links = False
    for (start, end), role in zip(spans, roles, strict=True):
        is_label = role & BOILERPLATE or (role & FRAGMENT and end - start <= _MAX_HEADING_LENGTH)
        opens = bool(is_label and _LINK_LIST_HEADING.search(body, start, end))
        if opens and start > len(body) / 4:
            body = body[:start]
            break
        in_links = opens or (in_links and bool(role & BOILERPLATE))
        if in_links:
            kept.append(body[position:start])
            position = end
    return "".join(kept) + body[position:]


def _remove_titles(body: str, headline: str | None, titles: Container[str]) -> str:
    """Remove the lines of `body` that are in `titles`, and every occurrence of its own `headline`."""
    body = "\n".join(line for line in body.split("\n") if line.strip(_DECORATION) not in titles)
    title = (headline or "").strip()
    return body.replace(title, "") if len(title) >= _MIN_TITLE_LENGTH else body
