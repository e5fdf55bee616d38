import time

import pytest

from headweight.base.errors import HeadweightError
from headweight.base.settings import ServerSettings
from headweight.server import drafts, pages
from headweight.server.access import SESSION_SECONDS, TOKEN_VARIABLE, build_access_policy
from headweight.server.middleware import MAX_REQUEST_BYTES
from tests.server.support import TOKEN, create_client, run_desk

DRAFT = [{"headline": "極秘の見出し", "body": "極秘の本文。"}]


def test_a_token_is_generated_unless_one_is_configured(monkeypatch):
    first, second = (build_access_policy(ServerSettings()) for _ in range(2))
    assert (first.token != second.token, len(first.token), first.is_token_generated) == (True, 48, True)
    monkeypatch.setenv(TOKEN_VARIABLE, "short")
    with pytest.raises(HeadweightError, match="at least 16"):
        build_access_policy(ServerSettings())
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)
    assert build_access_policy(ServerSettings()).token == TOKEN


def test_by_default_every_route_needs_the_token(desk):
    description = desk.get("/openapi.json").json()
    assert description["security"] == [{"token": []}]
    page_paths = [route.path for router in (pages.router, drafts.router) for route in router.routes]
    with create_client(desk.url) as anonymous:
        for path in {*description["paths"], *page_paths, "/openapi.json", "/?token=wrong"} - {"/sign-in"}:
            codes = {anonymous.request(method, path, json=DRAFT).status_code for method in ("GET", "POST", "PUT")}
            assert codes == {401}, path
        assert anonymous.get("/", headers={"Authorization": f"Bearer {desk.token}x"}).status_code == 401
        assert anonymous.post("/sign-in", json={"token": "違う"}).status_code == 403


def test_the_printed_address_signs_in_and_drops_the_token(desk):
    with create_client(desk.url, follow_redirects=True) as browser:
        response = browser.get("/article", params={"id": "fire-2", "token": desk.token})
        assert (response.status_code, str(response.url)) == (200, f"{desk.url}article?id=fire-2")
        cookie = response.history[0].headers["set-cookie"]
        assert ("HttpOnly" in cookie, desk.token in cookie) == (True, False)


def test_signing_out_revokes_only_that_session_and_outlasts_a_restart(store, tmp_path):
    def get_status_codes(desk, cookies):
        with create_client(desk.url) as browser:
            return [browser.get("/api/status", headers={"Cookie": cookie}).status_code for cookie in cookies]

    (path := tmp_path / "token").write_text(f"\ufeff{TOKEN}\r\n", encoding="utf-8")
    with run_desk(store, token_file=str(path), allow_hosts=["Desk.Example"]) as desk:
        responses = [desk.post("/sign-in", json={"token": TOKEN}, headers={"Host": "desk.example"}) for _ in range(2)]
        cookies = [response.headers["set-cookie"].partition(";")[0] for response in responses]
        assert get_status_codes(desk, cookies) == [200, 200]
        desk.post("/sign-out", json={}, headers={"Cookie": cookies[0]}).raise_for_status()
        assert get_status_codes(desk, cookies) == [401, 200]
    with run_desk(store, token_file=str(path), path_prefix="desk/") as desk:
        assert get_status_codes(desk, cookies) == [401, 200]
        assert desk.get("/desk/api/status").json() == desk.get("/api/status").json()
        assert desk.get("/desk?q=a").headers["location"] == "/desk/?q=a"


def test_a_session_expires(monkeypatch):
    access = build_access_policy(ServerSettings())
    cookies = {access.cookie_name: access.create_cookie()}
    assert access.verify_cookie(cookies)
    later = time.time() + SESSION_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert access.verify_cookie(cookies) is None


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "[::1]:9000"}, 200),
        ({"Content-Type": "Application/JSON; charset=utf-8"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "other.example@localhost"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_foreign_hosts_and_other_sites_are_refused(desk, headers, status):
    response = desk.post("/api/audit", json=DRAFT, headers=headers)
    assert (response.status_code, response.headers["cache-control"]) == (status, "no-store")


def test_a_foreign_host_cannot_read_either(desk):
    assert desk.get("/article?id=fire-2", headers={"Host": "other.example"}).status_code == 403


@pytest.mark.parametrize("chunked", [False, True])
def test_a_request_past_the_limit_is_refused(desk, chunked):
    content = b" " * (MAX_REQUEST_BYTES + 1)
    headers = {"Content-Type": "application/json"}
    assert desk.post("/api/audit", content=iter([content]) if chunked else content, headers=headers).status_code == 413


def test_a_failure_is_logged_without_the_text(desk, monkeypatch, caplog):
    monkeypatch.setattr(
        "headweight.server.scoring.Scorer.analyze_articles", lambda scorer, articles: int(articles[0]["body"])
    )
    response = desk.post("/api/audit", json=DRAFT)
    assert (response.status_code, "ValueError" in caplog.text) == (500, True)
    assert "極秘" not in caplog.text + response.text


def test_a_port_in_use_is_named(desk, store):
    with pytest.raises(HeadweightError, match="another --port"), run_desk(store, port=desk.base_url.port):
        pass
