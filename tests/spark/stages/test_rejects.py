"""A reject stays in the store until its article arrives, it is deleted, or the user clears it."""

import shutil

import pytest
from click.testing import CliRunner

from headweight import Settings, Store
from headweight.cli.store import status
from headweight.spark.refresh import refresh
from tests.spark.support import write_lines

pytestmark = pytest.mark.spark
LENIENT = Settings().replace(input={"max_reject_share": 1})


@pytest.mark.slow
def test_rejects_stay_open_until_they_are_resolved(spark, sample, released_store, tmp_path, caplog):
    store = Store(shutil.copytree(released_store, tmp_path / "store"))
    assert store.status()["open_rejects"] == 1  # "no-body", which the manifest does not count

    def refresh_with(name, rows, **options):
        inputs = write_lines(tmp_path / name, rows) if rows else []
        published = refresh(spark, inputs, store.root, LENIENT, **options).published
        ids = sorted(map(str, store.table("rejects")["id"].to_pylist()))
        assert store.status()["open_rejects"] == len(ids)
        return published, ids

    stored_id = sample[0]["id"]
    broken = [{"id": "late"}, {"id": "gone"}, {"id": stored_id}, {"headline": "本文もidもない"}]
    expected = sorted(["None", "gone", "late", "no-body", stored_id])
    assert refresh_with("1.jsonl", broken) == (True, expected)
    assert "5 open rejects" in CliRunner().invoke(status, ["--store", store.root]).output
    assert refresh_with("2.jsonl", [sample[1], *reversed(broken[:3])]) == (False, expected)
    # The same file name with other rows must not close the reject that has no id.
    arrived = [sample[0], sample[2] | {"id": "late"}]
    assert refresh_with("1.jsonl", arrived, delete=["gone", "typo"]) == (True, ["None", "no-body"])
    assert "2 of the ids to delete matched no article: gone, typo" in caplog.text
    assert refresh_with("", [], clear_rejects=True) == (True, [])
