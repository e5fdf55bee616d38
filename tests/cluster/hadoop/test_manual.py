"""The commands of docs/cluster.md as they are written, from dist/. Each test goes on from the one before."""

import os
import shlex
import sys

import pytest

from headweight.store import Store
from tests.cluster.connect.server import start_connect_server
from tests.cluster.hadoop import servers
from tests.cluster.hadoop.support import encode_json_lines, get_sorted_ids, list_listening_addresses, read_stored_ids
from tests.cluster.support import CHECKOUT, TIMEOUT_SECONDS, extract_error_line, wait_until
from tests.spark.support import compute_local_tables, read_stored_tables, write_lines
from tests.test_docs import extract_examples

pytestmark = pytest.mark.cluster
DIST = CHECKOUT / "dist"
STORE = "hdfs:///news/store"


def find_example(words):
    (found,) = (example for example in extract_examples("docs/cluster.md", "sh") if words in example)
    return found


@pytest.fixture(scope="module")
def shell(site, hdfs, start):
    """In a directory like dist/, with nothing of the checkout on Python's path."""
    (edge := site / "edge").mkdir()
    for shipped in DIST.iterdir():
        (edge / shipped.name).symlink_to(shipped)
    hdfs("/apps/env.tar.gz", (DIST / "env.tar.gz").read_bytes())
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "NUMBA"))}
    with servers.start_yarn(site):
        yield lambda script: start("sh", "-ec", script.replace("/srv/dist", str(edge)), cwd=edge, env=environment)


def read_driver_logs(site):
    """What each attempt printed. An attempt's first container is its driver."""
    last = max((site / "containers").iterdir())
    return [path.read_text() for path in sorted(last.glob("container_*_000001/stdout"))]


def test_a_build_in_client_mode(shell, hdfs, site, sample):
    hdfs("/news/incoming/first.jsonl", encode_json_lines(sample[:28]))
    job = shell(find_example("--master yarn --archives"))
    wait_until(lambda: job.poll() is not None or "count: " in job.out.read_text(), "the scoring to start")
    assert list_listening_addresses() - {"::1"} == {"127.0.0.1"}
    job.assert_success()
    assert read_stored_tables(STORE) == compute_local_tables(sample[:28])
    assert not any(site.glob("compiled/**/*.nbc"))


def test_a_refresh_in_cluster_mode(shell, hdfs, site, sample):
    hdfs("/news/incoming/first.jsonl", encode_json_lines(sample[1:28]))
    hdfs("/news/incoming/second.jsonl", encode_json_lines(sample[28:]))
    hdfs("/news/withdrawn.txt", sample[0]["id"].encode())
    shell(find_example("withdrawn.txt")).assert_success()
    assert "37 articles (10 added, 0 replaced, 27 unchanged, 1 deleted)" in read_driver_logs(site)[0]
    found, rebuilt = read_stored_tables(STORE), compute_local_tables(sample[1:])
    assert all(found[name][new] == rebuilt[name][new] for name in rebuilt for new in get_sorted_ids(sample[28:]))


def test_the_archive_s_python_reads_the_store_and_rolls_it_back(shell, site, sample):
    write_lines(site / "edge/drafts.jsonl", [sample[0] | {"headline": "紅葉谷町で987人けが"}])
    (job := shell(find_example("drafts.jsonl"))).assert_success()
    assert job.out.read_text().startswith("version 2: 37 articles")
    assert "not in the body: 987人" in job.out.read_text()
    assert sample[-1]["headline"] in (site / "edge/tonight.html").read_text()
    shell(find_example("rollback")).assert_success()
    assert read_stored_ids(STORE) == get_sorted_ids(sample[:28])


def test_a_store_that_yarn_would_delete_with_the_driver_fails_once_in_one_line(shell, site):
    job = shell(find_example("withdrawn.txt").replace(f"--store {STORE}", "--store news-store"))
    assert job.wait(TIMEOUT_SECONDS) == 1
    (only,) = read_driver_logs(site)
    assert "YARN deletes" in extract_error_line(only)


def test_the_nightly_script_on_s3_fails_unless_a_version_is_published(shell, s3a, sample):
    s3a("/news/incoming/first.jsonl", encode_json_lines(sample))
    shell(find_example("--since")).assert_success()
    assert read_stored_tables("s3a://news/store") == compute_local_tables(sample)
    # As on Kubernetes after a failed driver.
    job = shell(find_example("--since").replace("spark-submit", "true"))
    assert job.wait(TIMEOUT_SECONDS) == 1
    assert "nothing was published" in extract_error_line(job.err.read_text())
    assert Store("s3a://news/store").current().version == 1


def test_a_connect_server_on_yarn_with_the_archive(shell, site, start, sample, monkeypatch):
    (example,) = (block for block in extract_examples("docs/connect.md", "sh") if "start-connect-server.sh" in block)
    python, _, *options = shlex.split(example.replace("\\\n", ""))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    feed = write_lines(site / "connect.jsonl", sample)
    with start_connect_server(site / "edge", python.removeprefix("PYSPARK_PYTHON="), options) as url:
        start(
            sys.executable, "-m", "headweight", "run", *feed, "--store", "hdfs:///news/far", "--master", url
        ).assert_success()
    assert read_stored_tables("hdfs:///news/far") == compute_local_tables(sample)
