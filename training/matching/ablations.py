"""Refit the headline model without each group of features, and on each corpus alone."""

from collections.abc import Iterator

import msgspec
import numpy as np

from headweight.evaluation.audit import compute_auroc, evaluate_audit
from headweight.evaluation.corruptions import SWAPPED, TRUE
from headweight.evaluation.dataset import Dataset
from headweight.fitting.fit_score import build_audit_samples, collect_audit_samples, fit_audit, predict_fits
from headweight.fitting.headlines import fit_headline_model, select_training_split
from headweight.fitting.matcher import fit_softmax, generate_match_lists
from headweight.matching.features import FEATURES, TextFeatures
from headweight.matching.model import HeadlineModel, load_headline_model
from training.corpora import CORPORA
from training.matching.evaluate import SETTINGS, build_test_pools, score_method
from training.tables import format_estimate
from training.workspace import Workspace

FEATURE_GROUPS = {
    "nothing": [],
    "character n-grams": [name for name in TextFeatures._fields if name != "headline_length"],
    "headline length": ["headline_length"],
    "position and lead": [name for name in FEATURES if "early" in name or "lead" in name or "depth" in name],
    "best sentence and adjacency": ["best_sentence_share", "adjacent"],
    "term frequency and cosine": ["repeated", "density_share", "cosine", "key_term"],
    "numbers as a class": [name for name in FEATURES if "number" in name],
    "names as a class": [name for name in FEATURES if "name" in name],
    "burstiness": ["missing_topic_share"],
    "labels, quotes and headlinese": ["missing_label_share", "missing_quoted_share", "missing_headlinese"],
    "partial matches": ["partial_share"],
    "hiragana share": ["hiragana_share"],
    "Ds": ["distinct_early", "distinct_term", "nearest_neighbor", "usual_words"],
}


def write_ablation_tables(workspace: Workspace) -> None:
    """Write the table of feature ablations and the table of transfer between the corpora."""
    datasets = {source.title: workspace.load_dataset(corpus) for corpus, source in CORPORA.items()}
    workspace.write_table("matching-ablations", _iter_ablation_rows(datasets, workspace.seed))
    workspace.write_table("matching-transfer", _iter_transfer_rows(datasets, workspace.seed))


def _iter_ablation_rows(datasets: dict[str, Dataset], seed: int) -> Iterator[list[str]]:
    yield ["Without", *(f"{title} {measure}" for measure in ("errors", "AUROC") for title in datasets)]
    model = load_headline_model(SETTINGS)
    training_splits = list(map(select_training_split, datasets.values()))
    lists = [candidates for split in training_splits for candidates in generate_match_lists(split, seed)]
    samples = [collect_audit_samples(split, SETTINGS, seed) for split in training_splits]
    test_samples = [
        build_audit_samples(dataset, np.flatnonzero(dataset.test), SETTINGS, 0) for dataset in datasets.values()
    ]
    for title, group in FEATURE_GROUPS.items():
        ablated = msgspec.structs.replace(fit_audit(model, samples, group), match=fit_softmax(lists, FEATURES, group))
        errors = (_format_error_rate(dataset, "fitted-alone", ablated) for dataset in datasets.values())
        predictions = [(predict_fits(sample, ablated), sample.case) for sample in test_samples]
        yield [
            title,
            *errors,
            *(f"{compute_auroc(fit[case == TRUE], fit[case == SWAPPED]):.3f}" for fit, case in predictions),
        ]


def _iter_transfer_rows(datasets: dict[str, Dataset], seed: int) -> Iterator[list[str]]:
    yield ["Fitted on → tested on", "Errors", "Errors alone", "AUROC"]
    for source, training_dataset in datasets.items():
        model = fit_headline_model([training_dataset], SETTINGS, seed)
        for target, dataset in datasets.items():
            errors = (_format_error_rate(dataset, method, model) for method in ("fitted", "fitted-alone"))
            yield [f"{source} → {target}", *errors, format_estimate(evaluate_audit(dataset, SETTINGS, model).auroc)]


def _format_error_rate(dataset: Dataset, method: str, model: HeadlineModel) -> str:
    """Match the test articles against all headlines of the corpus."""
    return f"{1 - score_method(dataset, build_test_pools(dataset)['all'], method, model).mean():.1%}"
