"""Links a refresh's records to the stored articles that they revise under another id, or revise only in part."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from headweight.corpus.blocks import PATCH_BASES, extract_patch_bases
from headweight.corpus.ledger import LEDGER
from headweight.readers.origins import (
    LEDGER_COLUMNS,
    PREVIOUS_ID_PATTERN,
    RECORD_COLUMNS,
    match_previous_ids,
    resolve_stored_ids,
)
from headweight.readers.patches import attach_stored_articles
from headweight.readers.schema import Status
from headweight.readers.story_parts import PART_ID_PATTERN, propagate_to_parts
from headweight.spark.context import broadcast_value
from headweight.spark.dataframes import Batches, collect_arrow_table, map_batches
from headweight.spark.io.records import SPARK_RECORDS
from headweight.spark.io.tables import StoredTable

_LINKS = pa.schema(SPARK_RECORDS.field(name) for name in (*RECORD_COLUMNS, "status", "origin"))
_PATCH_BASES = PATCH_BASES.append(LEDGER.field("kept"))


def link_records(records: DataFrame, ledger: DataFrame, blocks: StoredTable) -> DataFrame:
    """Return `records` with the ids under which `ledger` has their articles, and each patch with its stored text."""
    is_stored_part = F.col("id").rlike(PART_ID_PATTERN) & (F.col("state") != "deleted")
    entries = ledger.where(F.col("origin").isNotNull() | is_stored_part).select("id", "origin")
    linked = records.where(F.col("previous_id").isNotNull() | (F.col("status") == Status.PATCH.value))
    # One job collects both, since most refreshes find neither.
    both = linked.select(*RECORD_COLUMNS, "status").unionByName(entries, allowMissingColumns=True)
    links = collect_arrow_table(both, _LINKS)
    if not len(links):
        return records
    origins = links.select(["id", "origin"]).drop_null()
    part_ids = links["id"].filter(links["digest"].is_null()).to_pylist()
    previous_ids = {}
    if len(renamed := links.select(RECORD_COLUMNS).filter(links["previous_id"].is_valid())):
        candidates = ledger.where(F.col("id").rlike(PREVIOUS_ID_PATTERN))
        schema = pa.schema(LEDGER.field(name) for name in LEDGER_COLUMNS)
        previous_ids = match_previous_ids(renamed, collect_arrow_table(candidates, schema))
    patch_ids = {row["id"] for row in links.select(["id", "status"]).to_pylist() if row["status"] == Status.PATCH}
    patch_ids |= {part_id for part_id in part_ids if part_id.rpartition("#")[0] in patch_ids}
    bases = _collect_patch_bases(sorted(patch_ids), ledger, blocks) if patch_ids else _PATCH_BASES.empty_table()
    if not (len(origins) or previous_ids or part_ids or len(bases)):
        return records
    shared = broadcast_value(records.sparkSession, (origins, previous_ids, part_ids, bases))

    def link_batches(batches: Batches) -> Batches:
        origins, previous_ids, part_ids, bases = shared.value
        resolved = resolve_stored_ids(batches, origins, previous_ids)
        return attach_stored_articles(propagate_to_parts(resolved, part_ids), bases)

    return map_batches(records, link_batches, SPARK_RECORDS)


def _collect_patch_bases(ids: list[str], ledger: DataFrame, blocks: StoredTable) -> pa.Table:
    def extract(batches: Batches) -> Batches:
        return (bases for rows in batches for bases in extract_patch_bases(rows, pa.array(ids, pa.string())))

    holders = blocks.rows.where(F.arrays_overlap("ids", F.lit(ids))).select("counted", "text")
    kept = ledger.where(F.col("id").isin(ids)).select("id", "kept")
    return collect_arrow_table(map_batches(holders, extract, PATCH_BASES).join(kept, "id", "inner"), _PATCH_BASES)
