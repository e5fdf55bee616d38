import shutil
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.cluster.support import (
    TIMEOUT_SECONDS,
    assert_holds,
    extract_error_line,
    find_unreferenced_files,
    take_snapshot,
    wait_until,
)
from tests.spark.support import write_lines

pytestmark = pytest.mark.cluster
ADDED = [{"id": name, "headline": "qzz", "body": "qzz qaaa。"} for name in ("first", "second")]


def get_error_line(job):
    assert job.wait(TIMEOUT_SECONDS) == 1, job.err.read_text()
    assert job.out.read_text() == ""
    print(line := extract_error_line(job.err.read_text()))
    return line


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk], capture_output=True, text=True)
    if mounted.returncode:
        pytest.skip(f"cannot mount a tmpfs: {mounted.stderr}")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_is_one_line_and_leaves_the_last_version(run, built, articles, small_disk, tmp_path):
    store = shutil.copytree(built, small_disk / "store")
    filler = small_disk / "filler"
    before = take_snapshot(store)
    arguments = [*write_lines(tmp_path / "night.jsonl", ADDED), "--store", store]
    # Room for nothing, then for the lease, for the staged input, and for some of the tables.
    for free_pages in (0, 1, 4, 14):
        filler.write_bytes(b"")
        filler.write_bytes(bytes(shutil.disk_usage(small_disk).free - 4096 * free_pages))
        assert "No space left on device" in get_error_line(run(*arguments))
        assert take_snapshot(store) == before
        assert not find_unreferenced_files(store)
    filler.unlink()
    run(*arguments).assert_success()
    assert_holds(store, articles + ADDED)


def test_of_two_simultaneous_runs_one_commits_and_the_other_is_told_to_run_again(run, store, articles, tmp_path):
    feeds = [[*write_lines(tmp_path / f"{added['id']}.jsonl", [added]), "--store", store] for added in ADDED]
    at_commit = (Path(__file__).with_name("stop_at.py"), "os.link", r"\.staged$")
    jobs = [run(*feed, program=at_commit) for feed in feeds]
    wait_until(lambda: all(psutil.Process(job.pid).status() == psutil.STATUS_STOPPED for job in jobs), "both commits")
    for job in jobs:
        job.send_signal(signal.SIGCONT)
    winner, loser = sorted(range(2), key=lambda number: jobs[number].wait(TIMEOUT_SECONDS))
    jobs[winner].assert_success()
    assert "another run published version 2" in get_error_line(jobs[loser])
    assert_holds(store, [*articles, ADDED[winner]])
    run(*feeds[loser]).assert_success()
    assert_holds(store, articles + ADDED)
    assert not find_unreferenced_files(store)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.jsonl --store new", "missing.jsonl: no such file"),
        ("good.jsonl --store new --master lcoal", "Master must"),
        ("good.jsonl --store new --master local[two]", "local[two]"),
        ("broken.csv --store new", "broken.csv"),
        ("good.jsonl --store papers", "is not a store"),
    ],
)
def test_bad_input_is_one_line(run, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "good.jsonl", ADDED)
    (tmp_path / "broken.csv").write_bytes(bytes(range(256)) * 8)
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers" / "notes.txt").touch()
    assert cause in get_error_line(run(*arguments.split()))
    assert [path.name for path in (tmp_path / "papers").iterdir()] == ["notes.txt"]
    assert not any(tmp_path.glob("new/_headweight/versions/*"))
