"""Fits one classifier of the compression model, as a conditional logit over hashed features."""

import zlib

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from headweight.base.arrays import Array, compute_offsets
from headweight.summaries.compression.model import HASH_BITS, WEIGHT_SCALE, Columns, hash_features

_MIN_FEATURE_COUNT = 3
_MAX_ITERATIONS = 120


def fit_classifier(classifier: str, columns: Columns, is_chosen: Array, sizes: Array | None, l2: float) -> bytes:
    """Return the compressed weight table of `classifier`.

    Args:
        classifier: A key of `TEMPLATES`.
        columns: The features of each row.
        is_chosen: The label of each row.
        sizes: The sizes of consecutive groups, in each of which one row is chosen; or None for a binary classifier.
        l2: The weight of the penalty on squared coefficients.
    """
    hashed = hash_features(classifier, columns).T
    counts = np.bincount(hashed.ravel(), minlength=1 << HASH_BITS)
    used = np.flatnonzero(counts >= _MIN_FEATURE_COUNT)
    row_starts = np.arange(len(hashed) + 1) * hashed.shape[1]
    matrix = csr_array((np.ones(hashed.size), hashed.ravel(), row_starts), (len(hashed), len(counts)))[:, used]
    scale = 1 / np.sqrt(l2 + 0.1 * counts[used])  # a diagonal preconditioner

    def compute_loss(scaled: Array) -> tuple[float, Array]:
        weights = scaled * scale
        logits = matrix @ weights
        if sizes is None:
            normalizers = row_normalizers = np.logaddexp(0, logits)
        else:
            normalizers = np.log(np.add.reduceat(np.exp(logits), compute_offsets(sizes)[:-1]))
            row_normalizers = normalizers.repeat(sizes)
        gradient = (np.exp(logits - row_normalizers) - is_chosen) @ matrix + l2 * weights
        return normalizers.sum() - logits[is_chosen].sum() + l2 * (weights @ weights) / 2, gradient * scale

    options = {"maxiter": _MAX_ITERATIONS, "ftol": 1e-6}
    result = minimize(compute_loss, np.zeros(len(used)), jac=True, method="L-BFGS-B", options=options)
    table = np.zeros(len(counts), np.int8)
    table[used] = np.clip(np.rint(result.x * scale * WEIGHT_SCALE), -127, 127)
    return zlib.compress(table.tobytes(), 9)
