import subprocess
import sys

import pytest

from headweight.store import Store
from headweight.tables import PUBLIC_TABLES, SCORED_TABLES, TABLES
from tests.store.support import publish_version


@pytest.mark.parametrize("name", SCORED_TABLES)
def test_a_scored_table_names_its_article_and_its_version(name):
    names = TABLES[name].stored_schema.names
    assert (names[0], names[-1]) == ("id", "corpus_version")


def test_a_store_that_lacks_a_declared_table_opens(tmp_path):
    store = Store(tmp_path / "store")
    publish_version(store, "a")
    assert {name for name in PUBLIC_TABLES if store.paths(name)} == {"summaries"}
    assert len(store.table("headlines")) == 0
    command = [sys.executable, "-m", "headweight", "status", "--store", store.root]
    assert "headlines" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_kept_columns_never_collide_with_a_table_s_columns():
    keep = ["id", "headline", "body", "updated", "summary", "Fit", "url", "URL"]
    assert list(TABLES["articles"].get_kept_names(keep)) == ["body", "summary", "Fit", "url", "input_URL"]
    assert list(TABLES["headlines"].get_kept_names(keep)) == ["summary", "input_Fit", "url", "input_URL"]
    assert list(TABLES["summaries"].get_kept_names(keep)) == ["headline", "input_summary", "Fit", "url", "input_URL"]
