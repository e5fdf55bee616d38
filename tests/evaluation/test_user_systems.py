import pytest

import headweight
from headweight.base.errors import HeadweightError
from headweight.base.settings import Settings
from headweight.evaluation.api import prepare_corpus
from headweight.evaluation.comparisons import compute_bigram_recall

BODY = "朝は晴れた。川が氾濫した。市が調べる。"


def make_corpus(**columns):
    return [{"id": f"a{n}", "body": BODY, "references": "川が氾濫", **columns} for n in range(4)]


def evaluate_summaries(articles, **options):
    return headweight.evaluate(articles, only="summaries", **options)


def test_bigram_recall_counts_a_pair_only_as_often_as_the_summary_has_it():
    # The reference has あい twice, いあ and いう; the summary has あい once and いう.
    assert compute_bigram_recall("あい\nう", ["あいあいう"]) == 0.5


def test_a_users_summaries_and_weights_are_scored_beside_ours():
    result = evaluate_summaries(make_corpus(mine="川が増水", weights={"氾濫": 2}), compare=["mine", "weights"])
    mine = result.summaries.comparisons[-1]
    # Of 川が, が氾 and 氾濫, mine has the first; lead's 朝は晴れ has none.
    assert (mine.name, mine.characters) == ("mine", 4)
    assert mine.scores["mine"]["character-bigrams"].value == pytest.approx(1 / 3)
    assert mine.scores["lead"]["character-bigrams"].value == 0
    rouge = result.summaries.tables[0].scores
    assert (rouge["weights"]["30%"].value, rouge["lead"]["30%"].value) == (1, 0)
    rows = [row for row in result.scores.to_pylist() if (row["method"], row["measure"]) == ("mine", "rouge-1")]
    assert [(row["id"], row["score"]) for row in rows] == [(f"a{n}", 0.5) for n in range(4)]


@pytest.mark.parametrize(
    ("value", "cause"),
    [(None, "nothing in the column"), ({"川": "多"}, "finite numbers"), ({"海": 1}, "weighs no term")],
)
def test_a_column_that_cannot_be_compared_is_refused(value, cause):
    with pytest.raises(HeadweightError, match=cause):
        evaluate_summaries(make_corpus(mine=value), compare="mine")


@pytest.mark.parametrize("mask", [[0, 1, 0], [False, True, False], "[0.0, 1.0, 0.0]"])
def test_a_mask_marks_the_same_sentences_as_their_numbers(mask):
    for gold in (mask, [1]):
        articles = prepare_corpus(make_corpus(gold_sentences=gold), Settings()).dataset.articles
        assert articles["gold_sentences"].to_pylist() == [["川が氾濫した。"]] * 4


@pytest.mark.parametrize(
    ("body", "gold", "cause"), [(BODY, [0, 1, 0, 0], "each of the 3"), ("晴れた。氾濫した。", [0, 1], "masks or")]
)
def test_a_mask_that_does_not_fit_or_could_be_numbers_is_refused(body, gold, cause):
    with pytest.raises(HeadweightError, match=cause):
        evaluate_summaries(make_corpus(gold_sentences=gold, body=body))
