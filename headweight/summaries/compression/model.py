"""The compression model: linear classifiers over hashed combinations of categorical features."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from headweight.base.arrays import Array
from headweight.base.models import FeatureNames, Model, load_model

COMPRESSION_MODEL_PATH = Path(__file__).with_name("compression.json")
WEIGHT_SCALE = 32  # a stored weight is an 8-bit multiple of 1 / WEIGHT_SCALE
HASH_BITS = 18
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

Columns = Mapping[str, Array]  # an integer for each row, by feature name


def _parse_templates(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# A template joins feature names with "+". The prefixes c. and p. select a child phrase and its parent.
TEMPLATES = {
    "attachment": _parse_templates("""
        c.link+distance c.link+p.link c.link+p.link+distance c.link+p.pos c.link+p.pos+distance c.link+p.kind+p.comma
        c.link+p.kind+distance c.link+p.head c.link+p.first c.link+p.tail c.tail+p.link c.tail+p.kind+distance
        c.tail+p.tail c.head+c.link+distance c.head+c.link+p.kind c.pos+c.link+p.pos c.pos+c.link+p.link
        c.pos+c.link+p.kind+distance c.head+p.head c.suffix+p.suffix c.suffix+c.link+p.kind c.link+p.suffix
        c.link+commas+p.kind c.link+topics+p.kind c.link+topics+p.link c.link+predicates+p.kind c.link+predicates+p.link
        c.link+same_links+p.kind c.link+p.first_pos+distance c.pos+c.link+p.first_pos c.link+p.link+p.next_link
        c.link+p.link+p.next_head c.link+c.next_link+distance c.link+c.previous_link+p.kind+distance
        c.link+p.previous_link+p.kind c.link+is_first+p.link c.link+same_suffix+distance c.link+p.has_quote+distance
        c.link+c.has_number+p.has_number+distance c.link+p.link+commas+predicates c.link+p.remaining+p.kind
        c.link+c.next_pos+distance c.link+c.next_head+distance
    """),
    "deletion": _parse_templates("""
        c.link c.tail c.link+c.pos c.link+c.head c.link+c.suffix c.first c.link+p.head c.link+p.first c.link+p.pos
        c.link+p.link c.link+p.kind+distance c.link+p.first_pos+distance c.tail+p.kind c.link+p.length c.link+p.suffix
        c.link+subtree_length c.link+pressure pressure+subtree_length+c.kind c.kind+subtree_headline c.link+in_headline
        c.kind+subtree_value c.kind+subtree_density subtree_novelty+is_lead+c.kind c.link+subtree_novelty+is_lead
        c.link+is_lead c.link+is_root c.link+c.has_number+p.has_number c.link+c.has_quote c.link+siblings
        subtree_headline+is_lead+pressure c.link+parent_in_headline c.link+is_first c.link+c.next_link
        c.kind+best_term c.link+c.pos+p.pos p.first+distance c.link+has_subject
    """),
    "root": _parse_templates("""
        c.link c.tail c.head c.suffix c.link+pressure c.kind+subtree_headline+is_lead c.kind+subtree_density
        c.kind+subtree_length+pressure c.kind+in_headline c.kind+has_subject+is_lead c.kind+c.remaining
        c.kind+subtree_value c.kind+c.next_link c.kind+subtree_novelty
    """),
    "sentence": _parse_templates("""
        role+position role+position+is_lead role+lead_exists+position role+value role+density role+headline
        role+best_headline role+length role+flags role+opening role+ending role+long_ending role+digits role+quoted
        role+new_value role+new_headline role+lead_exists+value role+lead_exists+best_headline role+remaining
        role+has_date role+verb
    """),
}


class CompressionModel(Model, frozen=True):
    """For each classifier of `TEMPLATES`, its zlib-compressed table of `2 ** HASH_BITS` weights."""

    weights: dict[str, bytes]

    @classmethod
    def list_available_features(cls) -> FeatureNames:
        return TEMPLATES

    def list_used_features(self) -> FeatureNames:
        return {classifier: TEMPLATES[classifier] for classifier in self.weights}

    def compute_logits(self, classifier: str, columns: Columns) -> Array:
        """Return the logit of `classifier` for each row of `columns`. The sum is exact, in integers."""
        table = _decompress_weights(self.weights[classifier])
        return table[hash_features(classifier, columns)].sum(0, np.int64) / WEIGHT_SCALE  # type: ignore[no-any-return]


def load_compression_model() -> CompressionModel:
    """Return the shipped model."""
    return load_model(CompressionModel, COMPRESSION_MODEL_PATH, None)


def hash_features(classifier: str, columns: Columns) -> Array:
    """Return the weight index of each template of `classifier` (first axis) for each row of `columns` (second axis)."""
    indices = []
    for template in TEMPLATES[classifier]:
        state = np.array([hash_text(template)], np.uint64)
        for name in template.split("+"):
            state = ((state ^ state >> np.uint64(29)) + columns[name].astype(np.uint64)) * _MULTIPLIER
        indices.append(state >> np.uint64(64 - HASH_BITS))
    return np.array(indices, np.int32)


@lru_cache(maxsize=1 << 16)
def hash_text(text: str) -> int:
    """Return a hash that is the same in every process."""
    return zlib.crc32(text.encode())


def to_columns(names: Sequence[str], rows: Iterable[Sequence[int]]) -> dict[str, Array]:
    """Transpose `rows`, whose values are in the order of `names`."""
    return dict(zip(names, np.array(list(rows), np.int64).reshape(-1, len(names)).T, strict=True))


def compute_log_softmax(logits: Array) -> Array:
    """Return the log probabilities of mutually exclusive choices."""
    return logits - np.logaddexp.reduce(logits)  # type: ignore[no-any-return]


@lru_cache(maxsize=len(TEMPLATES))
def _decompress_weights(compressed: bytes) -> Array:
    return np.frombuffer(zlib.decompress(compressed), np.int8)
