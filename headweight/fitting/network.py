"""Train the summary model's network, which has one hidden layer."""

from typing import NamedTuple

import numpy as np

from headweight.base.arrays import Array

_STEPS = 6000
_BATCH_SIZE = 1024
_LEARNING_RATE = 0.02
_WEIGHT_DECAY = 1e-4
_DIGITS = 4


class Layers(NamedTuple):
    """The weights of each hidden unit and of the output, each followed by its bias."""

    hidden: list[list[float]]
    output: list[float]


def fit_network(features: Array, targets: Array, hidden_units: int, generator: np.random.Generator) -> Layers:
    """Fit a Poisson regression with Adam: the exponential of the output estimates the mean of `targets`.

    The result applies to unstandardized `features`, which has one row for each term.
    """
    centre = features.mean(0, np.float64)
    spread = features.std(0, np.float64)
    scale = targets.mean()
    # A feature that never varies gets no weight, so that it cannot mislead the model where it does vary.
    inverse_spread = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-6)
    inputs = np.ones((len(features), len(centre) + 1), np.float32)
    inputs[:, :-1] = (features - centre.astype(np.float32)) * inverse_spread.astype(np.float32)
    expected = (targets / scale).astype(np.float32)

    weights = generator.normal(0, 0.1, (hidden_units + 1) + hidden_units * inputs.shape[1]).astype(np.float32)
    output = weights[: hidden_units + 1]
    hidden = weights[hidden_units + 1 :].reshape(hidden_units, -1)
    mean = np.zeros_like(weights)
    square = np.zeros_like(weights)
    for step in range(1, _STEPS + 1):
        rows = generator.integers(len(inputs), size=_BATCH_SIZE)
        gradient = _compute_gradient(inputs[rows], expected[rows], hidden, output) + _WEIGHT_DECAY * weights
        mean += 0.1 * (gradient - mean)
        square += 0.001 * (gradient**2 - square)
        direction = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        weights -= _LEARNING_RATE * (1 - step / _STEPS) * direction

    slopes = hidden[:, :-1] * inverse_spread
    unscaled = np.column_stack([slopes, hidden[:, -1] - slopes @ centre])
    rescaled = np.append(output[:-1].astype(np.float64), output[-1] + np.log(scale))
    return Layers(unscaled.round(_DIGITS).tolist(), rescaled.round(_DIGITS).tolist())


def _compute_gradient(inputs: Array, expected: Array, hidden: Array, output: Array) -> Array:
    active = np.maximum(inputs @ hidden.T, 0)
    error = (np.exp(np.minimum(active @ output[:-1] + output[-1], 8)) - expected) / len(expected)
    back = np.outer(error, output[:-1]) * (active > 0)
    return np.concatenate([error @ active, [error.sum()], (back.T @ inputs).ravel()])
