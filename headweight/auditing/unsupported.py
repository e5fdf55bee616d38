"""The numbers and names of a headline that its body does not support, and how far they lower its fit."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from headweight.auditing.finding import Finding
from headweight.base.arrays import Array
from headweight.matching.features import DETAIL_FEATURES
from headweight.matching.model import HeadlineModel, combine_logits, compute_weighted_sums, get_coefficients


class Unsupported(NamedTuple):
    """Unsupported numbers and names, ordered by headline `row` and then by offset."""

    row: Array
    findings: list[Finding]
    features: Array

    def compute_odds(self, model: HeadlineModel) -> Array:
        return np.exp(compute_weighted_sums(self.features, get_coefficients(model.details, DETAIL_FEATURES)))  # type: ignore[no-any-return]

    def compute_logits(self, story: Array, model: HeadlineModel) -> Array:
        """Return the logit of each headline's fit, from its `story` logit and its unsupported details."""
        return combine_logits(story, self.row, self.compute_odds(model), model.details_against_story)


def compute_fits(logits: Array) -> Array:
    return np.exp(-np.logaddexp(0, -logits))


def collect_unsupported(findings: Sequence[list[Finding]]) -> Unsupported:
    """Select the unsupported details from the `findings` of each headline."""
    listed = [
        (row, finding)
        for row, row_findings in enumerate(findings)
        if row_findings
        for finding in _select_details(row_findings)
    ]
    features = [[finding.features.get(name, 0) for name in DETAIL_FEATURES] for _, finding in listed]
    return Unsupported(
        np.array([row for row, _ in listed], np.int64),
        [finding for _, finding in listed],
        np.array(features, np.float64).reshape(-1, len(DETAIL_FEATURES)),
    )


def get_unsupported_texts(headline: str, findings: list[Finding]) -> list[str]:
    return [headline[finding.start : finding.end] for finding in _select_details(findings)]


def _select_details(findings: list[Finding]) -> list[Finding]:
    """Return the findings about numbers and names, except for foreign words that may be common nouns."""
    return sorted(
        (finding for finding in findings if "number" in finding.features or "certain_name" in finding.features),
        key=attrgetter("start"),
    )
