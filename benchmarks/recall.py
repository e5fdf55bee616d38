"""How much of the exact answer the two approximate searches find in a store. `speed.py` reads its JSON.

python benchmarks/recall.py neighbors|headlines STORE
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from headweight import Settings, Store
from headweight.base.process import get_cpu_count
from headweight.local.matching import build_candidate_shard
from headweight.local.stored import load_stored_corpus, stored_blocks
from headweight.matching.candidates import build_body_arrays
from headweight.matching.features import FEATURES
from headweight.matching.model import compute_weighted_sums, get_coefficients, load_headline_model
from headweight.matching.pair_features import compute_pair_features
from headweight.matching.ranking import build_shortlist
from headweight.matching.variants import load_variants

SAMPLE_SIZE = 1000


def measure_neighbor_recall(store: Store) -> list[float]:
    """Return the shares of the exact nearest 10 and 29 bodies that the `neighbors` table contains."""
    corpus = load_stored_corpus(store, store.current())
    ids = corpus.shard.labels["id"]
    idf = corpus.frequencies.idf
    (starts, term, count) = corpus.shard.bodies.counts
    vectors = sparse.diags(corpus.shard.bodies.inverse_norm) @ sparse.csr_matrix((count * idf[term], term, starts))
    transposed = vectors.T.tocsr()
    shares = {10: [], 29: []}
    table = store.table("neighbors")
    sample = table.take(pc.sort_indices(table["id"]).take(_sample_rows(len(table))))
    members = sample["neighbors"].combine_chunks()
    rows = pc.index_in(members.flatten().field("id"), ids).to_numpy()
    ends = members.offsets.to_numpy()[1:-1]
    for row, found in zip(pc.index_in(sample["id"], ids).to_pylist(), np.split(rows, ends), strict=True):
        exact = (vectors[row] @ transposed).toarray()[0]
        exact[row] = -1
        for size, held in shares.items():
            held.append(min(size, np.count_nonzero(exact[found] >= np.partition(exact, -size)[-size])) / size)
    return [float(np.mean(held)) for held in shares.values()]


def measure_headline_recall(store: Store) -> list[float]:
    """Return how often `match` shortlists the best-scoring headline, in one block, which is a random sample."""
    settings = Settings()
    corpus = load_stored_corpus(store, store.current())
    model = load_headline_model(settings)
    shard = build_candidate_shard(corpus, [corpus.shard.labels], settings.headlines)
    block = next(stored_blocks(store, store.current()))
    every = np.arange(len(shard.labels), dtype=np.int32)

    def contains_best(article: int) -> bool:
        queries = corpus.build_queries(block.take([article]))
        bodies = build_body_arrays(queries, shard.vocabulary)
        features, _, _ = compute_pair_features(
            bodies, shard.headlines, load_variants(), np.array([0, len(every)]), every, False
        )
        best = compute_weighted_sums(features, get_coefficients(model.match, FEATURES)).max()
        return build_shortlist(queries, shard, model, settings.headlines)["score"].to_numpy().max() >= best

    with ThreadPoolExecutor(get_cpu_count()) as pool:
        return [float(np.mean(list(pool.map(contains_best, _sample_rows(len(block))))))]


def _sample_rows(size: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(size)[:SAMPLE_SIZE]


if __name__ == "__main__":
    print(
        json.dumps(
            {"neighbors": measure_neighbor_recall, "headlines": measure_headline_recall}[sys.argv[1]](
                Store(sys.argv[2])
            )
        )
    )
