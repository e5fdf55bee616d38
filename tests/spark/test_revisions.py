"""Corrections, settings, broken feeds and repairs, through whole runs. tests/cluster/failures has the longer cases."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from headweight import HeadweightError, Settings, Store
from headweight.corpus.ledger import HoldReason
from headweight.matching.model import HEADLINE_MODEL
from headweight.spark.api import read_table
from headweight.spark.refresh import refresh
from headweight.summaries.salience import SUMMARY_MODEL_PATH
from headweight.tables import PUBLIC_TABLES
from tests.spark.support import compute_local_tables, index_by_key, read_stored_tables, write_lines

pytestmark = pytest.mark.spark
URL = "link.url"


@pytest.fixture(scope="module")
def corrected(sample):
    return sample[0] | {"body": sample[0]["body"] + "市は避難所を閉じた。", "updated": "2024-07-01 09:00", URL: "u0"}


@pytest.fixture(scope="module")
def migrated(spark, released_store, sample, corrected, tmp_path_factory):
    """Format 1 after a feed with a correction, a deletion, kept columns, and a model that is then removed."""
    directory = tmp_path_factory.mktemp("migrated")
    store = shutil.copytree(released_store, directory / "store")
    (model := directory / "model").mkdir()
    for shipped in HEADLINE_MODEL, SUMMARY_MODEL_PATH:
        shutil.copy(shipped, model)
    settings = Settings().replace(model=str(model), input={"keep": [URL, "body"]}, summary={"sentences": 1})
    refresh(spark, write_lines(directory / "night.jsonl", [corrected]), str(store), settings, delete=[sample[1]["id"]])
    shutil.rmtree(model)
    return store


@pytest.fixture
def store(migrated, tmp_path):
    return str(shutil.copytree(migrated, tmp_path / "store", symlinks=True))


def test_a_refresh_migrates_format_1_whole(spark, migrated, released_store, sample, corrected):
    store = Store(migrated)
    now = index_by_key([corrected, *sample[2:]])
    status = store.status(verify=True)
    verdict = index_by_key(store.table("headlines"))[corrected["id"]]
    assert (status["format"], status["articles"], status["flagged"]) == (3, len(now), verdict["flagged"])
    for name in PUBLIC_TABLES:
        rows = store.table(name)
        for frame in read_table(spark, store.root, name), spark.read.parquet(f"{migrated}/current/{name}"):
            assert frame.columns == rows.column_names
        assert len(pd.read_parquet(migrated / "current" / name)) == len(rows)
        assert (
            name in ("frequencies", "rejects", "findings", "keywords", "runs")
            or index_by_key(rows).keys() == now.keys()
        )
    listed = index_by_key(store.table("articles"))
    assert {article_id: (row["headline"], row["body"], row[URL]) for article_id, row in listed.items()} == {
        article_id: (row["headline"], row["body"], row.get(URL)) for article_id, row in now.items()
    }
    assert listed[corrected["id"]]["updated"].isoformat() == "2024-07-01T09:00:00+09:00"
    assert verdict[URL] == "u0"
    before = index_by_key(Store(released_store).table("summaries"))
    assert all(
        row == before[article_id] | {URL: None}
        for article_id, row in index_by_key(store.table("summaries")).items()
        if not row[URL]
    )
    old = read_table(spark, store.root, "articles", 2)
    assert index_by_key(row.asDict() for row in old.select("id", "headline").collect()) == index_by_key(
        store.table("articles", 2, ["id", "headline"])
    )


def test_a_back_fill_undoes_nothing(spark, store, sample, tmp_path):
    outcome = refresh(spark, write_lines(tmp_path / "old.jsonl", sample), store)
    assert not outcome.published
    held = {row["id"]: row["cause"] for row in outcome.held_back.to_pylist()}
    assert held == {sample[0]["id"]: HoldReason.UNDATED, sample[1]["id"]: HoldReason.DELETED}


def test_a_broken_feed_is_an_error(spark, store, sample, tmp_path):
    with pytest.raises(HeadweightError, match=r"empty: .*none\.jsonl.*allow_empty=True"):
        refresh(spark, write_lines(tmp_path / "none.jsonl", []), store)
    renamed = [{"id": row["id"], "hl": row["headline"], "body": row["body"]} for row in sample[2:4]]
    inputs = write_lines(tmp_path / "good.jsonl", sample[4:]) + write_lines(tmp_path / "renamed.jsonl", renamed)
    with pytest.raises(HeadweightError, match=r"renamed\.jsonl has a headline.*columns=.*headline"):
        refresh(spark, inputs, store)
    assert Store(store).current().version == 3


def test_feeding_the_archive_again_repairs_every_table_with_the_store_s_own_settings(
    spark, store, sample, corrected, tmp_path
):
    opened = Store(store)
    listed = index_by_key(opened.table("articles"))
    for name in (*PUBLIC_TABLES, "ledger", "blocks"):
        for path in opened.paths(name):
            Path(path).unlink()
    with pytest.raises(HeadweightError, match=r"/blocks/.* is missing.*feed its articles again"):
        opened.status()
    outcome = refresh(spark, write_lines(tmp_path / "all.jsonl", [*sample, corrected]), store)
    assert (outcome.manifest.counts["recovered"], outcome.held_back["id"].to_pylist()) == (37, [sample[1]["id"]])
    assert opened.status(verify=True)["settings"]["model"].endswith("/model")
    assert index_by_key(opened.table("articles")) == listed
    assert read_stored_tables(store) == compute_local_tables(
        [corrected, *sample[2:]], Settings().replace(summary={"sentences": 1})
    )
