"""Selects ranked sentences up to the requested length."""

from typing import NamedTuple

import numpy as np

from headweight.base.arrays import Array
from headweight.base.jit import compile_kernel

# After a sentence is skipped for its length, later ones need this share of its score, to avoid padding.
_MIN_SHARE_OF_SKIPPED = 0.5


class LengthLimits(NamedTuple):
    """Selection stops on reaching `ratio` of the characters or `sentences`. It never exceeds `chars`."""

    ratio: float
    sentences: int
    chars: int


class SentencePool(NamedTuple):
    """The inputs of `select_sentences`, with one element for each sentence."""

    lengths: Array
    needs_line_break: Array  # has no closing mark, so that a line break must follow it
    usable: Array
    leaning: Array  # can only follow the usable sentence before it
    scores: Array  # all 0 where any sentence may fill the remaining length


@compile_kernel
def select_sentences(starts: Array, order: Array, pool: SentencePool, limits: LengthLimits) -> Array:
    """Return a mask of the sentences taken in `order`, skipping any that would exceed `limits.chars`.

    A `leaning` sentence is deferred until the previous sentence is selected.
    """
    selected = np.zeros(len(order), np.bool_)
    is_pending = np.zeros(len(order), np.bool_)
    for article in range(len(starts) - 1):
        first, last = starts[article], starts[article + 1]
        total = pool.lengths[first:last].sum()
        used = taken = breaks = 0
        last_selected = -1
        min_score = 0.0
        for ranked in order[first:last]:
            sentence = ranked
            is_pending[sentence] = pool.usable[sentence]
            while sentence < last and is_pending[sentence] and taken < limits.sentences and used / total < limits.ratio:
                if pool.leaning[sentence] and not selected[sentence - 1]:
                    break
                is_pending[sentence] = False
                needed = (
                    breaks
                    + int(pool.needs_line_break[sentence])
                    - int(pool.needs_line_break[max(last_selected, sentence)])
                )
                if used + pool.lengths[sentence] + needed > limits.chars:
                    min_score = max(min_score, _MIN_SHARE_OF_SKIPPED * pool.scores[sentence] * (taken > 0))
                elif pool.scores[sentence] >= min_score:
                    selected[sentence] = True
                    used += pool.lengths[sentence]
                    breaks += int(pool.needs_line_break[sentence])
                    taken += 1
                    last_selected = max(last_selected, sentence)
                sentence += 1
    return selected
