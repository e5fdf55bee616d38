"""How soon a report of 5,000 articles can be used in Chromium, and how long its actions take.

Usage: python benchmarks/report_page.py ARTICLES.jsonl [STORE]

With a store, the file also carries the older articles that the 5,000 link to.
"""

import json
import shutil
import statistics
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from playwright.sync_api import sync_playwright

from headweight.report import report

ARTICLES = 5000
REPEATS = 5
# Milliseconds from the start of the navigation, or of an action, to the frame after its result is on the page.
TIMES = """async (last) => {
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const until = async (isDone, started = performance.now()) => {
    do await frame(); while (!isDone());
    return performance.now() - started;
  };
  const rows = () => [...document.querySelectorAll("#entries .id")].map((id) => id.textContent);
  const type = (words) => {
    const box = document.querySelector("[name=q]");
    box.value = words;
    box.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const times = { "first rows shown": await until(() => rows().length, 0) };
  type(last);
  times["whole night searchable"] = await until(() => rows().includes(last) && rows().length < 50, 0);
  type("の");
  times["a search"] = await until(() => rows().length === 50);
  document.getElementById("more").click();
  times["100 more rows"] = await until(() => rows().length > 50);
  [...document.querySelectorAll("#entries a.headline")].at(-1).click();
  times["opening an article"] = await until(() => document.querySelector(".sheet")?.offsetParent);
  history.back();
  times["going back"] = await until(() => document.activeElement.matches("#entries a"));
  return times;
}"""


def main(source, store=None):
    with Path(source).open(encoding="utf-8") as lines:
        articles = list(map(json.loads, islice(lines, ARTICLES)))
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as driver:
        started = time.monotonic()
        path = report(articles, store=store, output=f"{directory}/report.html").path
        print(f"written in {time.monotonic() - started:.1f} s, {path.stat().st_size / 1e6:.1f} MB")
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        runs = []
        for _ in range(REPEATS):
            page = browser.new_page(offline=True)
            page.goto(path.as_uri(), wait_until="domcontentloaded")
            runs.append(page.evaluate(TIMES, articles[-1]["id"]))
            page.close()
    for name in runs[0]:
        print(f"{name}: {statistics.median(run[name] for run in runs):.0f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
