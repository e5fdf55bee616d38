import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import headweight
from headweight.server.scoring import Scorer
from tests.report.support import parse_html

BODY = "樫ノ浦市の工場で火災があり、従業員4人がけがをした。警察が原因を調べている。"


@pytest.fixture(scope="module")
def drafts(sample):
    return [*sample[:5], {"見出し": "工場火災で5人けが", "本文": f"<p>{BODY}</p>"}, {"body": BODY}]


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("audit", {}),
        ("audit", {"explain": True}),
        ("summarize", {}),
        ("summarize", {"lines": 3, "chars": 120}),
        ("summarize", {"sentences": 1, "method": "smart", "explain": True}),
    ],
)
def test_the_rows_are_the_commands(desk, built_store, drafts, command, options):
    response = desk.post(f"/api/{command}", json=drafts, params=options)
    assert response.json() == getattr(headweight, command)(drafts, store=built_store, **options).to_pylist()


@pytest.mark.parametrize("command", ["audit", "summarize"])
def test_the_description_has_the_columns_that_come_back(desk, drafts, command):
    described = desk.get("/openapi.json").json()["paths"][f"/api/{command}"]["post"]
    schema = described["responses"]["200"]["content"]["application/json"]["schema"]
    assert list(schema["items"]["properties"]) == list(desk.post(f"/api/{command}", json=drafts).json()[0])
    assert desk.post(f"/api/{command}", json=[]).json() == []


@pytest.mark.parametrize(
    ("url", "content", "status", "cause"),
    [
        ("/api/audit", b"[{", 400, "not JSON"),
        ("/api/audit", b"", 400, "not JSON"),
        ("/api/audit", '[{"body": "本文"}]'.encode("cp932"), 400, "UTF-8"),
        ("/api/audit", rb'[{"body": "\ud800"}]', 400, "not JSON"),
        ("/api/audit", b'[{"body":' + b"[" * 100_000, 400, "not JSON"),
        ("/api/audit", {"body": BODY}, 422, "Expected `array`"),
        ("/api/audit", "articles.jsonl", 422, "Expected `array`"),
        ("/api/audit", [None], 422, "Expected `object`"),
        ("/api/audit", [{"body": BODY}] * 20 + [{"headline": "見出しだけ"}], 422, "article 21: no body"),
        ("/api/audit", [{"body": BODY, "published": "いつか"}], 422, "article 1: unreadable date"),
        ("/api/audit", [{"id": "a", "body": BODY}, {"id": "a", "body": "別の本文。"}], 422, "conflicting id"),
        ("/api/audit", [{"body": "短い。"}] * 1001, 413, "1,000 articles"),
        ("/api/summarize?lines=0", [{"body": BODY}], 422, "lines"),
        ("/api/summarize?chars=many", [{"body": BODY}], 422, "chars"),
        ("/api/summarize?line=3", [{"body": BODY}], 422, "line"),
        ("/draft", {"body": BODY, "headlines": "\n".join("abcdefghijk")}, 422, "10本まで"),
        ("/draft", {"body": "", "headlines": "見出し"}, 422, "本文がない"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(desk, url, content, status, cause):
    content = content if isinstance(content, bytes) else json.dumps(content)
    response = desk.post(url, content=content, headers={"Content-Type": "application/json"})
    assert response.status_code == status
    assert cause in response.json()["detail"]


@pytest.mark.parametrize(
    ("url", "status"),
    [
        ("/article?id=none", 404),
        ("/story?id=none", 404),
        ("/article", 422),
        ("/?page=0", 422),
        ("/?state=x", 422),
        ("/?after=x", 422),
        ("/?since=x", 422),
        ("/?kept.none=x", 422),
        ("/?q=%00%ff&page=999&kind=none", 200),
    ],
)
def test_a_wrong_url_gives_a_person_a_page_in_japanese(desk, url, status):
    response = desk.get(url, headers={"Accept": "text/html"})
    assert response.status_code == status
    assert not parse_html(response.text).texts("h1")[0].isascii()


@pytest.mark.parametrize("url", ["/api/audit", "/api/summarize", "/draft"])
def test_a_large_request_is_scored_outside_the_server_process(desk, monkeypatch, url):
    monkeypatch.setattr(Scorer, "analyze_articles", None)  # This process can no longer score anything.
    body = BODY * 1200
    payload = {"body": body, "headlines": "工場火災で5人けが"} if url == "/draft" else [{"body": body}]
    assert desk.post(url, json=payload).status_code == 200
    assert desk.post("/api/audit", json=[{"body": BODY}]).status_code == 500


def test_pages_are_served_while_scoring_requests_queue_up(desk, monkeypatch):
    started, released = threading.Event(), threading.Event()

    def block_scoring(scorer, articles):
        started.set()
        released.wait(60)
        return []

    monkeypatch.setattr(Scorer, "analyze_articles", block_scoring)
    with ThreadPoolExecutor(45) as pool:  # More than the 40 threads that serve pages.
        futures = [pool.submit(desk.post, "/api/audit", json=[{"body": BODY}]) for _ in range(45)]
        started.wait(60)
        status_codes = [desk.get(url).status_code for url in ("/", "/?q=火災", "/api/decisions")]
        is_any_done = any(future.done() for future in futures)
        released.set()
    assert (status_codes, is_any_done) == ([200] * 3, False)


def test_a_draft_gets_the_rules_result_first_and_an_alert_within_the_length(desk, sample):
    body = next(row["body"] for row in sample if row["id"] == "fire-2")
    page = parse_html(
        desk.post("/draft", json={"body": body, "headlines": "工場火災で5人けが", "alert_chars": 50}).text
    )
    assert page.texts(".headline .wrong") == ["5人"]
    assert 0 < len(page.texts(".alert-text")[0]) <= 50
    assert "data-pending" not in page.all("div")[0].attributes
