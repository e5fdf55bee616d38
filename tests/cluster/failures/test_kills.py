"""The driver and its JVM are killed, and each next run starts from whatever the last one left."""

import signal
import time
from pathlib import Path

import psutil
import pytest

from headweight.store import Store
from tests.cluster.support import assert_holds, extract_error_line, find_unreferenced_files, take_snapshot, wait_until
from tests.spark.support import compute_local_tables, read_stored_tables, write_lines

pytestmark = pytest.mark.cluster

# When this appears in the run's own directory, or this is logged, or Python is about to do this to such a file.
BEFORE_COMMIT = [
    ("jvm", ""),
    ("open", r"\.permit$"),
    ("file", "scratch/*"),
    ("log", "tokenize:"),
    ("file", "blocks/compacted"),
    ("file", "blocks/new/**/part-*"),
    ("file", "frequencies/new/**/part-*"),
    ("log", "count:"),
    ("file", "neighbors/revised"),
    ("file", "neighbors/new/**/part-*"),
    ("file", "summaries/revised/part-*"),
    ("file", "summaries/new"),
    ("file", "headlines/new/**/part-*"),
    ("open", r"\.staged$"),
    ("os.link", r"\.staged$"),
]
AFTER_COMMIT = [
    ("open", r"versions/{next:06}\.json$"),
    ("os.remove", r"runs/{next:06}-\w+\.staged$"),
]
IN_CLEAN_UP = [
    ("os.remove", r"versions/{base:06}\.json$"),
    ("os.remove", r"data/{next:06}-.*/_SUCCESS$"),
]


def start_until(run, arguments, store, kind, mark):
    earlier = set(store.glob("data/*"))
    base = Store(store).current().version
    stop_at = (Path(__file__).with_name("stop_at.py"), kind, mark.format(base=base, next=base + 1))
    reached = {
        "jvm": lambda: len(job.list_descendants()) > 1,
        "log": lambda: mark in job.err.read_text(),
        "file": lambda: any(any(directory.glob(mark)) for directory in set(store.glob("data/*")) - earlier),
    }
    job = run(*arguments) if kind in reached else run(*arguments, program=stop_at)
    condition = reached.get(kind, lambda: psutil.Process(job.pid).status() == psutil.STATUS_STOPPED)

    def has_arrived():
        assert job.poll() is None, f"ended before {kind} {mark}: {job.err.read_text()}"
        try:
            return condition()
        except FileNotFoundError:  # Spark renames folders while they are being searched.
            return False

    wait_until(has_arrived, f"{kind} {mark}")
    if kind == "jvm":
        time.sleep(2)
    return job


def make_feed(number, articles, store):
    """The arguments of a refresh that adds, edits and deletes, and the articles after it."""
    changed = [
        {"id": f"new{number}", "headline": "qzz", "body": "qzz qaaa。"},
        articles[1] | {"body": "qzz " * (number + 1) + "。"},
    ]
    gone = store.parent / "gone.txt"
    gone.write_text(articles[0]["id"])
    inputs = write_lines(store.parent / "night.jsonl", changed)
    return [*inputs, "--delete", gone, "--store", store], [*articles[2:], *changed]


def test_sigkill_at_twenty_moments_leaves_a_whole_version_and_needs_no_unlocking(run, store, articles):
    # Clean-up comes first: later on, the leases of runs killed in mid-commit keep it from removing their versions.
    for number, moment in enumerate(IN_CLEAN_UP + BEFORE_COMMIT + AFTER_COMMIT):
        before = take_snapshot(store)
        arguments, changed = make_feed(number, articles, store)
        job = start_until(run, arguments, store, *moment)
        job.send_group_signal(signal.SIGKILL)
        assert job.wait() == -signal.SIGKILL
        wait_until(lambda job=job: not job.list_descendants(), "Spark's Python workers to notice", 30)
        if moment in BEFORE_COMMIT:
            assert take_snapshot(store) == before, moment
        else:
            assert Store(store).current().version == before[0].version + 1, moment
            articles = changed
        assert_holds(store, articles)
        print(
            f"killed at {moment}: version {Store(store).current().version}, "
            f"{len(find_unreferenced_files(store))} stray files"
        )

    arguments, articles = make_feed(20, articles, store)
    run(*arguments, "--rescore").assert_success()
    assert_holds(store, articles)
    assert read_stored_tables(store) == compute_local_tables(articles)
    # A run killed while it was committing keeps its files until its lease expires.
    leased = {lease.stem for lease in store.glob("_headweight/runs/*.staged")}
    assert {Path(path).parts[1] for path in find_unreferenced_files(store)} <= leased


@pytest.mark.parametrize("moment", [("jvm", ""), ("file", "scratch/*"), ("log", "count:"), ("file", "summaries/new")])
def test_ctrl_c_exits_with_130_and_leaves_no_trace_and_no_jvm(run, store, articles, moment):
    before = take_snapshot(store)
    job = start_until(run, make_feed(0, articles, store)[0], store, *moment)
    job.send_group_signal(signal.SIGINT)
    assert job.wait(60) == 130, job.err.read_text()
    wait_until(lambda: not job.list_descendants(), "the JVM to stop", 20)
    assert [line for line in job.err.read_text().splitlines() if line and not line.endswith(" s")] == []
    assert job.out.read_text() == ""
    assert take_snapshot(store) == before
    assert not any(store.glob("_headweight/runs/*"))


def test_the_death_of_the_jvm_alone_is_one_line(run, store, articles):
    before = take_snapshot(store)
    job = start_until(run, make_feed(0, articles, store)[0], store, "log", "tokenize:")
    (jvm,) = [process for process in job.list_descendants() if process.name() == "java"]
    jvm.kill()
    assert job.wait(60) == 1
    assert "JVM stopped" in extract_error_line(job.err.read_text())
    assert take_snapshot(store) == before
