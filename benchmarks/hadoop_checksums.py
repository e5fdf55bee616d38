"""Prints MiB per CPU second for a checksum computed in the JVM, and for one of bytes read through py4j."""

import os
import tempfile
import zlib
from pathlib import Path

import psutil
from pyspark.sql import SparkSession

from headweight.spark.hadoop import HadoopFiles

FILE_MIB = 16
REPETITIONS = 3


def get_cpu_seconds():
    """Return the CPU time of this process and its JVM."""
    python = psutil.Process()
    return sum(sum(process.cpu_times()[:2]) for process in [python, *python.children(recursive=True)])


def main():
    filesystem = HadoopFiles(SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate())
    filesystem._get_local_path = lambda path: None  # Every operation goes through the JVM, as for HDFS.
    methods = {"JVM": filesystem.compute_crc32, "py4j": lambda uri: zlib.crc32(filesystem.read(uri))}
    with tempfile.TemporaryDirectory() as directory:
        (path := Path(directory, "data")).write_bytes(os.urandom(FILE_MIB * 2**20))
        for name, compute_checksum in methods.items():
            start = get_cpu_seconds()
            for _ in range(REPETITIONS):
                compute_checksum(path.as_uri())
            print(f"{name}: {FILE_MIB * REPETITIONS / (get_cpu_seconds() - start):.0f} MiB per CPU second")


if __name__ == "__main__":
    main()
