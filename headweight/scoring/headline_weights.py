"""Term importance for headline identification (Utaka and Yamamura).

A headline's score is the mean of these over its distinct terms; a term that the article lacks adds 0.
"""

import numpy as np

from headweight.base.arrays import Array
from headweight.scoring.theme_weights import Counts, compute_tfidf


def compute_expected_length(article: Counts, corpus: Counts, corpus_size: Array) -> Array:
    """Return equations 2 and 3, tf(w|d) log(N / F(w)) / |d|, where N is `corpus_size`."""
    return article.term_frequency * np.log(corpus_size / corpus.term_frequency) / article.terms  # type: ignore[no-any-return]


def compute_headline_weights(method: str, article: Counts, corpus: Counts, distinct_terms: Array) -> Array:
    """Return f(w, d) for `method`: `tfidf`, `expected-length` or `expected-length-vocab`."""
    if method == "tfidf":
        return compute_tfidf(article, corpus)
    return compute_expected_length(
        article, corpus, distinct_terms if method == "expected-length-vocab" else corpus.terms
    )
