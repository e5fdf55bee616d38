import itertools
import os
import sys
from contextlib import ExitStack
from pathlib import Path

import pyspark
import pytest

from tests.cluster.hadoop import servers
from tests.cluster.hadoop.proxy import start_unconditional_proxy
from tests.cluster.support import BRIEF_JVM, CHECKOUT, remove_all_but_logs, start_process

SPARK_HOME = Path(pyspark.__file__).parent
# hadoop-aws must be of the release of Hadoop that Spark comes with.
HADOOP = next(SPARK_HOME.glob("jars/hadoop-client-api-*.jar")).stem.rpartition("-")[2]
DEFAULTS = f"""
spark.driver.extraClassPath {servers.FETCHED}/s3a-{HADOOP}/*
spark.executor.extraClassPath {servers.FETCHED}/s3a-{HADOOP}/*
spark.driver.extraJavaOptions {BRIEF_JVM}
spark.executor.extraJavaOptions {BRIEF_JVM}
spark.yarn.am.extraJavaOptions {BRIEF_JVM}
spark.yarn.jars local:{SPARK_HOME}/jars/*
spark.executor.instances 1
spark.sql.shuffle.partitions 4
spark.ui.enabled false
"""


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A directory for the servers. This process is set up like a machine that submits jobs to them."""
    directory = tmp_path_factory.mktemp("hadoop")
    conf = servers.write_settings(directory)
    (conf / "spark-defaults.conf").write_text(DEFAULTS)
    environment = {
        "HADOOP_CONF_DIR": conf,
        "SPARK_CONF_DIR": conf,
        "SPARK_HOME": SPARK_HOME,
        "SPARK_LOCAL_IP": servers.HOST,
        "SPARK_LOCAL_DIRS": directory / "spark",
        "PATH": f"{SPARK_HOME}/bin:{os.environ['PATH']}",
        "AWS_ENDPOINT_URL": f"http://{servers.reserve_address('minio')}",
        "AWS_ACCESS_KEY_ID": servers.S3_KEY,
        "AWS_SECRET_ACCESS_KEY": servers.S3_SECRET,
        "AWS_REGION": servers.S3_REGION,
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "HADOOP_", "YARN_"))]:
            patch.delenv(name)
        for name, value in environment.items():
            patch.setenv(name, str(value))
        yield directory
    remove_all_but_logs(directory, "containers")


@pytest.fixture(scope="session")
def hdfs(site):
    """A function that writes a file at a path of HDFS."""
    from hdfs_native import Client, WriteOptions

    def put(path, data):
        with Client().create(path, WriteOptions(overwrite=True)) as file:
            file.write(data)

    with servers.start_hdfs(site):
        yield put


@pytest.fixture(scope="session")
def s3a(site):
    """A function that writes an object in the bucket `news`, by a path that begins with /news."""
    from pyarrow.fs import S3FileSystem

    def put(path, data):
        with system.open_output_stream(path.removeprefix("/"), compression=None) as file:
            file.write(data)

    with servers.start_minio(site):
        endpoint = os.environ["AWS_ENDPOINT_URL"]
        keys = {"access_key": servers.S3_KEY, "secret_key": servers.S3_SECRET}
        system = S3FileSystem(endpoint_override=endpoint, region=servers.S3_REGION, allow_bucket_creation=True, **keys)
        system.create_dir("news")
        yield put


@pytest.fixture
def unconditional_s3(s3a):
    """The URL of an S3 server that ignores `If-None-Match`, and the paths that are written through it."""
    import boto3

    client = boto3.Session().client("s3")

    def delete_object(path):
        client.delete_object(Bucket="news", Key=path.removeprefix("/news/"))

    with start_unconditional_proxy(delete_object) as proxy:
        yield proxy


@pytest.fixture(scope="session")
def start(site):
    numbers = itertools.count()
    with ExitStack() as running:
        yield lambda *command, **options: running.enter_context(
            start_process(command, site / f"job-{next(numbers)}", **options)
        )


@pytest.fixture(scope="session")
def submit(start):
    """A function that starts `spark-submit` on a local master, with the checkout's code."""
    python = f"spark.pyspark.python={sys.executable}"
    return lambda *arguments: start("spark-submit", "--master", "local[1]", "--conf", python, *arguments, cwd=CHECKOUT)
