"""Training examples for the dependency parser, from GiNZA's parses in the label set `dependencies`."""

from bisect import bisect
from typing import NamedTuple

import numpy as np

from headweight.base.arrays import Array
from headweight.base.settings import Settings
from headweight.local.session import open_session
from headweight.summaries.compression.dependencies import compute_pair_features, compute_phrase_features, list_ancestors
from headweight.summaries.compression.model import Columns
from headweight.summaries.compression.phrases import Sentence, split_phrases
from headweight.text.lexicon import Lexicon
from training.corpora import Row


class Examples(NamedTuple):
    """The arguments of `fit_classifier`."""

    columns: Columns
    is_chosen: Array
    sizes: Array | None


def load_gold_sentences(labels: list[Row]) -> list[Sentence]:
    """Split the labelled sentences into phrases, and set each phrase's `parent` from its label."""
    parses = [(label["body"], parse) for label in labels for parse in label["parses"]]
    texts = [body[slice(*parse["sentence"])] for body, parse in parses]
    block = open_session(["。"], Settings()).blocks[0]  # The parser does not use a phrase's entries.
    sentences = split_phrases(texts, Lexicon(), block, np.zeros(len(texts), np.int64))
    for sentence, (_, parse) in zip(sentences, parses, strict=True):
        _project_parents(sentence, parse["starts"], parse["heads"])
    return sentences


def build_attachment_examples(sentences: list[Sentence]) -> Examples:
    """Return, for each phrase, a group of the parents that would cross no labelled dependency."""
    rows: list[tuple[int, int, bool]] = []
    sizes = []
    offset = 0
    for sentence in sentences:
        for index, phrase in enumerate(sentence.phrases[:-1]):
            candidates = list_ancestors(sentence.phrases, index + 1)
            if len(candidates) > 1 and phrase.parent in candidates:
                rows += [(offset + index, offset + parent, parent == phrase.parent) for parent in candidates]
                sizes.append(len(candidates))
        offset += len(sentence.phrases)
    child, parent_indices, is_chosen = np.array(rows).T
    columns = compute_pair_features(compute_phrase_features(sentences), child, parent_indices)
    return Examples(columns, is_chosen > 0, np.array(sizes))


def _project_parents(sentence: Sentence, starts: list[int], heads: list[int]) -> None:
    """Map GiNZA's bunsetsu, given by their `starts` and `heads`, onto the phrases, whose boundaries can differ."""
    phrases = sentence.phrases
    phrase_starts = [int(sentence.offsets[phrase.start]) for phrase in phrases]
    ends = [*starts[1:], int(sentence.offsets[-1]) + 1]
    for index, phrase in enumerate(phrases[:-1]):
        unit = max(0, bisect(starts, int(sentence.offsets[phrase.end - 1])) - 1)
        if ends[unit] > phrase_starts[index + 1]:
            phrase.parent = index + 1
        elif heads[unit] <= unit:
            phrase.parent = len(phrases) - 1
        else:
            phrase.parent = max(index + 1, bisect(phrase_starts, ends[heads[unit]] - 1) - 1)
