"""The stages of compression, each against a hand calculation or an independent implementation."""

import math
import zlib
from itertools import product

import numpy as np
import pytest

from headweight.base.settings import Settings, SummarySettings
from headweight.local.session import open_session
from headweight.summaries.compression.constraints import compute_parents, is_required, list_roots
from headweight.summaries.compression.deletions import Tree
from headweight.summaries.compression.dependencies import compute_phrase_features, parse_dependencies
from headweight.summaries.compression.digests import get_line_chars
from headweight.summaries.compression.model import TEMPLATES, CompressionModel, load_compression_model
from headweight.summaries.compression.phrases import split_phrases
from headweight.summaries.compression.subtrees import find_candidates
from headweight.summaries.compression.term_values import TermValues
from headweight.text.lexicon import Lexicon
from training.compression.examples import align_phrases
from training.compression.softmax import fit_classifier

SENTENCE = "汐見野市は8日、大雨で氾濫した鈴瀬川の堤防について「来月に直す」と発表した。"


@pytest.fixture(scope="module")
def sentence():
    block = open_session([SENTENCE], Settings(workers=1)).blocks[0]
    parsed = split_phrases([SENTENCE], Lexicon(), block, np.zeros(1, np.int64))
    parse_dependencies(parsed, compute_phrase_features(parsed), load_compression_model())
    return parsed[0]


def test_a_sentence_is_split_into_phrases_and_parsed(sentence):
    texts = [sentence.text[phrase.start : phrase.end] for phrase in sentence.phrases]
    assert "|".join(texts) == "汐見野市は|8日、|大雨で|氾濫した|鈴瀬川の|堤防について|「来月に直す」と|発表した。"
    # The parents of 8日、 and 堤防について are ambiguous.
    assert {index: sentence.phrases[index].parent for index in (0, 2, 4, 6, 7)} == {0: 7, 2: 3, 4: 5, 6: 7, 7: -1}


def test_a_reference_line_is_aligned_with_the_phrases_that_it_keeps(sentence):
    assert align_phrases(sentence, "汐見野市は鈴瀬川の堤防について「来月に直す」と発表") == [0, 4, 5, 6, 7]


@pytest.mark.parametrize("seed", range(20))
def test_the_knapsack_finds_the_best_subtree_of_an_exhaustive_search(sentence, seed):
    generator = np.random.default_rng(seed)
    phrases, logits, max_chars = sentence.phrases, generator.normal(0, 2, 8).tolist(), int(generator.integers(23, 40))
    tree = Tree(0, 0, False, max_chars, compute_parents(phrases, 7))
    scores = []
    for kept in ([*mask, True] for mask in product([False, True], repeat=7)):
        edges = [index for index in range(7) if kept[tree.parents[index]]]
        optional = [index for index in edges if not is_required(phrases, tree.parents, index)]
        is_subtree = all(kept[index] == (index in edges) for index in range(7) if index not in optional)
        if (
            is_subtree
            and sum(p.end - p.start for p, is_kept in zip(phrases, kept, strict=True) if is_kept) - 1 <= max_chars
        ):
            costs = (
                0.25 * math.log1p(math.exp(-logits[i])) if kept[i] else math.log1p(math.exp(logits[i]))
                for i in optional
            )
            scores.append(-sum(costs))
    candidates = find_candidates(phrases, tree, list_roots(phrases)[7], logits, TermValues(*np.zeros((3, 50))))
    assert max(candidate.score for candidate in candidates) == pytest.approx(max(scores))


def test_a_fitted_classifier_reproduces_the_log_odds_of_its_labels():
    names = {name for template in TEMPLATES["root"] for name in template.split("+")}
    columns = dict.fromkeys(names, np.arange(4000) % 2)
    is_chosen = np.tile([True, True, True, False, True, False, False, False], 500)  # 3 of 4 even rows; 1 of 4 odd
    weights = fit_classifier("root", columns, is_chosen, None, 0.01)
    logits = CompressionModel({"root": weights}).compute_logits("root", columns)
    assert logits[:2] == pytest.approx([math.log(3), -math.log(3)], abs=0.25)  # 14 weights, each rounded to 1/32
    assert len(zlib.decompress(weights)) == 2**18


@pytest.mark.parametrize(
    ("lengths", "expected"),
    [
        ({"lines": 3, "chars": 120}, 50),
        ({"lines": 1, "chars": 60}, 60),
        ({"lines": 3, "chars": 120, "line_chars": 35}, 35),
        ({"lines": 3}, 50),
    ],
)
def test_the_line_cap(lengths, expected):
    assert get_line_chars(SummarySettings(**lengths)) == expected
