"""ROUGE recall (Lin, 2004) over headweight's own terms, so that Japanese is compared word by word."""

from typing import NamedTuple

import numpy as np

from headweight.base.arrays import Array
from headweight.corpus.analyze import hash_strings
from headweight.text.lexicon import Lexicon
from headweight.text.terms import find_terms

_HASH_MULTIPLIER = np.int64(0x2545F4914F6CDD1D)


class Grams(NamedTuple):
    """The unigrams (`order` 0) and bigrams (`order` 1) of terms in many texts, with the index of each one's text."""

    text: Array
    key: Array
    order: Array


class Hits(NamedTuple):
    """Pairs of a text index and the index of a reference gram that the text contains."""

    text: Array
    gram: Array


class ReferenceIndex(NamedTuple):
    """The distinct grams of each article's references, each weighted by its share of the article's recall."""

    keys: Array  # sorted
    article: Array
    order: Array
    weight: Array
    article_count: int
    lexicon: Lexicon

    def find_hits(self, texts: list[str], article: Array) -> Hits:
        """Find the reference grams in `texts`, where `article` has the index of each text's article."""
        grams = _extract_grams(texts, self.lexicon)
        found, gram = self._find_keys(_combine_keys(article[grams.text], grams.key))
        return Hits(grams.text[found], gram)

    def compute_recall(self, grams: Array) -> Array:
        """Return ROUGE-1 and ROUGE-2 by article for summaries that contain `grams`; NaN without references."""
        cell = self.order * self.article_count + self.article
        is_found = np.zeros(len(self.keys), np.bool_)
        is_found[grams] = True
        recall = np.bincount(cell, self.weight * is_found, 2 * self.article_count)
        return np.where(np.bincount(cell, minlength=len(recall)) > 0, recall, np.nan).reshape(2, -1)

    def compute_term_gains(self, article: Array, term_keys: Array) -> Array:
        """Return what each of `term_keys` would add to the ROUGE-1 of its `article`."""
        gains = np.zeros(len(article))
        found, gram = self._find_keys(_combine_keys(article, term_keys))
        gains[found] = self.weight[gram]
        return gains

    def _find_keys(self, keys: Array) -> tuple[Array, Array]:
        """Return the indices of the `keys` that are reference grams, and the indices of those grams."""
        index = np.searchsorted(self.keys, keys)
        inside = np.flatnonzero(index < len(self.keys))
        found = inside[self.keys[index[inside]] == keys[inside]]
        return found, index[found]


def index_references(references: list[list[str]], lexicon: Lexicon) -> ReferenceIndex:
    """Index each article's `references`. Its recall is the mean, over them, of the share of distinct grams found."""
    article_of = np.repeat(np.arange(len(references)), [len(texts) for texts in references])
    grams = _extract_grams([text for texts in references for text in texts], lexicon)
    _, distinct = np.unique(_combine_keys(grams.text, grams.key), return_index=True)
    text, key, order = (column[distinct] for column in grams)
    article = article_of[text]
    cells, cell, sizes = np.unique(2 * text + order, return_inverse=True, return_counts=True)
    usable = np.bincount(2 * article_of[cells // 2] + cells % 2, minlength=2 * len(references))
    keys, first, gram = np.unique(_combine_keys(article, key), return_index=True, return_inverse=True)
    weight = np.bincount(gram, 1 / sizes[cell] / usable[2 * article + order], len(keys))
    return ReferenceIndex(keys, article[first], order[first], weight, len(references), lexicon)


def _extract_grams(texts: list[str], lexicon: Lexicon) -> Grams:
    found = find_terms(texts, lexicon)
    keys = hash_strings(found.vocabulary)[found.term]
    pairs = np.flatnonzero(found.text[1:] == found.text[:-1])
    return Grams(
        np.append(found.text, found.text[pairs]),
        np.append(keys, keys[pairs] * _HASH_MULTIPLIER + keys[pairs + 1]),
        np.repeat([0, 1], [len(keys), len(pairs)]),
    )


def _combine_keys(parent_index: Array, keys: Array) -> Array:
    """Hash each gram key with the index of its text or article. The arithmetic overflows on purpose."""
    return keys + parent_index.astype(np.int64) * _HASH_MULTIPLIER  # type: ignore[no-any-return]
