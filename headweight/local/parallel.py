"""Runs a stage over blocks in parallel, with threads or worker processes."""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from functools import partial
from itertools import islice
from operator import call
from typing import Any, TypeVar, cast

import pyarrow as pa

from headweight.base.errors import HeadweightError
from headweight.base.jit import load_kernels
from headweight.base.packing import pack_batch, unpack_batch
from headweight.base.process import configure_allocators, get_cpu_count, get_termination_signals, release_freed_memory
from headweight.base.progress import track_progress
from headweight.corpus.analyze import MIN_BLOCK_BYTES, analyze_block, split_into_blocks
from headweight.corpus.schemas import ANALYZED
from headweight.text.lexicon import Lexicon
from headweight.text.tagger import get_tagger

T = TypeVar("T")
R = TypeVar("R")
_POLL_INTERVAL_SECONDS = 0.2
_MIN_BYTES_TO_SPAWN = 5_000_000
_MIN_BYTES_TO_PRUNE = 5_000_000  # bytes for each worker
_inherited_tasks: list[Callable[[], Any]] = []


def analyze_articles(articles: pa.Table, lexicon: Lexicon, workers: int | None) -> list[pa.RecordBatch]:
    """Tokenize `articles` into at least one `ANALYZED` block, in input order. Uses processes: MeCab holds the GIL."""
    workers = workers or (
        get_cpu_count() if articles.nbytes > (MIN_BLOCK_BYTES if _can_fork() else _MIN_BYTES_TO_SPAWN) else 1
    )
    blocks = list(split_into_blocks(articles, workers=workers)) or [pa.RecordBatch.from_pylist([], articles.schema)]
    workers = min(workers, len(blocks))
    if articles.nbytes > _MIN_BYTES_TO_PRUNE * workers and _can_fork():
        get_tagger(lexicon).prune()
        release_freed_memory()
    if workers == 1:
        results: Iterable[pa.RecordBatch] = (analyze_block(block, lexicon) for block in blocks)
    else:
        if _can_fork():
            packed = _map_in_forks(workers, partial(_analyze_and_pack, lexicon), blocks, load_kernels)
        else:
            analyze_packed = partial(_analyze_packed_batch, lexicon)
            packed = _map_in_order(
                _create_process_pool(workers), workers, analyze_packed, map(pack_batch, blocks), load_kernels
            )
        results = map(_restore_bodies, map(unpack_batch, packed), blocks)
    analyzed = []
    with track_progress("tokenizing", len(articles)) as advance:
        for block in results:
            analyzed.append(block)
            advance(len(block))
    return analyzed


def map_blocks(
    label: str,
    function: Callable[[pa.RecordBatch], R],
    blocks: list[pa.RecordBatch],
    workers: int | None,
    *,
    forked: bool = False,
) -> list[R]:
    """Return `function(block)` for each block, in order, reporting progress under `label`.

    The workers are threads, since kernels release the GIL. Set `forked` for a stage that holds it.
    """
    workers = min(workers or get_cpu_count(), len(blocks)) if len(blocks) > 1 else 1
    results = []
    with track_progress(label, sum(map(len, blocks))) as advance:
        if workers == 1:
            outputs: Iterable[R] = map(function, blocks)
        elif forked and _can_fork():
            outputs = _map_in_forks(workers, function, blocks)
        else:
            outputs = _map_in_order(ThreadPoolExecutor(workers), workers, function, blocks)
        for result, block in zip(outputs, blocks, strict=True):
            results.append(result)
            advance(len(block))
    return results


def run_tasks(tasks: Sequence[Callable[[], Any]], workers: int | None) -> list[Any]:
    """Return the result of each task, using forked processes if possible. List the longest task first."""
    workers = min(workers or get_cpu_count(), len(tasks))
    return list(_map_in_forks(workers, call, tasks) if workers > 1 and _can_fork() else map(call, tasks))


def _map_in_order(
    pool: Executor,
    workers: int,
    function: Callable[[T], R],
    items: Iterable[T],
    while_waiting: Callable[[], object] = lambda: None,
) -> Iterator[R]:
    """Like `pool.map`, but with a bounded queue, which limits memory and the delay after Ctrl-C. Shuts `pool` down."""
    futures = (pool.submit(function, item) for item in items)
    pending: deque[Future[R]] = deque()
    try:
        pending.extend(islice(futures, 4 * workers))
        while_waiting()
        while pending:
            pending.extend(islice(futures, 1))
            yield pending.popleft().result()
    except BrokenExecutor as error:
        raise HeadweightError("a worker process was killed, perhaps for lack of memory: try --workers 1") from error
    finally:
        for future in pending:
            future.cancel()
        pool.shutdown()


def _map_in_forks(
    workers: int, function: Callable[[T], R], items: Sequence[T], while_waiting: Callable[[], object] = lambda: None
) -> Iterator[R]:
    """Map in forked processes, which inherit `function` and `items`, so that only item indices are pickled."""
    _inherited_tasks[:] = [partial(function, item) for item in items]
    try:
        yield from _map_in_order(
            _create_process_pool(workers), workers, _run_inherited_task, range(len(items)), while_waiting
        )
    finally:
        _inherited_tasks.clear()


def _run_inherited_task(task_index: int) -> Any:
    return _inherited_tasks[task_index]()


def _can_fork() -> bool:
    """Return whether forking is safe. With other threads, a child could inherit a held lock and deadlock."""
    return sys.platform == "linux" and threading.active_count() == 1


def _create_process_pool(workers: int) -> Executor:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    if _can_fork():
        return ProcessPoolExecutor(workers, get_context("fork"), _start_worker, (os.getpid(),))
    return start_spawned_pool(workers)


def start_spawned_pool(workers: int, idle_timeout: float | None = None) -> Executor:
    """Return a pool of new processes, which exit with this one, or after `idle_timeout` seconds without a task."""
    # Unlike the standard library's, loky's processes do not run the caller's script again.
    import loky

    pool = loky.ProcessPoolExecutor(workers, timeout=idle_timeout, initializer=_start_worker, initargs=(os.getpid(),))
    return cast("Executor", pool)


def _start_worker(parent_pid: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    for number in get_termination_signals():  # A fork inherits the parent's handlers.
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, args=(parent_pid,), daemon=True).start()
    configure_allocators()


def _exit_with_parent(parent_pid: int) -> None:
    """Exit when the parent process dies. After SIGKILL, orphaned workers would keep its output pipes open."""
    while os.getppid() == parent_pid:
        time.sleep(_POLL_INTERVAL_SECONDS)
    os._exit(1)


def _analyze_and_pack(lexicon: Lexicon, articles: pa.RecordBatch) -> bytes:
    return pack_batch(analyze_block(articles, lexicon).drop_columns("body"))


def _analyze_packed_batch(lexicon: Lexicon, articles: bytes) -> bytes:
    return _analyze_and_pack(lexicon, unpack_batch(articles))


def _restore_bodies(analyzed: pa.RecordBatch, articles: pa.RecordBatch) -> pa.RecordBatch:
    return analyzed.add_column(ANALYZED.get_field_index("body"), "body", articles["body"])
