"""What a job reports while it runs: each stage's progress bar and time, and long lists of ids."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from py4j.protocol import Py4JError
from pyspark.sql import SparkSession

from headweight.base.progress import create_progress_bar, log, should_show_progress_bar
from headweight.spark.context import is_connect

_IDS_PER_LINE = 20
# The finished and total task counts of each active Spark stage.
Stages = list[tuple[int, int]]


class StageTimer:
    """Records the seconds that each stage takes, in `timings`."""

    def __init__(self, spark: SparkSession) -> None:
        self._spark = spark
        self.timings: dict[str, float] = {}

    @contextmanager
    def measure(self, stage: str) -> Iterator[None]:
        """Show a progress bar while the block runs, then record and log its time under the name `stage`."""
        started = time.monotonic()
        with _show_progress(self._spark, stage):
            yield
        self.timings[stage] = round(time.monotonic() - started, 3)
        log.info("%s: %.1f s", stage, self.timings[stage])


def log_ids(message: str, ids: Sequence[str]) -> None:
    """Log `message` and the first line of `ids` as a warning, and the remaining lines at level INFO."""
    log.warning("%s: %s", message, ", ".join(ids[:_IDS_PER_LINE]))
    for start in range(_IDS_PER_LINE, len(ids), _IDS_PER_LINE):
        log.info("  %s", ", ".join(ids[start : start + _IDS_PER_LINE]))


@contextmanager
def _show_progress(spark: SparkSession, label: str) -> Iterator[None]:
    finished = threading.Event()
    watcher = threading.Thread(target=_show_bar, args=(spark, label, finished), daemon=True)
    if should_show_progress_bar():
        watcher.start()
    try:
        yield
    finally:
        finished.set()
        if watcher.is_alive():
            watcher.join()


def _show_bar(spark: SparkSession, label: str, finished: threading.Event) -> None:
    with (
        create_progress_bar(label, 1, "tasks") as bar,
        (_register_progress_handler if is_connect(spark) else _poll_status_tracker)(spark) as get_active_stages,
    ):
        while not finished.wait(0.5):
            if stages := get_active_stages():
                bar.n, bar.total = map(sum, zip(*stages, strict=True))
            bar.refresh()


@contextmanager
def _poll_status_tracker(spark: SparkSession) -> Iterator[Callable[[], Stages]]:
    tracker = spark.sparkContext.statusTracker()

    def get_stages() -> Stages:
        with suppress(Py4JError):  # The stage itself reports a lost JVM.
            found = filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))
            return [(stage.numCompletedTasks, stage.numTasks) for stage in found]
        return []

    yield get_stages


@contextmanager
def _register_progress_handler(spark: SparkSession) -> Iterator[Callable[[], Stages]]:
    latest: Stages = []

    def record_progress(stages: Any, **_: Any) -> None:
        latest[:] = [(stage.num_completed_tasks, stage.num_tasks) for stage in stages or ()]

    handler: Any = record_progress
    spark.registerProgressHandler(handler)
    try:
        yield latest.copy
    finally:
        spark.removeProgressHandler(handler)
