"""What each term of an article contributes to a digest."""

from typing import NamedTuple

import numpy as np

from headweight.base.arrays import Array, get_parent_indices
from headweight.corpus.queries import Queries
from headweight.corpus.sentences import Sentences
from headweight.summaries.term_features import mark_headline_entries


class TermValues(NamedTuple):
    """One element for each entry of a block."""

    value: Array  # its share of the article's total value
    headline: Array  # its share of the value of the headline's terms, or 0
    first_sentence: Array  # the index of the first sentence that has it


def compute_term_values(queries: Queries, sentences: Sentences, value: Array) -> TermValues:
    """Normalize the term weights `value` within each article."""

    def normalize(weights: Array) -> Array:
        totals = np.bincount(queries.entry_article, weights)
        return weights / np.maximum(totals, 1e-9)[queries.entry_article]

    value = np.maximum(value, 0)
    first_sentence = np.full(len(value), len(sentences.start))
    np.minimum.at(first_sentence, sentences.mentions, get_parent_indices(sentences.mention_starts))
    return TermValues(normalize(value), normalize(np.sqrt(value) * mark_headline_entries(queries)), first_sentence)
