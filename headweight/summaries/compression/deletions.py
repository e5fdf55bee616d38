"""The features from which the model predicts where a line ends, and which phrases it keeps."""

from bisect import bisect
from typing import NamedTuple

import numpy as np

from headweight.base.arrays import Array, compute_offsets
from headweight.summaries.compression.constraints import compute_parents, is_subject
from headweight.summaries.compression.dependencies import compute_pair_features
from headweight.summaries.compression.model import to_columns
from headweight.summaries.compression.phrases import Sentence
from headweight.summaries.compression.term_values import TermValues

_SUBTREE_FEATURES = (
    *("subtree_length", "subtree_value", "subtree_density", "subtree_headline", "subtree_novelty", "best_term"),
    *("in_headline", "parent_in_headline", "has_subject", "siblings", "is_root", "is_lead", "pressure"),
)


class Tree(NamedTuple):
    """The phrases of a sentence up to the one on which a line ends."""

    sentence: int  # an index into the parsed sentences
    block_sentence: int  # its index among the block's `Sentences`
    is_lead: bool  # whether it gives the digest's first line
    max_chars: int
    parents: list[int]  # of each phrase before the root

    @property
    def root(self) -> int:
        return len(self.parents)


def build_tree(sentences: list[Sentence], sentence: int, root: int, **fields: int) -> Tree:
    """Return the tree of `sentences[sentence]` that ends on the phrase `root`. `fields` are its other fields."""
    parents = compute_parents(sentences[sentence].phrases, root)
    return Tree(sentence, fields["block_sentence"], bool(fields["is_lead"]), fields["max_chars"], parents)


def compute_deletion_features(
    sentences: list[Sentence], phrase_features: dict[str, Array], trees: list[Tree], values: TermValues
) -> dict[str, Array]:
    """Return a row for each phrase of each tree, in order. A tree's last row is its root, which is its own parent."""
    offsets = compute_offsets(np.array([len(sentence.phrases) for sentence in sentences])).tolist()
    child = [offsets[tree.sentence] + index for tree in trees for index in range(tree.root + 1)]
    parent = [offsets[tree.sentence] + index for tree in trees for index in (*tree.parents, tree.root)]
    rows = (row for tree in trees for row in _describe_subtrees(sentences[tree.sentence], tree, values))
    pairs = compute_pair_features(phrase_features, np.array(child, np.int64), np.array(parent, np.int64))
    return pairs | to_columns(_SUBTREE_FEATURES, rows)


def _describe_subtrees(sentence: Sentence, tree: Tree, values: TermValues) -> list[tuple[int, ...]]:
    phrases = sentence.phrases[: tree.root + 1]
    totals = np.zeros((len(phrases), 5))
    best_terms = []
    for index, phrase in enumerate(phrases):
        length, value, new_value, headline, best = phrase.end - phrase.start, 0.0, 0.0, 0.0, 0.0
        for entry in sorted(phrase.entries):
            weight = values.value[entry]
            value, headline, best = value + weight, headline + values.headline[entry], max(best, weight)
            new_value += weight * (values.first_sentence[entry] >= tree.block_sentence)
        totals[index] = length, value, new_value, headline, 0
        best_terms.append(best)
    in_headline = (totals[:, 3] > 0).tolist()
    for index, parent in enumerate(tree.parents):
        totals[parent, :4] += totals[index, :4]
        totals[parent, 4] += is_subject(phrases[index])
    pressure = bisect((0.8, 1.0, 1.2, 1.5, 2.0, 2.7), len(sentence.text) / tree.max_chars)
    return [
        (
            bisect((4, 7, 11, 16, 24, 35, 50), length),
            bisect((0.005, 0.015, 0.03, 0.06, 0.1, 0.2, 0.35), value),
            bisect((0.0005, 0.001, 0.002, 0.003, 0.005, 0.008), value / length),
            bisect((0.001, 0.1, 0.2, 0.35, 0.5, 0.75), headline),
            bisect((0.1, 0.5, 0.9), new_value / (value + 1e-9)),
            bisect((0.003, 0.007, 0.015, 0.03, 0.05), best_terms[index]),
            in_headline[index],
            in_headline[parent],
            subject_count > 0,
            min(tree.parents.count(parent), 4),
            parent == tree.root,
            tree.is_lead,
            pressure,
        )
        for index, ((length, value, new_value, headline, subject_count), parent) in enumerate(
            zip(totals.tolist(), (*tree.parents, tree.root), strict=True)
        )
    ]
