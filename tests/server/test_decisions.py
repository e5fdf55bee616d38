import re
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

import headweight
from headweight.base.errors import HeadweightError
from headweight.store import Store
from tests.report.support import make_flagged_articles, parse_html, publish
from tests.server.support import create_client, get_finding_key, put_decision, run_desk, search_ids


def test_a_decision_is_shared_outlasts_a_refresh_and_lapses_when_the_article_changes(store, sample):
    with run_desk(store) as one, run_desk(store) as other:
        decided = put_decision(one, "fire-2", "corrected")
        assert other.get("/api/decisions").json() == [decided]
        publish(store, [*sample, {"id": "new", "body": "新しい橋が開通した。"}])
        other.watcher.reload_if_changed()
        assert (search_ids(other), search_ids(other, scope="archive", state="settled")) == (["new"], ["fire-2"])
        publish(store, [row | {"body": row["body"] + "続報。"} if row["id"] == "fire-2" else row for row in sample])
        other.watcher.reload_if_changed()
        assert other.get("/api/decisions").json() == []
        assert "fire-2" in search_ids(other, scope="archive", state="open")
        assert other.put("/api/decisions", json=decided).status_code == 409
        assert other.get("/article?id=new").status_code == 404


def test_a_dismissed_finding_stays_quiet_in_the_api_and_with_the_exported_file(store, sample, tmp_path):
    def flagged(rows):
        return {row["id"] for row in rows if row["flagged"]}

    with run_desk(store) as desk:
        before = flagged(desk.post("/api/audit", json=sample).json())
        decided = put_decision(desk, "fire-2", "dismissed")
        put_decision(desk, "hospital-3", "corrected")
        (house := tmp_path / "house.toml").write_bytes(desk.get("/api/house.toml").content)
        assert before - flagged(desk.post("/api/audit", json=sample).json()) == {"fire-2"}
        assert before - flagged(headweight.audit(sample, store=store, house=house)) == {"fire-2"}
        assert desk.put("/api/decisions", json=decided | {"end": 99}).status_code == 404
        assert desk.put("/api/decisions", json=decided | {"decision": "maybe"}).status_code == 422
        assert "5人".encode() not in (store / "desk/decisions.db").read_bytes()
        put_decision(desk, "fire-2", None)
        assert flagged(desk.post("/api/audit", json=sample).json()) == before


