"""A small network from an encoder's states to the log odds that each token of a claim is wrong."""

from collections.abc import Mapping

import numpy as np

from headweight.auditing.entailment.encoder import Encoded
from headweight.auditing.entailment.pairs import Pair
from headweight.base.arrays import Array

# Lower layers know the words, and these know how the claim and the premise bear on each other.
READ_LAYERS = (8, 10, 11)
MAX_Z_SCORE = 5.0
SMOOTHING = 1e-3


def compute_attention_features(pair: Pair, attention: Array) -> Array:
    """For each token and head, its attention to the premise, and to the premise's tokens that are written like it."""
    shares = np.stack([attention @ (pair.sentence >= 0).astype(np.float32), (attention * pair.likeness).sum(axis=2)], 2)
    return np.asarray(np.sqrt(shares + SMOOTHING).transpose(1, 0, 2).reshape(len(pair.claim), -1))


def compute_token_features(pair: Pair, encoded: Encoded) -> Array:
    states = [encoded.states[layer][pair.claim] for layer in READ_LAYERS[:-1]]
    match_features = [pair.likeness.max(axis=1), pair.in_body]
    return np.column_stack(
        [*match_features, compute_attention_features(pair, encoded.attention), *states, encoded.states[-1]]
    )


def compute_token_log_odds(features: Array, weights: Mapping[str, Array]) -> Array:
    standard = np.clip((features - weights["mean"]) / weights["spread"], -MAX_Z_SCORE, MAX_Z_SCORE)
    hidden = np.maximum(standard @ weights["hidden.weight"].T + weights["hidden.bias"], 0)
    return np.asarray(hidden @ weights["output.weight"][0] + weights["output.bias"])
