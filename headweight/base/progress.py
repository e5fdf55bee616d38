"""Progress reporting at the logging level INFO: a bar on a terminal, and periodic log lines elsewhere."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

log = logging.getLogger("headweight")
# Smaller inputs finish too quickly for progress to be useful.
_MIN_ARTICLE_COUNT = 1000
_LOG_INTERVAL_SECONDS = 10


def should_show_progress_bar() -> bool:
    """Return whether progress is enabled and standard error is a terminal."""
    return log.isEnabledFor(logging.INFO) and sys.__stderr__ is not None and sys.__stderr__.isatty()


def create_progress_bar(label: str, total: int, unit: str) -> Any:
    """Return a tqdm bar that writes to the original standard error, even if `sys.stderr` is redirected."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        monitor_interval = 0  # tqdm's monitor thread would outlive the bar and prevent forking.

    return Bar(desc=label, total=total, unit=f" {unit}", leave=False, file=sys.__stderr__)


@contextmanager
def track_progress(label: str, total: int, unit: str = "articles") -> Iterator[Callable[[int], object]]:
    """Report progress towards `total`. Yields a function to call with each increment."""
    if not log.isEnabledFor(logging.INFO) or (unit == "articles" and total < _MIN_ARTICLE_COUNT):
        yield lambda amount: None
    elif should_show_progress_bar():
        with create_progress_bar(label, total, unit) as bar:
            yield bar.update
    else:
        completed = 0
        start_time = time.monotonic()
        last_log_time = start_time

        def report_progress(amount: int) -> None:
            nonlocal completed, last_log_time
            completed += amount
            if time.monotonic() - last_log_time > _LOG_INTERVAL_SECONDS:
                last_log_time = time.monotonic()
                log.info("%s: %s of %s %s", label, f"{completed:,}", f"{total:,}", unit)

        yield report_progress
        log.info("%s: %s %s in %.1f s", label, f"{total:,}", unit, time.monotonic() - start_time)
