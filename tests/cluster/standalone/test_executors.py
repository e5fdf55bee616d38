import json
import sys
from pathlib import Path

import pytest

from headweight import __version__
from headweight.sample import SAMPLE
from tests.cluster.support import CHECKOUT, TIMEOUT_SECONDS, extract_error_line

pytestmark = pytest.mark.cluster
CONF = """
[spark]
master = "local[1]"

[spark.conf]
"spark.master" = "local[1]"
"spark.sql.shuffle.partitions" = 99
"spark.sql.adaptive.enabled" = false
"""
# Each is the archive's Python, spoiled as it starts.
SPOILED = {
    "no-fugashi": "import sys; sys.modules['fugashi'] = None",
    "old-headweight": "import headweight; headweight.__version__ = '0.0.1'",
    "other-dictionary": "import unidic_lite; unidic_lite.VERSION = '9.9'",
    "no-dictionary": "import unidic_lite; unidic_lite.DICDIR = '/nonexistent'",
    "no-sockets": "import sys; sys.modules['socket'] = None",
}


def create_broken_python(directory, name):
    (directory / f"{name}.d").mkdir()
    (directory / f"{name}.d" / "sitecustomize.py").write_text(SPOILED[name])
    (directory / name).write_text('#!/bin/sh\nPYTHONPATH="$0.d:$PYTHONPATH" exec ./env/bin/python "$@"\n')
    (directory / name).chmod(0o755)
    return directory / name


@pytest.fixture(scope="module")
def report(cluster, tmp_path_factory):
    directory = tmp_path_factory.mktemp("probe")
    (directory / "conf.toml").write_text(CONF)
    (directory / "probe.py").write_bytes(Path(__file__).with_name("probe.py").read_bytes())
    pythons = [create_broken_python(directory, name) for name in SPOILED]
    cluster.submit(
        directory / "probe.py", directory / "report.json", directory / "conf.toml", *pythons
    ).assert_success()
    return json.loads((directory / "report.json").read_text())


def test_each_executor_runs_on_its_own_copy_of_the_archive_and_cannot_reach_the_checkout(cluster, report):
    assert len({executor["prefix"] for executor in report["executors"]}) == 2
    for executor in report["executors"]:
        assert executor["prefix"].startswith(f"{cluster.folder}/work-")
        assert executor["headweight"].startswith(executor["prefix"])
        assert [path for path in executor["paths"] if path.startswith((f"{CHECKOUT}/", sys.prefix))] == []
        assert str(CHECKOUT) not in executor["paths"]


def test_the_archive_has_no_pyspark(cluster):
    assert not any(cluster.edge.glob("env/lib/*/site-packages/pyspark*"))


def test_executors_compile_nothing(report):
    assert all(executor["shipped"] for executor in report["executors"])
    assert [executor["compiled"] for executor in report["executors"]] == [[], []]


def test_the_submitted_master_and_settings_win_and_the_file_gives_the_rest(cluster, report):
    names = ("spark.master", "spark.sql.shuffle.partitions", "spark.sql.adaptive.enabled")
    assert [report["conf"][name] for name in names] == [cluster.url, "4", "false"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("no-fugashi", "ModuleNotFoundError: import of fugashi"),
        ("old-headweight", "has headweight 0.0.1 with"),
        ("old-headweight", f"but the driver has headweight {__version__}"),
        ("other-dictionary", "unidic-lite:9.9"),
        ("no-dictionary", "cannot start"),
        ("no-sockets", "cannot start Spark's worker (ModuleNotFoundError: import of socket"),
        ("other minor version", "is 3.11, but the driver's is 3.99"),
    ],
)
def test_the_preflight_names_the_fault_in_one_line(report, fault, words):
    assert report["sound"] is None
    assert words in report[fault]
    assert "make dist" in report[fault]
    assert "\n" not in report[fault]


def test_a_forgotten_archive_is_one_line(cluster, tmp_path):
    job = cluster.submit("jobs/run.py", SAMPLE, "--store", tmp_path / "store", archive=False)
    assert job.wait(TIMEOUT_SECONDS) == 1
    assert "(./env/bin/python) does not exist" in extract_error_line(job.out.read_text())


def test_a_store_that_only_the_driver_can_see_is_refused(cluster):
    # The driver and each executor have their own working folder, as machines have their own disks.
    job = cluster.submit("jobs/run.py", SAMPLE, "--store", "/proc/self/cwd/unshared")
    assert job.wait(TIMEOUT_SECONDS) == 1
    assert "an executor cannot see /proc/self/cwd/unshared" in extract_error_line(job.out.read_text())
    assert not any(cluster.edge.glob("unshared/_headweight/versions/*"))


@pytest.mark.parametrize(
    ("arguments", "master", "cause"),
    [
        ("jobs/run.py {0}/missing.jsonl --store {0}/new", "local", "missing.jsonl: no such file"),
        ("jobs/run.py {0}/broken.csv --store {0}/new", "local", "broken.csv"),
        ("jobs/run.py {0}/broken.csv --store {0}", "local", "is not a store"),
        ("jobs/match.py {0}/broken.csv -o {0}", "local", "is not empty"),
        ("jobs/run.py {0}/broken.csv --store {0}/new", "local[two]", "local[two]"),
    ],
)
def test_bad_input_is_one_line(cluster, tmp_path, arguments, master, cause):
    (tmp_path / "broken.csv").write_bytes(bytes(range(256)) * 8)
    job = cluster.submit(*arguments.format(tmp_path).split(), archive=False, master=master)
    assert job.wait(TIMEOUT_SECONDS) == 1
    assert cause in extract_error_line(job.out.read_text())
