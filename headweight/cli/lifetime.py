"""Process start-up and shutdown under schedulers, which may close the standard streams and send signals."""

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import cast

from headweight.base.errors import HeadweightError
from headweight.base.process import get_termination_signals


class _ClosedOutput(io.TextIOBase):
    def write(self, text: str) -> int:
        if text == "":
            return 0
        raise HeadweightError("standard output is closed, so the results would be lost: redirect it, or give -o")


def prepare_streams() -> None:
    """Make standard output and error UTF-8, and reopen any closed standard descriptor on the null device."""
    # Otherwise the next opened file would reuse a closed descriptor, and receive a library's messages.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    for stream in filter(None, (sys.stdout, sys.stderr)):  # A scheduler's locale is often plain ASCII.
        cast("io.TextIOWrapper", stream).reconfigure(encoding="utf-8")
    sys.stdout = sys.stdout or _ClosedOutput()
    sys.stderr = sys.stderr or open(2, "w", encoding="utf-8", closefd=False)  # noqa: SIM115


def discard_unwritten_output() -> None:
    """Drop output that cannot be flushed. Python would retry at exit, and change the exit code when that fails."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def handle_termination_signals() -> Iterator[list[int]]:
    """Treat SIGTERM and SIGHUP as Ctrl-C, so that temporary files are removed. Yields the list of signals received."""
    received: list[int] = []

    def handle_signal(number: int, frame: FrameType | None) -> None:
        received.append(number)
        if len(received) == 1:  # A second signal must not interrupt the clean-up.
            sigint_handler = signal.getsignal(signal.SIGINT)  # Spark installs its own.
            (sigint_handler if callable(sigint_handler) else signal.default_int_handler)(signal.SIGINT, frame)

    previous_handlers = {
        signal_number: signal.signal(signal_number, handle_signal) for signal_number in get_termination_signals()
    }
    try:
        yield received
    finally:
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, handler)
