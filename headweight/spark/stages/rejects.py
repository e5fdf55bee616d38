"""The table `rejects`: each rejected row stays open until its article arrives or the user clears it."""

from typing import NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from headweight.readers import REJECTS
from headweight.spark.dataframes import create_id_dataframe, stage_as_parquet
from headweight.spark.io.tables import StoredTable
from headweight.spark.stages.tokenize import IngestResult


class OpenRejects(NamedTuple):
    """The rows of `rejects` after a refresh."""

    rows: DataFrame
    row_count: int
    has_changed: bool


def merge_rejects(
    table: StoredTable, ingested: IngestResult, deleted_ids: list[str], ledger: StoredTable, clear: bool
) -> OpenRejects:
    """Add the input's rejects to the stored ones in `table`, less those that are resolved.

    A stored reject is resolved by `clear`, or by an accepted record with its id that is not held back. A reject holds
    raw text, so none is kept for an id in `deleted_ids` or one that `ledger` lists as deleted.
    """
    base = table.run.base
    if not ingested.counts["rejects"] and (base is None or base.counts.get("open_rejects") == 0):
        return OpenRejects(table.rows, 0, False)
    arrived = ingested.select_list("entries").select("id").unionByName(ingested.select_list("unchanged"))
    remaining = table.rows.where(F.lit(not clear)).join(arrived, "id", "left_anti").withColumn("key", _make_key())
    added = ingested.select_list("rejects").withColumn("key", _make_key()).join(remaining, "key", "left_anti")
    if ingested.counts["rejects"]:
        added = added.join(ledger.rows.where("state = 'deleted'"), "id", "left_anti")
    merged = remaining.unionByName(added)
    if deleted_ids:
        merged = merged.join(create_id_dataframe(table.spark, deleted_ids), "id", "left_anti")
    rows = stage_as_parquet(merged.select(*REJECTS.names).repartition(1), table.run.scratch)
    has_changed = not rows.exceptAll(table.rows).unionByName(table.rows.exceptAll(rows)).isEmpty()
    return OpenRejects(rows, rows.count(), has_changed)


def _make_key() -> Column:
    """Identify a rejected row that is fed again, even at another line or, if it has an id, in another file."""
    return F.struct("id", "cause", "raw", F.when(F.col("id").isNull(), F.col("file")).alias("file"))
