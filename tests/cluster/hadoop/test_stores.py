"""A store's life on HDFS and on S3. The tests of each go on from where the one before left it."""

import json
import re
import signal
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq
import pyspark
import pytest

import headweight
from headweight.store import PUBLIC_TABLES, Store
from tests.cluster.hadoop.conftest import HADOOP
from tests.cluster.hadoop.servers import FETCHED
from tests.cluster.hadoop.support import (
    MEIJI_ARTICLE,
    build_pause_arguments,
    download_directory,
    encode_json_lines,
    get_sorted_ids,
    list_listening_addresses,
    read_delta_ids,
    read_stored_ids,
)
from tests.cluster.support import TIMEOUT_SECONDS, extract_error_line, wait_until
from tests.spark.support import compute_local_tables, read_stored_tables, write_lines
from tests.store.support import publish_version

pytestmark = pytest.mark.cluster
HAS_CONDITIONAL_CREATE = tuple(map(int, HADOOP.split("."))) >= (3, 4, 2)
# With characters that are syntax in a URI, a glob or a bucket's listing.
DIRECTORY = "夜間 [1]+%41"


class Location(NamedTuple):
    uri: str
    put: object

    @property
    def store(self):
        return f"{self.uri}/store"


@pytest.fixture(scope="module")
def articles(sample):
    return [*sample[:28], MEIJI_ARTICLE]


@pytest.fixture(scope="module", params=["hdfs", "s3a"])
def location(request, submit, articles):
    put = request.getfixturevalue(request.param)
    root = {"hdfs": "hdfs:///news", "s3a": "s3a://news"}[request.param]
    location = Location(f"{root}/{DIRECTORY}", lambda name, data: put(f"/news/{DIRECTORY}/{name}", data))
    location.put("archive/a.jsonl", encode_json_lines(articles[:10]))
    location.put("archive/2026/b.jsonl", encode_json_lines(articles[10:]))
    submit("jobs/run.py", f"{location.uri}/archive", "--store", location.store).assert_success()
    return location


def run_command(start, *arguments):
    (job := start(sys.executable, "-m", "headweight", *arguments)).assert_success()
    return job.out.read_text()


def wait_until_paused(gate, jobs):
    wait_until(lambda: len(list(gate.glob("*.waits"))) == len(jobs) or any(job.poll() for job in jobs), "the commits")
    assert [job.poll() for job in jobs] == [None] * len(jobs), [job.out.read_text() for job in jobs]


def test_a_build_gives_local_mode_s_rows_and_status_reads_it(location, start, articles):
    assert read_stored_tables(location.store) == compute_local_tables(articles)
    dates = {row["id"]: row["published"] for row in Store(location.store).table("articles").to_pylist()}
    assert dates["meiji"] == datetime(1872, 10, 13, 15, tzinfo=UTC)
    output = run_command(start, "status", "--store", location.store, "--verify")
    assert output.startswith("version 1: 29 articles")
    assert "every file matches its checksum" in output
    assert list_listening_addresses() - {"::1"} == {"127.0.0.1"}


def test_audit_and_report_read_the_store_without_spark(location, start, articles, sample, tmp_path):
    drafts = write_lines(tmp_path / "drafts.jsonl", sample[28:])
    printed = run_command(start, "audit", *drafts, "--store", location.store, "--json")
    download_directory(Store(location.store).filesystem, location.store, tmp_path / "copy")
    assert (
        list(map(json.loads, printed.splitlines()))
        == headweight.audit(sample[28:], store=tmp_path / "copy").to_pylist()
    )
    run_command(start, "report", "--store", location.store, "-o", tmp_path / "report.html")
    assert MEIJI_ARTICLE["headline"] in (tmp_path / "report.html").read_text()


def test_a_directory_that_is_no_store_fails_in_one_line(location, start):
    job = start(sys.executable, "-m", "headweight", "status", "--store", f"{location.uri}/mistyped")
    assert job.wait(TIMEOUT_SECONDS) == 1
    assert "is not a store" in extract_error_line(job.err.read_text())


def test_a_driver_killed_after_writing_its_tables_leaves_the_last_version(location, submit, articles, sample, tmp_path):
    location.put("incoming/killed.jsonl", encode_json_lines(sample[28:30]))
    arguments = (f"{location.uri}/incoming/killed.jsonl", "--store", location.store)
    job = submit(*build_pause_arguments("write", r"\.staged$", tmp_path), "run", *arguments)
    wait_until_paused(tmp_path, [job])
    job.send_group_signal(signal.SIGKILL)
    job.wait(TIMEOUT_SECONDS)
    assert Store(location.store).status(verify=True)["version"] == 1
    assert read_stored_ids(location.store) == get_sorted_ids(articles)


