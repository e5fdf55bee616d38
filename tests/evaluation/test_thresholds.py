import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

import headweight
from headweight import HeadweightError
from headweight.cli.main import headweight as command
from headweight.fitting.thresholds import compute_threshold
from headweight.summaries.salience import SUMMARY_MODEL_PATH
from tests.entailment import write_tiny_model


@pytest.fixture(scope="module")
def archive(sample):
    """Return the sample's articles, all in the training split, and one test article."""
    rows = [{name: row[name] for name in ("id", "headline", "body")} | {"split": "train"} for row in sample]
    return [*rows, {"id": "held-out", "headline": "雨", "body": "雨が降った。", "split": "test"}]


def read_thresholds(directory):
    return json.loads((directory / "thresholds.json").read_text())["flag_above"]


@pytest.mark.parametrize(
    ("risks", "budget", "expected"),
    [
        (np.arange(1, 100) / 200, 0.02, 0.4901),  # Just above the second largest of 99, which is 0.49.
        ([0.7, 0.3, 0.3, 0.3, *[0.01] * 15], 0.15, 0.3001),  # The tied risks would exceed the budget.
        ([0.99] * 10 + [0.01] * 89, 0.02, 0.9),
    ],
)
def test_the_threshold_lies_just_above_the_risk_at_the_rank_of_the_budget(risks, budget, expected):
    assert compute_threshold(np.array(risks), budget) == expected


def test_new_headlines_are_flagged_at_the_rate_of_the_budget():
    # The risks are uniform below 0.5, so a threshold t flags 1 - 2t of new headlines.
    archives = np.random.default_rng(0).uniform(0, 0.5, (2000, 199))
    assert np.mean([1 - 2 * compute_threshold(risks, 0.02) for risks in archives]) == pytest.approx(0.02, abs=0.001)


def test_a_fitted_threshold_flags_the_riskiest_headlines_within_the_budget(tmp_path, archive):
    (path := tmp_path / "archive.jsonl").write_text("\n".join(map(json.dumps, archive)))
    arguments = ["fit", str(path), "-o", str(tmp_path / "models"), "--only", "threshold", "--review-budget", "25%"]
    assert CliRunner().invoke(command, arguments, catch_exceptions=False).exit_code == 0
    default, fitted = (list(headweight.audit(archive[:-1], model=model)) for model in (None, tmp_path / "models"))
    assert [row["risk"] for row in fitted] == [row["risk"] for row in default]
    # A quarter of 38 + 1 is rank 9, which itself stays below the threshold.
    riskiest = sorted(default, key=lambda row: -row["risk"])[:8]
    assert {row["id"] for row in fitted if row["flagged"]} == {row["id"] for row in riskiest}
    assert sum(row["flagged"] for row in default) < 8
    assert not any(row["flagged"] for row in headweight.audit(archive, model=tmp_path / "models", flag_above=1))


def test_each_checker_has_its_own_threshold(tmp_path, archive):
    deep_model = write_tiny_model(tmp_path / "entailment")
    headweight.fit(archive, tmp_path / "rules", only="threshold", review_budget=0.25)
    headweight.fit(archive, tmp_path / "both", only="threshold", review_budget=0.25, deep_model=deep_model)
    assert read_thresholds(tmp_path / "both").keys() == {"rules", str(deep_model)}
    assert read_thresholds(tmp_path / "both")["rules"] == read_thresholds(tmp_path / "rules")["rules"]

    def list_flags(model):
        return [row["flagged"] for row in headweight.audit(archive[:-1], model=model, deep_model=deep_model)]

    assert list_flags(tmp_path / "rules") == list_flags(None) != list_flags(tmp_path / "both")


def test_fitting_one_part_keeps_the_other_files_of_the_directory(tmp_path, archive):
    shutil.copy(SUMMARY_MODEL_PATH, tmp_path)
    (summary := tmp_path / "summary.json").write_text(edited := summary.read_text() + "\n")
    headweight.fit(archive, tmp_path, only="threshold", review_budget=0.25)
    assert summary.read_text() == edited
    assert {path.name for path in tmp_path.iterdir()} == {"headlines.json", "summary.json", "thresholds.json"}


@pytest.mark.parametrize(
    ("budget", "message"),
    [(0.1, "a review budget of 10% needs at least 40 training articles with headlines, got 38"), (2, "review_budget")],
)
def test_a_budget_that_cannot_be_met_is_refused(tmp_path, archive, budget, message):
    with pytest.raises(HeadweightError, match=message):
        headweight.fit(archive, tmp_path / "models", only="threshold", review_budget=budget)
    assert not (tmp_path / "models").exists()
