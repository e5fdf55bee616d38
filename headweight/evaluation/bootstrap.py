"""Seeded percentile bootstrap intervals, which resample articles."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from headweight.base.arrays import Array

RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


def estimate_statistic(statistic: Callable[[Array], float], size: int, seed: int = 0) -> Estimate:
    """Bootstrap `statistic`, a function of row indices below `size`. Non-finite resampled values are dropped."""
    with np.errstate(divide="ignore", invalid="ignore"):
        value = float(statistic(np.arange(size)))
        draws = np.array([statistic(rows) for rows in _draw_resamples(size, RESAMPLES, seed)])
    draws = draws[np.isfinite(draws)]
    low, high = np.percentile(draws, [2.5, 97.5]) if len(draws) else (value, value)
    return Estimate(value, float(low), float(high))


@lru_cache(maxsize=1)
def _draw_resamples(size: int, count: int, seed: int) -> list[Array]:
    """Return `count` arrays of row indices. They are cached, because every cell of a table uses the same ones."""
    generator = np.random.default_rng(seed)
    return [generator.integers(size, size=size) for _ in range(count)]


def estimate_mean(values: Array, seed: int = 0) -> Estimate:
    """Return the mean of `values` with its interval."""
    return estimate_statistic(lambda rows: values[rows].mean(), len(values), seed)


def estimate_paired_ratio(numerators: Array, denominators: Array, seed: int = 0) -> Estimate:
    """Return the ratio of two means with its interval. Both arrays are resampled with the same indices."""
    return estimate_statistic(lambda rows: numerators[rows].sum() / denominators[rows].sum(), len(numerators), seed)
