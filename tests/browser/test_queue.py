"""The desk's queue and decisions, with colleagues, new runs and a failing network."""

import pytest
from playwright.sync_api import expect

from tests.browser.support import locate_button, locate_entry, locate_ids, press_decision, trigger_poll
from tests.report.support import SEARCH_ARTICLES, make_flagged_articles, publish
from tests.server.support import put_decision, run_desk, search_ids

pytestmark = pytest.mark.slow


def test_the_next_page_continues_after_a_page_that_was_dealt_with(page, queue):
    expected = search_ids(queue, scope="archive", state="open", page=2)
    for id in locate_ids(page).all_text_contents()[:12]:
        press_decision(page, id, "corrected")
    page.get_by_role("link", name="次のページ").click()
    expect(locate_ids(page)).to_have_text(expected)
    page.get_by_role("link", name="前のページ").click()
    expect(locate_ids(page).nth(38)).to_have_text(expected[0])


def test_an_open_tab_announces_a_run_and_earlier_flags_stay_in_the_queue(page, queue):
    count = page.locator("#open").text_content()
    first, *others = make_flagged_articles(60)
    publish(queue.watcher.store.root, [*SEARCH_ARTICLES, first | {"headline": "工場火災で4人けが"}, *others])
    expect(page.get_by_role("alert")).to_contain_text("記事庫が更新されました")
    expect(page.locator("#open")).to_have_text(count)
    page.get_by_role("button", name="読み込み直す").click()
    expect(page.locator("#open")).to_have_text(f"未対応 {int(count[4:-1]) - 1}本")
    expect(locate_ids(page)).to_have_count(50)


def test_an_empty_queue_fills_by_itself(page, tmp_path):
    correct = {"id": "ok", "headline": "橋が開通", "body": "橋が開通した。"}
    with run_desk(publish(tmp_path / "store", [correct]).root) as client:
        page.goto(client.sign_in_url)
        expect(page.locator("#count")).to_contain_text("未対応の見出しはありません")
        publish(tmp_path / "store", [correct, *make_flagged_articles(1)])
        expect(locate_ids(page)).to_have_text(["f000"])


def test_a_colleagues_decision_is_shown_and_not_overwritten(page, queue):
    first, second = locate_ids(page).all_text_contents()[:2]
    page.route("**/poll", lambda route: route.abort())
    put_decision(queue, first, "dismissed", editor="山鳩")
    locate_button(page, first, "corrected").click()
    expect(page.get_by_role("alert").filter(has_text="先に別の対応")).to_contain_text("山鳩")
    assert [decision["decision"] for decision in queue.get("/api/decisions").json()] == ["dismissed"]
    page.unroute("**/poll")
    put_decision(queue, second, "corrected", editor="霧原")
    trigger_poll(page)
    expect(locate_entry(page, second).locator(".history")).to_contain_text("修正した · 霧原 · 20")


def test_a_failed_search_leaves_no_stale_rows_and_can_be_retried(page, queue):
    page.context.set_offline(True)
    page.get_by_role("searchbox").fill("オバマ")
    notice = page.get_by_role("alert").filter(has_text="一覧を取得できません")
    expect(notice).to_be_visible()
    expect(locate_ids(page)).to_have_count(0)
    page.context.set_offline(False)
    notice.get_by_role("button", name="再試行").click()
    expect(locate_ids(page)).to_have_text(["visit"])


def test_a_save_that_hangs_says_so_and_can_be_retried(page, queue):
    first = locate_ids(page).first.text_content()
    page.route("**/decision", lambda route: None)
    locate_button(page, first, "dismissed").click()
    expect(locate_entry(page, first).locator(".problem")).to_have_attribute("aria-busy", "true")
    notice = page.get_by_role("alert").filter(has_text="応答がありません")
    expect(notice).to_contain_text("保存できませんでした")
    page.unroute("**/decision")
    notice.get_by_role("button", name="再試行").click()
    expect(locate_button(page, first, "dismissed")).to_have_attribute("aria-pressed", "true")
    assert len(queue.get("/api/history").json()) == 1


def test_returning_from_a_decided_article_focuses_the_next_row(page, queue):
    page.get_by_label("並び順").select_option("newest")
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    locate_entry(page, "f030").locator("a.headline").click()
    press_decision(page, "f030", "corrected")
    page.goto(f"{queue.url}article?id=chile")
    page.get_by_role("link", name="一覧へ戻る").click()
    expect(locate_entry(page, "f031").locator("a.headline")).to_be_focused()
    expect(locate_entry(page, "f031")).to_be_in_viewport()
    expect(page.get_by_label("並び順")).to_have_value("newest")
