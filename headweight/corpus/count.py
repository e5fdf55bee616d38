"""Global and document frequencies. They are sums, so each block is counted separately."""

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array, flatten_values
from headweight.corpus.analyze import hash_strings
from headweight.corpus.frequencies import Frequencies, index_frequencies
from headweight.corpus.schemas import FREQUENCIES, KEYED


def count_terms(block: pa.RecordBatch) -> pa.RecordBatch:
    """Return the `FREQUENCIES` of an `ANALYZED` block."""
    return _sum_by_term(block["terms"].flatten(), flatten_values(block["counts"]), None)


def sum_frequencies(parts: list[pa.RecordBatch]) -> pa.RecordBatch:
    """Sum batches of `FREQUENCIES` to one row for each term."""
    term, global_frequency, document_frequency = pa.concat_batches(parts).columns
    return _sum_by_term(term.dictionary_encode(), global_frequency.to_numpy(), document_frequency.to_numpy())


def build_frequencies(table: pa.Table | pa.RecordBatch, documents: int) -> Frequencies:
    """Index the `FREQUENCIES` of a whole corpus of `documents` articles."""
    return index_keyed_frequencies(hash_frequency_terms(table), documents)


def hash_frequency_terms(table: pa.Table | pa.RecordBatch) -> pa.RecordBatch:
    """Return `FREQUENCIES` as `KEYED`, with each term replaced by its hash."""
    counts = (np.asarray(table[name], np.int64) for name in KEYED.names[1:])
    return pa.record_batch([hash_strings(table["term"].to_pylist()), *counts], KEYED)


def index_keyed_frequencies(table: pa.RecordBatch, documents: int) -> Frequencies:
    """Like `build_frequencies`, for a table whose terms are already hashed."""
    keys, term_frequency, document_frequency = (column.to_numpy() for column in table.columns)
    return index_frequencies(keys, term_frequency, document_frequency, documents)


def _sum_by_term(terms: pa.DictionaryArray, counts: Array, documents: Array | None) -> pa.RecordBatch:
    term = terms.indices.to_numpy().astype(np.intp)
    size = len(terms.dictionary)
    totals = [np.bincount(term, weights, size).astype(np.int64) for weights in (counts, documents)]
    return pa.record_batch([terms.dictionary, *totals], FREQUENCIES).filter(totals[0] > 0)
