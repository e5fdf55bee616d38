"""Every option overrides every value that a settings file can hold for it, or for a key that it contradicts."""

from itertools import product

import pytest

from headweight import HeadweightError, Settings, match
from headweight.sample import SAMPLE

# Each of these as a line of a file, as options, and as the keys and values that it must leave.
CHOICES = [
    ("summarize", "summary.ratio = 0.5", "--ratio 0.5", {"ratio": 0.5, "sentences": None, "chars": None}),
    ("summarize", "summary.sentences = 2", "--sentences 2", {"sentences": 2, "ratio": None}),
    ("summarize", "summary.chars = 90", "--chars 90", {"chars": 90, "ratio": None}),
    ("summarize", "summary.method = 'fitted'", "--method fitted", {"fitted": True}),
    ("summarize", "summary.method = 'smart'", "--method smart", {"method": "smart"}),
    ("summarize", "summary.view = 'plain'", "--view plain", {"view": "plain", "fitted": False}),
    ("summarize", "summary.view = 'mixed'", "--view mixed", {"view": "mixed", "fitted": False}),
    ("match", "headlines.top = 1", "--top 1", {"top": 1}),
    ("match", "headlines.top = 3", "--top 3", {"top": 3, "one_to_one": False}),
    ("match", "headlines.one_to_one = true", "--one-to-one", {"one_to_one": True, "top": 1}),
    ("match", "headlines.one_to_one = false", "--no-one-to-one", {"one_to_one": False}),
    ("match", "headlines.method = 'tfidf'", "--method tfidf", {"method": "tfidf"}),
    ("match", "headlines.method = 'fitted'", "--method fitted", {"method": "fitted"}),
    ("audit", "headlines.flag_below = 0.5", "--flag-below 0.5", {"flag_below": 0.5}),
    ("audit", "headlines.flag_below = 0.0", "--flag-below 0", {"flag_below": 0}),
    ("keywords", "neighbors.size = 5", "--neighbors 5", {"size": 5}),
    ("keywords", "neighbors.size = 1", "--neighbors 1", {"size": 1}),
    ("keywords", "neighbors.retrieval = 'headline'", "--retrieval headline", {"retrieval": "headline"}),
    ("keywords", "neighbors.retrieval = 'body'", "--retrieval body", {"retrieval": "body"}),
    ("keywords", "neighbors.window_days = 7", "--window-days 7", {"window_days": 7}),
    ("keywords", "neighbors.window_days = 0", "--window-days 0", {"window_days": 0}),
    ("keywords", "neighbors.earlier_only = true", "--earlier-only", {"earlier_only": True}),
    ("keywords", "neighbors.earlier_only = false", "--no-earlier-only", {"earlier_only": False}),
    ("keywords", "input.encoding = 'cp932'", "--encoding cp932", {"encoding": "cp932"}),
    ("keywords", "input.encoding = 'utf-8'", "--encoding utf-8", {"encoding": "utf-8"}),
    ("keywords", "input.max_reject_share = 0.0", "--max-reject-share 0", {"max_reject_share": 0}),
    ("keywords", "input.max_reject_share = 1.0", "--max-reject-share 1", {"max_reject_share": 1}),
    ("keywords", "input.columns.body = 'a'", "--column body=a", {"columns": {"body": "a"}}),
    ("keywords", "input.columns.headline = 'a'", "--column headline=a", {"columns": {"headline": "a"}}),
    ("keywords", "input.keep = ['a']", "--keep a", {"keep": ("a",)}),
    ("keywords", "input.keep = ['b']", "--keep b", {"keep": ("b",)}),
]


def test_each_option_overrides_each_line_of_a_file(cli, monkeypatch, tmp_path):
    received = []

    def stop(articles, settings, *rest, **more):
        received.append(settings)
        raise HeadweightError("stopped before reading")

    monkeypatch.setattr("headweight.local.api.open_session", stop)
    for (_, line, _, _), (command, equivalent_line, option, expected) in product(CHOICES, repeat=2):
        if line.partition(".")[0] == (section := equivalent_line.partition(".")[0]):
            (tmp_path / "c.toml").write_text(line)
            assert (
                "stopped before reading" in cli(command, SAMPLE, "--conf", tmp_path / "c.toml", *option.split()).err
            ), line
            assert {key: getattr(getattr(received[-1], section), key) for key in expected} == expected, (line, option)


def test_a_master_given_outranks_one_among_the_files_spark_settings():
    from_file = Settings().replace(spark={"conf": {"spark.master": "yarn", "spark.ui.enabled": False}})
    assert from_file.replace(spark={"master": "local"}).spark.conf == {"spark.ui.enabled": False}


def test_one_to_one_refuses_a_top():
    with pytest.raises(HeadweightError, match="cannot go with a top"):
        match(SAMPLE, one_to_one=True, top=2)
