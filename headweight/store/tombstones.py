"""Finds the deletions that a rollback must keep. A tombstone is a ledger row whose `state` is `deleted`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from headweight.base.errors import HeadweightError
from headweight.store.layout import DATA, get_target_version
from headweight.store.manifest import DamagedManifestError, Manifest
from headweight.store.migrations import format1
from headweight.store.parquet import PARSE_ERRORS, cast_to_schema
from headweight.store.reader import StoreReader
from headweight.tables import TABLES

LedgerRow = dict[str, Any]


def find_later_tombstones(store: StoreReader, restored: Manifest) -> list[LedgerRow]:
    """Return the tombstones that versions after `restored` have and it lacks.

    An article that has come back since its deletion is left out if it now has the text that `restored` has. If it came
    back with another text, the restored text is the retracted one, so the tombstone stays.

    Raises:
        HeadweightError: The ledger of a later version cannot be read.
    """
    later_versions = [version for version in store.layout.list_versions() if version > restored.version]
    tombstones: dict[str, LedgerRow] = {}
    for version in later_versions:
        for part in _iter_changed_ledger(store, version, restored):
            tombstones |= {row["id"]: row for row in part.filter(pc.equal(part["state"], "deleted")).to_pylist()}
    if not tombstones:
        return []
    ids = pa.array(tombstones, pa.string())
    old_rows = _select_rows(iter_ledger(store, restored), ids)
    current_rows = _select_rows(_iter_changed_ledger(store, later_versions[-1], restored, is_complete=True), ids)

    def is_kept(tombstone: LedgerRow) -> bool:
        old, current = old_rows.get(tombstone["id"], {}), current_rows.get(tombstone["id"], {})
        return tombstone != old and (current.get("state") == "deleted" or current.get("digest") != old.get("digest"))

    return list(filter(is_kept, tombstones.values()))


def iter_ledger(store: StoreReader, manifest: Manifest) -> Iterator[pa.Table]:
    """Yield the version's ledger in parts."""
    return (
        store.iter_parts("ledger", manifest) if "ledger" in manifest.tables else format1.derive_ledger(store, manifest)
    )


def _select_rows(parts: Iterable[pa.Table], ids: pa.Array) -> dict[str, LedgerRow]:
    return {row["id"]: row for part in parts for row in part.filter(pc.is_in(part["id"], ids)).to_pylist()}


def _iter_changed_ledger(
    store: StoreReader, version: int, restored: Manifest, is_complete: bool = False
) -> Iterator[pa.Table]:
    """Yield the parts of the ledger of `version` that may differ from `restored`, or with `is_complete` all parts."""
    try:
        try:
            manifest = store.layout.read_manifest(version)
        except FileNotFoundError:  # A clean-up has just removed it, so it is not the current version.
            return
        except DamagedManifestError:
            yield from _iter_ledger_of_runs(store, version)
            return
        if "ledger" not in manifest.tables:
            yield from format1.derive_ledger(store, manifest) if is_complete else ()
            yield pa.Table.from_pylist(format1.infer_tombstones(store, manifest), TABLES["ledger"].schema)
        skipped = set() if is_complete else set(restored.get_files("ledger"))
        copies = {file.name: file for file in manifest.get_files("spare_ledger")}
        for file in (file for file in manifest.get_files("ledger") if file not in skipped):
            with suppress(HeadweightError):
                yield store.read_rows(manifest, "ledger", file)
                continue
            yield store.read_rows(manifest, "ledger", copies.get(file.name, file))
    except (HeadweightError, *PARSE_ERRORS) as error:
        raise HeadweightError(
            f"cannot read which articles version {version} deleted ({error}). To roll back without knowing, "
            "add --restore-deleted, and then give `run --delete` those ids again"
        ) from error


def _iter_ledger_of_runs(store: StoreReader, version: int) -> Iterator[pa.Table]:
    """Yield the ledger files in the directories of the runs for `version`, whose manifest is damaged."""
    for run_id in sorted(store.layout.list_run_ids()):
        for file in store.layout.iter_files(f"{DATA}/{run_id}/ledger") if get_target_version(run_id) == version else ():
            if file.name.endswith(".parquet"):
                data = store.filesystem.read(store.layout.resolve_path(file.path))
                rows = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True).read()
                yield cast_to_schema(rows, TABLES["ledger"].schema)
