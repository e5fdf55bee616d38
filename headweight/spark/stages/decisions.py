"""The stage that applies editors' new decisions to the stored rows of `headlines`, without scoring them again."""

import pyarrow as pa
from pyspark.sql import functions as F

from headweight.auditing.newsroom import apply_dismissals
from headweight.spark.context import broadcast_value
from headweight.spark.dataframes import Batches, map_batches
from headweight.spark.io.tables import StoredTable, Tables
from headweight.spark.stages.plan import RefreshPlan
from headweight.spark.stages.removal import remove_rows
from headweight.store.removal import Removal

_DIGEST_COLUMN = "_headweight_digest"


def apply_decisions(tables: Tables, plan: RefreshPlan) -> dict[str, StoredTable]:
    """Return the tables that change, by name. `tables` are those that the refresh has written."""
    if not plan.has_new_decisions or "headlines" not in tables or "headlines" in plan.rebuilt_tables:
        return {}
    table = tables["headlines"]
    schema = table.schema
    newsroom = broadcast_value(table.spark, (plan.models.headlines.house, plan.models.headlines.decisions))

    def select_changed_rows(batches: Batches) -> Batches:
        for batch in batches:
            rows = [row for row in batch.to_pylist() if apply_dismissals(row, row[_DIGEST_COLUMN], *newsroom.value)]
            yield pa.RecordBatch.from_pylist(rows, schema)

    digests = tables["ledger"].rows.select("id", F.col("digest").alias(_DIGEST_COLUMN))
    candidates = table.rows.where(F.col("flagged") | (F.size("dismissed") > 0)).join(digests, "id", "inner")
    changed = table.overwrite(map_batches(candidates, select_changed_rows, schema), "decided")
    ids = pa.array([row["id"] for row in changed.rows.select("id").collect()], pa.string())
    if not len(ids):
        return {}
    remaining = remove_rows({table: Removal(table.declared, ids, pa.array([], pa.string()))})
    return {table.name: remaining[table.name].concat(changed)}
