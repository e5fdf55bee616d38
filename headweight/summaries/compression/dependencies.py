"""A dependency parser over phrases. In Japanese a phrase modifies a later one, and dependencies do not cross."""

import math

import numpy as np

from headweight.base.arrays import Array, compute_offsets, get_parent_indices
from headweight.base.ranking import get_local_indices
from headweight.summaries.compression.model import CompressionModel, hash_text, to_columns
from headweight.summaries.compression.phrases import Phrase, Sentence, is_inflected

_TEXT_FEATURES = ("link", "tail", "kind", "head", "suffix", "pos", "first", "first_pos")
_NUMERIC_FEATURES = ("comma", "has_quote", "has_number", "length", "remaining", "is_topic", "is_predicate")
_DISTANCE_BINS = (2, 3, 4, 7)


def compute_phrase_features(sentences: list[Sentence]) -> dict[str, Array]:
    """Return the categorical features of all phrases of `sentences`, in order."""
    rows = (
        _describe_phrase(phrase, len(sentence.phrases) - 1 - index)
        for sentence in sentences
        for index, phrase in enumerate(sentence.phrases)
    )
    features = to_columns((*_TEXT_FEATURES, *_NUMERIC_FEATURES), rows)
    is_last = features["remaining"] == 0
    features |= {f"next_{name}": np.roll(features[name], -1) * ~is_last for name in ("link", "head", "pos")}
    features["is_first"] = np.roll(is_last, 1)
    features["previous_link"] = np.roll(features["link"], 1) * ~features["is_first"]
    return features


def compute_pair_features(phrases: dict[str, Array], child: Array, parent: Array) -> dict[str, Array]:
    """Return the features of attaching each `child` to its `parent`. Both index the phrase features `phrases`."""

    def count_between(name: str) -> Array:
        running = np.cumsum(phrases[name])
        return np.clip(running[parent - 1] - running[child], 0, 2)  # type: ignore[no-any-return]

    order = np.argsort(phrases["link"], kind="stable")
    next_same_link = np.full(len(order), len(order))
    next_same_link[order[:-1]] = np.where(np.diff(phrases["link"][order]) == 0, order[1:], len(order))
    return {
        **{f"c.{name}": values[child] for name, values in phrases.items()},
        **{f"p.{name}": values[parent] for name, values in phrases.items()},
        "distance": np.digitize(parent - child, _DISTANCE_BINS),
        "commas": count_between("comma"),
        "topics": count_between("is_topic"),
        "predicates": count_between("is_predicate"),
        "same_links": next_same_link[child] < parent,
        "same_suffix": phrases["suffix"][child] == phrases["suffix"][parent],
        "is_first": phrases["is_first"][child],
    }


def parse_dependencies(sentences: list[Sentence], features: dict[str, Array], model: CompressionModel) -> None:
    """Set `parent` and `parent_probabilities` of every phrase, greedily from the end of each sentence."""
    sizes = np.array([len(sentence.phrases) for sentence in sentences])
    offsets = compute_offsets(sizes)
    pair_offsets = compute_offsets(offsets[1:].repeat(sizes) - np.arange(offsets[-1]) - 1)
    child = get_parent_indices(pair_offsets)
    pairs = compute_pair_features(features, child, child + 1 + get_local_indices(pair_offsets))
    logits = model.compute_logits("attachment", pairs).tolist()
    for sentence, offset in zip(sentences, offsets.tolist(), strict=False):
        phrases = sentence.phrases
        for index in reversed(range(len(phrases) - 1)):
            base = int(pair_offsets[offset + index]) - index - 1
            odds = {parent: math.exp(logits[base + parent]) for parent in list_ancestors(phrases, index + 1)}
            total = sum(odds.values())
            phrases[index].parent_probabilities = {parent: value / total for parent, value in odds.items()}
            phrases[index].parent = max(odds, key=odds.__getitem__)


def list_ancestors(phrases: list[Phrase], index: int) -> list[int]:
    """Return `index` and its ancestors. They are the possible parents of the phrase before it."""
    ancestors = [index]
    while phrases[ancestors[-1]].parent >= 0:
        ancestors.append(phrases[ancestors[-1]].parent)
    return ancestors


def _describe_phrase(phrase: Phrase, remaining: int) -> tuple[int, ...]:
    head, first, last = phrase.head, phrase.words[0], phrase.words[-1]
    comma = "、" * phrase.has_comma
    if not remaining:
        link = kind = "end"
    elif is_inflected(last):
        link = kind = last.form[:2].replace("終止", "連体") + (last.surface if last.surface in "なにで" else "")
    elif last.major == "助詞":
        particles = [word.surface for word in phrase.words[-2:] if word.major == "助詞"]
        link = "".join(particles) + "+" * phrase.is_predicate
        kind = ("clause" if last.minor == "接続助詞" else "nominal") if phrase.is_predicate else "noun"
    else:
        link, kind = last.major, "bare"
    texts = (
        link + comma,
        phrase.tail[-5:] + comma,
        kind,
        head.surface,
        head.surface[-1],
        head.major + head.minor + head.detail,
        first.surface,
        first.major + first.minor + first.detail,
    )
    return (
        *map(hash_text, texts),
        phrase.has_comma,
        "「" in phrase.text or "『" in phrase.text,
        any(word.minor == "数詞" for word in phrase.words),
        min(len(phrase.text) - len(phrase.tail), 7),
        min(remaining, 4),
        last.surface == "は",
        phrase.is_predicate,
    )
