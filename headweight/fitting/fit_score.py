"""Fit the coefficients of the audit's `fit`, the probability that a headline belongs to its article."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from headweight.auditing.runner import find_unsupported
from headweight.auditing.unsupported import Unsupported, compute_fits
from headweight.base.arrays import Array, compute_offsets, get_parent_indices
from headweight.base.settings import Settings
from headweight.evaluation.corruptions import TRUE, compute_prior_weights, generate_trials
from headweight.evaluation.dataset import Dataset, sample_rows
from headweight.fitting.regression import (
    MAX_ARTICLES,
    MIN_SCALE,
    SMALL_CORPUS_WEIGHT,
    make_coefficients,
    minimize_ridge,
)
from headweight.matching.features import CUES, DETAIL_FEATURES, FEATURES
from headweight.matching.model import HeadlineModel, compute_story_logits

_SMALL_CORPORA = {1: 150, 10: 500}  # the number of articles to audit, by corpus size
_SHIFT_PENALTY = 25.0  # relative to that of a plain coefficient


class AuditSamples(NamedTuple):
    """The features of true and corrupted headlines."""

    features: Array
    case: Array
    detail_counts: Array  # the number of unsupported numbers and names in each
    detail_features: Array  # of each detail

    def get_unsupported(self) -> Unsupported:
        """Return the details in the form that the audit scores."""
        return Unsupported(get_parent_indices(compute_offsets(self.detail_counts)), [], self.detail_features)


def collect_audit_samples(split: Dataset, settings: Settings, seed: int) -> list[AuditSamples]:
    """Return the samples in the whole corpus, and then those in corpora of each size in `_SMALL_CORPORA`."""
    all_rows = np.arange(len(split.analyzed))
    sizes = {None: MAX_ARTICLES} | _SMALL_CORPORA
    return [
        build_audit_samples(split, sample_rows(all_rows, max_count, seed), settings, seed, size)
        for size, max_count in sizes.items()
    ]


def build_audit_samples(
    dataset: Dataset, rows: Array, settings: Settings, seed: int, corpus_size: int | None = None
) -> AuditSamples:
    """Compute the features of the true and corrupted headlines of `rows`. See `generate_trials`."""
    batches = []
    for pairs, _, case in generate_trials(dataset, rows, settings, seed, corpus_size):
        details = find_unsupported(pairs)
        batches.append((pairs.features, case, np.bincount(details.row, minlength=len(case)), details.features))
    return AuditSamples(*map(np.concatenate, zip(*batches, strict=True)))


def predict_fits(cases: AuditSamples, model: HeadlineModel) -> Array:
    """Return the `fit` score of each headline in `cases`."""
    return compute_fits(cases.get_unsupported().compute_logits(compute_story_logits(cases.features, model), model))


def fit_audit(
    model: HeadlineModel, samples: Sequence[list[AuditSamples]], excluded_features: Sequence[str] = ()
) -> HeadlineModel:
    """Return `model` with the coefficients of the `fit` score, by maximum likelihood under `corruptions.PRIOR`.

    `samples` has one result of `collect_audit_samples` for each corpus.
    """
    all_samples = [cases for sample in samples for cases in sample]
    features, case, details, detail_features = map(np.concatenate, zip(*all_samples, strict=True))
    weight = np.concatenate(
        [
            compute_prior_weights(cases.case) * (SMALL_CORPUS_WEIGHT if index else 1)
            for sample in samples
            for index, cases in enumerate(sample)
        ]
    )
    weight = weight / weight.sum()
    is_wrong = case != TRUE
    center = features.mean(axis=0)
    scale = np.maximum(features.std(axis=0), MIN_SCALE)
    # The logit is `cues @ table @ features`, where both vectors are standardized and start with a 1.
    standardize = np.diag(np.append(1.0, ~np.isin(FEATURES, excluded_features) / scale))
    standardize[1:, 0] = -center * standardize.diagonal()[1:]
    cue_columns = [0, *(1 + FEATURES.index(cue) for cue in CUES)]
    features = np.column_stack([np.ones(len(case)), features]) @ standardize.T
    cues = features[:, cue_columns]
    shape = (len(cue_columns), features.shape[1])
    size = shape[0] * shape[1]
    case_index = get_parent_indices(compute_offsets(details))

    def compute_loss(values: Array) -> tuple[float, Array]:
        story_odds = np.exp(np.clip(-np.einsum("ij,ij->i", features @ values[:size].reshape(shape).T, cues), -50, 50))
        detail_odds = np.exp(np.clip(detail_features @ values[size:-1], -50, 50))
        coupling = np.exp(min(values[-1], 10))
        summed_odds = np.bincount(case_index, detail_odds, len(case))
        odds = story_odds * (1 + coupling * summed_odds) + summed_odds
        slope = weight * (1 / (1 + odds) - is_wrong / odds)
        gradient = (
            -(cues.T * (slope * (odds - summed_odds)) @ features).ravel(),
            ((slope * (1 + coupling * story_odds))[case_index] * detail_odds) @ detail_features,
            [coupling * slope @ (story_odds * summed_odds)],
        )
        return weight @ (np.log1p(odds) - is_wrong * np.log(odds)), np.concatenate(gradient)

    # The intercept is free. Details are few and their features are not scaled up, so they are penalized less.
    counts = [1, len(FEATURES), size - shape[1], detail_features.shape[1] + 1]
    fitted = minimize_ridge(compute_loss, np.repeat([0.0, 1.0, _SHIFT_PENALTY, 0.05], counts))
    table = standardize[np.ix_(cue_columns, cue_columns)].T @ fitted[:size].reshape(shape) @ standardize
    table[0, cue_columns[1:]] += table[1:, 0]
    return msgspec.structs.replace(
        model,
        audit=make_coefficients(FEATURES, table[0, 1:]),
        audit_shifts={cue: make_coefficients(FEATURES, row) for cue, row in zip(CUES, table[1:, 1:], strict=True)},
        audit_intercept=round(float(table[0, 0]), 4),
        details=make_coefficients(DETAIL_FEATURES, fitted[size:-1]),
        details_against_story=round(float(np.exp(fitted[-1])), 4),
    )
