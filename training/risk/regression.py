"""Ridge logistic regressions for several kinds of finding, which share a part of their coefficients."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from headweight.auditing.finding import STORY
from headweight.auditing.risk import BIAS
from headweight.base.arrays import Array

PENALTIES = {"bias": 0.01, "word": 0.5, "shared": 0.6, "kind": 2.0}
# The probability that a real error is labelled correct. It bounds the loss of a confident finding in such a headline.
LABEL_NOISE = 0.1
# Sign constraints. Without them, a rare kind can learn that a better match with the conflicting words is safer.
NON_NEGATIVE = """absent conflict_proximity conflict_coverage conflict_next_word conflict_previous_word conflict_wins
conflict_shared_boundary conflict_earliness conflict_in_lead conflict_score margin coverage_gap adjacency_gap
word_absent same_reading one_digit_off counterpart reversal both_reversed superseded support_hedged number_conflicts
misfit other_story framed designation sure"""
NON_POSITIVE = """support_proximity support_coverage support_next_word support_previous_word support_shared_boundary
support_earliness support_in_lead support_count in_story synonym_found total"""
_MIN_COEFFICIENT = 0.1
_SHARED = "*"

Column = tuple[str, str]  # a kind or `_SHARED`, and a feature name


class Regression:
    """A design matrix with a row for each finding. A coefficient is the sum of a shared one and the kind's own."""

    def __init__(self, kinds: Sequence[str], features: Sequence[Mapping[str, float]]) -> None:
        indices: dict[Column, int] = {}
        cells = [
            (float(value), row, indices.setdefault(column, len(indices)))
            for row, (kind, values) in enumerate(zip(kinds, features, strict=True))
            for name, value in {BIAS: 1, **values}.items()
            if value
            for column in _get_columns(kind, name)
        ]
        data, *coordinates = zip(*cells, strict=True)
        self._matrix = sparse.csr_matrix((data, coordinates))
        self._columns = list(indices)

    def fit(self, labels: Array, weight: Array) -> Array:
        """Return the coefficient of each column, fitted on the rows whose `weight` is positive."""
        matrix, labels, weight = self._matrix[weight > 0], labels[weight > 0], weight[weight > 0]
        penalty = np.array([_get_penalty(*column) for column in self._columns])
        non_negative, non_positive = set(NON_NEGATIVE.split()), set(NON_POSITIVE.split())
        bounds = [
            (0 if name in non_negative else None, 0 if name in non_positive else None) for _, name in self._columns
        ]

        def compute_loss(values: Array) -> tuple[float, Array]:
            risk = expit(matrix @ values)
            likelihood = np.where(labels, risk, 1 - risk * (1 - LABEL_NOISE)) + 1e-12
            slope = -weight * np.where(labels, 1, LABEL_NOISE - 1) * risk * (1 - risk) / likelihood
            return penalty @ values**2 - weight @ np.log(likelihood), matrix.T @ slope + 2 * penalty * values

        start = np.zeros(len(penalty))
        result = minimize(compute_loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 200})
        return np.asarray(result.x)

    def cross_validate(self, labels: Array, weight: Array, fold: Array) -> Array:
        """Return each row's log odds under the model that is fitted on the other folds."""
        log_odds = np.zeros(len(labels))
        for held_out in (fold == number for number in np.unique(fold)):
            log_odds[held_out] = self._matrix[held_out] @ self.fit(labels, weight * ~held_out)
        return log_odds

    def to_weights(self, coefficients: Array, shift: float = 0.0) -> dict[str, dict[str, float]]:
        """Return the rounded weights by kind and feature, with `shift` added to each bias."""
        solution = dict(zip(self._columns, coefficients.tolist(), strict=True))
        weights: dict[str, dict[str, float]] = {}
        for kind, name in sorted(column for column in self._columns if column[0] != _SHARED):
            total = sum(solution[column] for column in _get_columns(kind, name)) + shift * (name == BIAS)
            if abs(total) >= _MIN_COEFFICIENT or name == BIAS:
                weights.setdefault(kind, {})[name] = round(total, 2)
        return weights


def _get_columns(kind: str, name: str) -> list[Column]:
    """Return the columns whose coefficients add up to that of the feature `name` for findings of `kind`."""
    is_shared = kind != STORY and name != BIAS and "=" not in name
    return [(kind, name), (_SHARED, name)] if is_shared else [(kind, name)]


def _get_penalty(group: str, name: str) -> float:
    return PENALTIES["bias" if name == BIAS else "word" if "=" in name else "shared" if group == _SHARED else "kind"]
