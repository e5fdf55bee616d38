"""Queries on the ledger: rebuilding it from the blocks, and selecting the columns that other tables take from it."""

from collections.abc import Mapping

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from headweight.corpus.blocks import BODIES, extract_bodies, unpack_blocks
from headweight.corpus.ledger import LEDGER, iter_block_entries, to_ledger_rows
from headweight.spark.dataframes import Batches, create_id_dataframe, map_batches, quote_column

MAX_BROADCAST_IDS = 100_000


def select_entries_for_records(records: DataFrame, ledger: DataFrame) -> DataFrame:
    """Filter `ledger` to the ids of `records` if those are few, so that a refresh need not shuffle all of it."""
    ids = [row["id"] for row in records.select("id").limit(MAX_BROADCAST_IDS).collect()]
    if not 0 < len(ids) < MAX_BROADCAST_IDS:
        return ledger
    return ledger.join(F.broadcast(create_id_dataframe(ledger.sparkSession, ids)), "id", "left_semi")


def add_missing_entries(ledger: DataFrame, blocks: DataFrame, now: int) -> DataFrame:
    """Return `ledger` with an entry, received `now`, for each article in `blocks` that has none."""

    def iter_entries(batches: Batches) -> Batches:
        for block in (block for rows in batches for block in unpack_blocks(rows)):
            yield pa.RecordBatch.from_pylist(to_ledger_rows(list(iter_block_entries(block, now))), LEDGER)

    found = map_batches(blocks.select("counted", "text"), iter_entries, LEDGER)
    return ledger.unionByName(found.join(ledger, "id", "left_anti"))


def find_lost_ids(ledger: DataFrame, blocks: DataFrame, scored: DataFrame) -> DataFrame:
    """Select the ids that are in no block, though `ledger` has them as stored, or lacks them and `scored` has them."""
    named = select_stored_entries(ledger).select("id").union(scored.join(ledger, "id", "left_anti")).distinct()
    return named.join(blocks.select(F.explode("ids").alias("id")), "id", "left_anti")


def mark_lost(ledger: DataFrame, lost: DataFrame) -> DataFrame:
    """Return `ledger` with the state `lost` for each id in `lost`."""
    marked = lost.join(ledger, "id", "left").withColumns(
        {
            "state": F.lit("lost"),
            "received": F.coalesce("received", F.lit(0)),
            "former": F.coalesce("former", F.array()),
        }
    )
    return ledger.join(lost, "id", "left_anti").unionByName(marked)


def select_stored_entries(entries: DataFrame) -> DataFrame:
    """Select the entries of the articles that the store holds."""
    return entries.where(F.col("state") == "stored")


def select_article_rows(entries: DataFrame, kept: Mapping[str, str], blocks: DataFrame) -> DataFrame:
    """Select the rows of `articles` for `entries`. `blocks` holds their text, and is read only if `kept` has it."""
    entries = select_stored_entries(entries)
    if "body" in kept.values():
        bodies = map_batches(
            blocks.select("ids", "text"),
            lambda batches: (part for rows in batches for part in extract_bodies(rows)),
            BODIES,
        )
        entries = entries.join(bodies, "id", "inner")
    base_columns = {name: name for name in ("id", "headline", "published", "updated")}
    return entries.select(*(_get_entry_column(source).alias(name) for name, source in {**base_columns, **kept}.items()))


def join_kept_columns(rows: DataFrame, entries: DataFrame, kept: Mapping[str, str]) -> DataFrame:
    """Return `rows` with the `kept` columns of their articles' `entries`, in place of any that they had."""
    if not kept:
        return rows
    values = entries.select("id", *(_get_entry_column(source).alias(name) for name, source in kept.items()))
    return rows.select(*(quote_column(name) for name in rows.columns if name not in kept)).join(values, "id", "left")


def _get_entry_column(source: str) -> Column:
    if source in ("published", "updated"):
        return F.timestamp_micros(source)
    return F.col(source) if source in ("id", "headline", "body") else F.try_element_at("kept", F.lit(source))
