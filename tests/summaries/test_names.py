import pytest

import headweight
from headweight.base.settings import Settings
from headweight.local.session import open_session
from headweight.summaries.names import expand_terms_to_names
from headweight.text.lexicon import Lexicon

BODY = "ライブドアの堀江貴文社長は青山学院大学でシナモロールの話をした。堀江社長はライブドアに戻った。"


def test_keywords_show_whole_names_once():
    terms = [row["term"] for row in headweight.keywords([BODY], top=20)]
    assert sorted(terms) == sorted(["ライブドア", "堀江貴文", "青山学院大学", "シナモロール"])


def test_keywords_are_compounds_without_numbers_or_fragments():
    body = "柳堀電機の3月期の営業利益は12％増の830億円だった。不適切会計を5月に発表した。工場は世界遺産に近い。"
    terms = {row["term"] for row in headweight.keywords([body], top=20)}
    assert terms == {"柳堀電機", "営業利益", "不適切会計", "工場", "世界遺産"}


@pytest.mark.parametrize("body", ["。", "した。", "12"])
def test_a_body_without_nouns_has_no_keywords(body):
    assert len(headweight.keywords([body])) == 0


def test_a_name_weighs_what_its_heaviest_part_does_and_top_0_gives_the_parts():
    corpus = [BODY, "ドアが開いた。"]
    parts, names = (
        {row["term"]: row["weight"] for row in reversed(headweight.keywords(corpus, top=top, method="tfidf")[:])}
        for top in (0, 20)
    )
    assert names["ライブドア"] == parts["ライブ"] > parts["ドア"]


def test_a_word_that_mostly_stands_alone_stays_itself():
    terms = [
        row["term"] for row in headweight.keywords(["ドアが開いた。ドアが閉じた。ライブドアが来た。"], method="hgs")
    ]
    assert {"ドア", "ライブドア"} <= set(terms)


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("堀江太郎が来た。堀江慎太郎が来た。堀江慎太郎が帰った。", "堀江慎太郎"),
        ("堀江慎太郎が来た。堀江太郎が来た。", "堀江太郎"),
        ("堀江次郎が来た。堀江太郎が来た。", "堀江次郎"),
    ],
)
def test_a_term_shows_as_its_most_frequent_name_then_the_shortest_then_the_first(body, name):
    block = open_session([body], Settings()).blocks[0]
    terms = block["terms"].flatten().to_pylist()
    assert expand_terms_to_names(block, Lexicon())[terms.index("堀江")].as_py() == name


def test_keywords_exclude_references_and_relative_locations():
    body = "柳堀大学は鈴瀬川付近で化石を見つけた。同大学は化石を展示する。同大学の教授は汐見野市出身だ。"
    terms = {row["term"] for row in headweight.keywords([body], top=20)}
    assert "化石" in terms
    assert not terms & {"同大学", "鈴瀬川付近", "汐見野市出身"}
