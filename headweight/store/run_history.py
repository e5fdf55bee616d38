"""The table `runs`: a row for each published version, including those that have since been cleaned up."""

from contextlib import suppress
from typing import Any

import pyarrow as pa
from msgspec.structs import replace

from headweight.base.errors import HeadweightError
from headweight.store.manifest import Manifest
from headweight.store.parquet import describe_schema, serialize_parquet
from headweight.store.reader import StoreReader
from headweight.store.run import Run

# These describe the version, and the others the run's work. A rollback does no such work, so they are null for it.
_TOTALS = ("articles", "open_rejects")
_WORK_COUNTS = ("read", "added", "replaced", "unchanged", "deleted", "held_back", "rejected", "scored", "flagged")
RUNS = pa.schema(
    {
        "version": pa.int64(),
        "created": pa.timestamp("us", "Asia/Tokyo"),
        "headweight": pa.string(),
        "restores": pa.int64(),
        **dict.fromkeys((*_TOTALS, *_WORK_COUNTS), pa.int64()),
        "seconds": pa.float64(),
    }
)


def add_run_history(store: StoreReader, run: Run, manifest: Manifest) -> Manifest:
    """Write the table `runs`, ending with `manifest`'s row, and return `manifest` with that table.

    The earlier rows come from the last intact copy of the table, and from the manifests that `store` keeps.
    """
    earlier = []
    for version in store.layout.list_versions():
        with suppress(HeadweightError):
            earlier.append(store.get_manifest(version))
    rows = {each.version: _make_row(each) for each in earlier}
    for previous in reversed(earlier):
        with suppress(HeadweightError):
            rows |= {row["version"]: row for part in store.iter_parts("runs", previous) for row in part.to_pylist()}
            break
    rows[manifest.version] = _make_row(manifest)
    data = serialize_parquet(pa.Table.from_pylist([rows[version] for version in sorted(rows)], RUNS))
    tables = manifest.tables | {"runs": [run.write_table_file("runs", data)]}
    return replace(manifest, tables=tables, columns=manifest.columns | {"runs": describe_schema(RUNS)})


def _make_row(manifest: Manifest) -> dict[str, Any]:
    row = {name: getattr(manifest, name) for name in ("version", "created", "headweight", "restores")}
    if manifest.restores:
        return row | {name: manifest.counts.get(name) for name in _TOTALS}
    counts = {name: manifest.counts.get(name) for name in (*_TOTALS, *_WORK_COUNTS)}
    return row | counts | {"seconds": round(sum(manifest.timings.values()), 3)}
