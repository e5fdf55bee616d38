"""An inverted index over a shard, and the first, cheap stage of every search."""

from typing import NamedTuple

import numpy as np

from headweight.base.arrays import Array
from headweight.base.jit import compile_kernel, find_lower_bound, get_scratch_array, register_jit_helper
from headweight.corpus.sparse_rows import SparseRows

_LOW_BITS = (1 << 32) - 1


class Postings(NamedTuple):
    """For each term, the rows that contain it, ascending, with the term's weight in each."""

    starts: Array
    row: Array
    weight: Array


class RowRanges(NamedTuple):
    """For each query, the rows that it may return: `[first, last)`, except the row `skipped`."""

    first: Array
    last: Array
    skipped: Array


def build_postings(rows: SparseRows, term_scale: Array, row_scale: Array) -> Postings:
    """Index `rows` by term, with the weights value x `term_scale` x `row_scale`. Zero weights are omitted."""
    return Postings(*_build_postings(rows, term_scale, row_scale))


@compile_kernel
def _build_postings(rows: SparseRows, term_scale: Array, row_scale: Array) -> tuple[Array, Array, Array]:
    starts = np.zeros(len(term_scale) + 2, np.int64)
    for term in rows.term:
        starts[term + 2] += term_scale[term] != 0
    for term in range(len(term_scale)):
        starts[term + 2] += starts[term + 1]
    row_of = np.empty(starts[-1], np.int32)
    weight = np.empty(starts[-1], np.float32)
    for row in range(len(row_scale)):
        for i in range(rows.starts[row], rows.starts[row + 1]):
            term = rows.term[i]
            if term_scale[term] != 0:
                row_of[starts[term + 1]] = row
                weight[starts[term + 1]] = rows.value[i] * term_scale[term] * row_scale[row]
                starts[term + 1] += 1
    return starts[:-1], row_of, weight


@compile_kernel
def select_terms_within_budget(starts: Array, priority: Array, cost: Array, budget: int) -> Array:
    """Mark each query's terms from the highest priority down, until their cost reaches the budget."""
    chosen = np.zeros(len(cost), np.bool_)
    heap = np.empty(len(cost), np.int64)
    for query in range(len(starts) - 1):
        size = starts[query + 1] - starts[query]
        for i in range(size):
            heap[i] = -_pack_sort_key(priority[starts[query] + i], i)
        for i in range(size // 2 - 1, -1, -1):
            _sift_down(heap, size, i, heap[i])
        spent = 0
        while size and spent < budget:
            term = starts[query] + _unpack_rank(-heap[0])
            chosen[term] = True
            spent += cost[term]
            size -= 1
            _sift_down(heap, size, 0, heap[size])
    return chosen


def find_top_rows(
    queries: SparseRows, postings: Postings, row_ranges: RowRanges, rank: Array, by_rank: Array, limit: int, fill: bool
) -> tuple[Array, Array, Array]:
    """Find each query's `limit` rows with the highest positive dot product. The lower `rank` wins a tie.

    With `fill`, rows that score 0 or less complete a short list. Returns starts, rows and scores, in no order.
    """
    return _find_top_rows(
        queries, postings, row_ranges, rank, by_rank, limit, fill, get_scratch_array(len(rank), np.float64)
    )


@compile_kernel
def _find_top_rows(
    queries: SparseRows,
    postings: Postings,
    row_ranges: RowRanges,
    rank: Array,
    by_rank: Array,
    limit: int,
    fill: bool,
    totals: Array,
) -> tuple[Array, Array, Array]:
    starts = np.zeros(len(queries.starts), np.int64)
    rows = np.empty(len(row_ranges.first) * limit, np.int32)
    scores = np.empty(len(row_ranges.first) * limit, np.float32)
    heap = np.empty(limit, np.int64)
    spans = np.empty((len(queries.term), 2), np.uint64)
    for query in range(len(row_ranges.first)):
        terms = range(queries.starts[query], queries.starts[query + 1])
        for i in terms:
            first, last = postings.starts[queries.term[i]], postings.starts[queries.term[i] + 1]
            if row_ranges.first[query] > 0:
                first = find_lower_bound(postings.row, first, last, row_ranges.first[query])
            if row_ranges.last[query] < len(rank):
                last = find_lower_bound(postings.row, first, last, row_ranges.last[query])
            spans[i, 0] = first
            spans[i, 1] = last
            _accumulate_scores(totals, postings, spans[i, 0], spans[i, 1], queries.value[i])
        if row_ranges.skipped[query] >= 0:
            totals[row_ranges.skipped[query]] = 0.0
        size = 0
        floor = 1e-30
        for i in terms:
            for posting in range(spans[i, 0], spans[i, 1]):
                row = np.uint32(postings.row[posting])
                total = totals[row]
                totals[row] = 0.0
                if total >= floor:
                    size = _push_bounded(heap, size, _pack_sort_key(total, rank[row]))
                    if size == limit:
                        # Just under the weakest kept score, so that a tie after rounding is still offered.
                        floor = _unpack_score(heap[0]) * (1 - 1e-6)
        if fill and size < limit:
            size = 0
            for i in terms:
                _accumulate_scores(totals, postings, spans[i, 0], spans[i, 1], queries.value[i])
            for other in range(len(rank)):
                size = _push_bounded(heap, size, _pack_sort_key(totals[other], rank[other]))
                totals[other] = 0.0
        for i in range(size):
            rows[starts[query] + i] = by_rank[_unpack_rank(heap[i])]
            scores[starts[query] + i] = _unpack_score(heap[i])
        starts[query + 1] = starts[query] + size
    return starts, rows[: starts[-1]], scores[: starts[-1]]


@register_jit_helper
def _accumulate_scores(totals: Array, postings: Postings, first: int, last: int, factor: float) -> None:
    for posting in range(first, last):
        totals[np.uint32(postings.row[posting])] += factor * postings.weight[posting]


@register_jit_helper
def _pack_sort_key(score: float, rank: int) -> np.int64:
    """One integer that orders by score as a float32, then by lower rank."""
    bits = np.int64(np.float32(abs(score)).view(np.int32))
    return (bits if score >= 0 else -bits) << 32 | (_LOW_BITS - rank)


@register_jit_helper
def _unpack_score(key: np.int64) -> float:
    magnitude = float(np.int32(abs(key >> 32)).view(np.float32))
    return magnitude if key >= 0 else -magnitude


@register_jit_helper
def _unpack_rank(key: np.int64) -> np.int64:
    return _LOW_BITS - (key & _LOW_BITS)


@register_jit_helper
def _push_bounded(heap: Array, size: int, key: np.int64) -> int:
    """Keep the largest keys in a min-heap, and return its new size."""
    if size < len(heap):
        heap[size] = key
        if size + 1 == len(heap):
            for i in range(size // 2, -1, -1):
                _sift_down(heap, size + 1, i, heap[i])
        return size + 1
    if key > heap[0]:
        _sift_down(heap, size, 0, key)
    return size


@register_jit_helper
def _sift_down(heap: Array, size: int, index: int, key: np.int64) -> None:
    while 2 * index + 1 < size:
        left = 2 * index + 1
        child = left + (heap[min(left + 1, size - 1)] < heap[left])
        if heap[child] >= key:
            break
        heap[index] = heap[child]
        index = child
    heap[index] = key
