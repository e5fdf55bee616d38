import pytest
from playwright.sync_api import expect

from tests.browser.support import find_serious_violations
from tests.server.support import run_desk


def test_a_draft_is_checked_while_it_is_typed_and_survives_a_reload_and_back(page, desk, sample):
    page.goto(f"{desk}draft")
    page.get_by_label("本文").fill(body := next(row["body"] for row in sample if row["id"] == "fire-2"))
    expect(page.locator(".digest li").first).to_be_visible()
    page.keyboard.press("Tab")
    page.keyboard.insert_text("工場火災で5人けが　静電気で引火か\n")
    expect(page.locator("#checked .corrected")).to_have_text("工場火災で4人けが　静電気で引火か")
    page.keyboard.insert_text("工場火災で4人けが　静電気で引火か")
    page.reload()
    expect(page.locator("#outcome")).to_have_text("見出し2本のうち、要確認は1本")
    page.get_by_role("link", name="点検と検索").click()
    page.go_back()
    expect(page.get_by_label("本文")).to_have_value(body)
    assert page.evaluate("[location.search, localStorage.length]") == ["", 0]


@pytest.mark.slow
def test_on_a_phone_the_verdict_stays_in_view_and_the_alert_follows_its_length(page, desk):
    page.set_viewport_size({"width": 320, "height": 360})  # What a phone's keyboard leaves.
    page.goto(f"{desk}article?id=fire-2")
    page.get_by_role("link", name="この記事で見出しを試す").click()
    page.get_by_label("見出しの案").fill("5人けがの工場火災\n4人けがの工場火災")
    expect(page.locator("#outcome")).to_have_text("見出し2本のうち、要確認は1本")
    expect(page.locator("#draft-status")).to_be_in_viewport(ratio=1)
    expect(page.locator(".nearest a[href$=fire-2]")).to_have_count(0)
    longer = page.locator(".alert-text").text_content()
    page.get_by_label("字数の上限").fill(str(len(longer) - 1))
    expect(page.locator(".alert-text")).not_to_have_text(longer)
    shorter = page.get_by_role("button", name="通知文をコピー").get_attribute("data-copy")
    assert 0 < len(shorter) < len(longer)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert find_serious_violations(page) == []


def test_a_link_leads_through_signing_in_and_an_unreachable_desk_saves_nothing(page, store):
    with run_desk(store) as client:
        page.goto(f"{client.url}article?id=fire-2")
        page.get_by_label("トークン").fill("違う")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("トークンが違います。")
        page.get_by_label("トークン").fill(client.token)
        page.keyboard.press("Enter")
        expect(page.locator(".sheet .id")).to_have_text("fire-2")
    page.get_by_role("button", name="修正した").click()
    expect(page.get_by_role("alert").filter(has_text="保存できません")).to_contain_text("デスクに接続できません。")
    expect(page.get_by_role("button", pressed=True)).to_have_count(0)
