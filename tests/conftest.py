import json
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from headweight.sample import SAMPLE

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--connect", action="store_true", help="make `spark` a session on a Spark Connect server")


@pytest.fixture(scope="session", autouse=True)
def _isolate_cache_directory(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def sample():
    return [json.loads(line) for line in SAMPLE.read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="session")
def released_store():
    """Two nights of the sample, in the first store format. Never regenerate it, and copy it before writing."""
    return Path(__file__).parent / "fixtures" / "store-v1"


@pytest.fixture(scope="session")
def format_2_store():
    """Two versions of the sample, in store format 2. Never regenerate it, and copy it before writing.

    Version 1 has the first 28 articles. Version 2 adds the other 10, deletes `soccer-2` and rejects `no-body`. The
    store keeps the column `section`, its house file accepts 猪名代市 in `rail-3`, the desk dismissed 5人 in `fire-2`,
    and it has both `current/` and `delta/`.
    """
    return Path(__file__).parent / "fixtures" / "store-v2"


@pytest.fixture(scope="session")
def spark(request, tmp_path_factory):
    from pyspark.sql import SparkSession

    if request.config.getoption("connect"):
        from tests.cluster.connect.server import start_connect_server

        with start_connect_server(tmp_path_factory.mktemp("server")) as url:
            yield (session := SparkSession.builder.remote(url).getOrCreate())
            session.stop()
        return
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    session = (
        SparkSession.builder.master("local[2]")
        # On inputs this small, the optimizing compiler would take nearly half of the JVM's time.
        .config(
            "spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC"
        )
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.sql.shuffle.partitions", "3")
        .config("spark.connect.grpc.binding.address", "127.0.0.1")
        .config("spark.connect.grpc.binding.port", "0")
        .getOrCreate()
    )
    yield session
    session.stop()
