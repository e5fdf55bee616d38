"""The second paper's weight of a sentence, and the order that it gives."""

import numpy as np

from headweight.base.arrays import Array, get_parent_indices


def compute_sentence_weights(mention_starts: Array, mention_weights: Array) -> Array:
    """Return each sentence's sum of `mention_weights`, given the offsets of its distinct terms."""
    return np.bincount(get_parent_indices(mention_starts), mention_weights, len(mention_starts) - 1).astype(np.float64)


def sort_by_descending_score(starts: Array, scores: Array) -> Array:
    """Return sentence indices by article, then by descending score. The earlier sentence wins a tie."""
    # Rounded, so that equal sums tie whatever the order of their terms.
    return np.lexsort((-scores.astype(np.float32), get_parent_indices(starts)))
