"""Stores that released versions wrote open with all their content."""

import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, QueryBuilder

import headweight
from headweight import HeadweightError, Store
from headweight.tables import PUBLIC_TABLES, TABLES
from tests.store.support import copy_store, flip_bit, read_article_ids


@pytest.fixture(params=[1, 2], ids=["format 1", "format 2"])
def store(request, released_store, format_2_store, tmp_path):
    return copy_store({1: released_store, 2: format_2_store}[request.param], tmp_path)


@pytest.fixture
def articles(store, sample):
    return [article for article in sample if store.current().format == 1 or article["id"] != "soccer-2"]


def select_fields(value, template):
    """Return `value` without the struct fields that `template`, its older form, lacks."""
    if isinstance(template, dict):
        return {key: select_fields(value[key], template[key]) for key in template}
    if isinstance(template, list):
        return [select_fields(*pair) for pair in zip(value, template, strict=True)]
    return value


def test_every_stored_value_is_read_under_the_current_schema(store):
    assert store.status(verify=True)["version"] == 2
    for manifest in store.list_manifests():
        for name in PUBLIC_TABLES:
            rows = store.table(name, manifest.version)
            assert rows.schema == TABLES[name].build_schema(manifest.keep)
            if paths := store.paths(name, manifest):
                stored = [row for path in paths for row in pq.read_table(path).to_pylist()]
                assert select_fields(rows.to_pylist(), stored) == stored


def test_every_article_has_its_headline_and_body(store, articles):
    headlines = {row["id"]: row["headline"] for row in store.table("articles").to_pylist()}
    assert headlines == {article["id"]: article["headline"] for article in articles}
    bodies = {row["id"]: row["body"] for row in store.bodies().to_pylist()}
    assert bodies == {article["id"]: article["body"] for article in articles}
    assert store.bodies(["fire-1", "unknown"])["id"].to_pylist() == ["fire-1"]
    assert store.status()["open_rejects"] == 1


def test_both_exports_have_the_current_schema_even_after_a_move(store, articles, tmp_path):
    Path(store.root, "delta").mkdir(exist_ok=True)
    store.clean(2), store.rollback(2)
    moved = Store(shutil.move(store.root, tmp_path / "別の 場所"))
    with duckdb.connect() as database:
        for name in PUBLIC_TABLES:
            expected = moved.table(name)
            query = QueryBuilder().register("t", DeltaTable(f"{moved.root}/delta/{name}"))
            from_delta = pa.table(query.execute("select * from t").read_all())
            from_current = pa.table(database.sql(f"from '{moved.root}/current/{name}/*.parquet'"))
            for rows in from_delta, from_current:
                assert sorted(rows.cast(expected.schema).to_pylist(), key=str) == sorted(expected.to_pylist(), key=str)
    assert len(moved.table("articles")) == len(articles)
    assert {path.name[:6] for path in Path(moved.root).glob("delta/articles/*.parquet")} <= {"000003"}


def test_format_2_keeps_its_deletion_kept_column_house_file_and_decision(format_2_store, sample, tmp_path):
    store = copy_store(format_2_store, tmp_path)
    store.rollback(2), store.clean(1)
    assert "soccer-2" not in read_article_ids(store)
    assert [row["id"] for row in store.table("ledger").to_pylist() if row["state"] == "deleted"] == ["soccer-2"]
    assert all(row["id"].startswith(f"{row['section']}-") for row in store.table("headlines").to_pylist())
    (house_file,) = store.settings().headlines.house
    assert "猪名代市" in Path(house_file).read_text(encoding="utf-8")
    (row,) = headweight.audit([article for article in sample if article["id"] == "rail-3"], store=store.root)
    assert "猪名代市" not in [finding["text"] for finding in row["findings"]]
    with closing(sqlite3.connect(Path(store.root, "desk/decisions.db"))) as database:
        assert database.execute("select id, decision from decisions").fetchall() == [("fire-2", "dismissed")]


def test_a_flipped_bit_in_format_1_never_gives_other_rows(released_store, tmp_path):
    store = copy_store(released_store, tmp_path)
    path = store.paths("summaries")[0]
    expected = store.table("summaries")
    detected_count = 0
    for bit_index in random.Random(1).sample(range(8 * Path(path).stat().st_size), 100):
        flip_bit(path, bit_index)
        try:
            assert store.table("summaries") == expected
        except HeadweightError as error:
            detected_count += path in str(error)
        flip_bit(path, bit_index)
    assert detected_count > 75


def test_no_index_is_built_from_a_damaged_block_of_format_1(released_store, sample, tmp_path):
    store = copy_store(released_store, tmp_path)
    path = store.paths("blocks")[0]
    flip_bit(path, bit_index := 8 * 20_000)
    for action in lambda: store.status(verify=True), lambda: headweight.audit(sample[:2], store=store.root):
        with pytest.raises(HeadweightError, match=r"blocks.* cannot be read.*feed its articles again"):
            action()
    flip_bit(path, bit_index)
    assert headweight.audit(sample[:2], store=store.root).to_pylist() == headweight.audit(sample).to_pylist()[:2]
