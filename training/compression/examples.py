"""Training examples for the sentence, root and deletion classifiers, from the label set `compressions`."""

from collections.abc import Iterator
from difflib import SequenceMatcher

import numpy as np

from headweight.base.arrays import Array, compute_offsets
from headweight.base.settings import Settings
from headweight.corpus.sentences import Sentences, get_query_sentences
from headweight.retrieval.context import NeighborContext
from headweight.summaries.compression.constraints import list_roots
from headweight.summaries.compression.deletions import Tree, build_tree, compute_deletion_features
from headweight.summaries.compression.dependencies import compute_phrase_features, parse_dependencies
from headweight.summaries.compression.model import Columns, CompressionModel
from headweight.summaries.compression.phrases import Sentence, split_phrases
from headweight.summaries.compression.sentence_scores import (
    FIRST_LINE,
    LATER_LINE,
    compute_sentence_features,
    get_sentence_texts,
)
from headweight.summaries.compression.term_values import TermValues, compute_term_values
from headweight.summaries.leads import mark_full_sentences
from headweight.summaries.salience import load_summary_model, predict_salience
from headweight.summaries.term_features import compute_term_features
from headweight.text.lexicon import Lexicon
from headweight.text.normalize import PIECE_LIMIT
from training.compression.parser import Examples
from training.corpora import Row

# The lengths that the writers of the labels were asked for.
_ALERT_CHARS, _LINE_CHARS = 55, 40

_Line = tuple[int, str, bool, int]  # its sentence, its text, whether it opens a digest, and its requested length


def build_examples(context: NeighborContext, labels: dict[str, Row], parser: CompressionModel) -> dict[str, Examples]:
    """Return each classifier's examples for a block, whose articles have `labels` by id."""
    block, sentences = context.queries.block, get_query_sentences(context.queries)
    value = predict_salience(compute_term_features(context, sentences), load_summary_model(Settings()))
    values = compute_term_values(context.queries, sentences, value)
    bodies = block["body"].to_pylist()
    usable = np.flatnonzero(mark_full_sentences(sentences) & (sentences.length <= PIECE_LIMIT))
    lines = [
        line
        for article, article_id in enumerate(block["id"].to_pylist())
        for line in _locate_lines(labels[article_id], sentences, usable[sentences.article[usable] == article])
    ]
    indices = np.array([line[0] for line in lines])
    parsed = split_phrases(get_sentence_texts(bodies, sentences, indices), Lexicon(), block, sentences.article[indices])
    features = compute_phrase_features(parsed)
    parse_dependencies(parsed, features, parser)
    return {
        "sentence": _build_sentence_examples(
            compute_sentence_features(bodies, sentences, values, usable), usable, sentences, lines
        ),
        **_build_tree_examples(parsed, features, values, lines),
    }


def align_phrases(sentence: Sentence, line: str) -> list[int]:
    """Return the phrases of `sentence` that `line` keeps: those with their head word or half their characters in it."""
    # Matching from the end aligns a repeated word with the occurrence nearer to the predicate.
    matches = SequenceMatcher(None, sentence.text[::-1], line[::-1], autojunk=False).get_matching_blocks()
    is_kept = np.zeros(len(sentence.text), np.bool_)
    for start, _, size in matches:
        is_kept[::-1][start : start + size] = True
    kept = []
    for index, phrase in enumerate(sentence.phrases):
        content = is_kept[phrase.start : phrase.end - len(phrase.tail) - len(phrase.punctuation)]
        if len(content) and (content.mean() >= 0.5 or content[-2:].all()):
            kept.append(index)
    return kept


def _locate_lines(label: Row, sentences: Sentences, indices: Array) -> Iterator[_Line]:
    """Yield the alert and the lines of `label` whose sentence overlaps one of the sentences `indices`."""
    for position, line in enumerate([label["alert"], *label["lines"]]):
        if line and len(indices):
            start, end = line["sentence"]
            overlap = np.minimum(sentences.end[indices], end) - np.maximum(sentences.start[indices], start)
            if 2 * overlap.max() > end - start:
                yield (
                    int(indices[overlap.argmax()]),
                    line["text"],
                    position < 2,
                    _LINE_CHARS if position else _ALERT_CHARS,
                )


def _build_sentence_examples(features: Columns, usable: Array, sentences: Sentences, lines: list[_Line]) -> Examples:
    groups = [np.flatnonzero(sentences.article[usable] == sentences.article[line[0]]) for line in lines]
    rows, sizes = np.concatenate(groups), np.array(list(map(len, groups)))
    columns = {name: column[rows] for name, column in features.items()}
    columns["role"] = np.repeat([FIRST_LINE if line[2] else LATER_LINE for line in lines], sizes)
    return Examples(columns, usable[rows] == np.repeat([line[0] for line in lines], sizes), sizes)


def _build_tree_examples(
    parsed: list[Sentence], features: dict[str, Array], values: TermValues, lines: list[_Line]
) -> dict[str, Examples]:
    trees: list[Tree] = []
    decisions: list[tuple[int, int, bool]] = []  # tree, phrase, and whether it is kept
    root_choices: list[tuple[int, bool]] = []
    root_sizes = []
    for index, (block_sentence, text, is_lead, max_chars) in enumerate(lines):
        if not (kept := align_phrases(parsed[index], text)):
            continue
        roots = list(list_roots(parsed[index].phrases))
        is_choice = kept[-1] in roots and len(roots) > 1
        root_sizes += [len(roots)] * is_choice
        for root in roots if is_choice else kept[-1:]:
            tree = build_tree(parsed, index, root, block_sentence=block_sentence, is_lead=is_lead, max_chars=max_chars)
            root_choices += [(len(trees), root == kept[-1])] * is_choice
            if root == kept[-1]:
                decisions += [(len(trees), i, i in kept) for i, parent in enumerate(tree.parents) if parent in kept]
            trees.append(tree)
    columns = compute_deletion_features(parsed, features, trees, values)
    offsets = compute_offsets(np.array([tree.root + 1 for tree in trees]))
    decision_tree, phrase, is_kept = np.array(decisions).T
    root_tree, is_root = np.array(root_choices).T

    def take_rows(rows: Array) -> Columns:
        return {name: column[rows] for name, column in columns.items()}

    return {
        "deletion": Examples(take_rows(offsets[decision_tree] + phrase), is_kept > 0, None),
        "root": Examples(take_rows(offsets[root_tree + 1] - 1), is_root > 0, np.array(root_sizes)),
    }
