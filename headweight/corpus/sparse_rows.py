"""Sparse rows of term counts, and the kernels that read them."""

from typing import NamedTuple

import numpy as np

from headweight.base.arrays import Array
from headweight.base.jit import compile_kernel, find_lower_bound, get_scratch_array, prefetch, register_jit_helper
from headweight.scoring.theme_weights import compute_document_smart_shares

# Sums over Ds are kept in fixed point, so that they do not depend on how Ds falls into shards.
SMART_SCALE = 2.0**40
VOTE_SCALE = 2.0**16


class SparseRows(NamedTuple):
    """A CSR matrix of documents by term ids. The order within a row never depends on the term ids."""

    starts: Array
    term: Array
    value: Array


class RowPairs(NamedTuple):
    """For each query, a list of a shard's rows, in CSR form."""

    starts: Array
    row: Array


@compile_kernel
def compute_inverse_norms(rows: SparseRows, idf: Array) -> Array:
    """One over the length of each row's tf-idf vector; 0 for an empty vector."""
    inverses = np.zeros(len(rows.starts) - 1)
    for row in range(len(inverses)):
        square = 0.0
        for i in range(rows.starts[row], rows.starts[row + 1]):
            square += (rows.value[i] * idf[rows.term[i]]) ** 2
        if square > 0:
            inverses[row] = 1 / np.sqrt(square)
    return inverses


@register_jit_helper
def _prefetch_rows(rows: SparseRows, pairs: RowPairs, pair: int) -> None:
    """Rows are read in no order, so without this the search takes 1.4 times as long, waiting for memory."""
    if pair + 4 < len(pairs.row):
        prefetch(rows.starts, pairs.row[pair + 4])
        row = pairs.row[pair + 2]
        for i in range(rows.starts[row], min(rows.starts[row + 1], rows.starts[row] + 256), 16):
            prefetch(rows.term, i)
            prefetch(rows.value, i)


def compute_dot_products(queries: SparseRows, pairs: RowPairs, rows: SparseRows, vocabulary_size: int) -> Array:
    """Return the dot product of each query with each of its paired `rows`."""
    return _compute_dot_products(queries, pairs, rows, get_scratch_array(vocabulary_size + 1, np.float64))


@compile_kernel
def _compute_dot_products(queries: SparseRows, pairs: RowPairs, rows: SparseRows, dense: Array) -> Array:
    products = np.empty(len(pairs.row))
    for query in range(len(queries.starts) - 1):
        for i in range(queries.starts[query], queries.starts[query + 1]):
            dense[queries.term[i]] = queries.value[i]
        dense[-1] = 0.0  # Unseen terms share the last number.
        for pair in range(pairs.starts[query], pairs.starts[query + 1]):
            _prefetch_rows(rows, pairs, pair)
            row = pairs.row[pair]
            product = 0.0
            for i in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
                product += dense[np.uint32(rows.term[i])] * rows.value[i]
            products[pair] = product
        for i in range(queries.starts[query], queries.starts[query + 1]):
            dense[queries.term[i]] = 0.0
    return products


def sum_rows(
    queries: SparseRows, pairs: RowPairs, votes: Array, rows: SparseRows, vocabulary_size: int, with_smart: bool
) -> tuple[Array, Array]:
    """Return, for each query entry, (count, documents, votes) and the SMART share, summed over its paired `rows`."""
    return _sum_rows(queries, pairs, votes, rows, get_scratch_array(vocabulary_size + 1, np.uint32), with_smart)


@compile_kernel
def _sum_rows(
    queries: SparseRows, pairs: RowPairs, votes: Array, rows: SparseRows, entry_indices: Array, with_smart: bool
) -> tuple[Array, Array]:
    # Index 0 stands for every term that the query lacks.
    sums = np.zeros((len(queries.term) + 1, 3), np.int32)
    shares = np.zeros(len(queries.term) + 1 if with_smart else 1, np.int64)
    hit = np.empty(256, np.uint64)
    for query in range(len(queries.starts) - 1):
        for i in range(queries.starts[query], queries.starts[query + 1]):
            entry_indices[queries.term[i]] = i + 1
        entry_indices[-1] = 0
        for pair in range(pairs.starts[query], pairs.starts[query + 1]):
            _prefetch_rows(rows, pairs, pair)
            first, last = rows.starts[pairs.row[pair]], rows.starts[pairs.row[pair] + 1]
            if last - first > len(hit):
                hit = np.empty(2 * (last - first), np.uint64)
            # Listing the hits first avoids a branch that the processor cannot predict.
            hits = 0
            for i in range(np.uint64(first), np.uint64(last)):
                hit[hits] = i
                hits += entry_indices[np.uint32(rows.term[i])] != 0
            for i in hit[:hits]:
                entry_index = entry_indices[rows.term[i]]
                sums[entry_index, 0] += rows.value[i]
                sums[entry_index, 1] += 1
                sums[entry_index, 2] += votes[pair]
            if with_smart:
                for i, share in enumerate(compute_document_smart_shares(rows.value[first:last])):
                    shares[entry_indices[rows.term[first + i]]] += np.int64(share * SMART_SCALE + 0.5)
        for i in range(queries.starts[query], queries.starts[query + 1]):
            entry_indices[queries.term[i]] = 0
    return sums[1:], shares[1:]


@compile_kernel
def take_rows(rows: SparseRows, order: Array) -> tuple[Array, Array, Array]:
    """The rows that `order` names, which may repeat some and leave others out."""
    starts = np.zeros(len(order) + 1, np.int64)
    for position, row in enumerate(order):
        starts[position + 1] = starts[position] + rows.starts[row + 1] - rows.starts[row]
    term = np.empty(starts[-1], np.int32)
    value = np.empty(starts[-1], np.int32)
    for position, row in enumerate(order):
        first, filled = np.uint64(rows.starts[row]), np.uint64(starts[position])
        for i in range(np.uint64(starts[position + 1]) - filled):
            term[filled + i] = rows.term[first + i]
            value[filled + i] = rows.value[first + i]
    return starts, term, value


@compile_kernel
def find_entries(entry_starts: Array, keys: Array, article: Array, query_keys: Array) -> Array:
    """The entry of each wanted key among its article's rising keys, or -1."""
    entries = np.full(len(query_keys), -1)
    for i in range(len(query_keys)):
        end = entry_starts[article[i] + 1]
        entry = find_lower_bound(keys, entry_starts[article[i]], end, query_keys[i])
        if entry < end and keys[entry] == query_keys[i]:
            entries[i] = entry
    return entries
