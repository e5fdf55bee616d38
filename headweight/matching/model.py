"""The fitted headline model, term rarity, and the arithmetic that turns features into logits."""

from itertools import chain, repeat
from pathlib import Path

import msgspec
import numpy as np

from headweight.base.arrays import Array, get_parent_indices
from headweight.base.jit import compile_kernel, register_jit_helper
from headweight.base.models import FeatureNames, Model, load_model
from headweight.base.settings import Settings
from headweight.matching.features import COMPETITION, CUES, DETAIL_FEATURES, FEATURES

HEADLINE_MODEL = Path(__file__).with_name("headlines.json")
# The prior share of documents that have a term: by `Kind`, for a term of one character and for a longer one.
_PRIOR_SHARE = np.array([[0.05, 0.05], [0.05, 0.02], [0.02, 0.003], [0.02, 0.005], [0.02, 0.002], [0.05, 0.01]])
_PRIOR_SHARE_OF_KANA_PREDICATE = 0.4
PRIOR_DOCUMENTS = 20
# A headline holds about an eighth of the terms that a body does.
HEADLINES_PER_DOCUMENT = 8
# Rarer terms count as this rare, so that the features mean the same in an archive of any size.
_MIN_DOCUMENT_SHARE = 1 / 3000
_CUE_COLUMNS = tuple(map(FEATURES.index, CUES))


class HeadlineModel(Model, frozen=True):
    """Coefficients by feature name. A feature without a coefficient has the weight 0."""

    match: dict[str, float]
    competition: dict[str, float]
    audit: dict[str, float]
    audit_intercept: float
    # The log odds that an unsupported number or name adds against a headline, and how far those odds also count
    # against its story. Their names in the file are those that released models use.
    details: dict[str, float] = msgspec.field(name="doubts")
    details_against_story: float = msgspec.field(name="doubt_of_story")
    # What a unit of each of the `CUES` adds to `audit`.
    audit_shifts: dict[str, dict[str, float]] = msgspec.field(default_factory=dict)

    @classmethod
    def list_available_features(cls) -> FeatureNames:
        return {"pairs": FEATURES, "cues": CUES, "details": DETAIL_FEATURES, "competition": COMPETITION}

    def list_used_features(self) -> FeatureNames:
        pairs = chain(self.match, self.audit, *self.audit_shifts.values())
        return {"pairs": pairs, "cues": self.audit_shifts, "details": self.details, "competition": self.competition}


def load_headline_model(settings: Settings) -> HeadlineModel:
    return load_model(HeadlineModel, HEADLINE_MODEL, settings.model)


def compute_prior_frequency(kind: Array, characters: Array, opens_with_kana: Array) -> Array:
    """Return each term's document frequency among `PRIOR_DOCUMENTS`, which gives rarity a meaning in a tiny corpus."""
    share = _PRIOR_SHARE[kind, (characters > 1).astype(np.intp)]
    return PRIOR_DOCUMENTS * np.where(opens_with_kana & (kind == 0), _PRIOR_SHARE_OF_KANA_PREDICATE, share)


@register_jit_helper
def compute_rarity(document_frequency: float, documents: float) -> float:
    """Return the inverse document frequency, scaled to lie between 0 and 1."""
    return float(np.log(min(document_frequency / documents + _MIN_DOCUMENT_SHARE, 0.9)) / np.log(_MIN_DOCUMENT_SHARE))


@compile_kernel
def compute_rarities(document_frequency: Array, documents: Array) -> Array:
    values = np.empty(len(document_frequency))
    for i in range(len(document_frequency)):
        values[i] = compute_rarity(document_frequency[i], documents[i])
    return values


def get_coefficients(named: dict[str, float], names: tuple[str, ...]) -> Array:
    """Return the values of `named` in the order of `names`, with 0 for a missing name."""
    return np.fromiter(map(named.get, names, repeat(0.0)), np.float64, len(names))


@compile_kernel
def compute_weighted_sums(features: Array, weights: Array) -> Array:
    # Not a matrix product: BLAS may add in another order for another number of rows.
    sums = np.zeros(len(features))
    for row in range(len(features)):
        for column in range(len(weights)):
            sums[row] += features[row, column] * weights[column]
    return sums


def compute_audit_weights(features: Array, model: HeadlineModel) -> Array:
    """Return the weight of each feature in each row of `features`, shifted by that row's `CUES`."""
    shifts = [model.audit_shifts.get(cue, {}) for cue in CUES]
    return _shift_weights(features, np.array([get_coefficients(named, FEATURES) for named in (model.audit, *shifts)]))


@compile_kernel
def _shift_weights(features: Array, table: Array) -> Array:
    weights = np.empty_like(features)
    for row in range(len(features)):
        for column in range(features.shape[1]):
            weights[row, column] = table[0, column]
            for shift, cue in enumerate(_CUE_COLUMNS):
                weights[row, column] += features[row, cue] * table[1 + shift, column]
    return weights


def compute_story_logits(features: Array, model: HeadlineModel) -> Array:
    """Return the log odds that each headline is about its article's story."""
    parts = features * compute_audit_weights(features, model)
    return compute_weighted_sums(parts, np.ones(len(FEATURES))) + model.audit_intercept  # type: ignore[no-any-return]


def combine_logits(story: Array, row: Array, odds: Array, against_story: float) -> Array:
    """Return the logits of the fit, from the `story` logits and the `odds` of the unsupported details in each `row`.

    A headline may be wrong in its story or in a detail, so the odds against it add up.
    """
    details = np.bincount(row, odds, len(story))
    with np.errstate(divide="ignore"):
        return -np.logaddexp(np.log1p(against_story * details) - story, np.log(details))  # type: ignore[no-any-return]


def log_softmax(starts: Array, scores: Array) -> Array:
    """Return the log softmax within each list. `scores` must descend, which also fixes the order of addition."""
    owner = get_parent_indices(starts)
    behind = scores - scores[starts[owner]]
    return behind - np.log(np.bincount(owner, np.exp(behind), len(starts) - 1)[owner])  # type: ignore[no-any-return]


def log_share(group: Array, scores: Array) -> Array:
    """Return the log softmax of each score within its `group`, for rows in any order."""
    by_score = np.argsort(-scores)  # Two plain sorts are quicker than one `lexsort`.
    order = by_score[np.argsort(group[by_score].astype(np.int64) << 32 | np.arange(len(scores)))]
    shares = np.empty(len(scores))
    shares[order] = log_softmax(np.searchsorted(group[order], np.arange(group.max(initial=-1) + 2)), scores[order])
    return shares
