"""Theme-oriented term weights (Watanabe, Kimura, Hisamitsu and Kinukawa): four weightings by four views."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from headweight.base.arrays import Array
from headweight.base.jit import compile_kernel, register_jit_helper
from headweight.base.settings import View, Weighting
from headweight.scoring.hypergeometric import compute_tail_surprisal


class Counts(NamedTuple):
    """The counts of each term w in a set of documents X, as parallel arrays."""

    term_frequency: Array  # tf(w|X)
    document_frequency: Array  # N(X|w)
    terms: Array  # |X|
    documents: Array  # N(X)
    smart_shares: Array | None = None  # the sum of `compute_document_smart_shares` over X's documents


def compute_idf(population: Counts) -> Array:
    """Return log(N(P) / N(P|w))."""
    return np.log(population.documents / population.document_frequency)


def compute_tfidf(sample: Counts, population: Counts) -> Array:
    """Return tf(w|S) log(N(P) / N(P|w))."""
    return sample.term_frequency * compute_idf(population)


def compute_tf_ratio(sample: Counts, population: Counts) -> Array:
    """Return tf(w|S) / tf(w|P)."""
    return sample.term_frequency / population.term_frequency


def compute_smart(sample: Counts, population: Counts) -> Array:
    """Return the sample's `smart_shares` times the population's idf."""
    return sample.smart_shares * compute_idf(population)


def compute_hgs(sample: Counts, population: Counts) -> Array:
    """Return -log Pr[X >= tf(w|S)], where X is hypergeometric: |S| draws from the |P| terms."""
    counts = (sample.term_frequency, sample.terms, population.term_frequency, population.terms)
    return compute_tail_surprisal(*(np.asarray(values, np.int64) for values in counts))


WEIGHTINGS: dict[Weighting, Callable[[Counts, Counts], Array]] = {
    "tfidf": compute_tfidf,
    "tf-ratio": compute_tf_ratio,
    "smart": compute_smart,
    "hgs": compute_hgs,
}


def compute_theme_weights(weighting: Weighting, view: View, article: Counts, similar: Counts, corpus: Counts) -> Array:
    """Return `weighting` for the sample and population that `view` selects. docs/methods.md defines both."""
    weigh = WEIGHTINGS[weighting]
    if view == "mixed":
        return weigh(similar, corpus) + weigh(article, similar)
    return weigh(*{"plain": (article, corpus), "common": (similar, corpus), "distinct": (article, similar)}[view])


@register_jit_helper
def compute_document_smart_shares(counts: Array) -> Array:
    """Return 1 + log tf for each of one document's `counts`, divided by the mean of those values."""
    shares = np.empty(len(counts))
    total = 0.0
    for i in range(len(counts)):
        shares[i] = 1 + np.log(counts[i])
        total += shares[i]
    for i in range(len(counts)):
        shares[i] *= len(counts) / total
    return shares


@compile_kernel
def compute_smart_shares(starts: Array, counts: Array) -> Array:
    """Apply `compute_document_smart_shares` to each document, given their offsets `starts`."""
    shares = np.empty(len(counts))
    for document in range(len(starts) - 1):
        for i, share in enumerate(compute_document_smart_shares(counts[starts[document] : starts[document + 1]])):
            shares[starts[document] + i] = share
    return shares
