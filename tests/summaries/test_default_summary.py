import json

import numpy as np
import pytest

import headweight
from headweight.base.models import load_model
from headweight.base.settings import Settings
from headweight.corpus.sentences import get_query_sentences
from headweight.local.session import open_session
from headweight.sample import SAMPLE
from headweight.summaries.salience import SUMMARY_MODEL_PATH, SummaryModel, predict_salience, rank_by_greedy_coverage
from headweight.summaries.summarize import summarize_block
from headweight.summaries.term_features import compute_term_features

ARTICLES = [json.loads(line) for line in SAMPLE.read_text(encoding="utf-8").splitlines()]
HEADLINE = "鈴瀬川が氾濫し避難指示"
NEWS = "汐見野市で8日、鈴瀬川が氾濫し、市は流域に避難指示を出した。"
FILLER = "気象台は今後も雲の動きに注意するよう呼びかけている。"


def summarize_body(body, **length):
    return headweight.summarize([{"headline": HEADLINE, "body": body}], **length)[0]["summary"]


def get_ranks(result):
    return {row["id"]: [sentence["rank"] for sentence in row["sentences"]] for row in result}


def test_salience_is_the_exponential_of_the_networks_output():
    random = np.random.default_rng(0)
    values = random.normal(size=(2, 2500))
    hidden = random.normal(size=(3, 3))
    output = random.normal(size=4)
    model = SummaryModel(["count", "rarity"], hidden.tolist(), output.tolist(), 0, 0, 1, 1)
    expected = np.exp(output[:3] @ np.maximum(hidden[:, :2] @ values + hidden[:, 2:], 0) + output[3])
    np.testing.assert_allclose(predict_salience({"count": values[0], "rarity": values[1]}, model), expected, rtol=1e-4)


def test_a_sentence_earns_only_for_terms_not_yet_covered():
    # Sentences {0, 1}, {0, 1, 2} and {3}, of terms worth 4, 3, 1 and 2.
    mentions = np.array([0, 2, 5, 6]), np.array([0, 1, 0, 1, 2, 3])
    turns, scores, _ = rank_by_greedy_coverage(
        np.array([0, 3]), *mentions, np.array([4.0, 3, 1, 2]), np.ones(3), *np.zeros((2, 3), bool), 1.0
    )
    assert (turns.tolist(), scores.tolist()) == ([2, 0, 1], [0, 8, 2])


def test_captions_bylines_and_links_are_left_out_at_any_length():
    body = f"【写真】氾濫した鈴瀬川\n\n{NEWS}{FILLER}\n\n（社会部・楢橋すず）\n\n■関連記事\n・鈴瀬川が氾濫、避難指示"
    assert summarize_body(body, ratio=1) == NEWS + FILLER


@pytest.mark.parametrize(
    "rival",
    ["しかし、鈴瀬川が氾濫し避難指示が出た。", "「鈴瀬川が氾濫し避難指示が出た」と話す。", "鈴瀬川氾濫、避難指示"],
)
def test_a_summary_opens_neither_on_a_leaning_sentence_nor_on_a_scrap(rival):
    assert summarize_body(f"{FILLER}\n\n{rival}\n\n{NEWS}", sentences=1) in (NEWS, FILLER)


def test_the_headline_draws_out_news_that_is_not_in_the_lead():
    assert summarize_body(f"朝から空は暗かった。{FILLER}{NEWS}", sentences=1) == NEWS


def test_the_ranking_does_not_depend_on_the_length_asked_for():
    assert get_ranks(headweight.summarize(ARTICLES, ratio=0.1)) == get_ranks(headweight.summarize(ARTICLES, chars=200))


def test_a_score_does_not_depend_on_the_block():
    session = open_session(ARTICLES, Settings())
    model = load_model(SummaryModel, SUMMARY_MODEL_PATH, None)

    def rows(block):
        return summarize_block(
            session.corpus.build_neighbor_context(block, Settings().neighbors), model, Settings().summary
        ).to_pylist()

    (block,) = session.blocks
    assert rows(block) == [row for start in range(len(block)) for row in rows(block.slice(start, 1))]


@pytest.mark.parametrize("copied", [0, 1], ids=["of the article", "of a neighbour"])
def test_twelve_syndicated_copies_get_one_vote_at_most(copied):
    original = ARTICLES[copied]
    copies = [original | {"id": f"copy-{n}", "body": f"{original['body']}（第{n}版）"} for n in range(12)]
    session = open_session(ARTICLES + copies, Settings())
    context = session.corpus.build_neighbor_context(session.blocks[0].slice(0, 1), Settings().neighbors)
    votes = [row["vote"] for row in context.neighbors.to_pylist() if row["id"].startswith("copy")]
    assert len(votes) == 12
    assert np.count_nonzero(votes) <= 1
    # The article's own vote is at least as large as any other, so one vote is under half of the whole.
    assert np.median(compute_term_features(context, get_query_sentences(context.queries))["theme_weight"]) < 0.5
    among_copies, alone = (headweight.summarize(corpus, ratio=0.5)[0] for corpus in (ARTICLES + copies, ARTICLES))
    assert among_copies["summary"] == alone["summary"]


def test_the_lead_of_hard_news_is_kept_when_it_fits():
    lead = "前線の影響で大雨となった汐見野市で8日、市の中心部を流れる鈴瀬川が氾濫し、市は流域の住民に避難指示を出した。"
    assert summarize_body(f"{lead}鈴瀬川の氾濫は初めて。{FILLER}", chars=len(lead)) == lead


def test_the_room_that_is_left_is_not_padded():
    detail = "市は鈴瀬川の流域の4100世帯に避難指示を出し、消防は氾濫した柳堀地区で住民18人を救助した。"
    assert summarize_body(f"{NEWS}{detail}そうだ。", chars=len(NEWS) + 10) == NEWS


def test_a_sentence_is_shortened_when_none_fits():
    body = "汐見新聞によると、鈴瀬川（すずせがわ）が氾濫し、市は避難指示を出した。"
    assert summarize_body(body, chars=22) == "鈴瀬川が氾濫し、市は避難指示を出した"


def test_sentences_and_chars_combine():
    for row in headweight.summarize(ARTICLES, sentences=2, chars=90):
        assert 0 < len(row["summary"]) <= 90
        assert sum(sentence["selected"] for sentence in row["sentences"]) <= 2


@pytest.mark.parametrize("method", ["fitted", "hgs"])
def test_the_line_breaks_that_join_sentences_count_towards_the_cap(method):
    body = "柳堀川が増水\n\n県が警戒本部\n\n消防が救助"
    lengths = [len(summarize_body(body, chars=chars, method=method)) for chars in range(6, 20)]
    assert all(length <= chars for chars, length in enumerate(lengths, 6))
    assert lengths[-1] == 6 + 1 + 6 + 1 + 5
