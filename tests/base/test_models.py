import json
from pathlib import Path

import pytest

import headweight
from headweight import HeadweightError
from headweight.base.models import Model, load_model, save_model
from headweight.matching.model import HEADLINE_MODEL
from headweight.summaries.salience import SUMMARY_MODEL_PATH


class LinearModel(Model, frozen=True, forbid_unknown_fields=True):
    weights: dict[str, float]

    @classmethod
    def list_available_features(cls):
        return {"terms": ("length", "count")}

    def list_used_features(self):
        return {"terms": self.weights}


def write_model(path, weights, fitted_features):
    metadata = {"features": {"terms": fitted_features}, "data_hashes": {}, "seed": 0, "commit": None, "version": "1"}
    path.write_text(json.dumps({"weights": weights} | ({"metadata": metadata} if fitted_features else {})))
    return path


def test_a_saved_model_records_how_it_was_fitted_and_loads_unchanged(tmp_path):
    path = tmp_path / "new" / "linear.json"
    save_model(LinearModel({"count": 0.5}), path, data_hashes={"news": "ab12"}, seed=7, commit="c0ffee")
    assert load_model(LinearModel, path, None) == LinearModel({"count": 0.5})
    assert json.loads(path.read_text())["metadata"] == {
        "features": {"terms": ["count", "length"]},
        "data_hashes": {"news": "ab12"},
        "seed": 7,
        "commit": "c0ffee",
        "version": headweight.__version__,
    }


@pytest.mark.parametrize(
    ("weights", "fitted_features", "message"),
    [
        ({"count": 1}, None, "no metadata"),
        ({"count": 1}, ["count"], "fitted without the feature 'length'"),
        ({"count": 1}, ["count", "length", "age"], "removed feature 'age'"),
        ({"age": 1}, ["count", "length"], "unknown feature 'age'"),
    ],
)
def test_a_shipped_model_must_match_the_features_of_the_code(tmp_path, weights, fitted_features, message):
    with pytest.raises(HeadweightError, match=f"{message}.*make models"):
        load_model(LinearModel, write_model(tmp_path / "linear.json", weights, fitted_features), None)


@pytest.mark.parametrize("fitted_features", [None, ["count"], ["count", "age"]])
def test_a_user_model_from_another_release_loads_if_its_coefficients_apply(tmp_path, fitted_features):
    path = write_model(tmp_path / "linear.json", {"count": 1}, fitted_features)
    assert load_model(LinearModel, path, str(tmp_path)).weights == {"count": 1}


def test_a_user_model_that_contradicts_its_metadata_is_refused(tmp_path):
    path = write_model(tmp_path / "linear.json", {"count": 1}, ["length"])
    with pytest.raises(HeadweightError, match=r"metadata lacks the feature 'count'.*headweight fit"):
        load_model(LinearModel, path, str(tmp_path))


@pytest.mark.parametrize(
    ("command", "shipped", "feature"),
    [("audit", HEADLINE_MODEL, "lead_share"), ("summarize", SUMMARY_MODEL_PATH, "rarity")],
)
def test_a_model_that_names_an_unknown_feature_is_refused(tmp_path, sample, command, shipped, feature):
    (tmp_path / shipped.name).write_text(shipped.read_text().replace(json.dumps(feature), '"misspelt"'))
    with pytest.raises(HeadweightError, match="unknown feature 'misspelt'"):
        getattr(headweight, command)(sample, model=tmp_path)


def test_a_directory_that_release_0_1_0_fitted_still_applies():
    # It was fitted on fictional articles whose headline restates the second of two sentences.
    directory = Path(__file__).parents[1] / "fixtures" / "models-0.1.0"
    news = "札幌の劇場で火事があり、12人が避難した。"
    articles = [{"headline": "札幌の劇場で12人避難", "body": f"近くの公園も休んだ。{news}"}]
    assert headweight.summarize(articles, sentences=1, model=directory)[0]["summary"] == news
    assert 0.5 < headweight.audit(articles, model=directory)[0]["fit"] != headweight.audit(articles)[0]["fit"]
