"""The risk thresholds that `headweight fit` sets from a newsroom's archive."""

from pathlib import Path

from headweight.base.models import FeatureNames, Model, load_model
from headweight.base.settings import HeadlineSettings, Settings, Share

THRESHOLDS_FILE = Path(__file__).with_name("thresholds.json")  # None is shipped: each shipped model has its own.


class Thresholds(Model, frozen=True, forbid_unknown_fields=True):
    """The risks from which at most `review_budget` of the archive's headlines are flagged."""

    review_budget: float
    flag_above: dict[str, Share]  # by `get_checker_name`, because each checker has its own distribution of risks

    @classmethod
    def list_available_features(cls) -> FeatureNames:
        return {}

    def list_used_features(self) -> FeatureNames:
        return {}


def get_checker_name(settings: HeadlineSettings) -> str:
    """Return the name of the entailment model that `settings` select, or `rules` if they select none."""
    return settings.entailment_model or "rules"


def load_fitted_threshold(settings: Settings) -> float | None:
    """Return the threshold that the directory `settings.model` has for the selected checker, or None."""
    if not (settings.model and Path(settings.model, THRESHOLDS_FILE.name).exists()):
        return None
    return load_model(Thresholds, THRESHOLDS_FILE, settings.model).flag_above.get(get_checker_name(settings.headlines))
