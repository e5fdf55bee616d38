"""Marking and truncating text for display. Offsets are code points, so marks are applied here and not in a script."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.arrays import Array
from headweight.text.tagger import Kind

MAX_BODY_CHARS = 50_000
MAX_LINE_CHARS = 400
Span = tuple[int, int]


class TextSegment(NamedTuple):
    text: str
    marks: str  # the names of the spans that cover it, as an HTML class


def split_by_marks(text: str, **marks: Iterable[Span]) -> list[TextSegment]:
    """Split `text` wherever the set of covering marks changes. Spans may overlap, and may run past the end."""
    coverage: dict[str, Array] = {}
    for name, spans in marks.items():
        for start, end in spans:
            coverage.setdefault(name, np.zeros(len(text), np.bool_))[max(start, 0) : max(end, 0)] = True
    cuts = {0, len(text)}.union(*((np.flatnonzero(np.diff(mask)) + 1).tolist() for mask in coverage.values()))
    return [
        TextSegment(text[start:end], " ".join(name for name, mask in coverage.items() if mask[start]))
        for start, end in pairwise(sorted(cuts))
    ]


def truncate(line: str, max_chars: int = MAX_LINE_CHARS) -> str:
    """Cut `line` to `max_chars` characters, and add an ellipsis if it was longer."""
    return line if len(line) <= max_chars else line[:max_chars] + "…"


def extract_snippet(text: str, spans: Sequence[Span], mark: str, max_chars: int = MAX_LINE_CHARS) -> list[TextSegment]:
    """Return up to `max_chars` characters of `text` that include the first of `spans`, with the spans marked."""
    first_start, first_end = min(spans, default=(0, 0))
    offset = 0 if first_end <= max_chars else max(0, first_start - max_chars // 3)
    shifted = [(start - offset, min(end - offset, max_chars)) for start, end in spans]
    segments = split_by_marks(truncate(text[offset:], max_chars), **{mark: shifted})
    return [TextSegment("…", ""), *segments] if offset else segments


def select_informative_terms(terms: pa.Array, kinds: Array) -> Array:
    """Return a mask of the terms worth listing alone: not verbs, numbers, hiragana words or single characters."""
    is_trivial = np.asarray(pc.match_substring_regex(terms, r"^(.|[ぁ-ゖー]+|[0-9.]+)$"))
    return (kinds != Kind.PREDICATE) & (kinds != Kind.NUMBER) & ~is_trivial  # type: ignore[no-any-return]
