"""Chooses the driver's file system: the JVM's Hadoop, or fsspec in a Spark Connect client, which has no JVM."""

from functools import cache, partial

from pyspark.sql import SparkSession

from headweight.spark.context import is_connect
from headweight.spark.hadoop import HadoopFiles
from headweight.spark.io.checksums import compute_checksums_on_executors
from headweight.store import FileSystem, LocalFileSystem, Store
from headweight.store.filesystems import FsspecFileSystem
from headweight.store.paths import is_local, normalize_location


def get_filesystem(spark: SparkSession) -> FileSystem:
    """Return the file system through which the driver of `spark` reaches URIs."""
    if not is_connect(spark):
        return HadoopFiles(spark)
    # Only this statement returns the server's Hadoop settings.
    return FsspecFileSystem(cache(lambda: str(spark.sql("SET fs.defaultFS").collect()[0]["value"])))


def resolve_location(spark: SparkSession, location: str) -> tuple[str, FileSystem]:
    """Return a user's `location` as a store path, and the file system that reaches it."""
    root = normalize_location(location)
    if is_local(root):
        return root, LocalFileSystem()
    filesystem = get_filesystem(spark)
    # A client has no HADOOP_CONF_DIR to take the host of hdfs:/// from.
    return filesystem.qualify_uri(root) if is_connect(spark) else root, filesystem


def open_store(spark: SparkSession, location: str) -> Store:
    """Return the store at `location`, with checksums computed by the executors where that is faster."""
    return Store(*resolve_location(spark, location), partial(compute_checksums_on_executors, spark))
