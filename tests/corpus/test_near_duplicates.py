import numpy as np

from headweight.base.arrays import compute_offsets
from headweight.corpus.near_duplicates import compute_simhashes
from headweight.corpus.sparse_rows import SparseRows


def test_a_fingerprint_has_the_bits_that_most_keys_have():
    keys = np.random.default_rng(0).integers(-(2**63), 2**63, 1000) | 1 << 15
    starts = compute_offsets(np.array([0, 1, 2, 127, 128, 742]))
    found = compute_simhashes(SparseRows(starts, np.arange(1000, dtype=np.int32), np.ones(1000, np.int32)), keys)
    for article_id, fingerprint in zip(np.split(keys, starts[1:-1]), found.tolist(), strict=True):
        majority = sum(
            1 << bit for bit in range(64) if 2 * sum(key >> bit & 1 for key in article_id.tolist()) > len(article_id)
        )
        assert fingerprint % 2**64 == majority
