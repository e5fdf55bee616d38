"""Score any ranking of sentences at an exact length, so that no method gains by exceeding it."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np

from headweight.base.arrays import Array, compute_offsets
from headweight.corpus.sentences import Sentences
from headweight.evaluation.references import mark_gold_sentences
from headweight.evaluation.rouge import Hits, ReferenceIndex

# Sentences are taken in rank order until the length is reached. `rank` then truncates the last one taken;
# `reading` sorts them into reading order and truncates the end.
Truncation = Literal["rank", "reading"]


@dataclass(frozen=True)
class RankingScorer:
    """The sentences and references of some articles. A score is NaN for an article without references."""

    bodies: list[str]
    sentences: Sentences
    references: ReferenceIndex
    gold: list[list[str]]
    _prefix_grams: dict[tuple[int, int], Array] = field(default_factory=dict, init=False)

    @cached_property
    def texts(self) -> list[str]:
        return self._get_prefixes(np.arange(len(self.sentences.start)), self.sentences.length)

    def count_kept_characters(self, order: Array, ratio: float, truncation: Truncation = "rank") -> Array:
        """Return how many characters of each sentence a summary of `ratio` of its article keeps, under `order`."""
        length = self.sentences.length
        budget = np.ceil(np.round(ratio * self.sum_by_article(length), 6)).astype(np.int64)
        kept = self._fill_budget(order, length, budget)
        return kept if truncation == "rank" else self._fill_budget(np.arange(len(order)), length * (kept > 0), budget)

    def compute_rouge(self, kept: Array) -> Array:
        """Return ROUGE-1 and ROUGE-2 recall for the `kept` prefix of each sentence."""
        whole = kept == self.sentences.length
        partial = np.flatnonzero((kept > 0) & ~whole)
        in_whole = self._hits.gram[whole[self._hits.text]]
        return self.references.compute_recall(
            np.concatenate([in_whole, *self._find_prefix_grams(partial, kept[partial])])
        )

    def compute_sentence_f(self, kept: Array) -> Array:
        """Return the F-measure against the gold sentences. A truncated sentence counts for its `kept` share."""
        share = kept / self.sentences.length
        found, taken, expected = map(self.sum_by_article, (share * self._gold, share, self._gold))
        return 2 * found / np.where(expected > 0, taken + expected, np.nan)  # type: ignore[no-any-return]

    def sum_by_article(self, values: Array) -> Array:
        """Sum `values`, one for each sentence, within each article."""
        return np.bincount(self.sentences.article, values, len(self.bodies))

    @cached_property
    def _hits(self) -> Hits:
        return self.references.find_hits(self.texts, self.sentences.article)

    @cached_property
    def _gold(self) -> Array:
        marks = np.zeros(len(self.texts), np.bool_)
        starts = self.sentences.starts
        for first, last, gold in zip(starts, starts[1:], self.gold, strict=False):
            if gold:
                marks[first:last] = mark_gold_sentences(self.texts[first:last], gold)
        return marks

    def _find_prefix_grams(self, sentences: Array, lengths: Array) -> list[Array]:
        """Return the reference grams in each sentence prefix. Prefixes recur across methods, so they are cached."""
        prefixes = list(zip(sentences.tolist(), lengths.tolist(), strict=True))
        new = np.flatnonzero([prefix not in self._prefix_grams for prefix in prefixes])
        hits = self.references.find_hits(
            self._get_prefixes(sentences[new], lengths[new]), self.sentences.article[sentences[new]]
        )
        grams = hits.gram[np.argsort(hits.text)]
        bounds = pairwise(compute_offsets(np.bincount(hits.text, minlength=len(new))).tolist())
        self._prefix_grams.update(
            (prefixes[index], grams[start:end]) for index, (start, end) in zip(new, bounds, strict=True)
        )
        return [self._prefix_grams[prefix] for prefix in prefixes]

    def _fill_budget(self, order: Array, length: Array, budget: Array) -> Array:
        """Return the characters that each sentence gets when its article's `budget` is spent in `order`."""
        article = self.sentences.article
        before = np.cumsum(length[order]) - length[order]
        kept = np.empty(len(order), np.int64)
        kept[order] = np.clip(budget[article] - (before - before[self.sentences.starts[article]]), 0, length[order])
        return kept

    def _get_prefixes(self, sentences: Array, lengths: Array) -> list[str]:
        columns = (self.sentences.article[sentences], self.sentences.start[sentences], lengths)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return [self.bodies[article][start : start + length] for article, start, length in rows]
