"""Desk decisions on their way into the store, and the webhook."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import headweight
from headweight.base.errors import HeadweightError
from headweight.base.settings import Settings
from headweight.spark.refresh import refresh
from headweight.spark.webhook import build_payload
from headweight.store import Store
from tests.server.support import put_decision, run_desk, search_ids

pytestmark = pytest.mark.spark


@pytest.fixture
def webhook():
    """A server on 127.0.0.1, with its `url` and the `messages` that it has received."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.messages, server.url = [], f"http://127.0.0.1:{server.server_port}/secret-path"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def list_flagged(store):
    return {row["id"] for row in Store(store).table("headlines").to_pylist() if row["flagged"]}


@pytest.mark.slow
def test_a_dismissal_reaches_the_store_covers_a_copy_and_can_be_taken_back(
    spark, format_2_store, sample, tmp_path, webhook
):
    store = shutil.copytree(format_2_store, tmp_path / "store", symlinks=True)
    before = list_flagged(store)
    with run_desk(store) as desk:
        house = tmp_path / "house.toml"
        house.write_bytes(desk.get("/api/house.toml").content)
        by_id = {row["id"]: row for row in sample}
        copies = [by_id[id] | {"id": f"{id}-copy", "published": "2025-12-01"} for id in ("fire-2", "hospital-3")]
        (feed := tmp_path / "feed.jsonl").write_text("\n".join(map(json.dumps, copies)))
        settings = Settings().replace(headlines={"house": [str(house)]}, refresh={"webhook": webhook.url})
        outcome = refresh(spark, [str(feed)], str(store), settings)
        assert list_flagged(store) == before - {"fire-2"} | {"hospital-3-copy"} != before
        assert not any(row["flagged"] for row in headweight.audit(copies[:1], store=store))
        [message] = webhook.messages
        assert ("1本" in message, "[hospital-3-copy]" in message) == (True, True)
        assert "secret-path" not in json.dumps(outcome.manifest.settings)
        assert not refresh(spark, [], str(store)).published

        desk.watcher.reload_if_changed()
        put_decision(desk, "fire-2", None)
        assert {"fire-2", "fire-2-copy"} < set(search_ids(desk, scope="archive", state="open"))
        assert "5人" not in desk.get("/api/house.toml").text
        assert refresh(spark, [], str(store)).published
    assert list_flagged(store) == before | {"fire-2-copy", "hospital-3-copy"}
    assert len(Store(store).table("headlines")) == Store(store).current().counts["articles"]


def test_a_failed_run_is_posted_once(spark, tmp_path, webhook):
    with pytest.raises(HeadweightError):
        refresh(spark, [], str(tmp_path / "missing"), webhook=webhook.url)
    [message] = webhook.messages
    assert message.startswith("missing の更新に失敗しました\n")


def test_a_headline_stays_text_in_both_formats():
    line = "<!channel> [a](b) & *c*"
    assert build_payload("https://hooks.slack.com/x", [line])["text"] == "&lt;!channel&gt; [a](b) &amp; *c*"
    [attachment] = build_payload("https://a.logic.azure.com/x", [line])["attachments"]
    assert attachment["content"]["body"][0]["inlines"] == [{"type": "TextRun", "text": line}]
