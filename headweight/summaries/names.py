"""Expands terms to whole names for display: the dictionary splits ライブドア into ライブ and ドア."""

import re
from functools import lru_cache
from itertools import chain

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array, compute_offsets, get_parent_indices
from headweight.base.ranking import get_local_indices, select_top_candidates
from headweight.summaries.term_features import find_word_entries
from headweight.text.lexicon import Lexicon
from headweight.text.morphemes import Morphemes, find_morphemes, parse_morpheme
from headweight.text.normalize import normalize, split_into_pieces

# A text becomes a letter for each word, and a name is a pattern of those.
_KATAKANA, _FOREIGN, _LATIN, _PERSON, _PROPER, _NOUN, _ORGANIZATION, _SUFFIX, _DIGITS, _DOT, _HYPHEN, _SPACE, _OTHER = (
    "KFLHPnbsd.- _"
)
_NAME = re.compile(
    r"[KFLP][KFLHPn]{0,3}?b+|Hn?b+"  # 青山学院大学, 宮城県
    r"|(?:K+\.?)?F[KF]*(?:\.[KF]+)+|K+\.F[KF]*"  # トム・クルーズ
    r"|L(?:[Ld]|-[Ld]| L)+|[KF]{2,}|H[HF]+|P[KF]+"
    r"|[KFPn][bs]+|s{2,}"  # 授賞式, 口蹄疫
)
_ENDS_A_NAME = re.compile(
    "[都道府県市区町村郡州島湾川山駅線港省庁党]|諸島|半島|空港|大学|学院|高校|病院|銀行|電力|電機|電鉄|鉄道|航空|工業|製薬|商事|物産"
    "|証券|新聞|協会|連盟|機構|地裁|高裁|地検|県警"
)
# One kanji that belongs to the noun before it, unlike those that only count it or place it in time.
_JOINING_KANJI = re.compile("(?![氏等中後前時内側間約同各両全的])[一-鿿]")
_IN_KATAKANA = re.compile("[ァ-ヺー]+")
_IN_LATIN = re.compile("[A-Za-z]+")
_MAX_NAME_CHARS = 24


def expand_terms_to_names(block: pa.RecordBatch, lexicon: Lexicon) -> pa.StringArray:
    """Return, for each entry, the name that holds most occurrences of its term, or else the term."""
    text, words, article = tokenize_bodies(block["body"].to_pylist(), lexicon)
    entry = find_word_entries(block, words, article)
    letters = np.array([ord(_classify_word(line)) for line in words.entries], np.uint8)[words.entry]
    first, last = find_word_spans(words, letters, _NAME, 0)
    start, end = words.start[first], words.end[last]
    names = pa.array([text[left:right] for left, right in zip(start.tolist(), end.tolist(), strict=True)], pa.string())

    parts = compute_offsets(last - first + 1)
    name = get_parent_indices(parts)
    named = entry[first[name] + get_local_indices(parts)]
    name, named = name[named >= 0], named[named >= 0]
    terms = block["terms"].flatten().dictionary_decode()
    is_shown = 2 * np.bincount(named, minlength=len(terms)) > np.bincount(entry[entry >= 0], minlength=len(terms))
    is_shown[entry[(letters == ord(_PERSON)) & (entry >= 0)]] = True

    # The most frequent name wins, then the shortest, then the first.
    spelling = names.dictionary_encode().indices.to_numpy()
    _, occurrences, counts = np.unique(named << 32 | spelling[name], return_index=True, return_counts=True)
    occurrences = occurrences[np.lexsort((occurrences, (end - start)[name[occurrences]], -counts, named[occurrences]))]
    best = occurrences[(np.diff(named[occurrences], prepend=-1) != 0) & is_shown[named[occurrences]]]
    shown = np.arange(len(terms))
    shown[named[best]] = len(terms) + name[best]
    return pa.concat_arrays([terms, names]).take(shown)


def select_top_names(article: Array, names: pa.Array, weights: Array, top: int) -> pa.RecordBatch:
    """Return each article's `top` distinct `names` as `article`, `term` and `weight`, by their heaviest entry."""
    weighted = pa.table({"article": article, "term": names, "weight": weights})
    merged = weighted.group_by(["article", "term"], use_threads=False).aggregate([("weight", "max")])
    columns = [merged[name].combine_chunks() for name in ("article", "term", "weight_max")]
    return select_top_candidates(pa.record_batch(columns, weighted.schema), "weight", top, tie="term")


def tokenize_bodies(bodies: list[str], lexicon: Lexicon) -> tuple[str, Morphemes, Array]:
    """Return the normalized bodies as one text, its words, and the article of each tokenized piece."""
    lines = [(article, line) for article, body in enumerate(bodies) for line in body.splitlines()]
    normalized = zip(lines, normalize([line for _, line in lines]), strict=True)
    pieces = [(article, piece) for (article, _), line in normalized for piece in split_into_pieces(line)]
    texts = [piece for _, piece in pieces]
    words = find_morphemes(texts, lexicon)
    return "\n".join(texts), words, np.array([article for article, _ in pieces], np.int64)


def find_word_spans(words: Morphemes, letters: Array, pattern: re.Pattern[str], group: int) -> tuple[Array, Array]:
    """Return the first and last word of `group` in each match of `pattern`, in a text of the words' `letters`."""
    # A space or the end of a text separates two words, and gets a letter of its own.
    index = np.arange(len(letters)) + np.cumsum(words.start > np.roll(words.end, 1))
    spaced = np.full(index.max(initial=0) + 1, ord(_SPACE), np.uint8)
    spaced[index] = letters
    spans = chain.from_iterable(match.span(group) for match in pattern.finditer(spaced.tobytes().decode()))
    first, end = np.searchsorted(index, np.fromiter(spans, np.int64)).reshape(-1, 2).T
    first, last = first[end > first], end[end > first] - 1
    is_name = (words.end[last] - words.start[first] <= _MAX_NAME_CHARS) & (words.text[first] == words.text[last])
    return first[is_name], last[is_name]


@lru_cache(maxsize=1 << 17)
def _classify_word(entry: str) -> str:
    word = parse_morpheme(entry)
    if _IN_KATAKANA.fullmatch(word.surface):
        return _FOREIGN if word.minor == "固有名詞" or "\t?" in entry else _KATAKANA
    if _IN_LATIN.fullmatch(word.surface):
        return _LATIN
    if word.detail == "人名":
        return _PERSON
    if _ENDS_A_NAME.fullmatch(word.surface):
        return _ORGANIZATION
    if word.minor == "固有名詞":
        return _PROPER
    if word.surface.isdecimal():
        return _DIGITS
    if word.minor in ("普通名詞", "名詞的") and _JOINING_KANJI.fullmatch(word.surface) and "助数詞" not in word.detail:
        return _SUFFIX
    if word.minor == "普通名詞" and len(word.surface) > 1 and word.detail != "副詞可能":
        return _NOUN
    return {"・": _DOT, "-": _HYPHEN}.get(word.surface, _OTHER)
