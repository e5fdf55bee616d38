"""Fit the headline model, `headlines.json`."""

from collections.abc import Sequence

import numpy as np

from headweight.base.errors import HeadweightError
from headweight.base.settings import Settings
from headweight.evaluation.dataset import MIN_TRAINING_ARTICLES, Dataset
from headweight.fitting.fit_score import collect_audit_samples, fit_audit
from headweight.fitting.matcher import fit_competition, fit_softmax, generate_match_lists
from headweight.matching.candidates import has_headline
from headweight.matching.features import FEATURES
from headweight.matching.model import HeadlineModel


def fit_headline_model(datasets: Sequence[Dataset], settings: Settings, seed: int = 0) -> HeadlineModel:
    """Fit the matcher and the `fit` score on the training splits of `datasets`, which count equally.

    Raises:
        HeadweightError: A training split has too few articles with headlines.
    """
    splits = [select_training_split(dataset) for dataset in datasets]
    match = fit_softmax([lists for split in splits for lists in generate_match_lists(split, seed)], FEATURES)
    model = HeadlineModel(match, {}, {}, 0.0, {}, 0.0)
    return fit_audit(
        fit_competition(model, splits, seed), [collect_audit_samples(split, settings, seed) for split in splits]
    )


def select_training_split(dataset: Dataset) -> Dataset:
    """Return the training articles that have a headline, as a corpus of their own."""
    split = dataset.select_rows(np.flatnonzero(dataset.train & has_headline(dataset.analyzed)))
    if len(split.analyzed) < MIN_TRAINING_ARTICLES:
        raise HeadweightError(
            f"fitting the matcher needs at least {MIN_TRAINING_ARTICLES} training articles with headlines,"
            f" got {len(split.analyzed)}"
        )
    return split
