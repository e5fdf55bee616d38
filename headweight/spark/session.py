"""The command line's Spark session, which reports each of Spark's failures as one line."""

import logging
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, redirect_stderr, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import pyspark
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from headweight.base.errors import HeadweightError
from headweight.base.jit import load_numba
from headweight.base.process import get_cpu_count
from headweight.base.settings import SparkSettings
from headweight.spark.compatibility import require_compatible
from headweight.spark.connect import create_connect_session, extract_grpc_cause, get_connect_url
from headweight.spark.context import has_local_executors, is_local_master
from headweight.spark.dataframes import DEDICATED_WORKERS_KEY
from headweight.spark.options import KeywordError

_JAVA_NEEDED = (
    "Spark needs Java 17 or later: install it (apt install openjdk-17-jre-headless, brew install openjdk@17, "
    "or conda install -c conda-forge openjdk) and put it on the PATH or in JAVA_HOME"
)
_SESSION_CONF = {
    "spark.driver.memory": f"{max(2, 1 + get_cpu_count() // 2)}g",
    # The JVM mostly copies bytes here, so its optimizing compiler costs more than it saves, and so does a growing heap.
    "spark.driver.extraJavaOptions": (
        "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseParallelGC -XX:InitialRAMPercentage=100"
    ),
    "spark.buffer.pageSize": "8m",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.catalogImplementation": "in-memory",
}
_LOCAL_MASTER_CONF = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.sql.shuffle.partitions": str(32 * get_cpu_count()),
}
_CAUSE = re.compile(
    r'^(?:Caused by: |: |Exception in thread "main" )?(?:\w+\.)*(\w*(?:Error|Exception)): (.+)$', re.MULTILINE
)


@contextmanager
def open_session(settings: SparkSettings) -> Iterator[SparkSession]:
    """Yield the active session, a Connect session, spark-submit's session or a new one, and stop it if it is new.

    Under spark-submit, the submitted master and settings override `settings`. A new JVM's log is kept on a failure.

    Raises:
        HeadweightError: Spark failed, at its start or inside the block.
    """
    # These would print a stack trace beside the one line that explains it.
    for name in ("py4j", "SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        logging.getLogger(name).propagate = False
        logging.getLogger(name).handlers = [logging.NullHandler()]
        logging.getLogger(name).disabled = True  # pyspark passes keywords that a plain logger would fail on.
    logging.getLogger().addFilter(_is_not_from_py4j)
    spark_log = None
    with ExitStack() as cleanup:
        try:
            if (spark := SparkSession.getActiveSession()) is None:
                if url := get_connect_url(settings.master):
                    spark = create_connect_session(url, _format_user_conf(settings))
                elif "PYSPARK_GATEWAY_PORT" in os.environ:
                    spark = _create_submitted_session(settings)
                else:
                    spark_log = cleanup.enter_context(
                        tempfile.NamedTemporaryFile("a", 1, "utf-8", prefix="headweight-spark-")
                    )
                    with _defer_sigint(), _redirect_stderr_descriptor(spark_log.fileno()):
                        spark = _create_session(settings)
                    # pyspark's threads print traces of their own if the JVM dies.
                    cleanup.enter_context(redirect_stderr(spark_log.file))
                cleanup.callback(_stop_session, spark)
                if not url:
                    spark.conf.set(DEDICATED_WORKERS_KEY, "true")
                if has_local_executors(spark):
                    # Awaited before the session stops. Its failure is dropped: the job reports whatever is wrong.
                    cleanup.enter_context(ThreadPoolExecutor()).submit(_start_workers, spark)
            yield spark
        except KeywordError as error:  # A command's messages name its options.
            raise HeadweightError(str(error.__cause__)) from error
        except (Py4JError, PySparkException, ConnectionError) as error:
            kept = launch_log = ""
            if spark_log:
                if spark is None:  # Only the log says why the JVM did not start.
                    launch_log = Path(spark_log.name).read_text(errors="replace")
                with suppress(OSError):
                    os.link(spark_log.name, f"{spark_log.name}.log")
                    kept = f" (Spark's log is in {spark_log.name}.log)"
            raise HeadweightError(_extract_cause(error, launch_log) + kept) from error


def _is_not_from_py4j(record: logging.LogRecord) -> bool:
    """Filter out py4j's reports of Ctrl-C and of a lost JVM, which it sends to the root logger."""
    return Path(record.pathname).parent.name != "py4j"


@contextmanager
def _defer_sigint() -> Iterator[None]:
    """Raise `KeyboardInterrupt` only after the block, since a JVM whose launch is interrupted never exits."""
    pressed = []
    handler = signal.signal(signal.SIGINT, lambda *_: pressed.append(True))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed:
            raise KeyboardInterrupt


@contextmanager
def _redirect_stderr_descriptor(descriptor: int) -> Iterator[None]:
    """Point file descriptor 2 at `descriptor`. A JVM that starts inside the block keeps it as its standard error."""
    sys.stderr.flush()
    original = os.dup(2)
    os.dup2(descriptor, 2)
    try:
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)


