"""The peers of the headline matcher, given headweight's terms: bm25s and scikit-learn's tf-idf cosine."""

from collections.abc import Iterator
from itertools import product

import bm25s
import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from headweight.base.arrays import Array
from headweight.evaluation.dataset import Dataset

Vectors = tuple[csr_array, csr_array]


def iter_peer_vectors(dataset: Dataset) -> Iterator[tuple[str, Vectors]]:
    """Yield each peer under each setting, as vectors of the bodies and the headlines whose dot product is its score."""
    analyzed = dataset.analyzed
    bodies = [
        [term for term, count in zip(terms, counts, strict=True) for _ in range(count)]
        for terms, counts in zip(analyzed["terms"].to_pylist(), analyzed["counts"].to_pylist(), strict=True)
    ]
    headlines = [[term["term"] for term in terms] for terms in analyzed["headline_terms"].to_pylist()]
    for sublinear, with_headlines in product((True, False), repeat=2):
        vectorizer = TfidfVectorizer(analyzer=list, sublinear_tf=sublinear)
        vectorizer.fit(bodies + headlines * with_headlines)
        yield "scikit-learn cosine", (vectorizer.transform(bodies), vectorizer.transform(headlines))
    for k1, b in product((1.2, 2.0, 4.0), (0.75, 1.0)):
        index = bm25s.BM25(k1=k1, b=b)
        index.index(bodies, show_progress=False)
        scores = index.scores
        weights = csr_array(
            (scores["data"], scores["indices"], scores["indptr"]), (len(scores["indptr"]) - 1, len(bodies))
        )
        numbers = [[index.vocab_dict[term] for term in terms if term in index.vocab_dict] for terms in headlines]
        rows = np.repeat(np.arange(len(numbers)), list(map(len, numbers)))
        for power in (0.5, 1.0):  # 1 is the mean over a headline's terms
            share = np.array([len(terms) for terms in headlines])[rows] ** -power
            queries = csr_array((share, (rows, np.concatenate(numbers).astype(int))), (len(bodies), weights.shape[0]))
            yield "bm25s", (weights.T.tocsr(), queries)


def predict_with_peer(vectors: Vectors, articles: Array, candidates: Array) -> Array:
    """Return the row in `candidates` of the best headline for each row in `articles`."""
    bodies, headlines = vectors
    return np.asarray(candidates[(bodies[articles] @ headlines[candidates].T).toarray().argmax(axis=1)])
