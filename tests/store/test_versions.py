import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headweight.base.errors import HeadweightError
from headweight.store import PUBLIC_TABLES, DataFile, Store
from headweight.store.paths import normalize_location, spark_path
from tests.store.support import (
    commit_files,
    list_files_on_disk,
    list_referenced_files,
    publish_version,
    read_article_ids,
    write_article_files,
)


def get_manifest_file(store, version):
    return Path(store.root, f"_headweight/versions/{version:06d}.json")


def test_versions_share_unchanged_files(store):
    first = publish_version(store, "a", "b")
    second = publish_version(store, "c", removed=["b"])
    assert (read_article_ids(store, 1), read_article_ids(store)) == (["a", "b"], ["a", "c"])
    assert second.tables["summaries"][0] == first.tables["summaries"][0]
    assert store.list_manifests() == [first, second]


def test_status_is_json_with_full_paths_of_the_public_tables(store):
    manifest = publish_version(store, "a")
    status = json.loads(json.dumps(store.status()))
    assert (status["version"], status["articles"], status["format"], status["tokenizer"]) == (1, 1, 3, "t1")
    assert (status["settings"], status["timings"]) == ({"text": {"stop_words": ["記者"]}}, {"total": 1.5})
    assert list(status["tables"]) == list(PUBLIC_TABLES)
    assert status["tables"]["summaries"] == [f"{store.root}/data/{manifest.run}/summaries/a.parquet"]
    assert Path(status["tables"]["summaries"][0]).stat().st_size == manifest.tables["summaries"][0].bytes


def test_a_moved_store_opens_by_path_and_by_uri(store, tmp_path):
    publish_version(store, "a")
    moved = shutil.move(store.root, tmp_path / "夜間 [1]*#?%41")
    assert read_article_ids(Store(moved)) == read_article_ids(Store(moved.as_uri())) == ["a"]


def test_an_unknown_column_is_named(store):
    publish_version(store, "a")
    with pytest.raises(HeadweightError, match="no column 'fitt'"):
        store.table("headlines", columns=["fitt"])


def test_locations_are_normalized_and_escaped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert normalize_location("news:2026/") == f"{tmp_path}/news:2026"
    assert normalize_location("file:/a/b%20c") == normalize_location("file://localhost/a/b c/") == "/a/b c"
    assert normalize_location("HDFS:/a/") == "hdfs:///a"
    assert spark_path("/a [1]/{b}*?") == r"file:///a \[1\]/\{b\}\*\?"


@pytest.mark.parametrize(
    ("location", "cause"), [("", "is empty"), ("file://tmp/x", "names the host"), ("viewfs://m/x", "through Spark")]
)
def test_an_unusable_location_is_explained(location, cause):
    with pytest.raises(HeadweightError, match=cause):
        Store(location)


def test_a_run_without_a_commit_leaves_nothing(store):
    with store.begin() as run:
        write_article_files(store, run, "a")
    assert list_files_on_disk(store.root) == set()
    with pytest.raises(HeadweightError, match="no version yet"):
        store.current()


def test_a_commit_keeps_its_tables_and_drops_its_scratch_even_if_the_job_then_fails(store):
    def run_job():
        with store.begin() as run:
            write_article_files(store, run, "x", table="scratch")
            commit_files(run, write_article_files(store, run, "a"))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_job()
    assert read_article_ids(store) == ["a"]
    assert list_files_on_disk(store.root) == list_referenced_files(store)


def test_a_commit_cannot_name_files_that_nothing_protects(store):
    with store.begin() as run:
        for files in write_article_files(store, run, "x", table="scratch"), [DataFile("data/elsewhere/a.parquet", 1)]:
            with pytest.raises(ValueError, match="belongs neither"):
                commit_files(run, files)


@pytest.mark.parametrize("name", ["notes.txt", ".hidden", "data/a.parquet"])
def test_a_foreign_directory_is_never_written_into(store, name):
    store.filesystem.write(f"{store.root}/{name}", b"mine")
    before = set(Path(store.root).rglob("*"))
    for action in lambda: publish_version(store, "a"), lambda: store.clean(1), store.rollback, store.current:
        with pytest.raises(HeadweightError, match="not a store"):
            action()
    assert set(Path(store.root).rglob("*")) == before


def test_a_file_given_as_the_store_is_left_alone(store):
    Path(store.root).write_text("mine")
    with pytest.raises(HeadweightError, match="Not a directory"):
        publish_version(store, "a")
    assert Path(store.root).read_text() == "mine"


def test_another_tokenizer_is_refused_with_the_recovery(store):
    manifest = publish_version(store, "a")
    manifest.require_tokenizer("t1")
    with pytest.raises(HeadweightError, match=r"t1.*t2.*same \[text\] settings, or build a new store"):
        manifest.require_tokenizer("t2")


