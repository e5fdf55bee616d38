"""A block of articles with the corpus statistics of their terms: the query side of every search."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array, get_parent_indices
from headweight.corpus.frequencies import Frequencies
from headweight.corpus.shard import Shard, build_body_rows
from headweight.corpus.sparse_rows import RowPairs, SparseRows, sum_rows
from headweight.scoring.theme_weights import Counts, compute_idf


@dataclass(frozen=True)
class Queries:
    """A block's term counts and their corpus counts. An entry is one distinct term of one body.

    Each `Counts` here has a value for each entry.
    """

    block: pa.RecordBatch
    frequencies: Frequencies
    counts: SparseRows
    corpus: Counts
    distinct_terms: Array  # the corpus's vocabulary size, for each article

    def __len__(self) -> int:
        return len(self.block)

    @cached_property
    def entry_article(self) -> Array:
        """The index of each entry's article."""
        return get_parent_indices(self.counts.starts)

    @cached_property
    def article(self) -> Counts:
        """Each entry's counts within its own article."""
        ones = np.ones(len(self.entry_article), np.int64)
        return Counts(self.counts.value, ones, self.block["length"].to_numpy()[self.entry_article], ones)

    @cached_property
    def idf(self) -> Array:
        return compute_idf(self.corpus)

    @cached_property
    def unit_tfidf(self) -> Array:
        """Each entry's tf-idf weight, with each article's vector scaled to length 1."""
        return self.normalize_weights(self.counts.value * self.idf)

    def normalize_weights(self, weights: Array) -> Array:
        """Scale the entries' `weights` so that each article's vector has length 1."""
        return weights / self.compute_norms(weights)[self.entry_article]

    def compute_norms(self, weights: Array) -> Array:
        """Return the length of each article's vector of `weights`, or 1 for an empty vector."""
        norms = np.sqrt(np.bincount(self.entry_article, weights**2, len(self)))
        return np.where(norms > 0, norms, 1)

    def to_weighted_rows(self, weights: Array) -> SparseRows:
        """Return the bodies' rows with `weights` in place of their counts."""
        return self.counts._replace(value=weights)


def build_corpus_queries(block: pa.RecordBatch, frequencies: Frequencies) -> Queries:
    """Return the queries of articles that `frequencies` already counts."""
    counts = build_body_rows(block, frequencies)
    corpus = Counts(
        frequencies.term_frequency[counts.term],
        frequencies.document_frequency[counts.term],
        np.broadcast_to(frequencies.terms, len(counts.term)),
        np.broadcast_to(frequencies.documents, len(counts.term)),
    )
    return Queries(block, frequencies, counts, corpus, np.full(len(block), frequencies.distinct_terms))


def build_draft_queries(block: pa.RecordBatch, frequencies: Frequencies, archive: Shard) -> Queries:
    """Return the queries of articles from outside the corpus.

    Each is counted into the corpus separately, in place of the article in `archive` with its id, if there is one.
    """
    plain = build_corpus_queries(block, frequencies)
    stored_row = archive.find_rows(block["id_key"].to_numpy())
    stored = stored_row >= 0
    term_frequency, document_frequency, terms, documents, _ = plain.corpus
    distinct_terms = plain.distinct_terms.copy()
    if stored.any():
        stored_pairs = RowPairs(np.append(0, np.cumsum(stored)), stored_row[stored].astype(np.int32))
        rows = archive.bodies.counts
        no_votes = np.zeros(len(stored_pairs.row), np.int32)
        sums, _ = sum_rows(plain.counts, stored_pairs, no_votes, rows, frequencies.distinct_terms, False)
        term_frequency = term_frequency - sums[:, 0]
        document_frequency = document_frequency - sums[:, 1]
        terms = terms - (archive.length[stored_row] * stored)[plain.entry_article]
        documents = documents - stored[plain.entry_article]
        for article in np.flatnonzero(stored):
            stored_terms = rows.term[rows.starts[stored_row[article]] : rows.starts[stored_row[article] + 1]]
            distinct_terms[article] -= np.count_nonzero(frequencies.document_frequency[stored_terms] == 1)
    distinct_terms += np.bincount(plain.entry_article[document_frequency == 0], minlength=len(block))
    draft_counts = plain.article
    corpus = Counts(
        term_frequency + draft_counts.term_frequency, document_frequency + 1, terms + draft_counts.terms, documents + 1
    )
    return Queries(block, frequencies, plain.counts, corpus, distinct_terms)
