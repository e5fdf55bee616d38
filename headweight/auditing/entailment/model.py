"""The entailment model as the audit uses it. It holds names and a few numbers, so it travels to executors."""

from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import msgspec

from headweight.auditing.context import AuditContext
from headweight.auditing.entailment.scores import ENTAILMENT, TokenScores, attach_scores
from headweight.auditing.finding import MEANING, STORY, SURE, Finding
from headweight.auditing.risk import BIAS, RiskModel
from headweight.auditing.runner import HEADLINE_FEATURES
from headweight.base.errors import HeadweightError
from headweight.base.models import FeatureNames, Model, load_model
from headweight.base.progress import log

COMBINATION = Path(__file__).with_name("combination.json")
CHECKED = "checked"
_LIBRARIES = ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")
# Entailment models are trained where a third of all claims are contradictions, and are far too sure for a desk.
_OVERCONFIDENCE = 3.5
# A check can name the slip and suggest the word, so it speaks for the model unless it is this much less likely.
_CHECK_PREFERRED = 1.5


class Combination(Model, frozen=True, forbid_unknown_fields=True):
    """Logistic models over the checks' log odds and the tuned model's. See `build_features`."""

    weights: dict[str, float]
    flag_above: float
    unseen: float

    @classmethod
    def list_available_features(cls) -> FeatureNames:
        return {"weights": (BIAS, CHECKED, ENTAILMENT, *HEADLINE_FEATURES)}

    def list_used_features(self) -> FeatureNames:
        return {"weights": {name.rpartition(".")[2] for name in self.weights}}


class DeepModel(NamedTuple):
    name: str
    combination: Combination | None  # only for the model that it was fitted with

    def review_findings(self, context: AuditContext, findings: list[Finding]) -> list[Finding]:
        """Return the checks' findings with the model's scores, and the model's own findings."""
        return attach_scores(self._score_tokens, context, findings)

    def apply_calibration(self, risk: RiskModel) -> RiskModel:
        if self.combination is None:
            return risk
        return msgspec.structs.replace(risk, flag_above=self.combination.flag_above, unseen=self.combination.unseen)

    def compute_log_odds(
        self, findings: list[Finding], checked: list[float], context: Mapping[str, float]
    ) -> list[float]:
        """Return the log odds of the results of `review_findings`. `checked` has those from the checks alone."""
        odds = [
            self._combine_log_odds(each, rule_log_odds, context)
            for each, rule_log_odds in zip(findings, checked, strict=True)
        ]
        for index, finding in enumerate(findings):
            if finding.kind == MEANING:
                overlapping = [
                    other_index
                    for other_index, other in enumerate(findings)
                    if other.kind not in (MEANING, STORY) and other.start < finding.end and finding.start < other.end
                ]
                best = max(overlapping, key=odds.__getitem__, default=index)
                if odds[index] - _CHECK_PREFERRED < odds[best] < odds[index]:
                    odds[best], odds[index] = odds[index], odds[best]
        return odds

    def _score_tokens(self, headline: str, sentences: list[str]) -> TokenScores:
        _require_extra()  # An executor may lack what its driver has.
        from headweight.auditing.entailment.scorers import load_scorer

        return load_scorer(self.name).score_tokens(headline, sentences)

    def _combine_log_odds(self, finding: Finding, checked: float, context: Mapping[str, float]) -> float:
        if self.combination is None:
            return finding.features[ENTAILMENT] - _OVERCONFIDENCE if finding.kind == MEANING else checked
        weights = self.combination.weights
        # No labelled slip is of some kinds, such as a placeholder. The model has no say in those.
        if ENTAILMENT not in finding.features or f"{finding.kind}.{BIAS}" not in weights:
            return checked
        combined = sum(
            weights.get(name, 0.0) * value for name, value in build_features(finding, checked, context).items()
        )
        return max(combined, checked) if finding.features.get(SURE) else combined


def build_features(finding: Finding, checked: float, context: Mapping[str, float]) -> dict[str, float]:
    """Return the regression's input. Each kind has its own weights, and the checks of details also share a set."""
    features = {BIAS: 1.0, ENTAILMENT: finding.features[ENTAILMENT]}
    features |= context if finding.kind == MEANING else {CHECKED: checked}
    by_kind = {f"{finding.kind}.{name}": value for name, value in features.items()}
    return by_kind if finding.kind in (MEANING, STORY) else by_kind | features


def load_deep_model(name: str) -> DeepModel:
    """Downloads the model if need be, so that a wrong name stops a job before its work."""
    _require_extra()
    from headweight.auditing.entailment.checkpoint import Checkpoint
    from headweight.auditing.entailment.scorers import is_tuned

    if is_tuned(Checkpoint(name)):
        return DeepModel(name, load_model(Combination, COMBINATION, None))
    log.warning("headweight is not tuned for %s, so only the contradictions that it is sure of are added", name)
    return DeepModel(name, None)


@cache
def _require_extra() -> None:
    if missing := [library for library in _LIBRARIES if find_spec(library) is None]:
        raise HeadweightError(
            f'--deep needs {missing[0]}: install headweight with its extra, as in pip install ".[deep]"'
        )
