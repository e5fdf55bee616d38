"""The stored articles that a refresh replaces or deletes."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from headweight.spark.io.tables import StoredTable, Tables
from headweight.spark.stages.plan import RefreshPlan
from headweight.spark.stages.tokenize import IngestResult
from headweight.store.removal import Removal
from headweight.tables import SCORED_TABLES, Table


@dataclass(frozen=True)
class Revision:
    """The ids that were in the ledger before the refresh and whose entries change."""

    replaced_ids: list[str]
    """Their rows are replaced in every table."""
    deleted_ids: list[str]
    """Their rows are removed, and so are the references to them in other articles' rows."""
    noted_ids: list[str]
    """Their text stays, so only their rows in the ledger and in `articles` are replaced."""

    @classmethod
    def from_ingest_result(cls, ingested: IngestResult) -> "Revision":
        rows = ingested.collect_list("changes")
        kinds = ("replaced", "deleted", "noted")
        return cls(*(rows["id"].filter(pc.equal(rows["change"], kind)).to_pylist() for kind in kinds))

    @property
    def stale_ids(self) -> list[str]:
        """The ids whose stored text and scores must go."""
        return self.replaced_ids + self.deleted_ids

    def plan_removals(self, tables: Tables, plan: RefreshPlan) -> dict[StoredTable, Removal]:
        """Return the rows to remove from the ledger, `articles` and the scored tables that are not rebuilt."""
        names = (name for name in ("ledger", "articles", *SCORED_TABLES) if name in tables.keys() - plan.rebuilt_tables)
        return {tables[name]: self._make_removal(tables[name].declared) for name in names}

    def _make_removal(self, table: Table) -> Removal:
        stale_ids = self.stale_ids + ([] if table.score else self.noted_ids)
        return Removal(table, pa.array(stale_ids, pa.string()), pa.array(self.deleted_ids, pa.string()))
