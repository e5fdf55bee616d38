import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from headweight.local.writing import replace_atomically
from headweight.sample import SAMPLE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a POSIX shell, and /proc")


@pytest.mark.parametrize("command", ["summarize", "keywords", "match", "audit", "stories"])
def test_json_prints_what_a_jsonl_file_holds(cli, tmp_path, command):
    cli(command, SAMPLE, "--keep", "published", "-o", tmp_path / "rows.jsonl")
    printed = cli(command, SAMPLE, "--keep", "published", "--json").out
    assert printed == (tmp_path / "rows.jsonl").read_text(encoding="utf-8")
    assert json.loads(printed.partition("\n")[0])["published"].endswith("+09:00")


@pytest.mark.parametrize("arguments", ["audit -o /proc/a.csv", "fit -o /proc/models", "match-job -o /proc/matched"])
def test_an_unwritable_output_is_refused_before_any_input_is_read(cli, arguments):
    assert "cannot write /proc/" in cli(*arguments.split(), "absent.csv").err


def test_threads_that_write_one_file_leave_one_whole_text(tmp_path):
    barrier = Barrier(4)

    def write(letter):
        with replace_atomically(str(tmp_path / "out.csv")) as path:
            path.write_text(letter * 99)
            barrier.wait()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, "abcd"))
    assert [path.read_text() for path in tmp_path.iterdir()] in [[letter * 99] for letter in "abcd"]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("--version >&-", 1, "standard output is closed"),
        ("--version >/dev/full", 1, "No space left"),
        ("--version 2>&- <&-", 0, ""),
        ("keywords - <&-", 1, "standard input is closed"),
    ],
)
def test_a_closed_stream_gives_one_line_at_most(arguments, code, message):
    shell = ["sh", "-c", f'"$0" -m headweight {arguments}', sys.executable]
    result = subprocess.run(shell, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (code, bool(message))
    assert message in result.stderr


def test_sigterm_leaves_no_temporary_file(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("headweight.cli.excel._convert_to_cells", lambda value: signal.raise_signal(signal.SIGTERM))
    assert cli("keywords", SAMPLE, "-o", tmp_path / "out.csv").code == 143
    assert not list(tmp_path.iterdir())


def test_workers_end_when_their_parent_is_killed():
    program = (
        "import time; from headweight.local.parallel import _create_process_pool;"
        "pool = _create_process_pool(2); print(pool.submit(abs, -1).result(), flush=True); time.sleep(99)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"1\n"
        os.kill(parent.pid, signal.SIGKILL)
        assert parent.communicate(timeout=30)[0] == b""  # The pipe closes only once every worker has ended.
