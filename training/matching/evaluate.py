"""Measure the matcher and the audit's `fit` score on the test splits."""

from collections.abc import Iterator

import numpy as np

from headweight.base.arrays import Array
from headweight.base.settings import Settings
from headweight.corpus.sparse_rows import RowPairs
from headweight.evaluation.audit import compute_auroc, evaluate_audit
from headweight.evaluation.bootstrap import estimate_mean, estimate_paired_ratio
from headweight.evaluation.corruptions import find_nearest_neighbors
from headweight.evaluation.dataset import Dataset
from headweight.evaluation.matching import (
    ERROR_KINDS,
    METHODS,
    Pool,
    build_pools,
    evaluate_matching,
    is_correct,
    predict_headlines,
)
from headweight.matching.model import HeadlineModel, load_headline_model
from headweight.retrieval.neighbors import compute_cosines
from training.corpora import CORPORA
from training.tables import format_estimate
from training.workspace import Workspace

SETTINGS = Settings()


def write_matching_tables(workspace: Workspace) -> None:
    """Write each corpus's accuracy by method and pool, and the kinds of error in the pool `both`."""
    model = load_headline_model(SETTINGS)
    for corpus, source in CORPORA.items():
        dataset = workspace.load_dataset(corpus)
        results = evaluate_matching(dataset, SETTINGS, model)
        peers = _score_peers(dataset)
        rows = [[source.title, *(f"{name} ({result.candidates:,})" for name, result in results.items())]]
        rows += ([name, *(format_estimate(result.accuracy[name]) for result in results.values())] for name in METHODS)
        for peer, by_pool in peers.items():
            rows.append([peer, *(format_estimate(estimate_mean(correct)) for correct in by_pool.values())])
        for method in ("fitted", "fitted-alone"):
            ratios = (
                estimate_paired_ratio(
                    ~score_method(dataset, test_pools, method, model),
                    ~max((by_pool[name] for by_pool in peers.values()), key=np.sum),
                )
                for name, test_pools in build_test_pools(dataset).items()
            )
            rows.append([f"{method}, errors / best peer's", *(format_estimate(ratio, ".2f") for ratio in ratios)])
        workspace.write_table(f"matching-{corpus}", rows)
        errors = ([method, *counts.values()] for method, counts in results["both"].errors.items())
        workspace.write_table(f"matching-errors-{corpus}", [[f"{source.title}, both", *ERROR_KINDS], *errors])


def write_corruption_table(workspace: Workspace) -> None:
    """Write the audit's AUROC and flag rates on true, swapped and altered headlines, for three corpus sizes."""
    workspace.write_table("corruptions", _iter_corruption_rows(workspace))


def build_test_pools(dataset: Dataset) -> dict[str, list[Pool]]:
    """Return the candidate pools of the test split, by name."""
    return build_pools(dataset, np.flatnonzero(dataset.test))


def score_method(dataset: Dataset, test_pools: list[Pool], method: str, model: HeadlineModel) -> Array:
    """Return whether `method` picks the correct headline, for each counted article of `test_pools`."""
    predictions = (predict_headlines(dataset, pool, [method], model, SETTINGS)[method] for pool in test_pools)
    return np.concatenate(
        [is_correct(dataset, pool.counted, picked) for pool, picked in zip(test_pools, predictions, strict=True)]
    )


def _score_peers(dataset: Dataset) -> dict[str, dict[str, Array]]:
    """Return, by peer and pool, which articles the peer gets correct under its best setting for that pool."""
    from training.matching.peers import iter_peer_vectors, predict_with_peer

    best: dict[str, dict[str, Array]] = {}
    pools_by_name = build_test_pools(dataset)
    for peer, vectors in iter_peer_vectors(dataset):
        by_pool = best.setdefault(peer, {})
        for name, test_pools in pools_by_name.items():
            correct = np.concatenate(
                [is_correct(dataset, p.counted, predict_with_peer(vectors, p.counted, p.rows)) for p in test_pools]
            )
            by_pool[name] = max(correct, by_pool.get(name, correct), key=np.sum)
    return best


def _iter_corruption_rows(workspace: Workspace) -> Iterator[list[str]]:
    yield ["Corpus", "AUROC", "Cosine's", "True", "Swapped", "Altered number", "Altered name", "Calibration error"]
    for corpus, source in CORPORA.items():
        whole = workspace.load_dataset(corpus)
        half = whole.select_rows(np.flatnonzero(whole.test))
        for title, dataset, size in (("whole", whole, None), ("test half", half, None), ("one article", whole, 1)):
            metrics = evaluate_audit(dataset, SETTINGS, corpus_size=size)
            flagged = (f"{share.value:.1%}" for share in metrics.flagged.values())
            cosine = "" if size else f"{_compute_cosine_auroc(dataset):.3f}"
            error = f"{metrics.calibration_error:.3f}"
            yield [f"{source.title}, {title}", format_estimate(metrics.auroc), cosine, *flagged, error]


def _compute_cosine_auroc(dataset: Dataset) -> float:
    """Return the AUROC of the tf-idf cosine with the body, for true headlines against the nearest article's."""
    rows = np.flatnonzero(dataset.test)
    corpus = dataset.corpus
    queries = corpus.build_queries(dataset.analyzed.take(rows))

    def score_headlines(headline_rows: Array) -> Array:
        shard_rows = corpus.shard.find_rows(dataset.analyzed["id_key"].to_numpy()[headline_rows]).astype(np.int32)
        return compute_cosines(queries, RowPairs(np.arange(len(rows) + 1), shard_rows), corpus.shard.headlines)

    return compute_auroc(score_headlines(rows), score_headlines(find_nearest_neighbors(dataset, rows)[0]))
