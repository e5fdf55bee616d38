import json

import pytest

from headweight import HeadweightError
from headweight.base.settings import InputSettings
from headweight.readers.columns import ReadOptions
from headweight.readers.formats import read_source_rows
from headweight.readers.records import build_record_batches
from headweight.readers.sources import find_sources
from tests.readers.support import (
    CASES,
    FIRE,
    FIRE_HEADLINE,
    load_files,
    load_rows,
    make_component,
    make_news_item,
    make_newsml,
    make_post,
    read_rows,
    select_fields,
)

STORY = make_component(FIRE_HEADLINE, FIRE)
G2 = (
    '<newsItem guid="a"><itemMeta><embargoed>{}</embargoed></itemMeta>'
    f"<contentSet><inlineData>{FIRE}</inlineData></contentSet></newsItem>"
)
RELEASE = '<StatusWillChange><FutureStatus FormalName="Usable"/><DateAndTime>{}</DateAndTime></StatusWillChange>'
WXR = (CASES / "wxr.xml").read_text(encoding="utf-8")
UNPUBLISHED = {
    "newsml1": make_newsml(make_news_item(STORY, status="Embargoed")),
    "newsml1, timed": make_newsml(make_news_item(STORY, status="Embargoed", management=RELEASE.format("21990101"))),
    "newsml1, nested": make_newsml(
        make_news_item(f"<NewsComponent>{make_news_item(STORY)}</NewsComponent>", status="Embargoed", item_id="p")
    ),
    "g2": G2.format("2199-01-01T00:00:00Z"),
    "g2, with no end": G2.format(""),
    "ninjs": json.dumps({"uri": "a", "body_text": FIRE, "embargoed": "2199-01-01T00:00:00Z"}),
    "ninjs 3": json.dumps({"uri": "a", "bodies": [{"value": FIRE}], "embargoedUntil": "2199-01-01T00:00:00Z"}),
    "atom": f"<feed><entry><id>a</id><content>{FIRE}</content><control><draft>yes</draft></control></entry></feed>",
    "movable type": f"TITLE: 火災\nSTATUS: Draft\n-----\nBODY:\n{FIRE}\n-----\n--------\n",
    "wxr": WXR.replace("[publish]", "[private]"),
    "wxr, protected": WXR.replace("<wp:status>", "<wp:post_password>x</wp:post_password><wp:status>"),
    **{f"wordpress {status}": json.dumps([make_post(status=status)]) for status in ("draft", "future", "pitch")},
    "table": f"id,body,pubstatus\na,{FIRE},embargoed\n",
}


def read_statuses_for_store(path):
    options = ReadOptions(InputSettings(), for_store=True)
    (batch,) = build_record_batches(read_source_rows(find_sources([path])[0], options), options)
    return batch["status"].to_pylist()


@pytest.mark.parametrize("name", UNPUBLISHED)
def test_unpublished_articles_are_read_only_on_request(write, name):
    path = write("input", UNPUBLISHED[name])
    with pytest.raises(HeadweightError, match="--include-unpublished"):
        load_files(path)
    assert len(load_files(path, include_unpublished=True).articles) > 0


@pytest.mark.parametrize(
    "content",
    [
        G2.format("2024-01-01T00:00:00Z"),
        make_newsml(make_news_item(STORY, status="Embargoed", management=RELEASE.format("20240310"))),
    ],
)
def test_an_embargo_ends(write, content):
    assert select_fields(load_files(write("a.xml", content)), "body") == [(FIRE,)]


def test_publication_needs_no_later_time_but_unpublishing_does():
    later = {"modified_gmt": "2024-03-09T00:00:00"}
    assert len(load_rows([make_post(), make_post(status="future")]).articles) == 1
    loaded = load_rows([make_post(), make_post(status="private", **later), make_post(8)])
    assert (len(loaded.articles), loaded.tally.unpublished, loaded.tally.rejected) == (1, 1, 0)


@pytest.mark.parametrize("flag", ["draft: true", "published: false"])
def test_a_markdown_draft_is_checked_but_not_stored(write, flag):
    path = write("a.md", f"---\ntitle: 火災\n{flag}\n---\n{FIRE}\n")
    assert [row["status"] for row in read_rows(path)] == [None]
    assert read_statuses_for_store(path) == ["unpublished"]


def test_a_column_called_status_needs_the_users_decision():
    path = CASES / "event-status.csv"
    assert len(load_files(path, columns={"status": ""}).articles) == 3
    assert select_fields(load_files(path, columns={"status": "status"}), "id") == [("ev-2",), ("ev-3",)]


def test_a_wires_own_status_makes_the_other_column_ordinary():
    rows = [{"id": "a", "body": FIRE, "status": "canceled", "pubstatus": None}]
    assert select_fields(load_rows(rows), "id") == [("a",)]


def test_a_draft_in_a_column_called_status_stops_only_a_store(write):
    path = write("a.csv", f"id,body,status\na,{FIRE},下書き\n")
    assert len(load_files(path).articles) == 1
    with pytest.raises(HeadweightError, match="--column status=NAME"):
        read_statuses_for_store(path)


def test_a_withdrawal_may_name_its_article_by_url():
    url = "https://example.com/news/1"
    loaded = load_rows([{"url": url, "body": FIRE}, {"url": url, "status": "canceled"}])
    assert (len(loaded.articles), loaded.withdrawals["id"].to_pylist()) == (0, [url])
