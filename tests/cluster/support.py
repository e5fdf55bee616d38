import os
import shutil
import signal
import subprocess
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from headweight.local.stored import stored_blocks
from headweight.store import PUBLIC_TABLES, Store
from tests import reference

CHECKOUT = Path(__file__).parents[2]
TIMEOUT_SECONDS = 600
# These JVMs live for seconds, and the optimizing compiler would take most of their CPU time.
BRIEF_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def wait_until(condition, description, timeout=TIMEOUT_SECONDS):
    deadline = time.monotonic() + timeout
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {description}"
        time.sleep(0.05)
    return found


def _restore_sigint_handler():
    """If pytest runs in a shell's background, its children would inherit an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class LoggedProcess(subprocess.Popen):
    """A command in a process session of its own, which tells its descendants from everything else on the machine."""

    def __init__(self, command, log, **options):
        self.out = log.with_suffix(".out")
        self.err = log.with_suffix(".err")
        with self.out.open("w") as out, self.err.open("w") as err:
            options |= {"stdout": out, "stderr": err, "start_new_session": True, "preexec_fn": _restore_sigint_handler}
            super().__init__(list(map(str, command)), **options)

    def list_descendants(self):
        found = []
        for process in psutil.process_iter():
            with suppress(ProcessLookupError, psutil.NoSuchProcess):
                if os.getsid(process.pid) == self.pid and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def send_group_signal(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)

    def assert_success(self):
        assert self.wait(TIMEOUT_SECONDS) == 0, self.out.read_text()[-3000:] + self.err.read_text()[-3000:]


@contextmanager
def start_process(command, log, **options):
    process = LoggedProcess(command, log, **options)
    try:
        yield process
    finally:
        process.send_group_signal(signal.SIGKILL)
        process.wait()
        for left in process.list_descendants():
            with suppress(psutil.NoSuchProcess):
                left.kill()


def remove_all_but_logs(directory, *spared):
    for path in directory.iterdir():
        if path.is_dir() and path.name not in spared:
            shutil.rmtree(path, ignore_errors=True)


def extract_error_line(output):
    """The one line of a failed job, which nothing but the stages' times may come before."""
    lines = [line for line in output.splitlines() if not line.endswith(" s")]
    assert len(lines) == 1, output
    assert lines[0].startswith("headweight: ")
    assert "py4j" not in lines[0].lower()
    return lines[0]


def read_frequencies(store):
    return {row["term"]: tuple(row.values())[1:] for row in Store(store).table("frequencies").to_pylist()}


def assert_holds(store, articles):
    """Every table can be read, and has these made-up articles once each."""
    opened = Store(store)
    ids = sorted(article["id"] for article in articles)
    for name in ("neighbors", "summaries", "headlines"):
        assert sorted(opened.table(name)["id"].to_pylist()) == ids
    assert (
        sorted(
            article_id for block in stored_blocks(opened, opened.current()) for article_id in block["id"].to_pylist()
        )
        == ids
    )
    bodies = [reference.count_terms(article["body"]) for article in articles]
    counted = {word: (count, sum(word in body for body in bodies)) for word, count in sum(bodies, Counter()).items()}
    assert read_frequencies(store) == counted


def take_snapshot(store):
    opened = Store(store)
    return opened.current(), [opened.table(name).to_pylist() for name in (*PUBLIC_TABLES, "blocks", "ledger")]


def find_unreferenced_files(store):
    """Data files that no kept version names, less Hadoop's checksums."""
    named = {path for manifest in Store(store).list_manifests() for path in manifest.file_paths}
    found = {str(path.relative_to(store)) for path in store.glob("data/**/*") if path.is_file()}
    return {path for path in found - named if not path.endswith(".crc")}
