import pytest
from playwright.sync_api import expect

from tests.browser.support import find_serious_violations

# Returns the controls that are under 44 pixels high, reach past the screen, or cut off their selected option.
FIND_BAD_CONTROLS = """() => [...document.querySelectorAll("a, button, input, select, summary")].filter((control) => {
    const box = control.getBoundingClientRect();
    const canvas = document.createElement("canvas").getContext("2d");
    canvas.font = `16px ${getComputedStyle(control).fontFamily}`;
    const isCut = control.selectedOptions && canvas.measureText(control.selectedOptions[0].text).width + 30 > box.width;
    return control.checkVisibility() && (box.height < 43.9 || box.right > innerWidth || isCut);
}).map((control) => control.outerHTML)"""


@pytest.mark.slow
@pytest.mark.parametrize(("scheme", "width"), [("light", 1100), ("dark", 320)])
def test_pages_fit_the_screen_and_have_no_serious_axe_finding(page, site, scheme, width):
    def check_page():
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert find_serious_violations(page) == []
        assert width > 320 or page.evaluate(FIND_BAD_CONTROLS) == []

    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 640})
    page.goto(site)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    page.get_by_role("searchbox").fill("樫ノ浦")
    expect(page.locator("#entries .entry").nth(20)).to_be_hidden()
    page.locator("[data-key*=fire-2] [value=corrected]").click()
    expect(page.get_by_role("button", pressed=True)).to_be_visible()
    check_page()
    page.locator("a.headline[href$=fire-2]").click()
    page.locator(".breakdown summary").click()
    check_page()
    if scheme == "dark":
        page.locator(".whole-story" if site.startswith("http") else "header [href='#run']").click()
        page.locator(".story:visible, #run:visible").wait_for()
        check_page()


def test_a_dark_page_prints_light_and_without_controls(page, file):
    def get_background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    page.goto(file)
    page.emulate_media(color_scheme="dark")
    assert get_background() == "rgb(23, 25, 28)"
    page.emulate_media(media="print")
    assert (get_background(), page.is_visible("[name=q]")) == ("rgb(255, 255, 255)", False)
