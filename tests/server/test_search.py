import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headweight.server.search import build_text_buffer
from tests.report.support import HOSTILE, SEARCH_ARTICLES, SEARCH_CASES, make_flagged_articles, parse_html, publish
from tests.server.support import put_decision, run_desk, search_ids

ALPHABET = "ab𠀋𠮟"


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    store = publish(tmp_path_factory.mktemp("search") / "store", SEARCH_ARTICLES + make_flagged_articles(120))
    with run_desk(store.root) as client:
        yield client


@given(
    st.lists(st.tuples(st.text(ALPHABET, max_size=80), st.booleans()), max_size=6),
    st.text(ALPHABET, min_size=1, max_size=5),
)
def test_the_scan_counts_as_a_regular_expression_does(rows, word):
    mask = np.array([is_selected for _, is_selected in rows], np.bool_)
    counts = build_text_buffer([text for text, _ in rows]).count_occurrences([word], mask)
    assert counts.tolist() == [is_selected * len(re.findall(f"(?={word})", text)) for text, is_selected in rows]


@pytest.mark.parametrize(
    ("query", "expected"), [*SEARCH_CASES, ("三か所", ["cliff"]), ("崩れる", ["cliff"]), ("逮捕された", ["arrest"])]
)
def test_a_query_finds_the_article_however_it_is_spelled(archive, query, expected):
    assert search_ids(archive, q=query) == expected


def test_results_mark_the_words_in_the_headline_and_the_best_sentence(archive):
    page = parse_html(archive.get("/", params={"q": "高橋 3500万円"}).text)
    assert page.texts(".headline .match") == ["髙橋"]
    assert page.texts(".snippet") == ["髙橋さんの寄付は３，５００万円だった。"]
    assert page.texts(".snippet .match") == ["髙橋", "３，５００万円"]


def test_dates_filter_by_days_in_japan(archive):
    assert search_ids(archive, q="地震", since="2008-06-14", until="2008-06-14") == ["iwate"]
    assert search_ids(archive, q="地震", since="2008-06-15") == ["chile"]
    assert search_ids(archive, q="地震", order="newest") == ["chile", "iwate"]


@pytest.mark.parametrize("filters", [{}, {"order": "newest"}, {"q": "けが"}])
def test_a_cursor_skips_nothing_while_the_rows_before_it_are_decided(archive, filters):
    parameters = {"state": "open", "scope": "archive"} | filters
    seen = []
    while True:
        page = archive.get("/api/search", params=parameters).json()
        seen += [hit["id"] for hit in page["articles"]]
        for hit in (page["articles"][0], page["articles"][-1]):
            put_decision(archive, hit["id"], "corrected")
        if not (cursor := page["next"]):
            break
        parameters["after"] = cursor
    for decision in archive.get("/api/decisions").json():
        archive.put("/api/decisions", json=decision | {"decision": None})
    assert sorted(id for id in seen if id.startswith("f")) == [row["id"] for row in make_flagged_articles(120)]


def test_words_are_found_in_the_whole_archive_whatever_their_width_and_case(desk, sample):
    assert search_ids(desk) == [HOSTILE[0]["id"]]
    assert search_ids(desk, q="ＨＯＳＰＩＴＡＬ　保守業者") == ["hospital-3"]
    assert search_ids(desk, q="保守業者", scope="latest") == []
    assert set(search_ids(desk, q="ｶﾙﾃ")) == {row["id"] for row in sample if "カルテ" in row["headline"] + row["body"]}


def test_the_newest_come_first_and_the_undated_last(desk, sample):
    ids = search_ids(desk, scope="archive", order="newest")
    assert (ids[0], ids[-1]) == (max(sample, key=lambda row: row["published"])["id"], HOSTILE[0]["id"])
