"""Process-level configuration: CPU count, termination signals and memory allocators."""

import ctypes
import gc
import os
import signal
import sys
from functools import cache

_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


@cache
def configure_allocators() -> None:
    """Make garbage collection rare, and keep freed memory for reuse. Call it only in a process that we own."""
    gc.set_threshold(200_000)
    gc.freeze()
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "2000")  # Arrow's allocator reads this when it is loaded.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 128 << 20)


def release_freed_memory() -> None:
    """Return free heap memory to the operating system. Does nothing without glibc."""
    if sys.platform == "linux" and (malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        malloc_trim(0)


def get_termination_signals() -> list[signal.Signals]:
    """Return SIGTERM and SIGHUP, except any that the platform lacks or that is ignored, as under `nohup`."""
    available = (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name))
    return [number for number in available if signal.getsignal(number) != signal.SIG_IGN]


def get_cpu_count() -> int:
    """Return the number of CPUs that this process may use, respecting affinity and container limits."""
    from loky import cpu_count

    return int(cpu_count())
