"""Links: the probability that an article and a member of its Ds report the same story."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array, make_list_array, make_struct_array, make_struct_list_type
from headweight.base.models import FeatureNames, Model, load_model
from headweight.base.ranking import find_top_indices
from headweight.clustering.link_features import LINK_CUES, LINK_FEATURES, LinkFeatures, compute_link_features
from headweight.clustering.updates import compute_template_keys, mark_update_pairs
from headweight.corpus.near_duplicates import COPY_SIMILARITY
from headweight.corpus.shard import get_published_micros
from headweight.retrieval.context import NeighborContext

LINK_MODEL_PATH = Path(__file__).with_name("links.json")
LINKS = pa.schema(
    {
        "id": pa.string(),
        "links": make_struct_list_type(id=pa.string(), strength=pa.int16()),
        "template": pa.int64(),  # from `compute_template_keys`
        "published": pa.int64(),  # in microseconds, or `UNDATED`
    }
)
# A strength is a probability in these units. Integer sums do not depend on the order of addition.
MAX_STRENGTH = 1000
UPDATE_STRENGTH = MAX_STRENGTH + 1  # marks a pair from `mark_update_pairs`
MAX_LINKS = 12
_MIN_STRENGTH = 30
# Stronger links tie and are ordered by id. Otherwise a large story would split into disconnected cliques.
_TIE_STRENGTH = 700


class LinkModel(Model, frozen=True):
    """A logistic regression: for each feature, its weight under each cue."""

    weights: dict[str, dict[str, float]]

    @classmethod
    def list_available_features(cls) -> FeatureNames:
        return {"pairs": LINK_FEATURES, "cues": LINK_CUES}

    def list_used_features(self) -> FeatureNames:
        return {"pairs": self.weights, "cues": {cue for weights in self.weights.values() for cue in weights}}


def load_link_model() -> LinkModel:
    """Return the shipped model."""
    return load_model(LinkModel, LINK_MODEL_PATH, None)


def predict_strengths(pairs: LinkFeatures, model: LinkModel) -> Array:
    """Return the probability of each of the `pairs`, scaled to integers up to `MAX_STRENGTH`."""
    logit = np.zeros(len(pairs.neighbor))
    for feature, weights in model.weights.items():
        logit += pairs.features[feature] * sum(weight * pairs.cues[cue] for cue, weight in weights.items())
    return np.rint(MAX_STRENGTH * (1 + np.tanh(logit / 2)) / 2).astype(np.int16)  # type: ignore[no-any-return]


def compute_links(context: NeighborContext, model: LinkModel) -> pa.RecordBatch:
    """Return `LINKS`, each article's strongest first. `context` must have been built with `links=True`."""
    pairs = compute_link_features(context)
    is_copy = context.neighbors["similarity"].to_numpy()[pairs.neighbor] >= COPY_SIMILARITY
    strength = np.where(is_copy, np.int16(MAX_STRENGTH), predict_strengths(pairs, model))
    strength[mark_update_pairs(context, pairs)] = UPDATE_STRENGTH
    possible = strength >= _MIN_STRENGTH
    strength = strength[possible]
    others = context.neighbors.select(["article", "id"]).take(pairs.neighbor[possible])
    article = others["article"].to_numpy()
    priority = np.minimum(strength, _TIE_STRENGTH) + (strength == UPDATE_STRENGTH)
    best = find_top_indices(article, priority, others["id"], MAX_LINKS)
    best = best[np.lexsort((-strength[best], article[best]))]
    starts = np.searchsorted(article[best], np.arange(len(context.queries) + 1))
    links = make_struct_array(id=others["id"].take(best), strength=strength[best])
    block = context.queries.block
    templates = compute_template_keys(context.queries)
    return pa.record_batch([block["id"], make_list_array(starts, links), templates, get_published_micros(block)], LINKS)
