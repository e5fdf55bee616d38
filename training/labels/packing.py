"""Replace corpus text in a label by offsets into its article, and restore it.

The repository holds no text of the corpora. In a packed label, a string that shares two or more consecutive characters
with its article is `{"parts": [...]}`, where a part is a literal string or a `[start, end]` range of `join_text`.
"""

from typing import Any

from training.corpora import Row

# Their values are identifiers, which a loader may filter by without the corpora.
_IDENTIFIER_FIELDS = frozenset({"id", "corpus", "split", "kind", "story_id", "other_id"})
_MIN_MATCH_LENGTH = 2


def join_text(article: Row) -> str:
    """Return all the text of `article`. The body is first, so that offsets into the body need no conversion."""
    return "\n".join([article["body"], article["headline"], *article.get("references", ())])


def pack_value(value: Any, text: str) -> Any:
    """Return the JSON `value` with every substring that also occurs in `text` replaced by its range."""
    if isinstance(value, dict):
        return {key: item if key in _IDENTIFIER_FIELDS else pack_value(item, text) for key, item in value.items()}
    if isinstance(value, list):
        return [pack_value(item, text) for item in value]
    if isinstance(value, str) and (parts := _split_parts(value, text)) not in ([], [value]):
        return {"parts": parts}
    return value


def unpack_value(value: Any, text: str) -> Any:
    """Invert `pack_value`."""
    if isinstance(value, list):
        return [unpack_value(item, text) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"parts"}:
        return "".join(part if isinstance(part, str) else text[part[0] : part[1]] for part in value["parts"])
    return {key: unpack_value(item, text) for key, item in value.items()}


def _split_parts(string: str, text: str) -> list[str | list[int]]:
    """Cover `string` from left to right with its longest matches in `text`, and with literals where there is none."""
    parts: list[str | list[int]] = []
    position = 0
    while position < len(string):
        start = length = 0
        while position + length < len(string):
            if (match_start := text.find(string[position : position + length + 1], start)) < 0:
                break
            start, length = match_start, length + 1
        if length >= _MIN_MATCH_LENGTH:
            parts.append([start, start + length])
            position += length
            continue
        if parts and isinstance(parts[-1], str):
            parts[-1] += string[position]
        else:
            parts.append(string[position])
        position += 1
    return parts
