import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.store.support import list_files_on_disk, list_referenced_files, publish_version, read_article_ids

PRELUDE = """
import sys
from headweight.base.errors import HeadweightError
from headweight.store import Store
from tests.store.support import commit_files, publish_version, write_article_files
store, name = Store(sys.argv[1]), sys.argv[2]
"""

WAITING_JOB = """
with store.begin() as run:
    files = write_article_files(store, run, name)
    print("ready", flush=True)
    input()
    try:
        commit_files(run, files)
    except HeadweightError as error:
        sys.exit(str(error))
"""

BUSY_JOB = """
print("ready", flush=True)
input()
for number in range(10):
    while True:
        try:
            publish_version(store, f"{name}{number}")
            break
        except HeadweightError as error:
            assert "another run published" in str(error), error
    store.clean(1)
"""


@pytest.fixture
def start(store):
    jobs = []

    def start_jobs(code, names):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        for name in names:
            command = [sys.executable, "-c", PRELUDE + code, store.root, name]
            jobs.append(subprocess.Popen(command, cwd=Path(__file__).parents[2], text=True, **pipes))
        assert [job.stdout.readline() for job in jobs] == ["ready\n"] * len(jobs)
        return jobs

    yield start_jobs
    for job in jobs:
        job.kill()
        job.wait()


def resume_jobs(jobs):
    for job in jobs:
        print(file=job.stdin, flush=True)
    return [job.communicate(timeout=120)[1] for job in jobs]


def test_of_simultaneous_first_runs_exactly_one_commits(store, start):
    errors = resume_jobs(start(WAITING_JOB, "abc"))
    assert read_article_ids(store) == ["abc"[errors.index("")]]
    assert sum("another run published version 1" in error for error in errors) == 2
    assert list_files_on_disk(store.root) == list_referenced_files(store)


def test_racing_runs_and_clean_ups_lose_no_committed_article(store, start):
    assert resume_jobs(start(BUSY_JOB, "abc")) == ["", "", ""]
    assert read_article_ids(store) == [f"{name}{number}" for name in "abc" for number in range(10)]
    store.clean(1)
    assert store.current().version == 30
    assert list_files_on_disk(store.root) == list_referenced_files(store)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a killed run's lease has to expire")
def test_a_running_job_keeps_its_files_and_a_killed_one_is_cleared_by_the_next_run(store, start):
    publish_version(store, "a")
    [job] = start(WAITING_JOB, "b")
    running = list_files_on_disk(store.root)
    store.clean(1)
    assert list_files_on_disk(store.root) == running != list_referenced_files(store)
    job.send_signal(signal.SIGKILL)
    job.wait()
    publish_version(store, "c")
    assert read_article_ids(store) == ["a", "c"]
    assert list_files_on_disk(store.root) == list_referenced_files(store)
