"""The report and the desk in Chromium. A test that takes `site` runs on both."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from headweight.base.settings import Settings
from headweight.report import report
from tests.report.support import HOSTILE, SEARCH_ARTICLES, make_flagged_articles, publish
from tests.server.support import run_desk

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="package")
def store(sample, tmp_path_factory):
    unbroken = {"id": "x" * 300, "body": "A" * 500}
    fillers = [{"id": f"z{n:02}", "body": f"お知らせの{n}号を出した。"} for n in range(30)]
    articles = [row | {"面": "社会" if row["id"].startswith("fire") else "地域"} for row in sample]
    settings = Settings().replace(input={"keep": ["面"]})
    location = tmp_path_factory.mktemp("browser") / "store"
    return publish(location, [*articles, *HOSTILE, unbroken, *fillers], settings).root


@pytest.fixture(scope="package")
def file(store, tmp_path_factory):
    return report(store=store, output=tmp_path_factory.mktemp("report") / "page.html").path.as_uri()


@pytest.fixture(scope="package")
def client(store):
    with run_desk(store) as client:
        yield client


@pytest.fixture
def desk(client, page):
    """The desk's URL, for a `page` that is signed in."""
    page.request.get(client.sign_in_url, max_redirects=0)
    yield client.url
    for decision in client.get("/api/decisions").json():
        client.put("/api/decisions", json=decision | {"decision": None})


@pytest.fixture(params=["file", "desk"])
def site(request):
    """The URL of a list of every article."""
    return request.getfixturevalue(request.param) + ("?state=all" if request.param == "desk" else "")


@pytest.fixture
def queue(page, tmp_path):
    """A client of a desk with 60 open flags, whose first page `page` shows."""
    with run_desk(publish(tmp_path / "store", SEARCH_ARTICLES + make_flagged_articles(60)).root) as client:
        page.goto(client.sign_in_url)
        yield client
        page.goto("about:blank")


@pytest.fixture(scope="package")
def playwright():
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="package")
def browser(playwright):
    if CHROMIUM is None:
        pytest.skip("Chromium is not on the PATH")
    return playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """A request to another site, a script error or a policy violation fails the test."""
    context = browser.new_context(viewport={"width": 1100, "height": 600}, ignore_https_errors=True)
    page = context.new_page()
    events = []
    allowed = ("file:", "blob:", "data:", "http://127.0.0.1:", "https://127.0.0.1:")
    page.on("request", lambda request: request.url.startswith(allowed) or events.append(request.url))
    page.on("console", lambda message: "Content Security Policy" in message.text and events.append(message.text))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "beforeunload" else events.append(str(dialog)))
    yield page
    context.close()
    assert events == []
