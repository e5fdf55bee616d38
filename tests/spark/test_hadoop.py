import shutil

import pytest

from headweight.base.errors import HeadweightError
from headweight.store import Store, spark_path
from tests.store.support import (
    commit_files,
    expire_leases,
    list_files_on_disk,
    list_referenced_files,
    publish_version,
    read_article_ids,
    write_article_files,
)

pytestmark = [pytest.mark.spark, pytest.mark.classic]

SPECIAL_NAME = "夜間 [1]{a,b}*?#%41"


@pytest.fixture(scope="module")
def mount(spark, tmp_path_factory):
    """The directory behind viewfs://stores/mount."""
    directory = tmp_path_factory.mktemp("mount")
    spark.sparkContext._jsc.hadoopConfiguration().set("fs.viewfs.mounttable.stores.link./mount", directory.as_uri())
    return directory


@pytest.fixture
def files(spark, mount):
    from headweight.spark.hadoop import HadoopFiles

    return HadoopFiles(spark)


@pytest.fixture
def remote(files, monkeypatch):
    """Sends every operation through the JVM, as for a file system that is not on a local disk."""
    monkeypatch.setattr(files, "_get_local_path", lambda path: None)
    return files


@pytest.mark.parametrize("scheme", ["file", "viewfs"])
def test_spark_writes_and_reads_a_store_whose_path_has_special_characters(spark, files, mount, scheme):
    directory = mount / scheme / SPECIAL_NAME
    store = Store(directory.as_uri() if scheme == "file" else f"viewfs://stores/mount/viewfs/{SPECIAL_NAME}", files)
    with store.begin() as run:
        spark.range(0, 4, 1, 2).write.parquet(run.get_uri("summaries"))
        assert spark.read.parquet(spark_path(run.get_uri("summaries"))).count() == 4
        first, _ = run.list_written_files("summaries")
        commit_files(run, [first])
    store.clean(1)
    assert [row.id for row in spark.read.parquet(*map(spark_path, store.paths("summaries"))).collect()] == [0, 1]
    assert read_article_ids(store) == read_article_ids(Store(directory)) == ["0", "1"]
    assert list_files_on_disk(directory) == list_referenced_files(store)


def test_a_commit_through_a_mount_never_replaces_a_concurrent_one(files, mount):
    store = Store("viewfs://stores/mount/race", files)
    with store.begin() as slow:
        publish_version(Store(mount / "race"), "a")
        with pytest.raises(HeadweightError, match="another run published"):
            commit_files(slow, write_article_files(store, slow, "b"))
    assert read_article_ids(store) == ["a"]


def test_the_calls_made_to_a_remote_file_system_commit_and_clean(remote, mount):
    store = Store("viewfs://stores/mount/remote", remote)
    publish_version(store, "a"), publish_version(store, "b", removed=["a"])
    assert store.clean(1) == [1]
    assert read_article_ids(store) == ["b"]
    assert {
        path for path in list_files_on_disk(mount / "remote") if not path.endswith(".crc")
    } == list_referenced_files(store)
    with pytest.raises(HeadweightError, match="no version 1"):
        store.get_manifest(1)


@pytest.mark.parametrize(("name", "is_kept"), [("uploaded", False), ("foreign", True)])
def test_a_store_uploaded_from_a_disk_loses_its_copy_of_current(remote, mount, tmp_path, name, is_kept):
    publish_version(store := Store(tmp_path), "a"), store.update_exports()
    shutil.copytree(store.root, mount / name)
    if is_kept:
        (mount / name / "current/_headweight.json").unlink()
    uploaded = Store(f"viewfs://stores/mount/{name}", remote)
    publish_version(uploaded, "b"), uploaded.clean(1)
    assert (mount / name / "current/summaries").exists() == (mount / name / "current").exists() == is_kept
    assert not (mount / name / "_headweight/current").exists()
    assert read_article_ids(uploaded) == ["a", "b"]


@pytest.mark.parametrize("object_stores", [{"file"}, set()], ids=["object store", "unknown scheme"])
def test_without_an_atomic_operation_a_commit_yields_to_one_in_progress(remote, tmp_path, monkeypatch, object_stores):
    monkeypatch.setattr("headweight.spark.hadoop.OBJECT_STORES", object_stores)
    runs = f"file://{tmp_path}/_headweight/runs"
    target = f"file://{tmp_path}/_headweight/versions/1.json"
    remote.write(f"{runs}/a.staged", b"a"), remote.write(f"{runs}/b.staged", b"b")
    with pytest.raises(BlockingIOError, match="another run is committing"):
        remote.publish(f"{runs}/b.staged", target)
    remote.publish(f"{runs}/a.staged", target)
    expire_leases(tmp_path)
    remote.write(f"{runs}/c.staged", b"c")
    remote.publish(f"{runs}/c.staged", target)
    assert remote.read(target) == b"a"


@pytest.mark.parametrize(
    ("location", "cause"), [("nosuch://x/y", "No FileSystem for scheme"), ("viewfs://stores/unmounted/x", "unmounted")]
)
def test_hadoop_s_errors_are_one_line(files, location, cause):
    with pytest.raises(HeadweightError, match=rf"^cannot write to [^\n]*{cause}[^\n]*$"):
        publish_version(Store(location, files), "a")
