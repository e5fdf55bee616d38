"""The report in the system's Firefox, which Playwright cannot drive. This speaks its Marionette protocol."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from itertools import takewhile
from urllib.parse import unquote

import pytest

import headweight
from headweight.report import report
from tests.report.support import SEARCH_ARTICLES, SEARCH_CASES, make_flagged_articles

pytestmark = pytest.mark.slow
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"the condition was still false after {timeout} s"
        time.sleep(0.05)


class Marionette:
    """Each message is `LENGTH:JSON`."""

    def __init__(self, stream):
        self._stream = stream
        self._read_message()
        self.call("NewSession")

    def call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._read_message()
        assert error is None
        return result.get("value")

    def open(self, path, fragment=""):
        self.call("Navigate", url=path.as_uri() + fragment)

    def click(self, selector):
        wait_until(lambda: self.get_texts(selector))
        [element] = self.call("FindElement", using="css selector", value=selector).values()
        self.call("ElementClick", id=element)

    def get_texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((element) => element.textContent)"
        return self.call("ExecuteScript", script=script, args=[selector])

    def wait_for_texts(self, selector, expected):
        with suppress(AssertionError):
            wait_until(lambda: self.get_texts(selector) == expected, 20)
        assert self.get_texts(selector) == expected, unquote(self.call("GetCurrentURL"))

    def _read_message(self):
        length = b"".join(takewhile(lambda byte: byte not in b":", iter(lambda: self._stream.read(1), None)))
        return json.loads(self._stream.read(int(length)))


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory, downloads):
    if FIREFOX is None:
        pytest.skip("Firefox is not on the PATH")
    profile = tmp_path_factory.mktemp("profile")
    preferences = {
        "marionette.port": 0,
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        # Marionette would otherwise let files share storage, which a user's Firefox does not.
        "security.fileuri.strict_origin_policy": True,
        "network.dns.disabled": True,
    }
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    with subprocess.Popen([FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile]) as process:
        try:
            port_file = profile / "MarionetteActivePort"
            wait_until(lambda: port_file.exists() and port_file.read_text(), 120)
            with socket.create_connection(("127.0.0.1", int(port_file.read_text())), 120) as connection:
                yield Marionette(connection.makefile("rwb"))
        finally:
            process.terminate()


def test_a_renamed_copy_has_the_decisions(firefox, tmp_path):
    articles = [article | {"id": f"copy-{index}"} for index, article in enumerate(make_flagged_articles(2))]
    firefox.open(original := report(articles, output=tmp_path / "report.html").path)
    firefox.click("[data-key*=copy-1] [value=dismissed]")
    firefox.wait_for_texts("#open", ["未対応 1本"])
    (tmp_path / "other").mkdir()
    firefox.open(shutil.copyfile(original, tmp_path / "other" / "写し.html"))
    firefox.wait_for_texts("[data-key*=copy-1] [aria-pressed=true]", ["誤りではない"])
    assert firefox.call("ExecuteScript", script="return localStorage.length", args=[], sandbox=None) == 0


def test_decisions_handed_back_on_three_days_all_hold(firefox, tmp_path, downloads):
    articles = make_flagged_articles(4)
    (house := tmp_path / "house.toml").write_text('[abbreviations]\n"青電" = "青葉電機"', encoding="utf-8")
    for day, article in enumerate(articles[:3]):
        firefox.open(report([article], house=house, output=tmp_path / f"day{day}.html").path)
        firefox.click("[value=dismissed]")
        firefox.wait_for_texts("#open", ["未対応 0本"])
        firefox.click("#export")
        wait_until(lambda: [path.name for path in downloads.iterdir() if path.stat().st_size] == ["house.toml"])
        (downloads / "house.toml").replace(house)
    assert [row["id"] for row in headweight.audit(articles, house=house) if row["flagged"]] == ["f003"]
    assert "青葉電機" in house.read_text(encoding="utf-8")


def test_search_and_links_work(firefox, tmp_path):
    path = report(SEARCH_ARTICLES, output=tmp_path / "report.html").path
    for query, expected in SEARCH_CASES:
        firefox.open(path, "#q=ありえない語句")
        firefox.wait_for_texts("#entries .id", [])
        firefox.open(path, f"#q={query}")
        firefox.wait_for_texts("#entries .id", expected)
    for id, selector in [("cliff", ".sheet .id"), ("yesterday", "#page > p .id")]:
        firefox.open(path, f"#article={id}")
        firefox.wait_for_texts(selector, [id])
