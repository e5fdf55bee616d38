import itertools
import os
import shutil
import sys
from contextlib import ExitStack

import pytest

from tests import reference
from tests.cluster.support import BRIEF_JVM, start_process
from tests.spark.support import write_lines

SETTINGS = f"""
[spark]
master = "local[1]"
keep_versions = 1

[spark.conf]
"spark.sql.shuffle.partitions" = 2
"spark.driver.extraJavaOptions" = "{BRIEF_JVM}"
"""


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """Starts `headweight run`."""
    directory = tmp_path_factory.mktemp("runs")
    numbers = itertools.count()
    (directory / "conf.toml").write_text(SETTINGS)
    # A killed Spark leaves its temporary files.
    environment = os.environ | {"TMPDIR": str(directory), "SPARK_LOCAL_DIRS": str(directory)}
    with ExitStack() as running:

        def start(*arguments, program=("-m", "headweight")):
            command = [sys.executable, *program, "run", "--conf", directory / "conf.toml", *arguments]
            return running.enter_context(start_process(command, directory / str(next(numbers)), env=environment))

        yield start


@pytest.fixture(scope="session")
def articles():
    return reference.generate_corpus(40, seed=3)


@pytest.fixture(scope="session")
def built(run, articles, tmp_path_factory):
    directory = tmp_path_factory.mktemp("built")
    run(*write_lines(directory / "first.jsonl", articles), "--store", directory / "store").assert_success()
    return directory / "store"


@pytest.fixture
def store(built, tmp_path):
    return shutil.copytree(built, tmp_path / "store")
