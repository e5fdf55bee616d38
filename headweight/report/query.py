"""Parsing a search query into words, and marking those words in an article. `assets/search.js` does the same."""

import re
import unicodedata
from bisect import bisect_right
from itertools import pairwise
from typing import Any, NamedTuple

from headweight.report.articles import Article
from headweight.report.text import Span, TextSegment, extract_snippet
from headweight.text.folding import decode_code_points, fold, fold_strings
from headweight.text.lexicon import Lexicon
from headweight.text.morphemes import find_morphemes, parse_morpheme
from headweight.text.normalize import normalize

SATURATION = 1.2  # BM25's k1
PHRASE_WEIGHT = 0.5
_SNIPPET_CHARS = 110
_MAX_SNIPPET_SOURCE_CHARS = 50_000
_CHUNK = re.compile(r'"([^"]+)"|\S+')
_LIGATURE = re.compile("[℀-⅏Ⅰ-ⅿ㈠-㏿]")
# 3ヶ所, 3カ所, 3か所 and 3箇所 are one word, and so are 霞ヶ関 and 霞が関.
_INFIX_SPELLINGS = "ケカかが箇個"
_INFIX = re.compile(f"(?<=[0-9一-鿿])[{_INFIX_SPELLINGS}](?=[一-鿿])")
_SEPARATOR_POSITION = re.compile(r"(?<=\d)(?=(\d{3})+(?!\d))")
_FUNCTION_WORDS = ("助詞", "助動詞", "補助記号", "空白")


class QueryWord(NamedTuple):
    """A word of a query: its term in the corpus's index, its folded spellings, and the pattern that marks it."""

    term: str
    spellings: list[str]
    pattern: re.Pattern[str]


class Query(NamedTuple):
    """An article must have all the `words`. It ranks higher if it has `phrases`, which are runs of them as typed."""

    words: list[QueryWord]
    phrases: list[QueryWord]


class SearchMatch(NamedTuple):
    """Where a query's words are in one article."""

    headline_spans: list[Span]
    snippet: list[TextSegment]


def parse_query(text: str, lexicon: Lexicon) -> Query:
    """Split `text` into content words. Text in double quotes, and an ASCII string such as an id, stay whole."""
    words: dict[str, str] = {}
    phrases = []
    for match in _CHUNK.finditer(" ".join(normalize(text.split()))):
        chunk = match[1] or match[0]
        if match[1] or chunk.isascii() or len(chunk) > 200:
            chunk = match[1] or re.sub(r"^\W+|\W+$", "", chunk) or chunk
            chunk_words = {chunk: chunk}
        else:
            chunk_words = _split_words(chunk, lexicon) or {chunk: chunk}
        words |= chunk_words
        if len(chunk_words) > 1:
            phrases.append(_build_word(chunk, chunk))
    return Query([word for item in words.items() if (word := _build_word(*item)).spellings], phrases)


def find_match(article: Article, query: Query) -> SearchMatch:
    """Locate the words in the headline, and choose the sentence of the body that has the most of them."""
    body = article.body[:_MAX_SNIPPET_SOURCE_CHARS]
    headline_spans, body_spans = _find_spans([article.headline or "", body], query)
    starts = [0, *(match.end() for match in re.finditer("[。\n]+", body)), len(body)]
    words_by_sentence: dict[int, set[int]] = {}
    for start, _, word_index in sorted(body_spans):
        words_by_sentence.setdefault(bisect_right(starts, start) - 1, set()).add(word_index)
    best = max(words_by_sentence, key=lambda sentence: len(words_by_sentence[sentence]), default=0)
    first, last = starts[best : best + 2]
    spans = [(start - first, end - first) for start, end, _ in body_spans if first <= start < last]
    snippet = extract_snippet(body[first:last].rstrip(), spans, "match", _SNIPPET_CHARS)
    return SearchMatch([span[:2] for span in headline_spans], snippet)


def expand_ligatures(text: str) -> str:
    """Spell out characters such as ㌔ and ㈱, which folding leaves alone."""
    return _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


def export_search_settings() -> dict[str, Any]:
    """Return the constants that `assets/search.js` shares with this module."""
    characters = [*map(chr, range(0x4E00, 0xA000)), *"﨑𠮷ヶヵ〜―‐−・"]
    pairs = zip(characters, fold_strings(characters), strict=True)
    return {
        "variants": {character: folded for character, folded in pairs if character != folded},
        "infix": _INFIX.pattern,
        "infix_spellings": _INFIX_SPELLINGS,
        "saturation": SATURATION,
        "phrase_weight": PHRASE_WEIGHT,
    }


def _split_words(chunk: str, lexicon: Lexicon) -> dict[str, str]:
    """Map each content word of `chunk` to its term. A number keeps its unit."""
    morphemes = find_morphemes([chunk], lexicon)
    words: list[list[str]] = []
    is_in_number = False
    for entry, term_index in zip(morphemes.entry, morphemes.term, strict=True):
        surface, major, minor, *_ = parse_morpheme(morphemes.entries[entry])
        term = morphemes.vocabulary[term_index] if term_index >= 0 else None
        if is_in_number and term is None and (major in ("名詞", "接尾辞") or surface in ",."):
            words[-1][0] += surface
            continue
        is_in_number = minor == "数詞"
        is_light = minor == "非自立可能" or major == "接尾辞"
        if (
            major not in _FUNCTION_WORDS
            and any(map(str.isalnum, surface))
            and not (is_light and "ぁ" <= surface < "ァ")
        ):
            words.append([surface, term or surface])
    return {surface.rstrip(",."): term for surface, term in words}


def _build_word(surface: str, term: str) -> QueryWord:
    folded, folded_term = fold_strings([surface, term])
    plain = re.sub(r"(?<=\d),(?=\d)", "", folded)
    spellings = {folded, plain, _SEPARATOR_POSITION.sub(",", plain)}
    spellings |= {_INFIX.sub(infix, spelling) for spelling in spellings for infix in _INFIX_SPELLINGS}
    # The index finds a verb in any inflection, so its stem is marked too.
    stem = folded_term[:-1] if re.fullmatch("[一-鿿].*[ぁ-ん]", folded_term) else ""
    alternatives = filter(None, [*sorted(spellings), folded_term, stem])
    return QueryWord(term, sorted(spellings - {""}), re.compile("|".join(map(re.escape, alternatives))))


def _find_spans(texts: list[str], query: Query) -> list[list[tuple[int, int, int]]]:
    """Return each text's matches as (start, end, index of the word), in the offsets of the unfolded text."""
    folded = fold(texts)
    joined = decode_code_points(folded.code)
    bounds = zip(folded.source_starts.tolist(), pairwise(folded.starts.tolist()), strict=False)
    source = folded.source.item
    return [
        [
            (source(match.start()) - offset, source(match.end() - 1) + 1 - offset, word_index)
            for word_index, word in enumerate(query.words)
            for match in word.pattern.finditer(joined, start, end)
        ]
        for offset, (start, end) in bounds
    ]
