"""On a cluster, the executors check a store's files."""

import zlib
from pathlib import Path

import pytest

from headweight.spark.io import checksums
from headweight.spark.io.locations import open_store
from headweight.store import LocalFileSystem
from tests.store.support import publish_version

pytestmark = pytest.mark.spark


@pytest.fixture
def store(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(checksums, "_MIN_JOB_BYTES", 1)
    monkeypatch.setattr(checksums, "has_local_executors", lambda spark: False)
    return open_store(spark, str(tmp_path / "夜間 [1]{a,b}*?#%41"))


def test_the_driver_reads_no_file_to_record_checksums_or_to_find_a_flipped_bit(store, monkeypatch):
    monkeypatch.setattr(LocalFileSystem, "compute_crc32", None)
    manifest = publish_version(store, "a", "b")
    paths = list(map(Path, store.paths("summaries")))
    assert [file.crc32 for file in manifest.get_files("summaries")] == [zlib.crc32(path.read_bytes()) for path in paths]
    assert store.find_damage(manifest) == []
    content = paths[1].read_bytes()
    paths[1].write_bytes(content[:9] + bytes([content[9] ^ 1]) + content[10:])
    paths[0].unlink()
    assert [(damage.file.name, damage.cause) for damage in store.find_damage(manifest)] == [
        ("a.parquet", "is missing"),
        ("b.parquet", "does not match its checksum"),
    ]


def test_the_driver_checks_what_spark_skips_or_cannot_read(spark, store):
    manifest = publish_version(store, "a")
    with store.begin() as run:
        skipped = [run.write("summaries/_hidden", b"x"), run.write("summaries/empty", b"")]
        manifest.tables["summaries"] += skipped
        assert store.find_damage(manifest) == []
    assert checksums.compute_checksums_on_executors(spark, {f"{store.root}/gone.parquet": 9}) == {}
