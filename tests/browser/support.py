"""Locators and actions for the browser tests."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

expect.set_options(timeout=20_000)


def locate_ids(page):
    return page.locator("#entries .id")


def locate_entry(page, id):
    return page.locator(".entry:visible", has=page.locator(f".id:text-is('{id}')"))


def locate_button(page, id, decision):
    return locate_entry(page, id).locator(f".decide [value={decision}]").first


def press_decision(page, id, decision):
    """Press a decision button, and wait until it shows the opposite state."""
    button = locate_button(page, id, decision)
    expected = "false" if button.get_attribute("aria-pressed") == "true" else "true"
    button.click()
    expect(button).to_have_attribute("aria-pressed", expected)


def download_file(page, text, path):
    with page.expect_download() as download:
        page.get_by_text(text).click()
    download.value.save_as(path)
    return path


def trigger_poll(page):
    page.evaluate("dispatchEvent(new Event('focus'))")


def find_serious_violations(page):
    violations = Axe().run(page).response["violations"]
    return [(rule["id"], rule["nodes"][0]["html"]) for rule in violations if rule["impact"] in ("serious", "critical")]
