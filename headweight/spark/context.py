"""The services of a `SparkContext`, for both classic sessions and Spark Connect sessions, which have none."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Protocol, TypeVar
from uuid import uuid4

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
_MAX_CORES = 2**16
# On a cluster, work is planned for at least one core for every so many blocks. Each further task rebuilds a shard, so
# the tasks are only small where their backlog makes Spark request executors.
_BLOCKS_PER_CORE = 32
_BLOCKS_PER_DYNAMIC_CORE = 4


class BroadcastValue(Protocol[T_co]):
    """A value from the driver that a task's function may refer to."""

    @property
    def value(self) -> T_co: ...


def is_connect(spark: SparkSession) -> bool:
    """Return whether `spark` is a Spark Connect session."""
    return not hasattr(spark, "_jsparkSession")


def broadcast_value(spark: SparkSession, value: T) -> BroadcastValue[T]:
    """Broadcast `value`. Under Spark Connect it is pickled with each function that refers to it."""
    return SimpleNamespace(value=value) if is_connect(spark) else spark.sparkContext.broadcast(value)


def get_parallelism(spark: SparkSession) -> int:
    """Return the number of cores of the executors that are registered now."""
    if is_connect(spark):  # A range has that many partitions.
        last = spark.range(_MAX_CORES).select(F.spark_partition_id()).tail(1)
        return int(last[0][0]) + 1
    return spark.sparkContext.defaultParallelism


def plan_parallelism(spark: SparkSession, block_count: int) -> int:
    """Return the number of cores to plan work on `block_count` blocks for. On a cluster it grows with the data."""
    registered_cores = get_parallelism(spark)
    if has_local_executors(spark):
        return registered_cores
    if (spark.conf.get("spark.dynamicAllocation.enabled", None) or "").lower() != "true":
        return max(registered_cores, math.ceil(block_count / _BLOCKS_PER_CORE))
    max_executors = int(spark.conf.get("spark.dynamicAllocation.maxExecutors", None) or _MAX_CORES)
    # Unless this is set, a standalone executor takes all the cores of its worker.
    executor_cores = int(spark.conf.get("spark.executor.cores", None) or registered_cores)
    return max(registered_cores, min(math.ceil(block_count / _BLOCKS_PER_DYNAMIC_CORE), max_executors * executor_cores))


def has_local_executors(spark: SparkSession) -> bool:
    """Return whether the executors are threads of a JVM that this process started."""
    return not is_connect(spark) and is_local_master(str(spark.sparkContext.master))


def is_local_master(master: str) -> bool:
    """Return whether `master` is `local` or `local[N]`."""
    return master.partition("[")[0] == "local"


def run_concurrently(spark: SparkSession, actions: Sequence[Callable[[], T]]) -> list[T]:
    """Run `actions` in threads and return their results in order. A failure or Ctrl-C cancels the others' jobs."""
    with run_in_background(spark, actions) as futures:
        for finished in as_completed(futures):
            finished.result()
    return [future.result() for future in futures]


@contextmanager
def run_in_background(spark: SparkSession, actions: Sequence[Callable[[], T]]) -> Iterator[list[Future[T]]]:
    """Start `actions` in threads, and wait for them on exit. An exception in the block first cancels their jobs."""
    tag = f"headweight-{uuid4()}"
    add_tag = spark.addTag if is_connect(spark) else spark.sparkContext.addJobTag
    cancel = spark.interruptTag if is_connect(spark) else spark.sparkContext.cancelJobsWithTag

    def run_with_tag(action: Callable[[], T]) -> T:
        add_tag(tag)
        return action()

    with ThreadPoolExecutor(len(actions) or 1) as pool:
        try:
            yield [pool.submit(run_with_tag, action) for action in actions]
        except BaseException:
            with suppress(Py4JError, PySparkException, OSError):
                cancel(tag)
            raise
