"""The report over several days, and as a file that gets copied and linked to."""

import tomllib

import pytest
from playwright.sync_api import expect

import headweight
from headweight.report import report
from tests.browser.support import download_file, locate_entry, locate_ids, press_decision
from tests.report.support import SEARCH_ARTICLES, SEARCH_CASES, make_flagged_articles, publish

pytestmark = pytest.mark.slow


def test_decisions_handed_back_on_three_days_all_hold_and_can_be_taken_back(page, tmp_path):
    def list_flagged():
        return [row["id"] for row in headweight.audit(articles, house=house) if row["flagged"]]

    articles = make_flagged_articles(4)
    (house := tmp_path / "house.toml").write_text('[abbreviations]\n"青電" = "青葉電機"', encoding="utf-8")
    for day, article in enumerate(articles[:3]):
        page.goto(report([article], house=house, output=tmp_path / f"day{day}.html").path.as_uri())
        press_decision(page, article["id"], "dismissed")
        download_file(page, "記録を書き出す", house)
    assert list_flagged() == ["f003"]
    assert tomllib.loads(house.read_text(encoding="utf-8"))["abbreviations"] == {"青電": "青葉電機"}
    page.goto(report(articles, house=house, output=tmp_path / "all.html").path.as_uri())
    press_decision(page, "f001", "dismissed")
    download_file(page, "記録を書き出す", house)
    assert list_flagged() == ["f001", "f003"]


def test_a_saved_copy_takes_the_decisions_to_another_browser(browser, tmp_path):
    with browser.new_page() as page:
        page.goto(report(make_flagged_articles(2), output=tmp_path / "report.html").path.as_uri())
        page.get_by_label("担当者").fill("山鳩</script>")
        press_decision(page, "f001", "corrected")
        copy = download_file(page, "対応の記録ごと保存", tmp_path / "copy.html")
    with browser.new_page() as page:
        page.goto(copy.as_uri())
        expect(locate_entry(page, "f001").locator(".history")).to_contain_text("修正した · 山鳩</script>")


def test_a_link_from_an_earlier_report_opens_the_article_or_says_where_it_is(page, tmp_path):
    earlier = [*SEARCH_ARTICLES, *make_flagged_articles(1)]
    publish(tmp_path / "store", earlier)
    store = publish(tmp_path / "store", [*earlier, {"id": "new", "headline": "橋が開通", "body": "橋が開通。"}])
    url = report(store=store.root, output=tmp_path / "report.html", desk_url="https://desk.example/").path.as_uri()
    page.goto(f"{url}#article=f000")
    expect(page.locator(".sheet .wrong")).to_have_text("5人")
    page.evaluate("location.hash = 'article=cliff'")
    expect(page.locator("#page .desk-link")).to_have_attribute("href", "https://desk.example/article?id=cliff")
    page.evaluate("location.hash = 'q=工場火災'")
    expect(locate_ids(page)).to_have_text(["f000"])


def test_search_finds_each_spelling_ranks_and_marks(page, tmp_path):
    page.goto(report(SEARCH_ARTICLES, output=tmp_path / "report.html").path.as_uri())
    for query, expected in [*SEARCH_CASES, ("高橋 3500万円", ["gift"])]:
        page.get_by_role("searchbox").fill("ありえない語句")
        expect(locate_ids(page)).to_have_count(0)
        page.get_by_role("searchbox").fill(query)
        expect(locate_ids(page), query).to_have_text(expected)
    expect(page.locator("#entries .match")).to_have_text(["髙橋", "髙橋", "３，５００万円"])
    page.evaluate("location.hash = 'q=地震&until=2008-06-14'")
    expect(locate_ids(page)).to_have_text(["iwate"])
