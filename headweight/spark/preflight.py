"""Checks of the executors that run before any work, so that a misconfigured cluster fails with one line."""

import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from headweight import __version__
from headweight.base.errors import HeadweightError
from headweight.spark.compatibility import require_compatible
from headweight.spark.context import get_parallelism, has_local_executors, is_connect
from headweight.text.lexicon import Lexicon

_FIX = "ship the archive that `make dist` builds with --archives, and point spark.pyspark.python into it"
_CONNECT_FIX = "give the server this headweight, on this version of Python"
_MISMATCH = re.compile(r"worker has different version:? \(?(\d+)[., ]+(\d+)\)? than that in driver:? (\d+\.\d+)")
_WORKER_ERROR = re.compile(r"Error from python worker:\n(?:.*\n)*?(.*)\nPYTHONPATH was")


def check_executors(spark: SparkSession, lexicon: Lexicon) -> None:
    """Raise `HeadweightError` unless the executors' Python has the driver's headweight and the same `lexicon`."""
    named = ""
    if not is_connect(spark):
        context = spark.sparkContext
        require_compatible(spark.version, context._jvm.System.getProperty("java.version"))  # type: ignore[union-attr]
        python = shutil.which(context.pythonExec) or context.pythonExec
        if has_local_executors(spark) and Path(python).parent == Path(sys.executable).parent:
            return
        named = f" ({context.pythonExec})"
    expected = f"headweight {__version__} with {lexicon.signature}"
    parts = (lexicon.compiled_user_dictionary, lexicon.user_dictionary_digest, lexicon.stop_words)

    # Nested, so that it travels as code and runs even where headweight is missing.
    def probe() -> str | None:
        import importlib

        try:
            for module in ("headweight", "pyarrow", "numba", "fugashi", "unidic_lite", "msgspec", "xxhash", "pandas"):
                importlib.import_module(module)
            import headweight.text.lexicon
            import headweight.text.terms

            executor_lexicon = headweight.text.lexicon.Lexicon(*parts)
            headweight.text.terms.find_terms(["確認する"], executor_lexicon)
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            return f"cannot start ({type(error).__name__}: {cause})"
        found = f"headweight {headweight.__version__} with {executor_lexicon.signature}"
        return None if found == expected else f"has {found}, but the driver has {expected}"

    try:
        problem = _probe_executors(spark, probe)
    except (Py4JJavaError, PySparkException) as error:
        if (problem := _explain_startup_failure(error)) is None:
            raise
    if problem:
        raise HeadweightError(f"an executor's Python{named} {problem}: {_CONNECT_FIX if is_connect(spark) else _FIX}")


def check_shared_directory(spark: SparkSession, scratch: str) -> None:
    """Raise `HeadweightError` if `scratch` is a local directory that the executors cannot see.

    They would write to their own disks, and leave the driver with empty tables.
    """
    if has_local_executors(spark) or not scratch.startswith("file://"):
        return
    directory = Path(scratch.removeprefix("file://"))
    submitted = [spark.conf.get(key, None) for key in ("spark.master", "spark.submit.deployMode")]
    if submitted == ["yarn", "cluster"] and directory.is_relative_to(Path.cwd()):  # Executors on its node do see it.
        raise HeadweightError(
            "a relative path is in the driver's directory, which YARN deletes: give a URI such as hdfs:///..."
        )
    directory.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=directory) as mark:
        path = Path(mark.name)

        def probe() -> str | None:
            try:
                path.stat()
            except (FileNotFoundError, NotADirectoryError):
                return "a path with no scheme is on the driver's disk"
            except PermissionError:
                return "its user may not enter that directory"
            return None

        if cause := _probe_executors(spark, probe):
            raise HeadweightError(
                f"an executor cannot see {directory}, since {cause}: "
                "give a URI such as hdfs:///..., or a directory on every machine that the executors may enter"
            )


def _probe_executors(spark: SparkSession, probe: Callable[[], str | None]) -> str | None:
    """Run `probe` in one task a core, and return the first problem. It avoids Arrow, which an executor may lack."""
    tasks = get_parallelism(spark)
    asked = F.udf(lambda _: probe(), "string", useArrow=False)
    return next(filter(None, (row[0] for row in spark.range(0, tasks, 1, tasks).select(asked("id")).collect())), None)


def _explain_startup_failure(error: Exception) -> str | None:
    """Describe why an executor's Python did not start, or return None if `error` has another cause."""
    text = str(error)
    if versions := _MISMATCH.search(text):
        return f"is {versions[1]}.{versions[2]}, but the driver's is {versions[3]}"
    if "Cannot run program" in text:
        return "does not exist or cannot be run"
    if match := _WORKER_ERROR.search(text):
        return f"cannot start Spark's worker ({match[1].strip()})"
    return None
