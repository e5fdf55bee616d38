import re

import pytest
from playwright.sync_api import expect

import headweight
from tests.browser.support import download_file, locate_button, locate_entry, locate_ids, press_decision
from tests.report.support import HOSTILE


def press_tab_until_focused(page, target):
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail("60 presses of Tab did not focus the target")


def paste_clipboard(page):
    page.evaluate("document.body.appendChild(document.createElement('textarea')).focus()")
    page.keyboard.press("ControlOrMeta+V")
    return page.evaluate("document.activeElement.value")


def test_by_mouse_a_flag_is_dealt_with_and_stays_so(page, site, sample, tmp_path):
    page.goto(site)
    flagged = page.locator("#entries .flagged").count()
    page.get_by_label("担当者").fill("山鳩")
    locate_button(page, "fire-2", "dismissed").dblclick(delay=100)
    expect(page.locator("#open")).to_have_text(f"未対応 {flagged - 1}本")
    page.reload()
    expect(locate_button(page, "fire-2", "dismissed")).to_be_focused()
    expect(locate_entry(page, "fire-2").locator(".history")).to_contain_text("誤りではない · 山鳩 · 20")
    expect(locate_entry(page, "fire-2").locator(".settled")).to_be_visible()
    expect(locate_entry(page, "hospital-3").locator(".settled")).to_be_hidden()
    page.get_by_label("状態").select_option("settled")
    expect(locate_ids(page)).to_have_text(["fire-2"])
    house = download_file(page, "記録を書き出す", tmp_path / "house.toml")
    flagged_ids = {row["id"] for row in headweight.audit(sample, house=house) if row["flagged"]}
    assert ("fire-2" in flagged_ids, "hospital-3" in flagged_ids) == (False, True)
    press_decision(page, "fire-2", "dismissed")
    expect(locate_entry(page, "fire-2").locator(".history details")).to_contain_text("誤りではない · 山鳩")
    expect(page.locator("#open")).to_have_text(f"未対応 {flagged}本")


@pytest.mark.slow
def test_by_keyboard_an_article_is_found_settled_followed_and_returned_to(page, site):
    page.goto(site)
    press_tab_until_focused(page, page.get_by_role("searchbox"))
    page.keyboard.insert_text("ＦＩＲＥ－２　静電気")
    expect(locate_ids(page)).to_have_text(["fire-2"])
    press_tab_until_focused(page, headline := page.locator("#entries a.headline"))
    page.keyboard.press("Enter")
    expect(page.locator(".sheet .id")).to_have_text("fire-2")
    press_tab_until_focused(page, corrected := page.get_by_role("button", name="修正した"))
    page.keyboard.press("Space")
    expect(corrected).to_have_attribute("aria-pressed", "true")
    press_tab_until_focused(page, similar := page.locator(".nearest a[href$=fire-1]"))
    page.keyboard.press("Enter")
    expect(page.locator(".sheet > .entry .about")).to_contain_text(re.compile(r"2025-\d\d-\d\d.*fire-1", re.DOTALL))
    page.go_back()
    expect(similar).to_be_focused()
    page.go_back()
    expect(headline).to_be_focused()
    expect(page.get_by_role("searchbox")).to_have_value("ＦＩＲＥ－２　静電気")
    expect(corrected).to_have_attribute("aria-pressed", "true")


@pytest.mark.slow
def test_back_returns_to_the_same_position_far_down_the_list(page, site):
    page.goto(site)
    page.locator("#more, [rel=next]").click()
    link = locate_entry(page, "z25").locator("a.headline")
    link.scroll_into_view_if_needed()
    top = link.bounding_box()["y"]
    link.click()
    expect(page.locator(".sheet .id")).to_have_text("z25")
    page.reload()
    expect(page.locator(".sheet .id")).to_have_text("z25")
    for return_to_list in (page.get_by_role("link", name="一覧へ戻る").click, page.reload):
        return_to_list()
        expect(link).to_be_focused()
        assert link.bounding_box()["y"] == pytest.approx(top, abs=2)


def test_filters_by_kept_column_and_kind_are_part_of_the_address(page, site):
    page.goto(site)
    page.get_by_label("面").select_option("社会")
    expect(locate_ids(page)).to_have_count(3)
    page.get_by_label("指摘の種類").select_option(label="数字")
    expect(locate_ids(page)).to_have_text(["fire-2"])
    page.reload()
    expect(locate_ids(page)).to_have_text(["fire-2"])
    page.get_by_role("searchbox").fill("ありえない語")
    expect(page.locator("#count")).to_have_text("該当する記事はありません。")


def test_one_action_copies_the_digest_and_one_opens_the_story(page, site):
    page.goto(site)
    locate_entry(page, "fire-2").locator("a.headline").click()
    page.get_by_role("button", name="まとめをコピー").click()
    assert paste_clipboard(page).splitlines() == page.locator(".digest li").all_text_contents() != []
    page.locator(".whole-story").click()
    expect(page.locator(".story .timeline li")).to_have_count(3)


def test_article_text_stays_text(page, site):
    page.goto(site)
    page.get_by_role("searchbox").fill("</script>")
    expect(locate_ids(page)).to_have_count(1)
    page.locator("#entries a.headline").click()
    expect(page.locator(".sheet")).to_be_visible()
    assert {name: page.locator(f".sheet .{name}").text_content() for name in HOSTILE[0]} == HOSTILE[0]


def test_the_policy_stops_a_script_that_is_not_the_pages_own(browser, client, file):
    for url in (file, client.sign_in_url):
        with browser.new_page() as page:
            page.goto(url)
            page.evaluate(
                "document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))"
            )
            assert page.evaluate("window.ran") is None


def test_the_file_works_offline_steps_through_its_list_and_says_what_it_lacks(page, file):
    page.context.set_offline(True)
    page.goto(file)
    first, second, *_ = locate_ids(page).all_text_contents()
    locate_entry(page, first).locator("a.headline").click()
    page.get_by_role("link", name="次の記事").click()
    expect(page.locator(".sheet .id")).to_have_text(second)
    page.get_by_role("link", name="一覧へ戻る").click()
    expect(locate_entry(page, first).locator("a.headline")).to_be_focused()
    page.goto(f"{file}#article=gone")
    expect(page.get_by_role("heading")).to_contain_text("載っていません")
