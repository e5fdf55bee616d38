import shutil

import pytest

from tests.report.support import HOSTILE, publish
from tests.server.support import run_desk


@pytest.fixture(scope="package")
def built_store(sample, tmp_path_factory):
    """Two versions: the sample, and then the hostile article."""
    location = tmp_path_factory.mktemp("desk") / "store"
    publish(location, sample)
    publish(location, sample + HOSTILE)
    return location


@pytest.fixture(scope="package")
def desk(built_store, tmp_path_factory):
    """For tests that change nothing."""
    with run_desk(built_store, decisions=str(tmp_path_factory.mktemp("decisions") / "unused.db")) as client:
        yield client


@pytest.fixture
def store(built_store, tmp_path):
    return shutil.copytree(built_store, tmp_path / "store", symlinks=True)
