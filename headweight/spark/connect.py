"""The command line's session on a Spark Connect server."""

import os
import re
import warnings
from importlib.util import find_spec

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from headweight.base.errors import HeadweightError
from headweight.base.uris import strip_token
from headweight.store.filesystems.base import get_first_line

# About 15 seconds. Spark's own policy, which holds once the server has answered, waits for over 10 minutes.
_INITIAL_RETRY_COUNT = 5
_URL_FORMAT = "sc://HOST:PORT/;NAME=VALUE"


def get_connect_url(master: str | None) -> str | None:
    """Return the Connect server that `master` or else SPARK_REMOTE names. Under spark-submit, only the latter."""
    if master is None or "PYSPARK_GATEWAY_PORT" in os.environ:
        return os.environ.get("SPARK_REMOTE")
    return master if master.startswith("sc://") else None


def create_connect_session(url: str, conf: dict[str, str]) -> SparkSession:
    """Connect to `url` and apply `conf`. Raise `HeadweightError` if the server does not answer."""
    if missing := [name for name in ("grpc", "grpc_status", "zstandard") if find_spec(name) is None]:
        raise HeadweightError(f"Spark Connect needs {missing[0]}: install headweight's [connect] extra")
    from pyspark.sql.connect.client.retries import DefaultPolicy

    warnings.filterwarnings("ignore", r"\[RETRIES_EXCEEDED\]")  # The error that follows says why.
    server = strip_token(url)
    try:
        spark = SparkSession.builder.remote(url).getOrCreate()
    except ValueError:  # Its message would quote the token.
        raise HeadweightError(
            f"write the address of {server} as {_URL_FORMAT}, with %3D for each = in a value"
        ) from None
    policies = spark.client.get_retry_policies()
    spark.client.set_retry_policies([DefaultPolicy(max_retries=_INITIAL_RETRY_COUNT)])
    try:
        spark.version  # noqa: B018
    except PySparkException as error:
        spark.client.set_retry_policies([])
        spark.stop()
        raise HeadweightError(
            f"cannot use the Spark Connect server {server}: {extract_grpc_cause(str(error))}"
        ) from error
    spark.client.set_retry_policies(policies)
    for key, value in conf.items():
        spark.conf.set(key, value)
    return spark


def extract_grpc_cause(text: str) -> str:
    """Return the `details` of a failed gRPC call's message, or else the message's first line."""
    return (
        match[1]
        if (match := re.search(r'^\s*details = "(.+?)"?$', text, re.MULTILINE))
        else get_first_line(text.strip())
    )
