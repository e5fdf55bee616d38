"""The cluster gives the rows that local mode gives."""

import re
import signal

import pyarrow.parquet as pq
import pytest

import headweight
from headweight.spark.shuffle.join import get_shard_bytes, plan_shards
from headweight.store import Store
from tests.cluster.support import wait_until
from tests.spark.support import compute_local_tables, read_stored_tables, write_lines

pytestmark = pytest.mark.cluster
TASK_MEMORY_MB = 0.02
IN_SHARDS = ("--task-memory-mb", TASK_MEMORY_MB)
MOUNT = "viewfs://news/mount"


def count_shards(store):
    blocks = Store(store).table("blocks", columns=["block", "bytes"]).to_pylist()
    return len(plan_shards(sorted(tuple(row.values()) for row in blocks), get_shard_bytes(TASK_MEMORY_MB)))


def kill_a_worker_while_scoring(cluster, job):
    """By then the worker holds shuffle files and persisted rows, which Spark has to make again."""
    wait_until(lambda: job.poll() is not None or "count: " in job.out.read_text(), "the scoring to start")
    seen = len(job.err.read_text())
    wait_until(lambda: job.poll() is not None or job.err.read_text()[seen:].count("Finished task") >= 4, "some tasks")
    assert "score: " not in job.out.read_text()
    cluster.workers.pop().send_group_signal(signal.SIGKILL)
    cluster.workers.append(cluster.add_worker())


def test_a_build_and_a_refresh_that_loses_a_worker(cluster, sample, tmp_path):
    store = cluster.mount / "store"
    conf = tmp_path / "conf.toml"
    conf.write_text("[neighbors]\nsize = 5\n")
    settings = headweight.load_settings(conf)
    options = ("--store", f"{MOUNT}/store", "--conf", conf, *IN_SHARDS)
    first = sample[:28]
    cluster.submit("jobs/run.py", *write_lines(tmp_path / "first.jsonl", first), *options).assert_success()
    assert count_shards(store) >= 3
    before = read_stored_tables(store)
    assert before == compute_local_tables(first, settings)

    changed = [first[1] | {"body": first[1]["body"] + "続報が入った。"}, *sample[28:]]
    write_lines(cluster.mount / "night.jsonl", changed)
    (tmp_path / "gone.txt").write_text(first[0]["id"])
    job = cluster.submit("jobs/run.py", f"{MOUNT}/night.jsonl", "--delete", tmp_path / "gone.txt", *options)
    kill_a_worker_while_scoring(cluster, job)
    job.assert_success()
    assert re.search(r"Lost executor \d", job.err.read_text())
    after = read_stored_tables(store)
    rebuilt = compute_local_tables([*first[2:], *changed], settings)
    for name, rows in after.items():
        assert rows.keys() == rebuilt[name].keys()
        assert [rows[new["id"]] for new in changed] == [rebuilt[name][new["id"]] for new in changed]
    assert all(after["summaries"][old["id"]] == before["summaries"][old["id"]] for old in first[2:])

    cluster.submit("jobs/run.py", "--rescore", *options).assert_success()
    assert read_stored_tables(store) == rebuilt


def test_match(cluster, sample, tmp_path):
    inputs = write_lines(tmp_path / "articles.jsonl", sample)
    cluster.submit("jobs/match.py", *inputs, "--top", "3", "-o", f"{MOUNT}/matched", *IN_SHARDS).assert_success()
    found = pq.read_table(cluster.mount / "matched" / "matches").to_pylist()
    expected = list(headweight.match(sample, top=3))
    assert {(row["id"], row["rank"]): row for row in found} == {(row["id"], row["rank"]): row for row in expected}
    assert len(found) == len(expected)
