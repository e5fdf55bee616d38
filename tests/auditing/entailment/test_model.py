import importlib.util
import json
import logging

import numpy as np
import pytest
from click.testing import CliRunner
from safetensors.numpy import save_file

import headweight
from headweight.auditing.checks import format_reason
from headweight.auditing.entailment import model, scorers
from headweight.auditing.entailment.checkpoint import Checkpoint
from headweight.auditing.entailment.head import READ_LAYERS
from headweight.auditing.entailment.model import Combination, DeepModel
from headweight.auditing.entailment.scores import ENTAILMENT, TokenScores
from headweight.auditing.finding import Finding
from headweight.auditing.house import Accepted, House
from headweight.base.errors import HeadweightError
from headweight.base.settings import ENTAILMENT_MODEL, Settings, load_settings
from headweight.cli.local import audit as audit_command
from tests.entailment import WIDTH, write_tiny_model

BODY = "青葉市議会は3日、本会議を開いた。来年度の予算案を賛成多数で可決した。市長は会見で謝意を述べた。"
ARTICLE = {"id": "a", "headline": "青葉市議会が来年度の予算案を可決", "body": BODY}


@pytest.fixture(scope="module")
def contradicting_model(tmp_path_factory):
    return write_tiny_model(tmp_path_factory.mktemp("contradicting_model"), leaning=20)


def audit_headline(headline=ARTICLE["headline"], **options):
    return headweight.audit([ARTICLE | {"headline": headline}], **options).table.to_pylist()[0]


def test_another_model_adds_its_sure_contradictions_with_a_reason_and_a_sentence(contradicting_model, caplog):
    with caplog.at_level(logging.WARNING, "headweight"):
        row = audit_headline(deep_model=contradicting_model)
    (finding,) = row["findings"]
    assert row["flagged"]
    assert (finding["kind"], finding["start"], finding["end"]) == ("meaning", 0, len(row["headline"]))
    assert BODY[finding["evidence_start"] : finding["evidence_end"]] == "来年度の予算案を賛成多数で可決した。"
    assert row["headline"] in format_reason(finding, row["headline"], "ja")
    assert row["fit"] == audit_headline()["fit"]
    assert "not tuned for" in caplog.text


def test_another_model_clears_nothing(tmp_path):
    wrong = "青葉市議会が来年度の予算案を否決"
    assert audit_headline(wrong)["flagged"]
    assert audit_headline(wrong, deep_model=write_tiny_model(tmp_path, leaning=-20)) == audit_headline(wrong) | {
        "checker": "deep"
    }


def test_what_the_body_says_word_for_word_is_not_asked_about(contradicting_model):
    assert not audit_headline("来年度の予算案を 賛成多数で可決", deep_model=contradicting_model)["flagged"]


def test_a_house_can_accept_the_finding(contradicting_model):
    house = House(accepted=[Accepted("meaning", ARTICLE["headline"])])
    assert not audit_headline(deep_model=contradicting_model, house=house)["flagged"]


@pytest.mark.parametrize("headline", ["", "　", "!", "あ", "\u200b", "予算 " * 500])
def test_odd_headlines_are_judged(contradicting_model, headline):
    row = audit_headline(headline, deep_model=contradicting_model)
    assert row["flagged"] == bool(row["findings"])
    assert all(0 <= finding["start"] < finding["end"] <= len(headline) for finding in row["findings"])


def test_the_head_is_used_only_with_the_weights_that_it_was_fitted_for(tmp_path, monkeypatch):
    tuned, other = (write_tiny_model(tmp_path / name, layers=n) for name, n in (("own", READ_LAYERS[-1]), ("other", 2)))
    feature_count = 3 + 2 * 2 * READ_LAYERS[-1] + WIDTH * len(READ_LAYERS)
    # One hidden unit, which fires for a token that the body lacks: 12 * (1 - in the body) - 8.
    head = {
        "mean": np.zeros(feature_count),
        "spread": np.ones(feature_count),
        "hidden.weight": -np.eye(1, feature_count, 1),
    }
    head |= {"hidden.bias": np.ones(1), "output.weight": np.array([[12.0]]), "output.bias": np.array([-8.0])}
    save_file(head, tmp_path / "tuning", {"fingerprint": Checkpoint(tuned).fingerprint})
    monkeypatch.setattr(scorers, "TUNING", tmp_path / "tuning")
    assert model.load_deep_model(tuned).combination
    assert model.load_deep_model(other).combination is None
    assert isinstance(scorers.load_scorer(other), scorers.ClassifierScorer)
    scores = scorers.load_scorer(tuned).score_tokens("予算案を否決", ["予算案を可決した。"])
    assert scores.log_odds.tolist() == [-8, -8, -8, -8, 4, -8]


