"""Scores the tokens of a headline with an entailment model. Importing this needs the extra."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file

from headweight.auditing.entailment.checkpoint import Checkpoint
from headweight.auditing.entailment.encoder import Encoder
from headweight.auditing.entailment.head import READ_LAYERS, compute_token_features, compute_token_log_odds
from headweight.auditing.entailment.pairs import Pair, configure_tokenizer, encode_pair
from headweight.auditing.entailment.scores import TokenScores, split_claims
from headweight.base.arrays import Array

TUNING = Path(__file__).with_name("tuning.safetensors")
_LOADING = threading.Lock()


def is_tuned(checkpoint: Checkpoint) -> bool:
    """Whether the shipped head and adapter were fitted for these very weights."""
    stored: Any = safe_open(TUNING, "numpy")
    return bool(stored.metadata()["fingerprint"] == checkpoint.fingerprint)


class TunedScorer:
    """One pass over the whole headline gives a verdict on each of its tokens."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._weights = {name: values.astype(np.float32) for name, values in load_file(TUNING).items()}
        self._tokenizer = configure_tokenizer(checkpoint.load_tokenizer())
        self._encoder = Encoder(checkpoint, READ_LAYERS[-1], self._weights)
        self._last_heads = 3 * checkpoint.config.num_attention_heads

    def score_tokens(self, headline: str, sentences: Sequence[str]) -> TokenScores:
        pair = encode_pair(self._tokenizer, headline, sentences)
        if not len(pair.claim):
            return TokenScores.make_empty()
        encoded = self._encoder.encode(pair.tokens, pair.segments, pair.claim)
        log_odds = compute_token_log_odds(compute_token_features(pair, encoded), self._weights)
        return TokenScores(pair.spans, log_odds, _find_attended_sentences(pair, encoded.attention[-self._last_heads :]))


class ClassifierScorer:
    """For any other model: its own verdict on one claim at a time."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._tokenizer = configure_tokenizer(checkpoint.load_tokenizer())
        self._encoder = Encoder(checkpoint, checkpoint.config.num_hidden_layers)

    def score_tokens(self, headline: str, sentences: Sequence[str]) -> TokenScores:
        spans = split_claims(headline)
        log_odds, evidence = [], []
        for start, end in spans:
            pair = encode_pair(self._tokenizer, headline[start:end], sentences)
            encoded = self._encoder.encode(pair.tokens, pair.segments, np.array([0]))
            log_odds.append(self._encoder.compute_contradiction(encoded))
            evidence.append(_find_similar_sentence(pair))
        return TokenScores(np.array(spans).reshape(-1, 2), np.array(log_odds), np.array(evidence))


def load_scorer(model: str) -> TunedScorer | ClassifierScorer:
    """Loaded once in a process, however many threads ask."""
    with _LOADING:
        return _load_scorer_once(model)


@lru_cache(maxsize=1)
def _load_scorer_once(model: str) -> TunedScorer | ClassifierScorer:
    checkpoint = Checkpoint(model)
    return TunedScorer(checkpoint) if is_tuned(checkpoint) else ClassifierScorer(checkpoint)


def _find_attended_sentences(pair: Pair, attention: Array) -> Array:
    """For each of the claim's tokens, the sentence that it and the tokens around it look at."""
    indices = np.unique(pair.sentence)[1:]
    by_sentence = attention.mean(axis=0) @ (pair.sentence[:, None] == indices)
    positions = np.arange(len(pair.claim))
    return np.asarray(indices[(0.7 ** abs(positions[:, None] - positions) @ by_sentence).argmax(axis=1)])


def _find_similar_sentence(pair: Pair) -> int:
    indices = np.unique(pair.sentence)[1:].tolist()
    return int(max(indices, key=lambda number: pair.likeness[:, pair.sentence == number].max(axis=1).sum()))
