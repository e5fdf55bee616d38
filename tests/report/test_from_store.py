import math

import pytest

import headweight
from headweight.base.errors import HeadweightError
from headweight.base.settings import NeighborSettings, Settings, SummarySettings
from headweight.store import Store
from tests.report.support import publish, read_points

TYPHOONS = [{"id": f"t{n}", "headline": "台風が接近", "body": f"台風が{n}日に接近する。"} for n in range(1, 5)]


def assert_shows_the_stored_scores(page, store, night):
    stored = {row["id"]: row for row in store.table("headlines").to_pylist() if row["corpus_version"] == night}
    summaries = {row["id"]: row["summary"] for row in store.table("summaries").to_pylist()}
    assert page.listed().keys() == stored.keys() != set()
    assert f"version {night} of" in page.texts(".source")[0]
    pages = page.pages()
    for key in stored:
        article = pages[key]
        parts, _ = read_points(article)
        assert len(article.all(".reason")) == len(stored[key]["findings"])
        assert 1 / (1 + math.exp(-sum(parts))) == pytest.approx(stored[key]["fit"], abs=0.002)
        assert "".join(article.texts(".body .summary")) == summaries[key]


@pytest.fixture
def store(tmp_path, sample):
    publish(tmp_path / "store", sample)
    return publish(tmp_path / "store", sample + TYPHOONS)


def test_a_store_from_before_findings_is_checked_again(page_of, released_store):
    page = page_of(store=released_store)
    store = Store(released_store)
    night = {row["id"] for row in store.table("headlines").to_pylist() if row["corpus_version"] == 2}
    assert page.listed().keys() == night
    assert "hospital-3" in page.texts(".flagged .id")
    assert all(entry.all(".reason") and entry.all(".quote") for entry in page.all(".flagged"))
    assert page.pages()["hospital-3"].all(".timeline a")
    assert {"Rows read": "16", "Added": "15", "Rejected": "1"}.items() <= dict(page.rows("#counts")[1:]).items()
    assert [row[1] for row in page.rows("#timings")] == [f"{s:.1f} s" for s in store.current().timings.values()]
    assert [row[1] for row in page.rows("#rejects")] == ["1"]


def test_a_night_is_explained_with_its_own_settings(page_of, sample, tmp_path):
    settings = Settings(neighbors=NeighborSettings(size=2), summary=SummarySettings(sentences=3))
    store = publish(tmp_path / "store", sample, settings)
    page = page_of(store=store.root)
    assert_shows_the_stored_scores(page, store, 1)
    assert not any(article.all(".changed") for article in page.pages().values())
    assert max(len(article.all(".nearest li")) for article in page.pages().values()) == 1


def test_new_articles_are_compared_with_the_rest_of_the_store(page_of, store):
    page = page_of(store=store.root)
    assert_shows_the_stored_scores(page, store, 2)
    assert ["接近", "4 (100.0%)", "0 (0.0%)"] in page.rows("#rising")


def test_a_rollback_brings_back_its_night_even_once_the_manifest_is_gone(page_of, store):
    store.rollback()
    store.clean(1)
    page = page_of(store=store.root)
    assert_shows_the_stored_scores(page, store, 1)
    assert page.rows("#timings") == [["Score and summarize", "1.0 s"]]


def test_a_night_that_only_deletes_leaves_the_last_scores_less_the_deleted(page_of, store, sample):
    publish(store.root, sample + TYPHOONS[:3])
    page = page_of(store=store.root)
    assert_shows_the_stored_scores(page, store, 2)
    assert page.rows("#counts")[:3] == [["Version 2", "Version 3"], ["Deleted", "0", "1"], ["Scored", "4", "0"]]
    assert "t4" not in page.pages()
    store.clean(1)
    page = page_of(store=store.root)
    assert_shows_the_stored_scores(page, store, 2)
    assert "no longer kept" in page.texts("#timings")[0]


def test_drafts_are_scored_against_the_store_in_place_of_their_stored_twins(page_of, store):
    drafts = [*TYPHOONS[:2], TYPHOONS[2] | {"id": "new"}]
    page = page_of(drafts, store=store.root)
    for row in headweight.audit(drafts, store=store.root):
        assert f"is {int(row['fit'] * 100)} of 100" in page.pages()[row["id"]].text
    assert ["接近", "3 (100.0%)", "2 (5.0%)"] in page.rows("#rising")


def test_every_link_opens_although_it_leads_to_an_earlier_night(page_of, tmp_path, sample):
    publish(tmp_path / "store", [row for row in sample if row["id"] != "fire-3"])
    page = page_of(store=publish(tmp_path / "store", sample).root)
    pages = {f"#{kind}={key}": shown for kind in ("article", "story") for key, shown in page.pages(kind).items()}
    assert list(page.listed()) == ["fire-3"]
    links = {link.attributes["href"].partition("&")[0] for shown in pages.values() for link in shown.all("a")}
    assert {"#article=fire-1"} < links <= {*pages}
    assert pages["#article=hospital-3"].all(".decide"), "an earlier run's flag is carried with its findings"
    assert pages["#article=fire-1"].texts(".body") == [row["body"] for row in sample if row["id"] == "fire-1"]


def test_a_house_file_quiets_a_night_that_was_scored_without_it(page_of, sample, tmp_path):
    (house := tmp_path / "house.toml").write_text('[[accepted]]\nkind = "number"\ntext = "5人"', encoding="utf-8")
    store = publish(tmp_path / "store", sample).root
    before, after = (set(page_of(store=store, house=own).texts(".flagged .id")) for own in (None, house))
    assert before ^ after == {"fire-2"}


def test_search_options_cannot_change_a_scored_night(page_of, released_store):
    with pytest.raises(HeadweightError, match="already scored"):
        page_of(store=released_store, window_days=0)
