from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headweight import HeadweightError
from training import labels
from training.labels.packing import pack_value, unpack_value

TEXT = st.text("雨風雪川", max_size=12)
ARTICLE = {
    "id": "wn0001",
    "headline": "鈴瀬川が氾濫",
    "body": "汐見野市は避難指示を出した。",
    "references": ["市に警報"],
}


@pytest.fixture
def label_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(labels, "LABEL_DIRECTORY", tmp_path)
    monkeypatch.setattr(labels, "load_articles", lambda corpus, directory: {"wn0001": ARTICLE})
    return tmp_path


@given(TEXT, TEXT)
def test_packing_is_reversible_and_keeps_no_two_consecutive_characters_of_the_article(string, text):
    packed = pack_value({"edits": [string, 3, None]}, text)
    assert unpack_value(packed, text) == {"edits": [string, 3, None]}
    value = packed["edits"][0]
    literals = [part for part in (value["parts"] if isinstance(value, dict) else [value]) if isinstance(part, str)]
    assert not {pair for literal in literals for pair in pairwise(literal)} & set(pairwise(text))


def test_saved_labels_hold_offsets_and_load_with_their_text(label_directory):
    public = {"id": "wn0001", "corpus": "wikinews", "split": "train", "wrong": "鈴瀬川、避難勧告", "other": "警報"}
    fictional = {"id": "f1", "corpus": "short", "split": "test", "wrong": "雨だ", "body": "雨だ。"}
    labels.save_labels([public, fictional], "errors", "first", label_directory)
    # The body has 14 characters, so the headline starts at 15 and the reference at 22.
    stored = public | {"wrong": {"parts": [[15, 18], "、", [5, 7], "勧告"]}, "other": {"parts": [[24, 26]]}}
    assert labels.read_packed_labels("errors") == [stored, fictional]
    assert labels.load_labels("errors", label_directory) == [public | {"body": ARTICLE["body"]}, fictional]


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ({"id": "wn0001", "corpus": "wikinews"}, "label 1 lacks the field 'split'"),
        ({"id": "f1", "corpus": "short", "split": "train"}, "lacks the field 'body'"),
        ({"id": "wn9", "corpus": "wikinews", "split": "train"}, "no article 'wn9'"),
    ],
)
def test_an_incomplete_label_is_refused_and_nothing_is_written(label_directory, label, message):
    with pytest.raises(HeadweightError, match=message):
        labels.save_labels([label], "errors", "first", label_directory)
    assert not any(label_directory.iterdir())


@pytest.mark.parametrize(
    "label_sets", [("headline_errors", "headline_edits"), ("three_lines", "digest_terms", "compressions"), ("stories",)]
)
def test_no_committed_training_label_is_about_a_held_out_article_of_its_task(label_sets):
    rows = [label for label_set in label_sets for label in labels.read_packed_labels(label_set)]
    training, held_out = ({row["id"] for row in rows if (row["split"] == "train") == side} for side in (True, False))
    assert training
    assert held_out
    assert training & held_out == set()
