"""The hypergeometric tail in log space, accurate where the probability itself underflows."""

import math

import numpy as np

from headweight.base.arrays import Array
from headweight.base.jit import compile_kernel, register_jit_helper

_LOG_2PI = math.log(2 * math.pi)
_SMALL_STIRLING_ERRORS = np.array(
    [0.0] + [math.lgamma(n + 1) - (n + 0.5) * math.log(n) + n - _LOG_2PI / 2 for n in range(1, 32)]
)


@compile_kernel
def compute_tail_surprisal(hits: Array, draws: Array, marked: Array, population: Array) -> Array:
    """Return -log Pr[X >= hits], for `draws` without replacement from a `population` with `marked` members."""
    surprisal = np.zeros(len(hits))
    for i in range(len(hits)):
        surprisal[i] = _compute_scalar_tail_surprisal(
            float(hits[i]), float(draws[i]), float(marked[i]), float(population[i])
        )
    return surprisal


@register_jit_helper
def _compute_scalar_tail_surprisal(k: float, n: float, marked: float, population: float) -> float:
    unmarked = population - marked
    lowest = max(0.0, n - unmarked)
    highest = min(n, marked)
    if k <= lowest:
        return 0.0
    # Sum whichever tail falls away from k, as multiples of its first term.
    total = term = 1.0
    if k * population > n * marked:
        x = k
        while x < highest and term > total * 1e-17:
            term *= (marked - x) * (n - x) / ((x + 1) * (unmarked - n + x + 1))
            total += term
            x += 1
        return -_compute_log_mass(k, n, marked, population) - math.log(total)
    x = k - 1
    while x > lowest and term > total * 1e-17:
        term *= x * (unmarked - n + x) / ((marked - x + 1) * (n - x + 1))
        total += term
        x -= 1
    return -math.log1p(-math.exp(_compute_log_mass(k - 1, n, marked, population)) * total)


@register_jit_helper
def _compute_log_mass(k: float, n: float, marked: float, population: float) -> float:
    """Return log Pr[X = k] from three binomials. A difference of log-gammas would lose six digits at large counts."""
    p = n / population
    q = (population - n) / population
    return (
        _compute_log_binomial(k, marked, p, q)
        + _compute_log_binomial(n - k, population - marked, p, q)
        - _compute_log_binomial(n, population, p, q)
    )


@register_jit_helper
def _compute_log_binomial(k: float, n: float, p: float, q: float) -> float:
    """Return the binomial's log mass, in Loader's saddle-point form."""
    if k == 0:
        return n * (math.log1p(-p) if p < 0.5 else math.log(q))
    if k == n:
        return n * (math.log1p(-q) if q < 0.5 else math.log(p))
    stirling = _compute_stirling_error(n) - _compute_stirling_error(k) - _compute_stirling_error(n - k)
    return (
        stirling
        - _compute_deviance(k, n * p)
        - _compute_deviance(n - k, n * q)
        - (_LOG_2PI + math.log(k * (n - k) / n)) / 2
    )


@register_jit_helper
def _compute_deviance(count: float, mean: float) -> float:
    return count * math.log1p((count - mean) / mean) - (count - mean)


@register_jit_helper
def _compute_stirling_error(n: float) -> float:
    if n < len(_SMALL_STIRLING_ERRORS):
        return float(_SMALL_STIRLING_ERRORS[int(n)])
    x = 1 / (n * n)
    return (1 / 12 - x * (1 / 360 - x * (1 / 1260 - x / 1680))) / n
