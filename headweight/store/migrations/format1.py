"""Reads format 1, which has no file checksums and lacks the tables `articles` and `ledger`.

A rollback can republish such a version under a later format, so callers test for the missing part, not for the format.
"""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from headweight.base.packing import unpack_batch
from headweight.store.manifest import Manifest
from headweight.store.parquet import cast_to_schema, read_columns

if TYPE_CHECKING:
    from headweight.store.reader import StoreReader

_SPARK_SCHEMA_KEY = b"org.apache.spark.sql.parquet.row.metadata"


def parse_and_validate(data: bytes, columns: Sequence[str] | None = None) -> pa.Table:
    """Parse a Parquet file that has no checksum in the manifest. Damage raises one of `PARSE_ERRORS`."""
    file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
    rows = read_columns(file, columns)
    rows.validate(full=True)
    # No page checksum covers the footer, but the footer holds the row count and the column names twice.
    if len(rows) != file.metadata.num_rows:
        raise ValueError(f"it has {len(rows)} rows instead of {file.metadata.num_rows}")
    spark_schema = (file.metadata.metadata or {}).get(_SPARK_SCHEMA_KEY)
    if spark_schema and _list_spark_names(json.loads(spark_schema)) != _list_arrow_names(pa.struct(file.schema_arrow)):
        raise ValueError("its Parquet schema and its Spark schema differ")
    return rows


def derive_articles(store: "StoreReader", manifest: Manifest, schema: pa.Schema) -> Iterator[pa.Table]:
    """Yield the table `articles`, with `schema`, from the version's blocks."""
    for rows in store.iter_parts("blocks", manifest, ["counted"]):
        blocks = (cast_to_schema(pa.table(unpack_batch(packed.as_buffer())), schema) for packed in rows["counted"])
        yield pa.concat_tables([schema.empty_table(), *blocks])


def derive_ledger(store: "StoreReader", manifest: Manifest) -> Iterator[pa.Table]:
    """Yield the table `ledger` from the version's blocks, one part for each file."""
    from headweight.corpus.blocks import unpack_blocks
    from headweight.corpus.ledger import LEDGER, iter_block_entries, to_ledger_rows

    received = _get_created_micros(manifest)
    for rows in store.iter_parts("blocks", manifest, ["counted", "text"]):
        entries = [entry for block in unpack_blocks(rows) for entry in iter_block_entries(block, received)]
        yield pa.Table.from_pylist(to_ledger_rows(entries), LEDGER)


def infer_tombstones(store: "StoreReader", manifest: Manifest) -> list[dict[str, Any]]:
    """Return ledger rows for the articles that the version deleted, by comparison with the kept version before it."""
    earlier = [other for other in store.list_manifests(skip_damaged=True) if other.version < manifest.version]
    if manifest.restores or not earlier or not manifest.counts.get("deleted"):
        return []
    before, after = _read_digests(store, earlier[-1]), _read_digests(store, manifest)
    deleted_at = _get_created_micros(manifest)
    return [
        {"id": article_id, "state": "deleted", "updated": deleted_at, "received": deleted_at, "former": [digest]}
        for article_id, digest in before.items()
        if article_id not in after
    ]


def _read_digests(store: "StoreReader", manifest: Manifest) -> dict[str, str]:
    blocks = (block for rows in store.iter_parts("blocks", manifest, ["ids", "digests"]) for block in rows.to_pylist())
    return {key: digest for block in blocks for key, digest in zip(block["ids"], block["digests"], strict=True)}


def _get_created_micros(manifest: Manifest) -> int:
    return int(manifest.created.timestamp()) * 1_000_000


def _list_arrow_names(data_type: pa.DataType) -> list[str]:
    """Return the names of all nested fields of `data_type`, depth first."""
    if pa.types.is_list(data_type):
        return _list_arrow_names(data_type.value_type)
    fields = data_type if pa.types.is_struct(data_type) else []
    return [name for field in fields for name in (field.name, *_list_arrow_names(field.type))]


def _list_spark_names(data_type: object) -> list[str]:
    """Return the names of all nested fields of a type in Spark's JSON notation, depth first."""
    if not isinstance(data_type, dict):
        return []
    if "elementType" in data_type:
        return _list_spark_names(data_type["elementType"])
    return [name for field in data_type["fields"] for name in (field["name"], *_list_spark_names(field["type"]))]