def test_a_newer_format_is_refused_and_left_alone(store):
    publish_version(store, "a"), publish_version(store, "b")
    get_manifest_file(store, 2).write_text('{"format": 4}')
    before = list_files_on_disk(store.root)
    for action in store.current, store.rollback, lambda: store.clean(1), lambda: publish_version(store, "c"):
        with pytest.raises(HeadweightError, match="upgrade headweight"):
            action()
    assert list_files_on_disk(store.root) == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"t1", b"\xff"),
        lambda data: data.replace(b'"articles"', b'"other"'),
        lambda data: data.replace(b'"version": 2', b'"version": 1'),
        lambda data: data.replace(b'"data/', b'"data/../../'),
    ],
)
def test_a_damaged_manifest_is_an_error_that_a_rollback_gets_past(store, damage):
    publish_version(store, "a"), publish_version(store, "b")
    get_manifest_file(store, 2).write_bytes(damage(get_manifest_file(store, 2).read_bytes()))
    before = list_files_on_disk(store.root)
    for action in store.current, lambda: store.clean(1), lambda: publish_version(store, "c"):
        with pytest.raises(HeadweightError, match=r"000002\.json is damaged"):
            action()
    assert list_files_on_disk(store.root) == before
    store.rollback(), store.clean(2), publish_version(store, "c"), store.clean(2)
    assert read_article_ids(store) == ["a", "c"]
    assert list_files_on_disk(store.root) == list_referenced_files(store)


@pytest.mark.parametrize("version_count", [1, 2])
def test_a_store_that_lost_its_manifests_is_not_taken_for_an_empty_one(store, version_count):
    for number in range(version_count):
        publish_version(store, f"a{number}")
    shutil.rmtree(get_manifest_file(store, 1).parent)
    before = list_files_on_disk(store.root)
    for action in lambda: publish_version(store, "c"), lambda: store.clean(1):
        with pytest.raises(HeadweightError, match="is missing"):
            action()
    assert list_files_on_disk(store.root) == before


def test_repeated_rollbacks_go_further_back(store):
    publish_version(store, "a"), publish_version(store, "b"), publish_version(store, "c")
    assert (store.rollback().version, read_article_ids(store)) == (4, ["a", "b"])
    assert (store.rollback().version, read_article_ids(store)) == (5, ["a"])
    with pytest.raises(HeadweightError, match="no version before 1"):
        store.rollback()
    with pytest.raises(HeadweightError, match="no version 9: it keeps 1, 2, 3, 4, 5"):
        store.rollback(9)
    assert (store.rollback(3).restores, read_article_ids(store)) == (3, ["a", "b", "c"])


def test_files_and_directories_do_not_accumulate(store, quick_commits):
    sizes = []
    for number in range(30):
        publish_version(store, f"a{number}", f"b{number}", removed=[f"a{number - 1}", f"b{number - 3}"])
        store.clean(2)
        sizes.append(len(list(Path(store.root).rglob("*"))))
    assert len(set(sizes[5:])) == 1
    assert list_files_on_disk(store.root) == list_referenced_files(store)


def test_clean_up_deletes_only_what_the_store_made(store, tmp_path):
    first = publish_version(store, "a")
    foreign_files = {
        "notes.txt",
        "data/mine/x.parquet",
        "_headweight/runs/notes.permit",
        "_headweight/versions/1.json.bak",
    }
    for name in foreign_files:
        store.filesystem.write(f"{store.root}/{name}", b"mine")
    store.filesystem.write(f"{tmp_path}/outside/x", b"mine")
    Path(store.root, "data", first.run, "link").symlink_to(tmp_path / "outside")
    publish_version(store, "b", removed=["a"])
    assert store.clean(1) == [1]
    assert list_files_on_disk(store.root) == list_referenced_files(store) | foreign_files
    assert list_files_on_disk(tmp_path / "outside") == {"x"}
    with pytest.raises(HeadweightError, match="keep must be at least 1, got 0"):
        store.clean(0)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from(["add", "replace", "rollback", "clean"]), st.integers(1, 3)), max_size=10))
def test_any_history_matches_a_model(tmp_path_factory, steps):
    store = Store(tmp_path_factory.mktemp("model"))
    publish_version(store, "a")
    model = {1: ["a"]}
    for kind, size in steps:
        last = max(model)
        recent = sorted(model)[-size:]
        if kind == "clean":
            store.clean(size)
            model = {version: model[version] for version in recent}
        elif kind == "rollback":
            store.rollback(recent[0])
            model[last + 1] = model[recent[0]]
        else:
            removed = model[last][:size] if kind == "replace" else []
            publish_version(store, f"n{last}", removed=removed)
            model[last + 1] = sorted([*model[last][len(removed) :], f"n{last}"])
    assert {manifest.version: read_article_ids(store, manifest.version) for manifest in store.list_manifests()} == model
    assert list_files_on_disk(store.root) == list_referenced_files(store)


def test_importing_the_store_loads_nothing_heavy():
    code = "import sys, headweight.store; print(*{'pyspark', 'pyarrow', 'numpy'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"
