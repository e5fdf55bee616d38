"""A minimal job that needs no Spark, and a file system that calls a hook before each operation."""

import os
import shutil
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from headweight.store import LocalFileSystem, Store
from headweight.store.leases import EXPIRY_SECONDS


def write_article_files(store, run, *article_ids, table="summaries"):
    """Write a one-row file for each id, and return all of the run's files of `table`."""
    for article_id in article_ids:
        pq.write_table(pa.table({"id": [article_id]}), sink := pa.BufferOutputStream())
        store.filesystem.write(f"{run.get_path(table)}/{article_id}.parquet", sink.getvalue().to_pybytes())
    return run.list_written_files(table)


def commit_files(run, files):
    return run.commit(
        tokenizer="t1",
        settings={"text": {"stop_words": ["記者"]}},
        counts={"articles": len(files)},
        timings={"total": 1.5},
        tables={"summaries": files, "blocks": [], "ledger": []},
    )


def publish_version(store, *added, removed=()):
    """Commit a version with the ids `added` and without those `removed`. The exports are not updated."""
    with store.begin() as run:
        old = run.base.tables["summaries"] if run.base else []
        kept = [file for file in old if Path(file.path).stem not in removed]
        return commit_files(run, kept + write_article_files(store, run, *added))


def copy_store(source, directory):
    return Store(shutil.copytree(source, directory / "copy", symlinks=True))


def flip_bit(path, bit_index):
    data = bytearray(Path(path).read_bytes())
    data[bit_index // 8] ^= 1 << bit_index % 8
    Path(path).write_bytes(data)


def read_article_ids(store, version=None):
    return sorted(store.table("summaries", version, ["id"])["id"].to_pylist())


def list_files_on_disk(root):
    """Return the relative paths of the files below `root`, except the exports and the `published` marker."""
    found = {str(path.relative_to(root)) for path in Path(root).rglob("*") if path.is_file()}
    excluded = ("_headweight/published", "_headweight/current", "current", "delta")
    return {path for path in found if not path.startswith(excluded)}


def list_referenced_files(store):
    """Return the relative paths of the kept manifests and of their files."""
    manifests = store.list_manifests()
    paths = {f"_headweight/versions/{manifest.version:06d}.json" for manifest in manifests}
    return paths.union(*(manifest.file_paths for manifest in manifests))


def expire_leases(root):
    expired = time.time() - EXPIRY_SECONDS - 1
    for path in Path(root).glob("_headweight/runs/*"):
        os.utime(path, (expired, expired))


class HookedFileSystem:
    """A local file system that calls `hook(step, operation, *arguments)` before each operation."""

    def __init__(self, hook):
        self.hook = hook
        self.step_count = 0

    def __getattr__(self, operation):
        def call(*arguments):
            self.step_count += 1
            self.hook(self.step_count, operation, *arguments)
            return getattr(LocalFileSystem(), operation)(*arguments)

        return call


def make_interrupting_filesystem(step_number, action):
    """Return a file system that calls `action` just before its operation number `step_number`."""
    return HookedFileSystem(lambda step, *_: step == step_number and action())
