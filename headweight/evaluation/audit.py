"""Measure how well the audit separates true headlines from swapped and altered ones."""

from dataclasses import dataclass

import numpy as np

from headweight.auditing.verdicts import compute_verdicts, load_audit_models
from headweight.base.arrays import Array
from headweight.base.settings import Settings
from headweight.evaluation.bootstrap import Estimate, estimate_mean, estimate_statistic
from headweight.evaluation.corruptions import (
    NAME,
    NUMBER,
    SWAPPED,
    TRUE,
    compute_prior_weights,
    generate_trials,
)
from headweight.evaluation.dataset import Dataset, sample_rows
from headweight.evaluation.matching import get_measured_rows
from headweight.matching.model import HeadlineModel, compute_story_logits

MAX_ARTICLES = 5000
_BIN_COUNT = 10
_CASES = {"true": TRUE, "swapped": SWAPPED, "altered_number": NUMBER, "altered_name": NAME}


@dataclass(frozen=True)
class CalibrationBin:
    """The headlines whose `fit` lies in one tenth of its range."""

    fit: float  # the mean in the bin
    true_share: float
    weight: float


@dataclass(frozen=True)
class AuditMetrics:
    """The audit on corrupted headlines. `flagged` omits a kind of corruption that the corpus gave no case of."""

    cases: dict[str, int]
    auroc: Estimate | None  # true headlines against the nearest neighbour's
    flagged: dict[str, Estimate]
    calibration: list[CalibrationBin]  # under `corruptions.PRIOR`
    calibration_error: float


def evaluate_audit(
    dataset: Dataset,
    settings: Settings,
    model: HeadlineModel | None = None,
    seed: int = 0,
    corpus_size: int | None = None,
) -> AuditMetrics:
    """Audit a sample of the measured articles, each with its true headline and with corrupted ones.

    `model` replaces the headline model of `settings`. With `corpus_size`, the articles are audited in corpora of about
    that size instead of the whole corpus.
    """
    models = load_audit_models(settings)
    models = models._replace(fit=model or models.fit)
    rows = sample_rows(get_measured_rows(dataset), MAX_ARTICLES, seed)
    results = []
    for pair_features, row, case in generate_trials(dataset, rows, settings, seed, corpus_size):
        story = compute_story_logits(pair_features.features, models.fit)
        verdicts = compute_verdicts(pair_features, story, models, settings.headlines, np.ones(len(row), np.bool_))
        results.append((verdicts.fit, verdicts.flagged, case, row))
    fit, flags, case, row = map(np.concatenate, zip(*results, strict=True))
    bins = compute_calibration_bins(fit, case == TRUE, compute_prior_weights(case))
    return AuditMetrics(
        {name: int(np.sum(case == kind)) for name, kind in _CASES.items()},
        estimate_swap_auroc(fit, case, row, seed),
        {name: estimate_mean(flags[case == kind], seed) for name, kind in _CASES.items() if kind in case},
        bins,
        sum(each.weight * abs(each.fit - each.true_share) for each in bins),
    )


def estimate_swap_auroc(score: Array, case: Array, row: Array, seed: int = 0) -> Estimate | None:
    """Return the AUROC of `score` over the articles that have a true and a swapped headline; None if none has.

    The arrays must be sorted by `row`, the article of each case.
    """
    swapped = score[case == SWAPPED]
    true = score[(case == TRUE) & np.isin(row, row[case == SWAPPED])]
    if not len(true):
        return None
    return estimate_statistic(lambda rows: compute_auroc(true[rows], swapped[rows]), len(true), seed)


def compute_auroc(positive: Array, negative: Array) -> float:
    """Return the probability that a `positive` score exceeds a `negative` one, counting a tie as half."""
    negative = np.sort(negative)
    positive = np.sort(positive)
    below = np.searchsorted(negative, positive, "left") + np.searchsorted(negative, positive, "right")
    return float(below.mean() / 2 / len(negative))


def compute_calibration_bins(fit: Array, is_true: Array, weight: Array) -> list[CalibrationBin]:
    """Return the weighted mean `fit` and share of true headlines in each non-empty bin."""
    bin_index = np.minimum((fit * _BIN_COUNT).astype(np.intp), _BIN_COUNT - 1)
    sums = (np.bincount(bin_index, weight * values, _BIN_COUNT).tolist() for values in (fit, is_true, 1.0))
    return [CalibrationBin(fits / total, hits / total, total) for fits, hits, total in zip(*sums, strict=True) if total]
