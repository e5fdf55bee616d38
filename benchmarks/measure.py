"""Run a process, and measure it with its children."""

import os
import select
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Measurement(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the tree's summed proportional set sizes
    cpu_seconds: float
    output: str


def measure(*command: object, repeats: int = 1, program: object = sys.executable) -> Measurement:
    """Run `program` with `command`, as in `measure("-m", "headweight", "--help")`.

    Sampling memory slows a short run, so with `repeats` the time is the median of that many further runs without it.
    """
    arguments = [str(program), *map(str, command)]
    watched = _run_once(arguments, watch=True)
    if repeats == 1:
        return watched
    runs = sorted(_run_once(arguments, watch=False) for _ in range(repeats))
    return runs[len(runs) // 2]._replace(megabytes=watched.megabytes)


def _run_once(command: list[str], *, watch: bool) -> Measurement:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        busy = _get_busy_seconds()
        started = time.perf_counter()
        process = psutil.Popen(command, stdout=output, stderr=errors)
        peak = 0
        ended = os.pidfd_open(process.pid)
        # Reading a process's memory slows it, so long runs are looked at less often.
        while watch and not select.select([ended], [], [], min(3.0, 0.2 + (time.perf_counter() - started) / 8))[0]:
            peak = max(peak, _measure_tree_bytes(process))
        os.close(ended)
        process.wait()
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise subprocess.SubprocessError(f"{' '.join(command)} failed:\n{errors.read()[-3000:]}")
        return Measurement(seconds, peak / 1e6, _get_busy_seconds() - busy, output.read())


def _measure_tree_bytes(process: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                total += member.memory_full_info().pss
    return total


def _get_busy_seconds() -> float:
    """Return the whole machine's CPU time, because Spark's workers outlive the process that is waited for."""
    times = psutil.cpu_times()
    return times.user + times.system