def _stop_session(spark: SparkSession) -> None:
    with suppress(Py4JError, OSError):
        spark.stop()


def _extract_cause(error: Exception, launch_log: str) -> str:
    """Return the innermost cause in `error`'s message, or in `launch_log`, as one line."""
    try:
        text = str(error)
    except (Py4JError, OSError):
        text = ""
    causes = _CAUSE.findall(text) or _CAUSE.findall(launch_log)
    if product_messages := [message for kind, message in causes if kind == "HeadweightError"]:
        return str(product_messages[-1])
    lost = "its JVM stopped, perhaps for lack of memory: raise spark.driver.memory"
    cause = ": ".join(causes[-1]) if causes else extract_grpc_cause(text) or lost
    return f"Spark failed: {lost if isinstance(error, ConnectionError) else cause}"


def _create_submitted_session(settings: SparkSettings) -> SparkSession:
    from pyspark import SparkConf, SparkContext

    SparkContext._ensure_initialized()
    conf = SparkConf()
    for key, value in _format_user_conf(settings).items():
        conf.setIfMissing(key, value)
    return SparkSession.builder.config(conf=conf).getOrCreate()


def _create_session(settings: SparkSettings) -> SparkSession:
    _require_java()
    # Spark refuses a master beside either. The second is inherited from any program that has a Connect session.
    for name in ("SPARK_REMOTE", "SPARK_CONNECT_MODE_ENABLED"):
        os.environ.pop(name, None)
    master = settings.master or "local[*]"
    conf = dict(_SESSION_CONF)
    if is_local_master(master):
        os.environ["PYSPARK_PYTHON"] = sys.executable
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        conf |= _LOCAL_MASTER_CONF
    builder = (
        SparkSession.builder.master(master).appName("headweight").config(map={**conf, **_format_user_conf(settings)})
    )
    with ThreadPoolExecutor() as pool:
        pool.submit(load_numba)  # While the JVM starts, this process has nothing to do.
        return builder.getOrCreate()


def _start_workers(spark: SparkSession) -> None:
    """Start a Python worker and import the stages, which takes seconds, while the job is still being planned."""
    spark.range(1, numPartitions=1).mapInArrow(_import_stages, "id long").collect()


def _import_stages(batches: Iterator[Any]) -> Iterator[Any]:
    import_module("headweight.spark.refresh")
    load_numba()
    return batches


def _format_user_conf(settings: SparkSettings) -> dict[str, str]:
    return {key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in settings.conf.items()}


def _require_java() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=home and str(Path(home, "bin")))
    if java is None:
        raise HeadweightError(_JAVA_NEEDED)
    banner = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
    version = re.search(r'version "(\d+)', banner)
    if version is None or int(version[1]) < 17:
        raise HeadweightError(_JAVA_NEEDED)
    require_compatible(pyspark.__version__, version[1])
