"""Deletes articles from the version that a rollback restores, as a refresh would, but without Spark."""

import sys
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from headweight.store.manifest import DataFile, Manifest
from headweight.store.parquet import serialize_parquet
from headweight.store.reader import StoreReader
from headweight.store.removal import Removal, remove_rows_from_file
from headweight.store.run import Run
from headweight.store.tombstones import find_later_tombstones, iter_ledger
from headweight.tables import TABLES, VERSION_COLUMN


def apply_later_deletions(
    store: StoreReader, run: Run, restored: Manifest
) -> tuple[dict[str, list[DataFile]], dict[str, int]]:
    """Return the tables and counts of `restored` after all later deletions. `run` gets the new files."""
    tombstones = find_later_tombstones(store, restored)
    if not tombstones:
        return restored.tables, restored.counts
    editor = _VersionEditor(store, run, restored)
    ids = pa.array([row["id"] for row in tombstones], pa.string())
    deleted_count = editor.remove_from_corpus(ids)
    if "ledger" not in restored.tables:
        editor.tables["ledger"] = [editor.write("ledger", part) for part in iter_ledger(store, restored)]
    for name, table in TABLES.items():
        if name != "spare_ledger" and "id" in table.schema.names:
            editor.remove_rows(name, ids)
    editor.tables["ledger"].append(editor.write("ledger", pa.Table.from_pylist(tombstones, TABLES["ledger"].schema)))
    editor.tables["spare_ledger"] = run.back_up_ledger(editor.tables["ledger"], restored.get_files("spare_ledger"))
    return editor.tables, editor.compute_counts(deleted_count)


class _VersionEditor:
    """Rewrites the files of a version, one at a time. `tables` lists the files after the changes so far."""

    def __init__(self, store: StoreReader, run: Run, manifest: Manifest) -> None:
        self._store = store
        self._run = run
        self._manifest = manifest
        self.tables = {name: list(files) for name, files in manifest.tables.items()}

    def write(self, table: str, rows: pa.Table) -> DataFile:
        return self._run.write_table_file(table, serialize_parquet(rows))

    def remove_rows(self, table: str, ids: pa.Array) -> None:
        """Remove the rows of `ids` from `table`, and the references to them in other rows."""
        for index, file in enumerate(self.tables.get(table, [])):
            data = self._store.read_verified_bytes(self._manifest, table, file)
            if (rewritten := remove_rows_from_file(data, Removal(TABLES[table], ids, ids))) is not None:
                self.tables[table][index] = self._run.write_table_file(table, rewritten)

    def remove_from_corpus(self, ids: pa.Array) -> int:
        """Remove `ids` from the blocks, the frequencies and the stories. Return how many articles were removed."""
        from headweight.clustering.links import LINKS
        from headweight.clustering.stories import assign_stories, compute_story_table
        from headweight.corpus.blocks import pack_block, remove_articles, unpack_blocks

        stories = (
            TABLES["stories"].schema.empty_table() if self._manifest.is_omitted("stories") else self._read("stories")
        )
        members = assign_stories(LINKS.empty_table(), stories, ids)
        member_ids = members["id"].combine_chunks()
        deleted, member_blocks, block_files = [], [], []
        for file in self.tables["blocks"]:
            rows = self._store.read_rows(self._manifest, "blocks", file, ["ids", "counted", "text"])
            file_ids = pc.list_flatten(rows["ids"])
            has_deleted, has_member = (pc.any(pc.is_in(file_ids, group)).as_py() for group in (ids, member_ids))
            blocks = list(unpack_blocks(rows)) if has_deleted or has_member else []
            member_blocks += [block.filter(pc.is_in(block["id"], member_ids)) for block in blocks]
            if not has_deleted:
                block_files.append(file)
                continue
            deleted += [block.filter(pc.is_in(block["id"], ids)) for block in blocks]
            remaining = (kept for block in blocks for kept in remove_articles([block], ids, sys.maxsize))
            block_files += [self.write("blocks", pa.table(pack_block(block))) for block in remaining]
        self.tables["blocks"] = block_files
        if deleted:
            self._subtract_frequencies(deleted)
        if len(members):
            self.remove_rows("stories", member_ids)
            stories = compute_story_table(members, list(filter(len, member_blocks)))
            self.tables["stories"].append(self.write("stories", stories))
        return sum(map(len, deleted))

    def compute_counts(self, deleted_count: int) -> dict[str, int]:
        """Return the version's counts after the changes."""
        counts = dict(self._manifest.counts)
        counts["articles"] -= deleted_count
        counts["deletions_kept"] = counts.get("deletions_kept", 0) + deleted_count
        counts["open_rejects"] = len(self._read("rejects", ["id"]))
        if "flagged" in counts:
            verdicts = self._read("headlines", [VERSION_COLUMN, "flagged"])
            scoring_version = self._manifest.restores or self._manifest.version
            flags = verdicts.filter(pc.equal(verdicts[VERSION_COLUMN], scoring_version))["flagged"]
            counts |= {"scored": len(flags), "flagged": pc.sum(flags).as_py() or 0}
        return counts

    def _subtract_frequencies(self, articles: list[pa.RecordBatch]) -> None:
        """Subtract the term counts of the analysed `articles`, and drop the terms that no other article has."""
        from headweight.corpus.count import count_terms, sum_frequencies

        lost = sum_frequencies([count_terms(block) for block in articles if len(block)])
        for index, file in enumerate(self.tables["frequencies"]):
            rows = self._store.read_rows(self._manifest, "frequencies", file)
            positions = pc.index_in(rows["term"], lost["term"])
            if positions.null_count < len(rows):
                counts = (
                    pc.subtract(rows[name], lost[name].take(positions).fill_null(0)) for name in rows.column_names[1:]
                )
                rows = pa.table([rows["term"], *counts], rows.schema)
                self.tables["frequencies"][index] = self.write(
                    "frequencies", rows.filter(pc.field("document_frequency") > 0)
                )

    def _read(self, table: str, columns: Sequence[str] | None = None) -> pa.Table:
        return pa.concat_tables(self._store.iter_parts(table, replace(self._manifest, tables=self.tables), columns))
