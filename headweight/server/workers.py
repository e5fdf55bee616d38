"""Running scoring work so that it does not delay other requests.

Scoring holds the GIL for as long as its input is large, so large inputs go to worker processes. Small ones run in
threads, which are limited separately from those that serve pages.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor
from functools import partial
from typing import Any, TypeVar

from anyio import CapacityLimiter, to_thread

from headweight.base.errors import HeadweightError
from headweight.base.settings import Settings
from headweight.local.parallel import start_spawned_pool
from headweight.server.scoring import Scorer
from headweight.store import Manifest, Store

T = TypeVar("T")
_MAX_THREAD_COST = 40_000
_HEADLINE_COST = 2_000
_THREAD_COUNT = 4
_PROCESS_COUNT = 2
_IDLE_TIMEOUT_SECONDS = 300
_worker_scorers: dict[str, Scorer] = {}


def estimate_cost(char_count: int, headline_count: int) -> int:
    """Estimate the work for a request, in characters of text."""
    return char_count + _HEADLINE_COST * headline_count


class ScoringPool:
    """Calls `function(scorer, ...)` in a thread or, above a cost limit, in a process that has its own scorer."""

    def __init__(self) -> None:
        self._limiter = CapacityLimiter(_THREAD_COUNT)
        self._processes: Executor | None = None

    async def run(self, scorer: Scorer, cost: int, function: Callable[..., T], *arguments: Any) -> T:
        """Return the function's result. The function, its arguments and its result must be picklable."""
        if cost <= _MAX_THREAD_COST:
            return await to_thread.run_sync(function, scorer, *arguments, limiter=self._limiter)
        processes = self._processes = self._processes or start_spawned_pool(_PROCESS_COUNT, _IDLE_TIMEOUT_SECONDS)
        task = partial(_run_in_worker, scorer.store_root, scorer.manifest, scorer.given, function, arguments)
        try:
            return await asyncio.wrap_future(processes.submit(task))
        except BrokenExecutor as error:
            if self._processes is processes:
                self._processes = None
            raise HeadweightError("a worker process was killed, perhaps for lack of memory: send less text") from error

    def close(self) -> None:
        if self._processes:
            self._processes.shutdown(kill_workers=True)  # type: ignore[call-arg]


def _run_in_worker(
    store_root: str, manifest: Manifest, given: Settings, function: Callable[..., T], arguments: tuple[Any, ...]
) -> T:
    if manifest.run not in _worker_scorers:
        _worker_scorers.clear()
        _worker_scorers[manifest.run] = Scorer(Store(store_root), manifest, given)
    return function(_worker_scorers[manifest.run], *arguments)
