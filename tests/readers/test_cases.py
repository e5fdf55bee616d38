"""The fictional exports, wires and pages in `cases/`, each with the result that it must give."""

import pytest

import headweight
from tests.readers.support import CASES, FIRE, FIRE_HEADLINE, LIBRARY_HEADLINE, WRONG_HEADLINE, load_files, read_rows

MOVE = "霧ケ瀬町の図書館、来春に移転　蔵書12万冊"
FISHING = "月見川でアユ解禁　釣り人300人"
LUNCHES = "鷹栖台市議会、給食無償化の条例を可決"
MOVE_BODY = "霧ケ瀬町は7日、町立図書館を来年4月に駅前へ移転すると発表した。\n\n"
MOVE_BODY += "新しい図書館は蔵書12万冊を備え、午後9時まで開館する。"
WIDE_DIGITS = str.maketrans("0123456789", "０１２３４５６７８９")
EXPECTED = {
    "atom-xhtml-title.xml": {"headline": [WRONG_HEADLINE]},
    "edition-date.csv": {"published": ["2024-06-07 00:00", "2024-06-08 00:00", "2024-06-09 00:00"]},
    "g2-planning-item.xml": {"headline": [], "skipped": 1},
    "g2-xhtml-h1.xml": {"body": [FIRE]},
    "mainichi.txt": {
        "id": ["950608001", "950608002", "950608003"],
        "headline": [headline.translate(WIDE_DIGITS) for headline in (MOVE, FISHING, LUNCHES)],
        "published": ["1995-06-08 00:00"] * 3,
    },
    "markdown.md": {"headline": [MOVE.replace("12", "21")], "body": [MOVE_BODY], "published": ["2024-06-07 10:00"]},
    "mhtml-iso2022jp.mhtml": {"headline": [FIRE_HEADLINE], "body": [FIRE]},
    "movabletype.txt": {
        "headline": [MOVE, FISHING, LUNCHES],
        "published": ["2024-06-13 15:30", "2024-06-14 15:30", "2024-06-15 15:30"],
    },
    "n1-base64.xml": {"body": [FIRE]},
    "n1-nested-items.xml": {"headline": [FIRE_HEADLINE, LIBRARY_HEADLINE], "skipped": 1},
    "n1-revision-same-time.xml": {"revision": [2] * 10, "superseded": 10},
    "n1-several-stories.xml": {"headline": [FIRE_HEADLINE, LIBRARY_HEADLINE]},
    "n1-subheadline.xml": {"headline": ["汐見野の工場で火災"], "subheadline": ["従業員5人けが"]},
    "n1-update-element.xml": {"headline": [FIRE_HEADLINE], "body": [FIRE]},
    "n1-withheld-then-released.xml": {"headline": [FIRE_HEADLINE], "body": [FIRE]},
    "ninjs-composite.json": {"id": ["urn:x:a1"], "body": [FIRE], "skipped": 2},
    "ninjs1-body-main.json": {"headline": [WRONG_HEADLINE], "body": [FIRE]},
    "page-date.html": {"published": ["2024-06-01 14:30"]},
    "page-eucjp-nec.html": {"body": [FIRE.replace("消防", "①消防")]},
    "page-h1-in-articlebody.html": {"body": [FIRE]},
    "paywall.html": {"body": [MOVE_BODY.replace("午後9時まで開館する。", "開館の時間は...")]},
    "rss-deleted.xml": {"headline": [], "withdrawn": 2},
    "word.docx": {"headline": [MOVE], "body": [MOVE_BODY]},
    "wp-site-a.json wp-site-b.json": {"id": ["https://a.example.com/?p=7", "https://b.example.com/?p=7"]},
    "wxr.xml": {"headline": [MOVE, FISHING], "skipped": 2, "withdrawn": 1},
}
EXPECTED_ERRORS = {"database-page.html": "several articles", "event-status.csv": "line 2: the column `status`"}


@pytest.mark.parametrize("names", EXPECTED)
def test_each_case_gives_its_articles_and_no_reject(names):
    loaded = load_files(*(CASES / name for name in names.split()))
    columns = loaded.articles.to_pydict()
    columns["published"] = [time and f"{time:%F %R}" for time in columns["published"]]
    found = columns | vars(loaded.tally)
    assert {key: found[key] for key in EXPECTED[names]} == EXPECTED[names]
    assert loaded.tally.rejected == 0


def test_paragraphs_of_topic_links_stay():
    (row,) = read_rows(CASES / "linked-words.html")
    assert row["body"].endswith("震度4：霧ケ瀬町\n\n月見県：鷹栖台市\n\n菱野県：笹森町、白浜崎町")


def test_an_aggregators_items_are_rejected():
    assert [row["cause"] for row in read_rows(CASES / "aggregator.rss")] == [
        "no body: it only repeats the headline"
    ] * 3


@pytest.mark.parametrize(("name", "message"), EXPECTED_ERRORS.items())
def test_an_ambiguous_case_stops_with_its_cause(name, message):
    with pytest.raises(headweight.HeadweightError, match=message):
        load_files(CASES / name)


@pytest.mark.parametrize("name", ["g2-xhtml-h1.xml", "page-h1-in-articlebody.html", "markdown.md"])
def test_the_wrong_figure_is_flagged(name):
    (row,) = headweight.audit(CASES / name)
    assert row["flagged"]
