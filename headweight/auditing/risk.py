"""The risk model: the probability that a finding is a real error, and which findings are reported."""

import re
from collections.abc import Mapping
from itertools import repeat
from math import exp
from operator import itemgetter, mul
from pathlib import Path

from headweight.auditing.checks import load_checks
from headweight.auditing.finding import STORY, SURE, Finding
from headweight.auditing.runner import HEADLINE_FEATURES
from headweight.base.models import FeatureNames, Model, load_model
from headweight.base.settings import Settings

RISK_MODEL = Path(__file__).with_name("risk.json")
BIAS = "bias"
# The share of headlines with an error that risks are calibrated for: drafts, before a desk has read them.
ERROR_PRIOR = 0.1
_MAX_REPORTED = 5


class RiskModel(Model, frozen=True, forbid_unknown_fields=True):
    """A logistic regression for each kind of finding, over its features and those of its whole headline."""

    weights: dict[str, dict[str, float]]
    flag_above: float
    unseen: float  # the risk of an error that no check finds
    # Likewise for the log odds that a finding's suggestion is right, over the finding's features alone.
    suggestion_weights: dict[str, dict[str, float]]
    suggest_above: float  # in log odds

    @classmethod
    def list_available_features(cls) -> FeatureNames:
        shared = (BIAS, SURE, *HEADLINE_FEATURES)
        return {kind: {*check.features.split(), *shared} for kind, check in load_checks().items() if check.features}

    def list_used_features(self) -> FeatureNames:
        return {
            kind: {re.sub("=.*", "=", name) for name in (*weights, *self.suggestion_weights.get(kind, ()))}
            for kind, weights in self.weights.items()
        }


def load_risk_model(settings: Settings) -> RiskModel:
    """Return the model in the directory `settings.model`, or the shipped one if that directory has none."""
    has_file = settings.model and Path(settings.model, RISK_MODEL.name).exists()
    return load_model(RiskModel, RISK_MODEL, settings.model if has_file else None)


def compute_log_odds(finding: Finding, context: Mapping[str, float], model: RiskModel) -> float:
    """Return the log odds that `finding` is a real error. `context` has the features of its whole headline."""
    if (weights := model.weights.get(finding.kind)) is None:
        return load_checks()[finding.kind].log_odds
    total = weights.get(BIAS, 0.0) + _sum_products(weights, finding.features) + _sum_products(weights, context)
    return max(total, load_checks()[finding.kind].log_odds) if finding.features.get(SURE) else total


def is_likely_suggestion(finding: Finding, model: RiskModel) -> bool:
    """Return whether the suggestion of `finding` is likely enough to offer. It is for a kind without a fitted risk."""
    if finding.kind not in model.weights:
        return True
    weights = model.suggestion_weights.get(finding.kind)
    return weights is not None and weights[BIAS] + _sum_products(weights, finding.features) >= model.suggest_above


def _sum_products(weights: Mapping[str, float], features: Mapping[str, float]) -> float:
    return sum(map(mul, map(weights.get, features, repeat(0.0)), features.values()))  # type: ignore[no-any-return]


def compute_risk(log_odds: float, unseen: float) -> float:
    """Return the probability that a headline has an error, from the `log_odds` of its riskiest finding."""
    return unseen + (1 - unseen) / (1 + exp(-max(log_odds, -50)))


def select_reported(findings: list[Finding], risks: list[float], min_risk: float) -> list[Finding]:
    """Return the findings from `min_risk` up, riskiest first. Of overlapping ones, only the riskiest is kept."""
    kept: list[Finding] = []
    for risk, finding in sorted(zip(risks, findings, strict=True), key=itemgetter(0), reverse=True):
        if risk >= min_risk and not any(_has_overlap(finding, other) for other in kept):
            kept.append(finding._replace(risk=risk))
    return kept[:_MAX_REPORTED]


def _has_overlap(one: Finding, other: Finding) -> bool:
    return STORY not in (one.kind, other.kind) and one.start < other.end and other.start < one.end
