"""All morphemes of some texts, with their part of speech and offsets, for sentence compression."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array, compute_offsets
from headweight.text.lexicon import Lexicon, load_context_features
from headweight.text.normalize import PIECE_LIMIT, normalize
from headweight.text.tagger import NumberPart
from headweight.text.terms import get_token_terms
from headweight.text.tokens import NO_TERM, get_tokenizer

_DECOMPOSED_KANA = re.compile("[ぁ-ヺ][\u3099\u309a]")
INVISIBLE = 0
_CONTEXT_LENGTH = 20


class Morpheme(NamedTuple):
    surface: str
    major: str  # the part of speech, in UniDic's names
    minor: str
    detail: str
    conjugation: str
    form: str


class Morphemes(NamedTuple):
    """Parallel arrays. Offsets count from the start of the first text, with one character between texts."""

    entries: list[str]  # distinct; `parse_morpheme` reads one
    entry: Array
    text: Array
    start: Array
    end: Array
    vocabulary: list[str]
    term: Array  # an index into the vocabulary, or `NO_TERM`


def find_morphemes(texts: list[str], lexicon: Lexicon) -> Morphemes:
    """Analyze `texts`, which must come from `normalize_code_points` and have at most `PIECE_LIMIT` characters each."""
    tokenizer = get_tokenizer(lexicon)
    lines, entry = tokenizer.parse_distinct_lines(texts)
    term, _, part = get_token_terms(tokenizer.build_records(lines, entry), tokenizer)
    tabs, spaces = _locate_tabs_and_spaces(lines)
    spaced = tabs[entry]
    is_word = spaced > 0
    text = (part == NumberPart.END_OF_TEXT).cumsum()[is_word]
    entry = entry[is_word]
    term = term[is_word]
    passed = compute_offsets(spaced[is_word])
    text_starts = compute_offsets(np.fromiter(map(len, texts), np.int64) + 1)
    end = passed[1:] + (text_starts[:-1] - passed[np.searchsorted(text, np.arange(len(texts)))])[text]
    start = end - (tabs - spaces)[entry]
    has_term = term != NO_TERM
    used = pa.array(term[has_term]).dictionary_encode()
    term[has_term] = used.indices.to_numpy()
    vocabulary = list(map(tokenizer.words.__getitem__, used.dictionary.to_numpy().tolist()))
    return Morphemes(lines, entry, text, start, end, vocabulary, term)


def find_covering_morphemes(
    text: str, span: tuple[int, int], lexicon: Lexicon
) -> tuple[tuple[int, int], list[Morpheme]]:
    """Return `span` of `text` widened to token boundaries, and its morphemes. Only the text near it is analyzed."""
    offset = max(span[0] - _CONTEXT_LENGTH, 0)
    codes = normalize_code_points(to_code_points(text[offset : span[1] + _CONTEXT_LENGTH][:PIECE_LIMIT]))
    visible = np.flatnonzero(codes != INVISIBLE)
    morphemes = find_morphemes([from_code_points(codes[visible])], lexicon)
    starts, ends = offset + visible[morphemes.start], offset + visible[morphemes.end - 1] + 1
    covering = np.flatnonzero((starts < span[1]) & (ends > span[0]))
    widened = int(starts[covering].min(initial=span[0])), int(ends[covering].max(initial=span[1]))
    return widened, [parse_morpheme(morphemes.entries[entry]) for entry in morphemes.entry[covering]]


def _locate_tabs_and_spaces(lines: list[str]) -> tuple[Array, Array]:
    """Return, for each of the tagger's `lines`, the offset of its tab (or -1) and its count of leading spaces."""
    tabs = [line.find("\t") for line in lines]
    spaces = [len(line) - len(line.lstrip(" ")) for line in lines]
    return np.array(tabs, np.int64), np.array(spaces, np.int64)


@lru_cache(maxsize=1 << 17)
def parse_morpheme(entry: str) -> Morpheme:
    surface, _, context = entry.partition("\t")
    return Morpheme(surface.lstrip(" "), *_get_grammar(context))


@cache
def _get_grammar(context: str) -> tuple[str, str, str, str, str]:
    features = load_context_features("left")[int(context.lstrip("?") or 0)]
    major, minor, detail, _, conjugation, form, *_ = features.split(",")
    return major, minor, detail, conjugation, form


def to_code_points(text: str) -> Array:
    """Return one code point for each character. A decomposed kana is composed, and an invisible one fills the gap."""
    if "\u3099" in text or "\u309a" in text:
        text = _DECOMPOSED_KANA.sub(lambda kana: unicodedata.normalize("NFC", kana[0]).ljust(2, "\u200b"), text)
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def from_code_points(codes: Array) -> str:
    return codes.astype(np.uint32, copy=False).tobytes().decode("utf-32-le")


def normalize_code_points(codes: Array) -> Array:
    """Normalize `codes` one for one, so that offsets hold. Line breaks and invisible characters become `INVISIBLE`."""
    table = np.bincount(codes).astype(np.uint32)
    present = np.flatnonzero(table)
    table[present] = list(map(_normalize_code_point, present.tolist()))
    return table[codes]


@cache
def _normalize_code_point(code: int) -> int:
    (spelling,) = normalize([chr(code)])
    return code if len(spelling) > 1 else ord(spelling) if spelling else INVISIBLE
