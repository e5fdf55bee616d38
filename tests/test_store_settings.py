"""Commands, the Python API, the report, the desk and Spark agree on a store whose every setting is non-default."""

import json
import shutil
import subprocess
import sys

import msgspec
import pytest

import headweight
from headweight import Settings, Store
from headweight.base.models import save_model
from headweight.matching.model import HEADLINE_MODEL, load_headline_model
from headweight.report import report
from headweight.sample import SAMPLE
from headweight.store.stored_settings import select_stored_values
from headweight.summaries.salience import SUMMARY_MODEL_PATH
from tests.entailment import write_tiny_model
from tests.server.support import run_desk

pytestmark = pytest.mark.spark
# Each of these excludes a key that the store does set.
EXCLUDED_KEYS = {"summary.ratio", "summary.sentences", "headlines.flag_below"}
HOUSE_FILES = {
    "desk": '[[accepted]]\nkind = "number"\ntext = "5人"\nid = "fire-2"',
    "style": '[abbreviations]\n"猪名代市" = "汐見野市"',
}


def write_inputs(directory):
    """Write the files that the settings refer to, and return the settings."""
    headline_model = msgspec.structs.replace(load_headline_model(Settings()), audit_intercept=9.0)
    save_model(headline_model, directory / HEADLINE_MODEL.name, data_hashes={}, seed=0)
    shutil.copy(SUMMARY_MODEL_PATH, directory)
    (directory / "words.csv").write_text("鈴瀬川\n", encoding="utf-8")
    for name, content in HOUSE_FILES.items():
        (directory / name).mkdir()
        (directory / name / "house.toml").write_text(content, encoding="utf-8")
    return Settings().replace(
        model=str(directory),
        input={"keep": ["published"]},
        text={"user_dictionary": str(directory / "words.csv"), "stop_words": ["する"]},
        neighbors={"size": 4, "retrieval": "headline", "window_days": 400, "earlier_only": True},
        summary={"method": "smart", "view": "mixed", "lines": 2, "chars": 90, "line_chars": 48},
        headlines={
            "method": "tfidf",
            "flag_above": 0.2,
            "house": [str(directory / name / "house.toml") for name in HOUSE_FILES],
            "deep": True,
            "deep_model": write_tiny_model(directory.parent / "entailment"),
        },
        spark={"keep_versions": 2, "tables": ["neighbors", "headlines", "summaries", "stories"]},
    )


@pytest.fixture(scope="module")
def store(spark, tmp_path_factory):
    from headweight.spark.refresh import refresh

    directory = tmp_path_factory.mktemp("settings") / "inputs"
    refresh(spark, [str(SAMPLE)], str(directory.parent / "store"), write_inputs(directory))
    shutil.rmtree(directory)  # The store must use its own copies.
    return directory.parent / "store"


def read_stored_rows(store, table, expected):
    rows = {row["id"]: row for row in Store(store).table(table).select(list(expected[0])).to_pylist()}
    return [rows[row["id"]] for row in expected]


def test_the_store_leaves_no_default(store):
    defaults = select_stored_values({})
    stored = select_stored_values(Store(store).settings().to_dict())
    assert {key for key, value in stored.items() if value == defaults[key]} == EXCLUDED_KEYS


@pytest.mark.parametrize(("command", "table"), [("audit", "headlines"), ("summarize", "summaries")])
def test_every_entry_point_gives_the_stored_rows(store, sample, tmp_path, command, table):
    rows = getattr(headweight, command)(sample, store=store).to_pylist()
    assert rows == read_stored_rows(store, table, rows)
    assert rows != getattr(headweight, command)(sample, store=store, reset_settings=True).to_pylist()
    printed = subprocess.check_output([sys.executable, "-m", "headweight", command, SAMPLE, "--store", store, "--json"])
    assert list(map(json.loads, printed.splitlines())) == rows
    with run_desk(store, decisions=str(tmp_path / "decisions.db")) as client:
        assert client.post(f"/api/{command}", json=sample).json() == rows


def test_neighbors_and_the_report_use_the_stored_settings(store, sample, tmp_path):
    rows = headweight.neighbors(sample, store=store).to_pylist()
    assert rows == read_stored_rows(store, "neighbors", rows)
    written = report(sample, store=store, output=tmp_path / "report.html")
    assert written.flagged == Store(store).status()["flagged"]


def test_spark_matches_as_local_mode_does(spark, store, sample):
    from headweight.spark.api import analyze, match

    articles = analyze(spark.createDataFrame(sample), Settings(text=Store(store).settings().text))
    actual = {row.id: (row.headline_id, row.score) for row in match(articles, store=str(store)).collect()}
    assert actual == {row["id"]: (row["headline_id"], row["score"]) for row in headweight.match(sample, store=store)}


def test_an_option_overrides_the_store(store, sample):
    assert not any(row["lines"] for row in headweight.summarize(sample, store=store, sentences=1))
