"""The optimizer and the constants that both parts of the headline model are fitted with."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import minimize

from headweight.base.arrays import Array

MAX_ARTICLES = 4000
SMALL_CORPUS_WEIGHT = 0.15  # of the examples that imitate a run without a store, relative to the others
# Standardizing would let a feature that is rare in one corpus take a huge coefficient, which fails in another.
MIN_SCALE = 0.1
_PENALTY = 2e-4


def minimize_ridge(loss: Callable[[Array], tuple[float, Array]], penalized: Array) -> Array:
    """Minimize `loss`, which returns a value and a gradient, plus a ridge penalty scaled by `penalized`."""
    penalty = _PENALTY * penalized
    start = np.zeros(len(penalized))

    def compute_objective(values: Array) -> tuple[float, Array]:
        value, gradient = loss(values)
        return value + penalty @ values**2, gradient + 2 * penalty * values

    options = {"maxiter": 300, "ftol": 1e-7}
    return np.asarray(minimize(compute_objective, start, jac=True, method="L-BFGS-B", options=options).x)


def make_coefficients(names: Sequence[str], values: Array) -> dict[str, float]:
    """Return the rounded `values` by name, without zeros."""
    return {name: round(value, 4) for name, value in zip(names, values.tolist(), strict=True) if round(value, 4)}
