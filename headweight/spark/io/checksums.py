"""Computes checksums on the executors, so that a refresh does not pass every byte of the store through the driver."""

import re
from collections.abc import Mapping

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from headweight.base.progress import log
from headweight.spark.context import has_local_executors
from headweight.store import spark_path
from headweight.store.layout import RUN_ID

_MIN_JOB_BYTES = 256 * 2**20
# A task holds a whole file in its heap, where the driver would stream it.
_MAX_FILE_BYTES = 128 * 2**20
_STORE_ROOT = re.compile(f".*/(?={RUN_ID.pattern}/)")


def compute_checksums_on_executors(spark: SparkSession, sizes: Mapping[str, int]) -> dict[str, int]:
    """Return the CRC-32s of the files in `sizes`, or of none if the driver is faster: a `BulkChecksummer`."""
    selected = {path: size for path, size in sizes.items() if size <= _MAX_FILE_BYTES}
    if sum(selected.values()) < _MIN_JOB_BYTES or has_local_executors(spark):
        return {}
    try:
        files = spark.read.format("binaryFile").load(list(map(spark_path, selected)))
        found = {_strip_store_root(path): crc32 for path, crc32 in files.select("path", F.crc32("content")).collect()}
    except (Py4JError, PySparkException):
        log.warning("the executors could not read all of the store's files, so the driver reads them to find out why")
        return {}
    return {path: found[_strip_store_root(path)] for path in selected if _strip_store_root(path) in found}


def _strip_store_root(path: str) -> str:
    """Return `path` from its run id on, because Spark writes the URI of the store's root differently."""
    return _STORE_ROOT.sub("", path, count=1)
