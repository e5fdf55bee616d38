"""One-to-one assignment of headlines to articles."""

from heapq import heappop, heappush

import numpy as np

from headweight.base.arrays import Array, compute_offsets
from headweight.base.jit import compile_kernel

_FREE = -1
_INFINITY = 1 << 62
_LOW_BITS = (1 << 32) - 1


def assign(article: Array, headline: Array, scores: Array) -> Array:
    """Return the indices of the pairs that form the assignment with the highest total score.

    Pair `i` joins `article[i]` and `headline[i]`, and pairs must be distinct. An article may stay unassigned, which
    scores slightly below the worst pair.
    """
    if not len(scores):
        return np.zeros(0, np.int64)
    headlines = int(headline.max()) + 1
    starts = compute_offsets(np.bincount(article) + 1)
    edges = _build_edges(starts, article, headline, scores, scores.max(), np.ptp(scores) or 1.0, headlines)
    assigned = edges[_find_min_cost_matching(starts, edges, headlines + len(starts) - 1)] & _LOW_BITS
    return np.flatnonzero(headline == assigned[article])


@compile_kernel
def _build_edges(
    starts: Array, article: Array, headline: Array, scores: Array, top: float, span: float, first_dummy_column: int
) -> Array:
    """Return each article's edges by ascending cost, with the cost in the high 32 bits and the column in the low.

    Costs are integers, so that ties are exact. An article stays unassigned by taking a dummy column of its own.
    """
    edges = np.empty(starts[-1], np.int64)
    ends = starts[:-1].copy()
    worst = 0
    for pair, row in enumerate(article):
        cost = int(np.rint((top - scores[pair]) / span * 1e6))
        worst = max(worst, cost)
        edge = cost << 32 | headline[pair]
        index = ends[row]
        while index > starts[row] and edges[index - 1] > edge:  # Pairs come best first, so few of them move.
            edges[index] = edges[index - 1]
            index -= 1
        edges[index] = edge
        ends[row] += 1
    for row, end in enumerate(ends):
        edges[end] = worst + 1 << 32 | first_dummy_column + row
    return edges


@compile_kernel
def _find_min_cost_matching(starts: Array, edges: Array, columns: int) -> Array:
    """Return the edge that each row takes, found by shortest augmenting paths (the Hungarian method).

    A search touches only the columns that it reaches. SciPy's solver resets them all for each row, which is quadratic.
    """
    edge_of = np.full(len(starts) - 1, _FREE)
    row_of = np.full(columns, _FREE)
    price = np.zeros(columns, np.int64)
    distance = np.full(columns, _INFINITY)
    by_row = np.empty(columns, np.int64)
    by_edge = np.empty(columns, np.int64)
    for first in range(len(edge_of)):
        # `end` is the nearest free column so far. Only held columns that are nearer still are worth a visit.
        row = first
        path_cost = 0
        end = _FREE
        shortest = _INFINITY
        heap = [(_INFINITY, _FREE)]
        reached = [edges[starts[first]] & _LOW_BITS]
        while row != _FREE:
            for edge in range(starts[row], starts[row + 1]):
                cost, other = edges[edge] >> 32, edges[edge] & _LOW_BITS
                if path_cost + cost >= shortest:
                    break
                length = path_cost + cost + price[other]
                if length < shortest and length < distance[other]:
                    reached.append(other)
                    distance[other] = length
                    by_row[other] = row
                    by_edge[other] = edge
                    if row_of[other] == _FREE:
                        end = other
                        shortest = length
                    else:
                        heappush(heap, (length, other))
            row = _FREE
            while row == _FREE and heap[0][0] < shortest:
                length, other = heappop(heap)
                if length == distance[other]:
                    row = row_of[other]
                    path_cost = length - (edges[edge_of[row]] >> 32) - price[other]
        for other in reached:
            price[other] += max(shortest - distance[other], 0)
            distance[other] = _INFINITY
        while end != _FREE:
            row = by_row[end]
            released = _FREE if row == first else edges[edge_of[row]] & _LOW_BITS
            row_of[end] = row
            edge_of[row] = by_edge[end]
            end = released
    return edge_of
