"""Distinguishes syndicated copies of an article from independent reports of the same event."""

import numpy as np

from headweight.base.arrays import Array
from headweight.base.jit import compile_kernel, register_jit_helper
from headweight.corpus.sparse_rows import SparseRows

# Fingerprints of texts that share nine terms in ten differ in about 9 bits of 64; of independent reports, in over 20.
_COPY_BITS = 12
COPY_SIMILARITY = 0.95


@compile_kernel
def compute_simhashes(rows: SparseRows, keys: Array) -> Array:
    """The SimHash of each row's set of terms."""
    simhashes = np.zeros(len(rows.starts) - 1, np.int64)
    ones = np.zeros(64, np.int64)
    lanes = np.zeros(8, np.int64)
    for row in range(len(simhashes)):
        # Each byte of a lane counts one bit of the keys, so it is emptied before it can overflow.
        for first in range(rows.starts[row], rows.starts[row + 1], 127):
            for i in range(first, min(first + 127, rows.starts[row + 1])):
                key = keys[rows.term[i]]
                for lane in range(8):
                    lanes[lane] += (key >> lane) & 0x0101010101010101
            for bit in range(64):
                ones[bit] += (lanes[bit & 7] >> (bit & 56)) & 255
            lanes[:] = 0
        for bit in range(64):
            simhashes[row] |= np.int64(2 * ones[bit] > rows.starts[row + 1] - rows.starts[row]) << bit
            ones[bit] = 0
    return simhashes


@compile_kernel
def mark_independent_neighbors(starts: Array, similarity: Array, simhashes: Array) -> Array:
    """Which neighbours, nearest first, copy neither the article nor a nearer neighbour."""
    marks = np.zeros(len(simhashes), np.bool_)
    for query in range(len(starts) - 1):
        for i in range(starts[query], starts[query + 1]):
            marks[i] = similarity[i] < COPY_SIMILARITY
            for nearer in range(starts[query], i):
                marks[i] &= _count_set_bits(simhashes[i] ^ simhashes[nearer]) > _COPY_BITS
    return marks


@register_jit_helper
def _count_set_bits(bits: int) -> int:
    bits -= (bits >> 1) & 0x5555555555555555
    bits = (bits & 0x3333333333333333) + ((bits >> 2) & 0x3333333333333333)
    return (((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101) >> 56
