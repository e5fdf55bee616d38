import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from datetime import timedelta
from zoneinfo import ZoneInfo

import pyarrow.parquet as pq
import pytest
from rich.cells import cell_len

import headweight
from headweight.sample import SAMPLE
from headweight.store import Store
from tests import reference
from tests.spark.support import write_lines

COMMAND = [sys.executable, "-m", "headweight"]
HOSTILE = [
    {"id": "=1+1", "headline": "@SUM(A1) \x1b[31m赤", "body": "-2+3\x1b]0;title\x07 の雨が\u202e降った。"},
    {"id": "007", "headline": "晴れ", "body": '晴れた。"引用",あり'},
]


@pytest.mark.parametrize("command", ["summarize", "keywords", "match", "audit"])
def test_files_hold_what_the_api_returns(cli, tmp_path, command):
    expected = getattr(headweight, command)(SAMPLE).to_pylist()
    for name in ("out.parquet", "out.jsonl"):
        result = cli(command, SAMPLE, "-o", tmp_path / name)
        assert result == (0, "", "read 38 rows: 38 accepted, 0 rejected\n")
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == expected
    assert [json.loads(line) for line in (tmp_path / "out.jsonl").read_text("utf-8").splitlines()] == expected


def test_csv_opens_in_excel_and_holds_no_formula(cli, tmp_path):
    cli("audit", *write_lines(tmp_path / "in.jsonl", HOSTILE), "-o", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfid,headline,fit,")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["id"], row["headline"][:3]) for row in rows] == [("'=1+1", "'@S"), ("007", "晴れ")]


def test_text_too_long_for_a_cell_of_excel_goes_on_in_further_columns(cli, tmp_path):
    # 𠮷 takes two of a cell's 32,767 UTF-16 units, and would straddle the end of the first.
    pieces = ["あ" * 32_765, "𠮷" + "い" * 32_764, "=1+1"]
    rows = [{"id": "a", "body": "台風だ。", "note": "".join(pieces)}, {"id": "b", "body": "地震だ。", "note": "短い"}]
    cli("keywords", *write_lines(tmp_path / "in.jsonl", rows), "--keep", "note", "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        notes = {row["id"]: [row["note"], row["note (2)"], row["note (3)"]] for row in csv.DictReader(file)}
    assert notes == {"a": [*pieces[:2], "'=1+1"], "b": ["短い", "", ""]}


def test_status_since_fails_when_no_later_version_was_published(cli, released_store):
    created = Store(released_store).current().created
    assert cli("status", "--store", released_store, "--since", (created - timedelta(seconds=1)).isoformat()).code == 0
    result = cli("status", "--store", released_store, "--since", created.astimezone(ZoneInfo("Asia/Tokyo")).isoformat())
    assert (result.code, result.out) == (1, "")
    assert result.err.startswith("headweight: nothing was published in ")


@pytest.mark.parametrize("command", ["summarize", "match", "audit"])
def test_article_text_cannot_drive_the_terminal(cli, tmp_path, command):
    out = cli(command, *write_lines(tmp_path / "in.jsonl", HOSTILE), "--explain").out
    assert "=1+1" in out
    assert not {"\x1b", "\x07", "\u202e"} & set(out)


def test_tables_align_with_japanese_text(cli, tmp_path):
    articles = [
        {"id": "記事一", "headline": "大雨", "body": "大雨だ。"},
        {"id": "b", "headline": "猛暑", "body": "猛暑だ。"},
    ]
    _, first, second = cli("match", *write_lines(tmp_path / "in.jsonl", articles)).out.splitlines()
    assert cell_len(first) == cell_len(second)


def test_the_gate_fails_on_a_flag_or_an_unchecked_row(cli, tmp_path, sample):
    assert cli("audit", SAMPLE).code == 0
    assert cli("audit", SAMPLE, "--fail-on-flag").code == 3
    faithful = [article for article in sample if article["id"].startswith("flood")]
    assert cli("audit", *write_lines(tmp_path / "a.jsonl", faithful), "--fail-on-flag").code == 0
    partly = write_lines(tmp_path / "b.jsonl", [*faithful, {"headline": "本文なし"}])
    result = cli("audit", *partly, "--fail-on-flag", "--max-reject-share", "0.5", "--rejects", tmp_path / "r.jsonl")
    assert result.code == 3
    assert "本文なし" in json.loads((tmp_path / "r.jsonl").read_text("utf-8"))["raw"]


@pytest.mark.parametrize("content", ["主見出し,本文\n5人けが,4人がけがをした。\n", "見出し,本文\n"])
def test_the_gate_fails_when_nothing_was_checked(cli, tmp_path, content):
    (tmp_path / "a.csv").write_text(content, encoding="utf-8")
    assert cli("audit", tmp_path / "a.csv", "--fail-on-flag").code == 3


def test_an_input_found_through_its_directory_is_never_overwritten(cli, tmp_path):
    (source,) = write_lines(tmp_path / "in.jsonl", HOSTILE)
    assert "also an input" in cli("audit", tmp_path, "-o", source).err


def test_options_override_the_settings_file(cli, tmp_path):
    (tmp_path / "c.toml").write_text("[summary]\nchars = 5\n", encoding="utf-8-sig")
    assert "no sentence fits" in cli("summarize", SAMPLE, "--conf", tmp_path / "c.toml").out
    assert "no sentence fits" not in cli("summarize", SAMPLE, "--conf", tmp_path / "c.toml", "--sentences", "1").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["summarize", "missing.csv"], "no such file"),
        (["summarize", SAMPLE, "--ratio", "2"], "summary.ratio"),
        (["summarize", SAMPLE, "--conf", "missing.toml"], "cannot read the settings"),
        (["summarize", SAMPLE, "-o", SAMPLE], "also an input"),
        (["summarize", SAMPLE, "-o", "nowhere/out.csv"], "directory that exists"),
        (["audit", SAMPLE, "--store", "nowhere"], "not a store"),
        (["status", "--store", "nowhere"], "not a store"),
    ],
)
def test_a_mistake_gets_one_line(cli, arguments, cause):
    result = cli(*arguments)
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert cause in result.err


