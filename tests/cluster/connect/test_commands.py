"""The commands as clients of a Spark Connect server, on a machine with no Java."""

import itertools
import json
import os
import socket
import sys
import venv
from contextlib import ExitStack
from pathlib import Path

import pyspark
import pytest

import headweight
from headweight.store import Store
from tests.cluster.connect.server import start_connect_server
from tests.cluster.support import CHECKOUT, TIMEOUT_SECONDS, extract_error_line, start_process
from tests.spark.support import compute_local_tables, read_stored_tables, write_lines

pytestmark = pytest.mark.cluster
NO_JAVA = {"JAVA_HOME": "/nowhere"}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with start_connect_server(tmp_path_factory.mktemp("server")) as address:
        yield address


@pytest.fixture
def start(tmp_path):
    numbers = itertools.count()

    def begin(*arguments, program=(sys.executable, "-m", "headweight"), environment=NO_JAVA):
        log = tmp_path / f"job-{next(numbers)}"
        return running.enter_context(
            start_process([*program, *arguments], log, env=os.environ | environment, cwd=tmp_path)
        )

    with ExitStack() as running:
        yield begin


def get_error_line(job):
    assert job.wait(TIMEOUT_SECONDS) == 1
    return extract_error_line(job.err.read_text())


def test_nights_by_each_way_of_naming_the_server(url, start, sample, tmp_path):
    for name, articles in {"first": sample[:20], "second": sample[20:30], "third": sample[30:]}.items():
        write_lines(tmp_path / f"{name}.jsonl", articles)
    (job := start("run", "first.jsonl", "--store", "store", "--master", url)).assert_success()
    assert "Warning" not in job.err.read_text()
    start("run", "second.jsonl", "--store", "store", environment=NO_JAVA | {"SPARK_REMOTE": url}).assert_success()
    home = Path(pyspark.__file__).parent
    submit = (home / "bin/spark-submit", "--remote", url, CHECKOUT / "jobs/run.py")
    submitting = {"SPARK_HOME": str(home), "PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    start("third.jsonl", "--store", "store", "--rescore", program=submit, environment=submitting).assert_success()
    assert Store(tmp_path / "store").current().version == 3
    assert read_stored_tables(tmp_path / "store") == compute_local_tables(sample)


def test_match_job(url, start, sample, tmp_path):
    (
        job := start("match-job", *write_lines(tmp_path / "all.jsonl", sample), "--json", "--master", url)
    ).assert_success()
    rows = sorted(map(json.loads, job.out.read_text().splitlines()), key=lambda row: row["id"])
    assert rows == sorted(headweight.match(sample), key=lambda row: row["id"])


def test_a_failure_in_a_task_is_one_line(url, start, tmp_path):
    (tmp_path / "bad.jsonl").write_text('{"id": "a", "body": "雨。"}\n' + "{\n" * 9)
    assert "bad.jsonl" in get_error_line(start("run", "bad.jsonl", "--store", "store", "--master", url))


def test_a_server_that_is_not_there_is_one_line(start, sample, tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"sc://127.0.0.1:{unheard.getsockname()[1]}/"
        job = start(
            "run", *write_lines(tmp_path / "a.jsonl", sample), "--store", "store", "--master", f"{url};user_id=x"
        )
        line = get_error_line(job)
    assert line.startswith(f"headweight: cannot use the Spark Connect server {url}: ")
    assert line.endswith("Connection refused")
    assert not (tmp_path / "store").exists()


def test_a_server_without_headweight_is_one_line(start, sample, tmp_path, monkeypatch):
    venv.create(tmp_path / "bare", symlinks=True)
    with ExitStack() as running:
        with monkeypatch.context() as patch:
            patch.delenv("PYTHONPATH", raising=False)
            url = running.enter_context(start_connect_server(tmp_path, tmp_path / "bare/bin/python"))
        line = get_error_line(
            start("run", *write_lines(tmp_path / "a.jsonl", sample), "--store", "store", "--master", url)
        )
    assert "No module named 'headweight'" in line
    assert "give the server this headweight" in line
