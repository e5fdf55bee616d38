"""What successive inputs leave in a store."""

import json

import pytest

from headweight import HeadweightError, audit
from headweight.base.settings import Settings
from headweight.local.stored import stored_blocks
from headweight.spark.refresh import refresh
from headweight.store import Store
from tests.readers.support import (
    CASES,
    FIRE,
    FIRE_HEADLINE,
    LIBRARY,
    LIBRARY_HEADLINE,
    URN,
    WRONG_HEADLINE,
    load_rows,
    make_component,
    make_news_item,
    make_newsml,
    make_post,
)

pytestmark = pytest.mark.spark


def read_stored(store, *names):
    reader = Store(store)
    rows = (
        row for block in stored_blocks(reader, reader.current()) for row in block.select(["id", *names]).to_pylist()
    )
    return {row.pop("id"): tuple(row.values()) for row in rows}


def test_a_table_without_ids_is_refused(spark, tmp_path):
    with pytest.raises(HeadweightError, match=r"no-id-first\.csv: no id or url .* allow_no_ids=True"):
        refresh(spark, [str(CASES / "no-id-first.csv")], str(tmp_path / "store"))


@pytest.mark.slow
def test_a_wires_later_items_revise_the_stored_articles(spark, write, tmp_path):
    store = str(tmp_path / "store")
    fire = make_component(WRONG_HEADLINE, FIRE).replace(
        "</NewsLines>", "<SubHeadLine>原因を調査</SubHeadLine></NewsLines>"
    )
    library = make_component(LIBRARY_HEADLINE, LIBRARY)
    first_items = [
        make_news_item(fire, item_id="patched"),
        make_news_item(library, revision=2, item_id="newer"),
        make_news_item(f"<NewsComponent>{fire}{library}</NewsComponent>", item_id="canceled"),
        make_news_item(library, status="Embargoed", item_id="embargoed"),
        make_news_item(library, item_id="hidden"),
    ]
    refresh(spark, [write("1.xml", make_newsml(*first_items))], store)
    assert set(read_stored(store)) == {URN + key for key in ("patched", "newer", "canceled", "canceled#2", "hidden")}
    correction = f'<Update><Replace DuidRef="h"><HeadLine>{FIRE_HEADLINE}</HeadLine></Replace></Update>'
    second_items = [
        make_news_item(correction, revision=2, item_id="patched"),
        make_news_item(fire, revision=1, item_id="newer"),
        make_news_item("", revision=2, status="Canceled", item_id="canceled"),
        make_news_item(library, item_id="embargoed"),
        make_news_item("", hour=8, status="Embargoed", item_id="hidden"),
    ]
    assert [row["headline"] for row in audit(write("update.xml", make_newsml(second_items[0])), store=store)] == [
        FIRE_HEADLINE
    ]
    outcome = refresh(spark, [write("2.xml", make_newsml(*second_items))], store)
    assert outcome.held_back.to_pylist() == [{"id": URN + "newer", "cause": "older than the stored revision"}]
    assert read_stored(store, "headline", "subheadline", "body") == {
        URN + "patched": (FIRE_HEADLINE, "原因を調査", FIRE),
        URN + "newer": (LIBRARY_HEADLINE, None, LIBRARY),
        URN + "embargoed": (LIBRARY_HEADLINE, None, LIBRARY),
    }


@pytest.mark.slow
def test_articles_that_version_0_1_stored_keep_their_ids_and_can_be_corrected(spark, write, tmp_path):
    store = str(tmp_path / "store")
    row = {"headline": "朝凪町の図書館が閉館", "body": LIBRARY}
    derived_id = load_rows([row]).articles["id"][0].as_py()
    post = make_post(headline=WRONG_HEADLINE)
    # Without its guid and url, each has the id that version 0.1 gave it.
    refresh(spark, [write("1.json", json.dumps([row, post | {"guid": None}]))], store, Settings(), allow_no_ids=True)
    row["url"] = "https://example.com/library"
    corrected_post = make_post(modified_gmt="2024-03-09T01:00:00")
    other_site = make_post(site="b.example.com", headline=LIBRARY_HEADLINE, body=LIBRARY)
    refresh(spark, [write("2.json", json.dumps([row, other_site, corrected_post]))], store)
    rewritten_post = make_post(headline="従業員が負傷", modified_gmt="2024-03-09T02:00:00")
    refresh(spark, [write("3.json", json.dumps([row | {"headline": LIBRARY_HEADLINE}, rewritten_post]))], store)
    assert read_stored(store, "headline") == {
        derived_id: (LIBRARY_HEADLINE,),
        "7": ("従業員が負傷",),
        "https://b.example.com/?p=7": (LIBRARY_HEADLINE,),
    }
