"""Weighs the findings of the checks, and decides each headline's fit, risk and reported findings."""

from typing import NamedTuple

import numpy as np

from headweight.auditing.decision_log import read_decisions
from headweight.auditing.decisions import Decisions
from headweight.auditing.entailment.model import DeepModel, load_deep_model
from headweight.auditing.finding import Finding
from headweight.auditing.house import House, load_house, merge_houses
from headweight.auditing.pairs import PairFeatures
from headweight.auditing.risk import RiskModel, compute_log_odds, compute_risk, load_risk_model, select_reported
from headweight.auditing.runner import iter_headline_features, run_checks
from headweight.auditing.thresholds import load_fitted_threshold
from headweight.auditing.unsupported import collect_unsupported, compute_fits
from headweight.base.arrays import Array
from headweight.base.settings import HeadlineSettings, Settings
from headweight.matching.model import HeadlineModel, load_headline_model
from headweight.text.lexicon import Lexicon, load_lexicon


class AuditModels(NamedTuple):
    fit: HeadlineModel
    risk: RiskModel
    house: House
    deep: DeepModel | None = None
    fitted_threshold: float | None = None  # from `headweight fit`; it overrides the shipped threshold
    lexicon: Lexicon = Lexicon()  # for the texts that are tokenized during the audit
    decisions: Decisions = Decisions()  # the desk's; dismissed findings do not flag a row

    @property
    def rules_only(self) -> "AuditModels":
        """The same models without the entailment model."""
        return self._replace(deep=None)

    @property
    def checker(self) -> str:
        """The value of the column `checker`."""
        return "deep" if self.deep else "rules"


class Verdicts(NamedTuple):
    """The results for each row of a `PairFeatures`."""

    fit: Array
    risk: Array
    found: list[list[Finding]]  # everything, however unlikely
    reported: list[list[Finding]]  # empty unless the headline is flagged

    @property
    def flagged(self) -> Array:
        return np.fromiter(map(bool, self.reported), np.bool_, len(self.reported))


def load_audit_models(settings: Settings, house: House | None = None) -> AuditModels:
    house = house or merge_houses(map(load_house, settings.headlines.house))
    name = settings.headlines.entailment_model
    deep = load_deep_model(name) if name else None
    threshold, lexicon = load_fitted_threshold(settings), load_lexicon(settings.text)
    decisions = read_decisions(settings.server.decisions) if settings.server.decisions else Decisions()
    return AuditModels(
        load_headline_model(settings), load_risk_model(settings), house, deep, threshold, lexicon, decisions=decisions
    )


def get_threshold(models: AuditModels, settings: HeadlineSettings) -> float:
    """Return the risk from which a finding is reported: the user's, else the fitted one, else the shipped one."""
    shipped = (models.deep.apply_calibration(models.risk) if models.deep else models.risk).flag_above
    return next(value for value in (settings.flag_above, models.fitted_threshold, shipped) if value is not None)


def compute_verdicts(
    pairs: PairFeatures,
    story: Array,
    models: AuditModels,
    settings: HeadlineSettings,
    fully: Array,
    for_fit: Array | None = None,
) -> Verdicts:
    """Audit the rows of `pairs` in the mask `fully`. Those in the mask `for_fit` get only a fit.

    `story` has each row's logit from `compute_story_logits`.
    """
    deep = models.deep
    found = run_checks(pairs, fully, for_fit, models.house, deep.review_findings if deep else None)
    details = collect_unsupported(found)
    verdicts = Verdicts(
        compute_fits(details.compute_logits(story, models.fit)), np.zeros(len(found)), found, [[] for _ in found]
    )
    model = deep.apply_calibration(models.risk) if deep else models.risk
    threshold = get_threshold(models, settings)
    rows = np.flatnonzero(fully)
    for row, context in zip(rows.tolist(), iter_headline_features(pairs, rows, details), strict=True):
        odds = [compute_log_odds(finding, context, model) for finding in found[row]]
        risks = [
            compute_risk(logit, model.unseen)
            for logit in (deep.compute_log_odds(found[row], odds, context) if deep else odds)
        ]
        verdicts.risk[row] = risk = max(risks, default=model.unseen)
        if settings.flag_below is None:
            verdicts.reported[row] = select_reported(found[row], risks, threshold) if risk >= threshold else []
        elif verdicts.fit[row] < settings.flag_below:
            verdicts.reported[row] = select_reported(found[row], risks, min(risk, threshold))
    return verdicts
