"""Spark's own Connect server, in a process of its own on 127.0.0.1."""

import os
import re
import sys
from contextlib import contextmanager
from pathlib import Path

import pyspark
import pytest

from tests.cluster.support import BRIEF_JVM, start_process, wait_until


@contextmanager
def start_connect_server(directory, python=sys.executable, options=("--master", "local[2]")):
    """Yields its URL. It runs in `folder`, so a relative path means something else to it than to a client."""
    if pyspark.__version__ < "4":
        pytest.skip("only Spark 4 comes with a Connect server")
    home = Path(pyspark.__file__).parent
    conf = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": 0,
        "spark.driver.host": "127.0.0.1",
        "spark.sql.shuffle.partitions": 3,
        "spark.ui.enabled": "false",
    }
    command = [home / "bin/spark-submit", *options, "--driver-java-options", BRIEF_JVM]
    command += [word for key, value in conf.items() for word in ("--conf", f"{key}={value}")]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    environment = os.environ | {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": str(python)}
    with start_process(command, directory / "connect-server", env=environment, cwd=directory) as server:

        def address():
            assert server.poll() is None, server.err.read_text()
            return re.search(r"server started at: (127\.0\.0\.1:\d+)\n", server.err.read_text())

        yield f"sc://{wait_until(address, 'the Connect server')[1]}"
