"""A master and two workers on 127.0.0.1. Spark and the archive are copied out of the checkout first."""

import itertools
import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pyspark
import pytest

from tests.cluster.support import BRIEF_JVM, CHECKOUT, remove_all_but_logs, start_process, wait_until

DEFAULTS = f"""
spark.driver.host 127.0.0.1
spark.driver.extraJavaOptions {BRIEF_JVM}
spark.executor.extraJavaOptions {BRIEF_JVM}
spark.scheduler.minRegisteredResourcesRatio 1
spark.scheduler.maxRegisteredResourcesWaitingTime 120s
spark.cores.max 2
spark.sql.shuffle.partitions 4
spark.ui.enabled false
"""


class Cluster:
    def __init__(self, directory, running):
        self.folder = directory
        self.running = running
        self.numbers = itertools.count()
        self.home = directory / "spark"
        self.edge = directory / "edge"
        self.mount = directory / "mount"
        for part in ("bin", "jars", "python"):
            shutil.copytree(Path(pyspark.__file__).with_name(part), self.home / part)
        shutil.copytree(CHECKOUT / "dist", self.edge, ignore=shutil.ignore_patterns("env"))
        for made in (self.home / "conf", self.edge / "env", self.mount, directory / "tmp"):
            made.mkdir()
        subprocess.run(["tar", "-xzf", "env.tar.gz", "-C", "env"], cwd=self.edge, check=True)
        mount = f"spark.hadoop.fs.viewfs.mounttable.news.link./mount {self.mount.as_uri()}\n"
        (self.home / "conf" / "spark-defaults.conf").write_text(DEFAULTS + mount)
        self.environment = {
            "PATH": os.defpath,
            "HOME": str(directory),
            "JAVA_HOME": os.environ["JAVA_HOME"],
            "SPARK_HOME": str(self.home),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_DIRS": str(directory / "tmp"),
            "SPARK_DAEMON_JAVA_OPTS": f"{BRIEF_JVM} -Dspark.master.rest.enabled=false",
            "SPARK_SCALA_VERSION": next(self.home.glob("jars/spark-core_*")).name.split("_")[1].split("-")[0],
        }
        master = self._start_daemon("master.Master")
        announced = re.compile(r"Starting Spark master at (spark://[\d.]+:\d+)\s")
        self.url = wait_until(lambda: announced.search(master.err.read_text()), "the master", 90)[1]
        self.workers = [self.add_worker(), self.add_worker()]

    def add_worker(self):
        work = self.folder / f"work-{next(self.numbers)}"
        worker = self._start_daemon("worker.Worker", "--cores", "1", "--memory", "1g", "--work-dir", work, self.url)
        wait_until(lambda: "Successfully registered" in worker.err.read_text(), "a worker", 90)
        return worker

    def submit(self, *arguments, archive=True, master=None):
        """The line in docs/cluster.md. Spark's log goes to `err`, and all that Python prints to `out`."""
        shipping = ["--archives", "env.tar.gz#env"] if archive else []
        python = ["--conf", "spark.pyspark.python=./env/bin/python"]
        return self._start(
            "spark-submit", "--master", master or self.url, *shipping, *python, *arguments, cwd=self.edge
        )

    def _start_daemon(self, name, *arguments):
        here = ["--host", "127.0.0.1", "--port", "0", "--webui-port", "0"]
        return self._start("spark-class", f"org.apache.spark.deploy.{name}", *here, *arguments, cwd=self.folder)

    def _start(self, tool, *arguments, cwd):
        log = self.folder / f"{tool}-{next(self.numbers)}"
        command = [self.home / "bin" / tool, *arguments]
        return self.running.enter_context(start_process(command, log, cwd=cwd, env=self.environment))


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    directory = tmp_path_factory.mktemp("cluster")
    with ExitStack() as running:
        running.callback(remove_all_but_logs, directory)
        yield Cluster(directory, running)