def test_of_two_commits_at_once_no_more_than_one_succeeds(location, submit, articles, sample, tmp_path):
    is_on_s3 = location.uri.startswith("s3a")
    # A conditional create pauses just before its request, so that the server has to decide.
    step = "read" if is_on_s3 and HAS_CONDITIONAL_CREATE else "publish"
    jobs = []
    for number, article in enumerate(sample[30:32]):
        location.put(f"incoming/{number}.jsonl", encode_json_lines([article]))
        arguments = (f"{location.uri}/incoming/{number}.jsonl", "--store", location.store)
        jobs.append(submit(*build_pause_arguments(step, r"\.staged$", tmp_path), "run", *arguments))
    wait_until_paused(tmp_path, jobs)
    (tmp_path / "open").touch()
    committed = [article for article, job in zip(sample[30:32], jobs, strict=True) if job.wait(TIMEOUT_SECONDS) == 0]
    assert len(committed) == 1 or (not committed and is_on_s3 and not HAS_CONDITIONAL_CREATE)
    for job in jobs:
        assert job.returncode == 0 or "another run" in extract_error_line(job.out.read_text())
    assert read_stored_ids(location.store) == read_delta_ids(location.store) == get_sorted_ids(articles + committed)
    assert Store(location.store).status(verify=True)["version"] == 1 + len(committed)


def test_a_refresh_stores_the_input_of_those_failed_runs(location, submit, articles, sample):
    edited = articles[1] | {"body": articles[1]["body"] + "続報が入った。"}
    location.put("incoming/edited.jsonl", encode_json_lines([edited]))
    location.put("withdrawn.txt", articles[0]["id"].encode())
    deleting = ("--delete", f"{location.uri}/withdrawn.txt")
    submit(
        "jobs/run.py", f"{location.uri}/incoming", *deleting, "--rescore", "--store", location.store
    ).assert_success()
    assert read_stored_tables(location.store) == compute_local_tables([edited, *articles[2:], *sample[28:32]])
    assert read_delta_ids(location.store) == get_sorted_ids([*articles[1:], *sample[28:32]])


def test_the_executors_check_a_large_store_and_find_the_files_of_a_deleted_article(location, submit, articles):
    deleted_id = articles[2]["id"]
    location.put("deleted.txt", deleted_id.encode())
    store = Store(location.store)
    assert all(deleted_id in str(store.table(name).to_pylist()) for name in ("neighbors", "headlines", "ledger"))
    script = Path(__file__).with_name("as_if_large.py")
    submit(script, "run", "--delete", f"{location.uri}/deleted.txt", "--store", location.store).assert_success()
    assert not any(repr(deleted_id) in str(store.table(name).to_pylist()) for name in PUBLIC_TABLES)
    assert store.status(verify=True)["counts"]["deleted"] == 1


def test_a_rollback_keeps_that_deletion_and_commits_with_conditional_create_turned_off(location, submit):
    before = Store(location.store).current().version
    expected_ids = read_stored_ids(location.store)
    turned_off = ("--conf", "spark.hadoop.fs.s3a.create.conditional.enabled=false")
    (job := submit(*turned_off, "jobs/store.py", "rollback", "--store", location.store)).assert_success()
    assert job.out.read_text().startswith(f"version {before + 1} restores version {before - 1}")
    assert Store(location.store).status(verify=True)["version"] == before + 1
    assert read_delta_ids(location.store) == read_stored_ids(location.store) == expected_ids


@pytest.mark.skipif(pyspark.__version__ >= "4", reason="the pinned Delta Lake connector is for Spark 3.5")
def test_delta_lake_s_spark_connector_reads_every_table_and_changes_none(location, submit, tmp_path):
    jars = ",".join(map(str, FETCHED.glob("delta/delta-*.jar")))
    submit(
        "--jars", jars, Path(__file__).with_name("read_delta.py"), location.store, tmp_path, *PUBLIC_TABLES
    ).assert_success()
    assert Store(location.store).status(verify=True)
    for name in PUBLIC_TABLES:
        expected = Store(location.store).table(name)
        found = pq.read_table(tmp_path / name).cast(expected.schema)
        assert sorted(found.to_pylist(), key=str) == sorted(expected.to_pylist(), key=str)


def test_a_file_with_no_intact_replica_is_named_and_rebuilt(location, site, start, submit):
    if not location.uri.startswith("hdfs"):
        pytest.skip("only HDFS has replicas")
    store = Store(location.store)
    before = read_stored_ids(location.store)
    content = store.filesystem.read(path := store.paths("summaries")[0])
    for replica in site.glob("data/dfs/data/**/blk_*"):
        if replica.read_bytes() == content:
            replica.write_bytes(content[:9] + bytes([content[9] ^ 1]) + content[10:])
    job = start(sys.executable, "-m", "headweight", "status", "--verify", "--store", location.store)
    assert job.wait(TIMEOUT_SECONDS) == 1
    assert re.search(f"{Path(path).name} cannot be read.*--rescore", extract_error_line(job.err.read_text()))
    no_waiting = ("--conf", "spark.hadoop.dfs.client.retry.window.base=1")
    submit(*no_waiting, "jobs/run.py", "--rescore", "--store", location.store).assert_success()
    assert read_stored_ids(location.store) == before
    assert path not in store.status(verify=True)["tables"]["summaries"]


def test_s3a_uses_marker_files_on_a_server_that_ignores_if_none_match(unconditional_s3, submit):
    url, put_paths = unconditional_s3
    publish_version(store := Store("s3a://news/unconditional-s3a"), "a")
    endpoint = ("--conf", f"spark.hadoop.fs.s3a.endpoint={url}")
    submit(*endpoint, "jobs/store.py", "rollback", "--store", store.root, "--to", "1").assert_success()
    assert store.status(verify=True)["version"] == 2
    assert any(re.search(r"/runs/000002-\w+\.exclusive$", path) for path in put_paths)