@pytest.mark.parametrize(("wrong_word", "flagged"), [("", False), ("予算", True)])
def test_the_shipped_combination_flags_the_whole_word_that_scores_highest(
    monkeypatch, contradicting_model, wrong_word, flagged
):
    def read(self, headline, sentences):
        positions = np.arange(len(headline))
        odds = [9.0 if character == wrong_word[:1] else -9.0 for character in headline]
        return TokenScores(np.column_stack([positions, positions + 1]), np.array(odds), np.ones(len(positions), int))

    monkeypatch.setattr(scorers, "is_tuned", lambda checkpoint: True)
    monkeypatch.setattr(DeepModel, "_score_tokens", read)
    row = audit_headline(deep_model=contradicting_model)
    assert row["flagged"] == flagged
    assert [row["headline"][each["start"] : each["end"]] for each in row["findings"]] == [wrong_word] * flagged


def test_the_model_clears_or_confirms_a_check_and_leaves_other_kinds_alone():
    weights = {"checked": 1.0, "entailment": 0.5, "number.bias": 1.0, "meaning.bias": -1.0, "meaning.entailment": 1.0}
    deep = DeepModel("", Combination(weights, 0.5, 0.01))

    def odds(kind, checked, score):
        findings = [
            Finding(kind, 0, 2, features={ENTAILMENT: score}),
            Finding("meaning", 1, 3, features={ENTAILMENT: score}),
        ]
        return deep.compute_log_odds(findings, [checked, 0.0], {})

    assert odds("number", 2.0, -8.0) == [-1.0, -9.0]
    assert odds("placeholder", 2.0, -8.0) == [2.0, -9.0]
    assert odds("number", -5.0, 4.0) == [-2.0, 3.0]
    # The check's 2.0 is close to the model's 3.0, so the check gives the reason.
    assert odds("number", -1.0, 4.0) == [3.0, 2.0]


def test_settings_name_the_model(tmp_path):
    (tmp_path / "nli").mkdir()
    (conf := tmp_path / "conf.toml").write_text('[headlines]\ndeep = false\ndeep_model = "nli"')
    off = load_settings(conf)
    assert Settings().headlines.entailment_model is off.headlines.entailment_model is None
    assert Settings().replace(headlines={"deep": True}).headlines.entailment_model == ENTAILMENT_MODEL
    assert off.replace(headlines={"deep": True}).headlines.entailment_model == str(tmp_path / "nli")
    assert off.replace(headlines={"deep_model": "some/name"}).headlines.entailment_model == "some/name"


def test_the_command_and_evaluate_take_it(contradicting_model, tmp_path):
    (path := tmp_path / "a.jsonl").write_text(json.dumps(ARTICLE))
    output = (
        CliRunner().invoke(audit_command, [str(path), "--deep", "--deep-model", contradicting_model, "--json"]).stdout
    )
    assert json.loads(output)["findings"][0]["kind"] == "meaning"
    labels = [{"id": "a", "wrong": "青葉市議会で市長が謝意"}]
    figures = headweight.evaluate([ARTICLE], labels=labels, only="slips", deep_model=contradicting_model)
    assert (
        json.loads(figures.to_json())["slips"]["caught"]["all"]
        != json.loads(headweight.evaluate([ARTICLE], labels=labels, only="slips").to_json())["slips"]["caught"]["all"]
    )


def test_without_the_extra_the_message_names_it(monkeypatch):
    monkeypatch.setattr(model, "find_spec", lambda name: None if name == "onnx" else importlib.util.find_spec(name))
    model._require_extra.cache_clear()
    with pytest.raises(HeadweightError, match=r'needs onnx: .* "\.\[deep\]"'):
        audit_headline(deep=True)
