"""The base of a refresh: the last version's intact files, and a ledger that agrees with its blocks."""

from collections.abc import Collection

from headweight.base.errors import HeadweightError
from headweight.base.progress import log
from headweight.spark.dataframes import BLOCK_ROW_CONF, override_spark_conf, union_dataframes
from headweight.spark.io.tables import StoredTable, Tables
from headweight.spark.stages.ledger import add_missing_entries, find_lost_ids, mark_lost
from headweight.store import Run, Store
from headweight.store.integrity import Damage, DamagedFileError
from headweight.tables import SCORED_TABLES

_MAX_IDS_SHOWN = 5


class BaseVersion:
    """The last version after a check of every checksum. It is empty for a new store.

    Attributes:
        damage: The damaged files.
        damaged: The names of their tables.
        files: The intact files of each table.
    """

    def __init__(self, store: Store, run: Run) -> None:
        self._store = store
        self.damage = store.find_damage(run.base) if run.base else []
        self.damaged = {damage.table for damage in self.damage}
        damaged_files = {damage.file for damage in self.damage}
        tables = run.base.tables if run.base else {}
        self.files = {
            name: run.add_checksums([file for file in files if file not in damaged_files])
            for name, files in tables.items()
        }
        self._lost_ledger_files = self._restore_ledger_from_backup()
        self._is_ledger_complete = not self._lost_ledger_files and (run.base is None or "ledger" in tables)

    def require_repairable(self, rescore: bool, has_input: bool) -> None:
        """Raise `DamagedFileError` unless the run asks for the repair: by `rescore`, or for blocks by its input."""
        if self.damage and not (has_input or rescore if "blocks" in self.damaged else rescore):
            raise DamagedFileError(self._store.root, self.damage)

    def repair_ledger(self, tables: Tables, now: int) -> tuple[StoredTable, list[str]]:
        """Return a ledger that agrees with the intact blocks, and the ids whose text was in a damaged block."""
        if self._is_ledger_complete and "blocks" not in self.damaged:
            return tables["ledger"], []
        ledger = tables["ledger"].rows
        blocks = tables["blocks"].rows
        lost = []
        with override_spark_conf(blocks.sparkSession, BLOCK_ROW_CONF):
            if not self._is_ledger_complete:
                ledger = add_missing_entries(ledger, blocks, now)
            if "blocks" in self.damaged:
                scored = union_dataframes(
                    tables[name].rows.select("id") for name in ("articles", *SCORED_TABLES) if name in tables
                )
                missing = find_lost_ids(ledger, blocks, scored)
                lost = sorted(row["id"] for row in missing.collect())
                ledger = mark_lost(ledger, missing)
            return tables["ledger"].overwrite(ledger, "repaired"), lost

    def require_recovered(self, lost_ids: Collection[str], drop_lost: bool) -> None:
        """Raise `DamagedFileError` if articles or deletions are lost for good, or with `drop_lost` log them."""
        if self._lost_ledger_files:
            risk = "so deleted articles and replaced revisions could be fed again unnoticed"
            if not drop_lost:
                raise HeadweightError(
                    f"{self._store.root}/{self._lost_ledger_files[0].file.path} and its copy are damaged, {risk}: "
                    "restore one from a backup, or add --drop-lost and give `run --delete` the deleted ids again"
                )
            log.warning("both copies of a ledger file are damaged, %s", risk)
        ids = sorted(lost_ids)
        if ids and not drop_lost:
            named = ", ".join(ids[:_MAX_IDS_SHOWN]) + (", ..." if len(ids) > _MAX_IDS_SHOWN else "")
            detail = f", and this run lacks {len(ids):,} of its articles ({named}; --drop-lost goes on without them)"
            raise DamagedFileError(self._store.root, self.damage, detail)
        if ids:
            log.warning("going on without %s lost articles, until they come again: %s", len(ids), ", ".join(ids))

    def _restore_ledger_from_backup(self) -> list[Damage]:
        """Put the copies in `spare_ledger` in place of the damaged ledger files. Return those with no intact copy."""
        copies = {file.name: file for file in self.files.get("spare_ledger", [])}
        damaged = [damage for damage in self.damage if damage.table == "ledger"]
        if damaged:
            self.files["ledger"] += [copies[damage.file.name] for damage in damaged if damage.file.name in copies]
        return [damage for damage in damaged if damage.file.name not in copies]