def test_run_says_what_to_install(cli, monkeypatch, tmp_path):
    monkeypatch.delenv("PYSPARK_GATEWAY_PORT", raising=False)
    without_java = subprocess.run(
        [*COMMAND, "run", SAMPLE, "--store", tmp_path / "s"],
        env={"PATH": ""},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (without_java.returncode, without_java.stderr.count("\n")) == (1, 1)
    assert "Java 17" in without_java.stderr
    monkeypatch.setattr("headweight.cli.run.find_spec", lambda name: None)
    assert "[spark] extra" in cli("run", SAMPLE, "--store", tmp_path / "s").err


def test_status_rollback_and_clean(cli, released_store, tmp_path):
    store = shutil.copytree(released_store, tmp_path / "store")
    assert "version 2: 38 articles" in cli("status", "--store", store).out
    assert "version 3 restores version 1" in cli("rollback", "--store", store).out
    assert cli("clean", "--store", store, "--keep", "1").out == "removed versions: 1, 2\n"
    status = json.loads(cli("status", "--store", store, "--json").out)
    assert status["version"] == 3
    assert sum(pq.read_metadata(path).num_rows for path in status["tables"]["summaries"]) == status["articles"] < 38


def test_help_version_and_completion(cli):
    assert cli("--version").out == f"headweight, version {headweight.__version__}\n"
    assert "headweight audit tonight.csv" in cli("--help").out
    assert cli("summarize").code == 2
    completion_request = {"_HEADWEIGHT_COMPLETE": "bash_complete", "COMP_WORDS": "headweight summ", "COMP_CWORD": "1"}
    assert subprocess.check_output(COMMAND, env=os.environ | completion_request, text=True) == "plain,summarize\n"


def test_japanese_prints_in_an_ascii_locale():
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.check_output(
        [*COMMAND, "summarize", "-"], input="雨だ。".encode(), env=os.environ | ascii_only
    )
    assert "雨だ。" in printed.decode()


def test_a_closed_pipe_ends_quietly():
    process = subprocess.Popen([*COMMAND, "summarize", SAMPLE], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_ctrl_c_ends_quietly_and_writes_nothing(tmp_path):
    inputs = write_lines(tmp_path / "in.jsonl", reference.generate_corpus(5000, seed=1))
    process = subprocess.Popen(
        [*COMMAND, "summarize", *inputs, "--neighbors", "3000", "-o", tmp_path / "out.csv"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert process.stderr.readline().startswith("tokenizing")
    process.send_signal(signal.SIGINT)
    assert (process.stderr.read().strip(), process.wait()) == ("", 130)
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


def test_repeated_house_options_are_merged(cli, tmp_path):
    (tmp_path / "a.toml").write_text('[[accepted]]\nkind = "number"\ntext = "5人"', encoding="utf-8")
    (tmp_path / "b.toml").write_text('[[accepted]]\nkind = "name"\ntext = "猪名代市"', encoding="utf-8")

    def list_flagged(*names):
        printed = cli("audit", SAMPLE, "--json", *(f"--house={tmp_path / name}" for name in names)).out
        return {row["id"] for row in map(json.loads, printed.splitlines()) if row["flagged"]}

    assert list_flagged("a.toml") == {"rail-3", "hospital-3"}
    assert list_flagged("b.toml") == {"fire-2", "hospital-3"}
    assert list_flagged("a.toml", "b.toml") == {"hospital-3"}


def test_report_keeps_an_input_column(cli, tmp_path, sample):
    inputs = write_lines(tmp_path / "in.jsonl", [article | {"desk": "第三社会部"} for article in sample])
    assert cli("report", *inputs, "--keep", "desk", "-o", tmp_path / "report.html").code == 0
    assert "第三社会部" in (tmp_path / "report.html").read_text("utf-8")