def test_sigkill_loses_no_decision_and_a_store_from_before_findings_has_them(released_store, tmp_path):
    store = shutil.copytree(released_store, tmp_path / "store")
    command = [sys.executable, "-m", "headweight", "serve", "--store", store, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().split()[4]
            with create_client(address.partition("?")[0]) as client:
                assert client.get(address).status_code == 303
                client.post("/api/audit", json=[{"headline": "極秘の見出し", "body": "極秘の本文。"}])
                decided = put_decision(client, "fire-2", "dismissed")
        finally:
            process.kill()
        assert address.startswith("http://127.0.0.1:")
        assert not re.search("極秘|fire-2", "".join(process.communicate()))
    with run_desk(store) as desk:
        assert desk.get("/api/decisions").json() == [decided]
        page = parse_html(desk.get("/article?id=fire-2").text)
        assert [button.attributes["aria-pressed"] for button in page.all(".decide button")] == ["false", "true"]
        assert page.texts(".quote mark") == ["4人"]
        assert len(page.all(".timeline li")) == 3


def test_the_last_version_is_served_from_memory_while_the_next_is_damaged(store, sample, caplog):
    with run_desk(store) as desk:
        desk.watcher.close()
        publish(store, sample[:10]).clean(1)
        damaged = Path(Store(store).paths("summaries")[0])
        content = damaged.read_bytes()
        damaged.write_bytes(content[:-9])
        desk.watcher.reload_if_changed()
        assert desk.get("/api/status").json() == {"version": 2, "articles": 39, "behind": True}
        assert "前の版を表示" in desk.get("/article", params={"id": sample[-1]["id"]}).text
        assert damaged.name in caplog.text
        damaged.write_bytes(content)
        desk.watcher.reload_if_changed()
        assert desk.get("/api/status").json() == {"version": 3, "articles": 10, "behind": False}


def test_a_store_whose_articles_are_all_deleted_still_checks_drafts(store):
    publish(store, [])
    with run_desk(store) as desk:
        assert "該当する記事はありません" in desk.get("/?q=橋").text
        assert (
            "12人" in desk.post("/draft", json={"body": "橋の工事に12人が加わる。", "headlines": "橋の工事に13人"}).text
        )


def test_a_file_that_is_not_for_decisions_is_refused_and_left_alone(built_store, tmp_path):
    (file := tmp_path / "notes.txt").write_text("大事なメモ" * 100)
    with pytest.raises(HeadweightError, match="give --decisions FILE"), run_desk(built_store, decisions=str(file)):
        pass
    assert file.read_text() == "大事なメモ" * 100


def test_the_decisions_of_version_0_1_open_whole(format_2_store, tmp_path):
    store = shutil.copytree(format_2_store, tmp_path / "store", symlinks=True)
    database = sqlite3.connect(store / "desk/decisions.db")
    [row] = database.execute("SELECT * FROM decisions")
    database.close()
    expected = dict(zip(("id", "digest", "kind", "start", "end", "decision"), row, strict=False))
    for _ in range(2):
        with run_desk(store) as desk:
            assert desk.get("/api/decisions").json() == [expected]
            assert [event["decided"][:19] for event in desk.get("/api/history").json()] == [row[-1][:19]]
            assert search_ids(desk, scope="archive", state="settled") == ["fire-2"]
            assert {"5人", "猪名代市"} == set(re.findall('\ntext = "(.*)"', desk.get("/api/house.toml").text))


def test_a_decision_records_its_editor_is_idempotent_and_does_not_overwrite_an_unseen_one(store):
    with run_desk(store) as desk:
        for _ in range(2):
            put_decision(desk, "fire-2", "dismissed", editor="山鳩", revision=0)
        stale = get_finding_key(desk, "fire-2") | {"decision": "corrected", "editor": "霧原", "revision": 0}
        assert desk.put("/api/decisions", json=stale).status_code == 409
        desk.put("/api/decisions", json=stale | {"revision": 1}).raise_for_status()
        put_decision(desk, "fire-2", None)
        history = desk.get("/api/history", params={"id": "fire-2"}).json()
    expected = [("dismissed", "山鳩"), ("corrected", "霧原"), (None, "API")]
    assert [(event["decision"], event["editor"]) for event in history] == expected


def test_a_locked_file_gives_a_logged_503_and_does_not_block_reading(store, monkeypatch, caplog):
    monkeypatch.setattr("headweight.auditing.decision_log._LOCK_TIMEOUT_SECONDS", 0.05)
    with run_desk(store) as desk:
        body = get_finding_key(desk, "fire-2") | {"decision": "dismissed"}
        database = sqlite3.connect(store / "desk/decisions.db")
        database.execute("BEGIN EXCLUSIVE")
        assert (desk.put("/api/decisions", json=body).status_code, desk.get("/").status_code) == (503, 200)
        database.close()
        assert desk.put("/api/decisions", json=body).status_code == 200
    assert "503: the decision was not saved: database is locked" in caplog.text


def test_the_queue_holds_the_open_flags_of_every_run(desk):
    queue = parse_html(desk.get("/").text).texts(".id")
    assert {"fire-2", "hospital-3"} < set(queue) == set(search_ids(desk, scope="archive", state="open"))


def test_an_entry_is_proposed_after_three_dismissals_and_quiets_new_articles(tmp_path):
    *articles, later = make_flagged_articles(4)
    with run_desk(publish(tmp_path / "store", articles).root) as desk:
        for article in articles:
            assert not parse_html(desk.get("/").text).all("#proposals")
            put_decision(desk, article["id"], "dismissed")
        assert parse_html(desk.get("/").text).texts("#proposals") == ["追加案 1件"]
        [checkbox] = parse_html(desk.get("/house").text).all(".proposals input")
        for parameters, is_flagged in [({}, True), ({"accept": checkbox.attributes["value"]}, False)]:
            (house := tmp_path / "house.toml").write_bytes(desk.get("/api/house.toml", params=parameters).content)
            assert [row["flagged"] for row in headweight.audit([later], house=house)] == [is_flagged]


def test_a_story_link_survives_the_deletion_of_its_first_article(store, sample):
    with run_desk(store) as desk:
        [link] = parse_html(desk.get("/article?id=fire-1").text).all(".whole-story")
        publish(store, [row for row in sample if row["id"] != "fire-1"]).clean(1)
        desk.watcher.reload_if_changed()
        assert len(parse_html(desk.get(f"/{link.attributes['href']}").text).all(".timeline li")) == 2
