"""The desk behind a real nginx with TLS, on 127.0.0.1."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import expect

from tests.browser.support import locate_entry, press_decision
from tests.server.support import create_client, run_desk

pytestmark = pytest.mark.slow
NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off; {temporary_paths}
    server {{
        listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location /desk/ {{ proxy_pass {upstream}; }}
    }}
}}
"""


@contextmanager
def run_nginx(directory, upstream):
    """Yield the URL of the prefix `/desk/`, which nginx forwards with a default `proxy_pass`."""
    if NGINX is None:
        pytest.skip("nginx is not installed")
    openssl = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(openssl.split(), cwd=directory, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    paths = "".join(f"{name}_temp_path {name};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (directory / "nginx.conf").write_text(CONFIGURATION.format(port=port, upstream=upstream, temporary_paths=paths))
    with subprocess.Popen([NGINX, "-p", directory, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            while process.poll() is None:
                with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield f"https://127.0.0.1:{port}/desk/"
        finally:
            process.terminate()


@pytest.mark.parametrize("path_prefix", ["", "/desk"], ids=["prefix stripped", "prefix kept"])
def test_an_editor_signs_in_works_and_signs_out_under_a_prefix(page, store, tmp_path, path_prefix):
    with (
        run_desk(store, path_prefix=path_prefix, decisions=str(tmp_path / "decisions.db")) as client,
        run_nginx(tmp_path, client.url.rstrip("/") if path_prefix else client.url) as url,
    ):
        with create_client(url) as anonymous:
            assert anonymous.get("api/search").status_code == 401
        page.goto(f"{url}article?id=fire-2")
        page.get_by_label("担当者").fill("山鳩")
        page.get_by_label("トークン").fill(client.token)
        page.keyboard.press("Enter")
        press_decision(page, "fire-2", "dismissed")
        assert [event["editor"] for event in client.get("/api/history").json()] == ["山鳩"]
        assert [(cookie["secure"], cookie["path"]) for cookie in page.context.cookies()] == [(True, "/desk")]
        page.get_by_role("link", name="この記事で見出しを試す").click()
        expect(page.locator("#outcome")).to_have_text("見出し1本のうち、要確認は0本")  # The dismissal holds.
        page.get_by_label("見出しの案").fill("極秘の見出し")
        page.get_by_role("link", name="点検と検索").click()
        page.get_by_role("searchbox").fill("静電気")
        expect(locate_entry(page, "fire-2").locator(".match").first).to_be_visible()
        page.get_by_role("button", name="ログアウト").click()
        expect(page.get_by_label("トークン")).to_be_visible()
        assert "極秘" not in page.evaluate("JSON.stringify(sessionStorage)")
        page.goto(f"{url}?token={client.token}")
        expect(page.locator("#entries")).to_be_visible()
        assert page.url == url
