import random

import numpy as np
import pyarrow as pa
import pytest

from headweight.auditing.pairs import PairFeatures
from headweight.base.errors import HeadweightError
from headweight.base.settings import NeighborSettings, Settings
from headweight.evaluation.api import prepare_corpus
from headweight.evaluation.audit import compute_auroc, compute_calibration_bins, evaluate_audit
from headweight.evaluation.bootstrap import estimate_mean, estimate_paired_ratio
from headweight.evaluation.corruptions import SWAPPED, find_nearest_neighbors, generate_trials
from headweight.evaluation.dataset import build_dataset
from headweight.evaluation.leaks import remove_leaks
from headweight.evaluation.matching import METHODS, evaluate_matching, is_correct
from headweight.fitting import fit_score
from headweight.fitting.headlines import fit_headline_model
from headweight.fitting.matcher import CandidateLists, fit_softmax
from headweight.local.corpus import build_corpus
from headweight.readers import convert_to_records, load_articles
from headweight.sample import SAMPLE

SETTINGS = Settings(workers=1)


def make_dataset(rows):
    return build_dataset(
        load_articles(convert_to_records(rows, SETTINGS.input, extras=["split"]), SETTINGS.input).articles, SETTINGS
    )


def generate_articles(count, split):
    generator = random.Random(split)
    cities = ["東京", "大阪", "札幌", "仙台", "福岡", "広島", "京都", "横浜", "神戸", "長野"]
    buildings = ["工場", "病院", "学校", "空港", "劇場", "市場", "倉庫", "港", "公園", "寺"]
    for number in range(count):
        city = generator.choice(cities)
        building = generator.choice(buildings)
        people = generator.randint(2, 99)
        body = f"{city}の{building}で火事があり、{people}人が避難した。近くの{generator.choice(buildings)}も休んだ。"
        yield {
            "id": f"{split}{number}",
            "headline": f"{city}の{building}で{people}人避難",
            "body": body,
            "split": split,
        }


@pytest.fixture(scope="module")
def sample_dataset():
    return prepare_corpus(SAMPLE, SETTINGS).dataset


def test_the_interval_of_a_share_is_the_binomials():
    estimate = estimate_mean(np.arange(400) < 200)
    assert (estimate.value, estimate.low, estimate.high) == pytest.approx((0.5, 0.451, 0.549), abs=0.007)
    assert estimate == estimate_mean(np.arange(400) < 200)


def test_pairing_removes_the_variation_that_both_share():
    values = np.arange(1.0, 50)
    assert vars(estimate_paired_ratio(2 * values, values)) == {"value": 2, "low": 2, "high": 2}


def test_auroc_counts_a_tie_as_half():
    assert compute_auroc(np.array([3, 2]), np.array([2, 1])) == 3.5 / 4


def test_calibration_bins_are_weighted():
    bins = compute_calibration_bins(
        np.array([0.05, 0.92, 1.0]), np.array([False, False, True]), np.array([0.2, 0.2, 0.6])
    )
    assert np.ravel([list(vars(item).values()) for item in bins]) == pytest.approx([0.05, 0, 0.2, 0.98, 0.75, 0.8])


def test_link_lists_and_copied_titles_are_cut():
    prose = "市役所の新しい庁舎が完成し、式典が開かれた。\n"
    body = f"新庁舎が完成、市長が祝う\n{prose}・駅前に図書館ができる\n{prose}■関連記事\n・別の見出し\n"
    bodies = [body, "関連記事が100件を超えた。", prose]
    articles = pa.table({"body": bodies, "headline": ["新庁舎が完成、市長が祝う", "関連記事", "駅前に図書館ができる"]})
    assert [cut.strip() for cut in remove_leaks(articles).to_pylist()] == [(prose * 2).strip(), bodies[1], prose[:-1]]


def test_tables_shrink_to_a_small_corpus_and_account_for_every_error(sample_dataset):
    tables = evaluate_matching(sample_dataset, SETTINGS)
    assert {name: table.candidates for name, table in tables.items()} == {
        "random": 24,
        "similar": 14,
        "both": 38,
        "all": 38,
    }
    for table in tables.values():
        for method in METHODS:
            assert sum(table.errors[method].values()) == round(table.articles * (1 - table.accuracy[method].value))


def test_a_headline_with_the_same_text_counts_as_right():
    twins = make_dataset([{"id": str(n), "headline": text, "body": f"雨{n}。"} for n, text in enumerate("雨雨雪")])
    assert is_correct(twins, np.array([0, 0, 2]), np.array([1, 2, -1])).tolist() == [True, False, False]


def test_the_neighbour_whose_headline_is_swapped_in_leaves_the_corpus(sample_dataset):
    rows = np.arange(38)
    nearest, _ = find_nearest_neighbors(sample_dataset, rows)
    seen = []
    for evidence, row, case in generate_trials(sample_dataset, rows, SETTINGS, 0):
        others = sample_dataset.analyzed.take(nearest[row[case == SWAPPED]])
        assert evidence.labels["headline"].filter(case == SWAPPED) == others["headline"]
        removed = set(others["id"].to_pylist())
        assert not removed & set(evidence.neighbor_context.neighbors["id"].to_pylist())
        assert evidence.neighbor_context.queries.frequencies.documents == len(rows) - len(set(nearest[row]))
        seen += row[case == SWAPPED].tolist()
    assert sorted(seen) == rows.tolist()


@pytest.mark.parametrize("retrieval", ["body", "headline"])
def test_articles_that_leave_the_corpus_leave_no_trace(sample_dataset, retrieval):
    settings = NeighborSettings(retrieval=retrieval)
    (staying,) = sample_dataset.get_blocks(np.flatnonzero(np.arange(38) % 3))
    found, expected = (
        PairFeatures(
            corpus.build_neighbor_context(staying, settings),
            staying.append_column("article", pa.array(range(len(staying)))),
        )
        for corpus in (sample_dataset.exclude_from_corpus(np.arange(0, 38, 3)), build_corpus([staying]))
    )
    assert found.neighbor_context.neighbors.drop_columns("row") == expected.neighbor_context.neighbors.drop_columns(
        "row"
    )
    assert len(found.neighbor_context.neighbors)
    np.testing.assert_array_equal(found.features, expected.features)


def test_softmax_regression_recovers_known_odds():
    # The candidate with the feature is right three times in four.
    right = np.array([[True, False]] * 3 + [[False, True]]).ravel()
    lists = CandidateLists(np.arange(0, 9, 2), np.array([[1.0], [0.0]] * 4), right, np.ones(4))
    assert fit_softmax([lists], ["x"])["x"] == pytest.approx(np.log(3), abs=0.01)


def test_fitting_reads_only_the_training_split_and_carries_over_to_the_test_split(monkeypatch):
    monkeypatch.setattr(fit_score, "_SMALL_CORPORA", {10: 30})
    whole = make_dataset([*generate_articles(200, "train"), *generate_articles(60, "test")])
    model = fit_headline_model([whole], SETTINGS)
    assert model == fit_headline_model(
        [make_dataset([*generate_articles(200, "train"), *generate_articles(5, "test")])], SETTINGS
    )
    figures = evaluate_audit(whole, SETTINGS, model)
    assert figures.cases["true"] == 60
    assert figures.auroc.value > 0.95
    assert figures.flagged["true"].value < 0.1 < 0.9 < figures.flagged["altered_number"].value


def test_fitting_on_too_few_articles_says_so(sample_dataset):
    with pytest.raises(HeadweightError, match="at least 200 training articles"):
        fit_headline_model([sample_dataset], SETTINGS)
