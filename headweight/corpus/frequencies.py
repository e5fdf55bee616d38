"""The corpus's term frequencies, looked up by term key."""

from typing import NamedTuple

import numpy as np

from headweight.base.arrays import Array
from headweight.base.jit import compile_kernel


class Frequencies(NamedTuple):
    """Arrays indexed by term id. Ids ascend from the most common term, so that frequent terms share cache lines.

    The last id stands for every term that the corpus lacks.
    """

    keys: Array
    slots: Array  # an open-addressing table from key to term id
    term_frequency: Array
    document_frequency: Array
    idf: Array
    totals: Array  # documents, then terms

    @property
    def documents(self) -> int:
        """The number of articles in the corpus."""
        return int(self.totals[0])

    @property
    def terms(self) -> int:
        """The number of term occurrences in the corpus."""
        return int(self.totals[1])

    @property
    def distinct_terms(self) -> int:
        """The size of the vocabulary."""
        return len(self.keys)

    def lookup_term_ids(self, keys: Array) -> Array:
        """Return the term id of each hash in `keys`."""
        return _lookup_keys(keys, self.keys, self.slots)


def index_frequencies(keys: Array, term_frequency: Array, document_frequency: Array, documents: int) -> Frequencies:
    """Assign term ids to `keys`, and compute their idf in a corpus of `documents` articles."""
    order = np.lexsort((keys, -document_frequency))
    return Frequencies(
        keys[order],
        _build_hash_table(keys[order], 1 << (2 * len(keys)).bit_length()),
        np.append(term_frequency[order], 0),
        np.append(document_frequency[order], 0),
        np.append(np.log(documents / document_frequency[order]), 0.0),
        np.array([documents, term_frequency.sum()]),
    )


@compile_kernel
def _build_hash_table(keys: Array, size: int) -> Array:
    slots = np.full(size, len(keys), np.int32)
    for number, key in enumerate(keys):
        slot = key & (size - 1)
        while slots[slot] != len(keys):
            slot = (slot + 1) & (size - 1)
        slots[slot] = number
    return slots


@compile_kernel
def _lookup_keys(query_keys: Array, keys: Array, slots: Array) -> Array:
    numbers = np.empty(len(query_keys), np.int32)
    for i, key in enumerate(query_keys):
        slot = key & (len(slots) - 1)
        while slots[slot] != len(keys) and keys[slots[slot]] != key:
            slot = (slot + 1) & (len(slots) - 1)
        numbers[i] = slots[slot]
    return numbers
