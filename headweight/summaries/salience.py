"""The default method: a model of how likely a digest is to use each term, and greedy coverage of those terms."""

from pathlib import Path

import msgspec
import numpy as np

from headweight.base.arrays import Array
from headweight.base.jit import compile_kernel
from headweight.base.models import FeatureNames, Model, load_model
from headweight.base.settings import Settings
from headweight.summaries.term_features import TERM_FEATURES

SUMMARY_MODEL_PATH = Path(__file__).with_name("summary.json")
# Later sentences are ranked by their gain at that point, which keeps a huge article linear.
GREEDY_PICKS = 200
_OVERHEAD_BY_COUNT = 220.0


class SummaryModel(Model, frozen=True, forbid_unknown_fields=True):
    """One hidden layer over the term features, and the costs of a sentence."""

    features: list[str]
    hidden: list[list[float]]  # for each unit, a weight for each feature and then a bias
    output: list[float]  # a weight for each unit and then a bias
    sentence_overhead: float  # characters added to each length, so that scraps do not win on density
    overhead_without_headline: float  # larger: on less evidence, a short sentence should not displace the lead
    leaning_factor: float
    fragment_factor: float

    def __post_init__(self) -> None:
        if {len(unit) for unit in self.hidden} != {len(self.features) + 1} or len(self.output) != len(self.hidden) + 1:
            raise ValueError("the layers do not fit together")

    @classmethod
    def list_available_features(cls) -> FeatureNames:
        return {"terms": TERM_FEATURES}

    def list_used_features(self) -> FeatureNames:
        return {"terms": self.features}


def load_summary_model(settings: Settings) -> SummaryModel:
    """Return the model in the directory `settings.model`, or else the shipped one."""
    return load_model(SummaryModel, SUMMARY_MODEL_PATH, settings.model)


def adapt_model_to_sentence_count(model: SummaryModel) -> SummaryModel:
    """Return `model` with a large length overhead, for limits where each sentence costs the same."""
    return msgspec.structs.replace(
        model, sentence_overhead=_OVERHEAD_BY_COUNT, overhead_without_headline=_OVERHEAD_BY_COUNT
    )


def predict_salience(features: dict[str, Array], model: SummaryModel) -> Array:
    """Return the predicted value of each entry, from the `features` of `compute_term_features`."""
    values = np.array([features[name] for name in model.features], np.float32)
    log_rates = _run_network(values, np.array(model.hidden, np.float32), np.array(model.output, np.float32))
    return np.exp(log_rates, dtype=np.float64)  # type: ignore[no-any-return]


@compile_kernel
def _run_network(features: Array, hidden: Array, output: Array) -> Array:
    """Return the network's output for each column. BLAS is avoided because its rounding depends on the block size."""
    result = np.full(features.shape[1], output[-1], np.float32)
    sums = np.empty(1024, np.float32)
    for start in range(0, len(result), len(sums)):
        chunk = result[start : start + len(sums)]
        for unit in range(len(hidden)):
            for i in range(len(chunk)):
                sums[i] = hidden[unit, -1]
            for feature in range(len(features)):
                weight = hidden[unit, feature]
                values = features[feature, start : start + len(chunk)]
                for i in range(len(chunk)):
                    sums[i] += weight * values[i]
            for i in range(len(chunk)):
                chunk[i] += output[unit] * max(sums[i], np.float32(0))
    return result


@compile_kernel
def rank_by_greedy_coverage(
    starts: Array,
    mention_starts: Array,
    mentions: Array,
    value: Array,
    scale: Array,
    leaning: Array,
    leads: Array,
    penalty: float,
) -> tuple[Array, Array, Array]:
    """Rank each article's sentences greedily, by the `value` of their uncovered terms times their `scale`.

    A sentence in `leads` is ranked first. A `leaning` sentence, which depends on the previous one, cannot open the
    summary, and its gain is multiplied by `penalty` until the previous one is ranked.

    Returns:
        Each sentence's rank from 0; its score, which never rises with the rank; and each entry's covering sentence.
    """
    ranks = np.full(len(scale), GREEDY_PICKS)
    scores = np.zeros(len(scale))
    covered_by = np.full(len(value), -1)
    for article in range(len(starts) - 1):
        first, last = starts[article], starts[article + 1]
        opening = last
        ceiling = np.inf
        for rank in range(min(last - first, GREEDY_PICKS)):
            best = -1
            for sentence in range(first, last):
                if ranks[sentence] < GREEDY_PICKS:
                    continue
                gain = 0.0
                for term in mentions[mention_starts[sentence] : mention_starts[sentence + 1]]:
                    gain += value[term] * (covered_by[term] < 0)
                if leaning[sentence] and sentence < opening:
                    gain *= 1e-3
                elif leaning[sentence] and ranks[sentence - 1] == GREEDY_PICKS:
                    gain *= penalty
                scores[sentence] = gain * scale[sentence]
                if scale[sentence] > 0 and (best < 0 or scores[sentence] > scores[best]):
                    best = sentence
            if best < 0:
                break
            ceiling = min(ceiling, scores[best])
            if rank == 0 and leads[first:last].any():
                best = first + leads[first:last].argmax()
            opening = min(opening, best)
            ranks[best] = rank
            scores[best] = ceiling
            for term in mentions[mention_starts[best] : mention_starts[best + 1]]:
                if covered_by[term] < 0:
                    covered_by[term] = best
        for sentence in range(first, last):
            if ranks[sentence] == GREEDY_PICKS:
                scores[sentence] = min(scores[sentence], ceiling)
    return ranks, scores, covered_by
