"""Full-text search of the archive, ranked by BM25.

The tokenizer splits a query into words, and the corpus's index gives each word's rarity and finds inflected verbs
and respelled numbers. The folded text is scanned as well, so that a word is also found inside a compound.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array
from headweight.base.jit import compile_kernel, register_jit_helper
from headweight.base.settings import NeighborSettings
from headweight.corpus.analyze import hash_strings
from headweight.local.corpus import Corpus
from headweight.report.query import PHRASE_WEIGHT, SATURATION, Query, QueryWord, expand_ligatures
from headweight.text.folding import fold

_LENGTH_WEIGHT = 0.75
_ZERO, _NINE, _COMMA = map(ord, "09,")


class TextBuffer(NamedTuple):
    """Folded texts end to end, with 16 bits for each character."""

    units: Array
    starts: Array

    def count_occurrences(self, spellings: Sequence[str], mask: Array, whole_numbers: bool = True) -> Array:
        """Count the folded `spellings` in each text selected by `mask`. With `whole_numbers`, 500 is not in 3,500."""
        counts = np.zeros(len(mask), np.int32)
        for spelling in spellings if len(self.units) else ():
            units = _narrow_code_points(np.frombuffer(spelling.encode("utf-32-le"), np.int32))
            counts += _count_word(self.units, self.starts, units, mask, whole_numbers and "0" <= spelling[0] <= "9")
        return counts


def build_text_buffer(texts: Sequence[str]) -> TextBuffer:
    """Fold `texts` for `count_occurrences`."""
    folded = fold(list(map(expand_ligatures, texts)))
    return TextBuffer(_narrow_code_points(folded.code), folded.starts)


class SearchIndex:
    """Scores the articles of one store version. Rows are in the order of `ids`."""

    def __init__(
        self,
        ids: list[str],
        headlines: pa.ChunkedArray,
        bodies: list[TextBuffer],
        labels: list[str],
        corpus: Corpus,
        neighbors: NeighborSettings,
    ) -> None:
        """`bodies` has a buffer for each block, and `labels` has each article's id and kept columns as one string."""
        self._headlines = build_text_buffer(headlines.fill_null("").to_pylist())
        self._labels = build_text_buffer(labels)
        self._bodies = bodies
        self._block_starts = np.cumsum([0, *(len(block.starts) - 1 for block in bodies)])
        lengths = np.concatenate([[], *(np.diff(block.starts) for block in bodies)])
        self._length_factor = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths * len(ids) / max(lengths.sum(), 1)
        self._frequencies = corpus.frequencies
        self._postings = corpus.get_postings(neighbors)
        self._row_by_shard_row = np.argsort(corpus.shard.find_rows(hash_strings(ids)))

    def score(self, query: Query, mask: Array) -> tuple[Array, Array]:
        """Return the rows of `mask` that have every word, as a mask, and each row's score."""
        scores = np.zeros(len(mask))
        term_ids = self._frequencies.lookup_term_ids(hash_strings([word.term for word in query.words]))
        document_counts = self._frequencies.document_frequency[term_ids]
        # A lone character that is no term, such as a suffix, is common and not rare.
        is_affix = (document_counts == 0) & np.array([len(word.term) == 1 for word in query.words])
        idf = np.log(1 + len(mask) / (1 + np.where(is_affix, len(mask), document_counts)))
        # The rarest word goes first, and leaves the fewest bodies to scan for the others.
        for index in np.argsort(-idf, kind="stable"):
            word = query.words[index]
            weights = self._weigh_matches(word, mask, term_ids[index])
            mask = mask & ((weights > 0) | (self._labels.count_occurrences(word.spellings, mask, False) > 0))
            scores += idf[index] * weights
        for phrase in query.phrases:
            scores += PHRASE_WEIGHT * idf.sum() * self._weigh_matches(phrase, mask)
        return mask, scores

    def _weigh_matches(self, word: QueryWord, mask: Array, term_id: int | None = None) -> Array:
        """Return BM25's saturated count in the body, plus 1 if the headline has the word."""
        counts = np.zeros(len(mask))
        for block, (start, end) in zip(self._bodies, pairwise(self._block_starts), strict=True):
            if mask[start:end].any():
                counts[start:end] = block.count_occurrences(word.spellings, mask[start:end])
        if term_id is not None:
            start, end = self._postings.starts[term_id : term_id + 2]
            rows = self._row_by_shard_row[self._postings.row[start:end]]
            counts[rows] = np.maximum(counts[rows], 1)
        counts /= self._length_factor
        weights: Array = counts / (counts + SATURATION) + (self._headlines.count_occurrences(word.spellings, mask) > 0)
        return weights


def _narrow_code_points(code_points: Array) -> Array:
    """Hash the supplementary planes into the range of surrogates, which no text holds."""
    units = code_points.astype(np.uint16)
    supplementary = np.flatnonzero(code_points > 0xFFFF)
    units[supplementary] = 0xD800 + code_points[supplementary] % 0x7F7
    return units


@compile_kernel
def _count_word(units: Array, starts: Array, word: Array, mask: Array, is_number: bool) -> Array:
    counts = np.zeros(len(mask), np.int32)
    for row in range(len(mask)):
        if mask[row] and starts[row + 1] - starts[row] >= len(word):
            text = units[starts[row] : starts[row + 1]]
            counts[row] = _count_matching_ends(text, word)
            if counts[row] and (len(word) > 2 or is_number):
                counts[row] = _count_exact(text, word, is_number)
    return counts


@register_jit_helper
def _count_matching_ends(text: Array, word: Array) -> int:
    """Count the offsets where the first and last units match. The loop has no branch, so that it vectorizes."""
    first = word[0]
    last = word[-1]
    ends = text[len(word) - 1 :]
    count = np.int32(0)
    for index in range(len(ends)):
        count = np.int32(count + np.int32((text[index] == first) & (ends[index] == last)))
    return int(count)


@register_jit_helper
def _count_exact(text: Array, word: Array, is_number: bool) -> int:
    count = 0
    for start in range(len(text) - len(word) + 1):
        length = 0
        while length < len(word) and text[start + length] == word[length]:
            length += 1
        if length == len(word):
            before = start - 2 if start > 1 and text[start - 1] == _COMMA else start - 1
            count += not (is_number and before >= 0 and _ZERO <= text[before] <= _NINE)
    return count
