"""A Spark Connect session gives a classic one's rows. `make test-connect` has the rest."""

import shutil
import subprocess
import sys

import pyspark
import pytest

from headweight.spark.refresh import refresh
from headweight.store import PUBLIC_TABLES, Store
from tests.spark.support import compute_local_tables, read_stored_tables, write_lines

pytestmark = [
    pytest.mark.spark,
    pytest.mark.classic,
    pytest.mark.skipif(pyspark.__version__ < "4", reason="Spark 3.5 comes with no Connect server"),
]


@pytest.fixture(scope="module")
def url(spark):
    """Served by the JVM that the other tests have warmed up."""
    service = getattr(getattr(spark._jvm.org.apache.spark.sql.connect.service, "SparkConnectService$"), "MODULE$")
    service.start(spark._jsc.sc())
    return f"sc://127.0.0.1:{service.localPort()}"


def read_tables(store):
    return {name: sorted(Store(store).table(name).to_pylist(), key=str) for name in PUBLIC_TABLES if name != "runs"}


def run_command(url, *arguments):
    command = [sys.executable, "-m", "headweight", "run", *arguments, "--master", url]
    client = subprocess.run(command, capture_output=True, text=True, check=False)
    assert client.returncode == 0, client.stderr
    assert "Warning" not in client.stderr


def test_a_build_gives_local_mode_s_rows(url, sample, tmp_path):
    run_command(url, *write_lines(tmp_path / "all.jsonl", sample), "--store", tmp_path / "store")
    assert read_stored_tables(tmp_path / "store") == compute_local_tables(sample)


@pytest.mark.parametrize("address", ["sc://127.0.0.1:1;token=hunter2", "sc://127.0.0.1:1/;token=hunter2=="])
def test_a_mistyped_address_is_explained_without_its_token(address):
    script = f"from headweight.spark.connect import create_connect_session; create_connect_session({address!r}, {{}})"
    said = subprocess.run([sys.executable, "-"], input=script, capture_output=True, text=True, check=False).stderr
    assert "HeadweightError: write the address of sc://127.0.0.1:1" in said
    assert "hunter2" not in said


@pytest.mark.cluster
def test_a_refresh_leaves_every_table_as_a_classic_session_does(spark, url, sample, tmp_path, released_store):
    feed = write_lines(tmp_path / "night.jsonl", [sample[1] | {"body": "雨が降った。"}, sample[2] | {"id": "new"}])
    (tmp_path / "gone.txt").write_text(sample[0]["id"])
    classic, remote = (shutil.copytree(released_store, tmp_path / name) for name in ("classic", "remote"))
    run_command(url, *feed, "--store", remote, "--delete", tmp_path / "gone.txt")
    counts = refresh(spark, feed, str(classic), delete=[sample[0]["id"]]).manifest.counts
    assert [counts[name] for name in ("added", "replaced", "deleted")] == [1, 1, 1]
    assert read_tables(remote) == read_tables(classic)
