import json
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headweight import HeadweightError
from headweight.base.settings import Settings
from headweight.evaluation.api import prepare_corpus
from headweight.evaluation.references import mark_gold_sentences, parse_reference_columns
from headweight.evaluation.rouge import index_references
from headweight.evaluation.summary_task import build_summary_task
from headweight.fitting.network import fit_network
from headweight.summaries.salience import SummaryModel, predict_salience
from headweight.text.lexicon import Lexicon
from headweight.text.terms import terms_of

# 10, 5 and 5 characters.
BODY = "台風と地震と大雨だ。津波の話。火山の話。"
WORDS = st.lists(st.sampled_from(["台風", "地震", "大雨", "津波", "火山"]), max_size=5).map("と".join)


def make_scorer(**answers):
    dataset = prepare_corpus([{"id": "a", "body": BODY, **answers}], Settings()).dataset
    task = build_summary_task(dataset, np.ones(1, bool), 1, Lexicon(), 0)
    return task.build_scorer(task.build_context(Settings().neighbors, headlines=False))


def compute_reference_rouge(summary, references, size):
    def extract_grams(text):
        return set(terms_of(text)) if size == 1 else set(pairwise(terms_of(text)))

    shares = [
        len(extract_grams(summary) & extract_grams(text)) / len(extract_grams(text))
        for text in references
        if extract_grams(text)
    ]
    return np.mean(shares) if shares else np.nan


@given(st.lists(st.tuples(WORDS, st.lists(WORDS, max_size=3)), max_size=4))
def test_rouge_agrees_with_a_literal_reference(cases):
    references = index_references([item for _, item in cases], Lexicon())
    hits = references.find_hits([summary for summary, _ in cases], np.arange(len(cases)))
    expected = [[compute_reference_rouge(*case, size) for case in cases] for size in (1, 2)]
    np.testing.assert_allclose(references.compute_recall(hits.gram), expected)


@pytest.mark.parametrize(("cut", "kept"), [("rank", [3, 0, 5]), ("reading", [8, 0, 0])])
def test_each_cut_keeps_the_characters_it_should(cut, kept):
    assert make_scorer(references="台風").count_kept_characters(np.array([2, 0, 1]), 0.4, cut).tolist() == kept


def test_a_cut_sentence_earns_only_the_terms_before_the_cut():
    judge = make_scorer(references=["台風と大雨と火山", "地震"])
    assert judge.compute_rouge(np.array([3, 0, 5]))[0] == pytest.approx([(2 / 3 + 0) / 2])


def test_the_f_measure_counts_a_cut_sentence_by_its_share():
    # 1.3 sentences taken, 0.3 of them gold, and 2 gold in all.
    precision = 0.3 / 1.3
    recall = 0.3 / 2
    measured = make_scorer(gold_sentences=[0, 1]).compute_sentence_f(np.array([3, 0, 5]))
    assert measured == pytest.approx([2 * precision * recall / (precision + recall)])


def parse_references(references=None, gold=None):
    cells = {"references": [json.dumps(references)], "gold_sentences": [json.dumps(gold)]}
    return parse_reference_columns(pa.table({"id": ["a"], "body": [BODY]} | cells)).to_pylist()[0]


@pytest.mark.parametrize(
    "gold",
    [
        [0, 2],
        [0.0, 2.0],
        "[0, 2]",
        "0, 2",
        "台風と地震と大雨だ。\r\n火山の話。",
        "['台風と地震と大雨だ。', '火山の話。']",
    ],
)
def test_gold_sentences_read_the_same_however_they_were_saved(gold):
    assert parse_references(gold=gold)["gold_sentences"] == ["台風と地震と大雨だ。", "火山の話。"]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("[速報]台風", ["[速報]台風"]), ('["台風", "地震"]', ["台風", "地震"]), ("", []), (["台風", None, " "], ["台風"])],
)
def test_references_are_a_text_or_a_list(cell, expected):
    assert parse_references(references=cell)["references"] == expected


@pytest.mark.parametrize(
    "bad", [{"gold": [3]}, {"gold": [True]}, {"gold": ["竜巻の話。"]}, {"references": [{"text": "台風"}]}]
)
def test_an_unusable_answer_names_its_article(bad):
    with pytest.raises(HeadweightError, match="article a: "):
        parse_references(**bad)


def test_gold_passages_need_not_be_split_or_spelled_as_ours():
    sentences = ["死者は５人。", "雨だ。", "風も強い。", "明日は 晴れる。"]
    assert mark_gold_sentences(sentences, ["死者は5人。雨だ。", "明日は晴れる"]).tolist() == [True, True, False, True]


def test_the_network_learns_a_rate_that_no_linear_model_could():
    random = np.random.default_rng(0)
    features = random.integers(2, size=(20_000, 2)).astype(np.float32) * 10 + 5
    rate = np.where(features[:, 0] == features[:, 1], 0.1, 0.4)
    layers = fit_network(features, (random.random(len(rate)) < rate).astype(float), 8, random)
    model = SummaryModel(["count", "rarity"], *layers, 0, 0, 1, 1)
    corners = {"count": np.array([5, 5, 15, 15]), "rarity": np.array([5, 15, 5, 15])}
    assert predict_salience(corners, model) == pytest.approx([0.1, 0.4, 0.4, 0.1], abs=0.02)
