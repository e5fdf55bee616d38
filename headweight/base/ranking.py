"""Top-k selection of each article's candidates, with a result that does not depend on their order."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.arrays import Array, get_parent_indices
from headweight.base.jit import compile_kernel


def find_candidate_offsets(candidates: pa.RecordBatch, article_count: int) -> Array:
    """Return the offsets of each article's rows in `candidates`, which is sorted by its column `article`."""
    return np.searchsorted(candidates["article"].to_numpy(), np.arange(article_count + 1))


def select_top_candidates(candidates: pa.RecordBatch, score: str, limit: int, tie: str = "id") -> pa.RecordBatch:
    """Return each article's `limit` rows with the highest `score`, in descending order. The lower `tie` wins a tie."""
    columns = (candidates["article"].to_numpy(), candidates[score].to_numpy(), candidates[tie])
    return candidates.take(find_top_indices(*columns, limit))


def find_top_indices(article: Array, scores: Array, ties: pa.Array, limit: int) -> Array:
    """Return the indices of each article's `limit` highest `scores`, by article and then by descending score."""
    keys = _compute_sort_keys(article.astype(np.int64), scores.astype(np.float32))
    order = keys.argsort()
    kept, tied = _find_kept_and_tied(keys[order], limit)
    if len(tied):
        tied_indices = order[tied]
        by_tie = tied_indices[pc.array_sort_indices(ties.take(tied_indices)).to_numpy()]
        order[tied] = by_tie[keys[by_tie].argsort(kind="stable")]
    return order.take(kept)


@compile_kernel
def _compute_sort_keys(article: Array, scores: Array) -> Array:
    # Scores are compared as float32, so that sums which differ only in their order of addition still tie.
    bits = np.abs(scores).view(np.int32).astype(np.int64)
    return (article << 32) + (1 << 31) - np.where(scores < 0, -bits, bits)


@compile_kernel
def _find_kept_and_tied(keys: Array, limit: int) -> tuple[Array, Array]:
    """Return the indices in the sorted `keys` of each article's first `limit`, and of the keys that tie with those."""
    kept = np.zeros(len(keys), np.bool_)
    tied = np.zeros(len(keys), np.bool_)
    for i in range(len(keys)):
        kept[i] = i < limit or keys[i - limit] >> 32 != keys[i] >> 32
        if i > 0 and keys[i] == keys[i - 1] and (kept[i - 1] or tied[i - 1]):
            tied[i - 1] = tied[i] = True
    return np.flatnonzero(kept), np.flatnonzero(tied)


def get_local_indices(starts: Array) -> Array:
    """Return each flat value's index within its list, given the lists' offsets."""
    return np.arange(starts[-1]) - starts[get_parent_indices(starts)]
