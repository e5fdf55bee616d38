"""Failures and concurrent runs, injected before each file operation in turn."""

import errno
import shutil
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from headweight.base.errors import HeadweightError
from headweight.store import LocalFileSystem, Store, leases
from tests.store.support import (
    HookedFileSystem,
    commit_files,
    expire_leases,
    list_files_on_disk,
    list_referenced_files,
    make_interrupting_filesystem,
    publish_version,
    read_article_ids,
    write_article_files,
)

pytestmark = pytest.mark.usefixtures("quick_commits")


class KilledError(BaseException):
    pass


def iter_outcomes(store, make_filesystem, action):
    """Repeat the action on a fresh copy of the store, one step later each time. Yields whether it succeeded."""
    root = Path(store.root)
    root.mkdir(exist_ok=True)
    original = shutil.copytree(root, root.with_name("original"))
    for step in count(1):
        shutil.rmtree(root)
        shutil.copytree(original, root)
        files = make_filesystem(step)
        succeeded = False
        with suppress(HeadweightError, KilledError, OSError):
            action(Store(root, files))
            succeeded = True
        if files.step_count < step:
            assert succeeded
            return
        yield succeeded


def make_killed_filesystem(at):
    def hook(step, operation, *arguments):
        if step == at and operation == "write":
            LocalFileSystem().write(arguments[0], arguments[1][: len(arguments[1]) // 2])
        if step >= at:
            raise KilledError

    return HookedFileSystem(hook)


def make_full_filesystem(at):
    def hook(step, operation, *arguments):
        if step >= at and operation == "write":
            LocalFileSystem().write(arguments[0], b"")
        if step >= at and operation in ("write", "sync", "publish"):
            raise OSError(errno.ENOSPC, "No space left on device")

    return HookedFileSystem(hook)


def make_timing_out_filesystem(at):
    """The operation takes effect, and then the connection drops for two requests."""

    def hook(step, operation, *arguments):
        if step == at:
            getattr(LocalFileSystem(), operation)(*arguments)
        if step in (at, at + 1):
            raise TimeoutError("timed out")

    return HookedFileSystem(hook)


def assert_no_stray_files(store):
    expire_leases(store.root)
    store.clean(1)
    assert list_files_on_disk(store.root) == list_referenced_files(store)
    assert len(store.list_manifests()) == 1


@pytest.mark.parametrize("fault", [make_killed_filesystem, make_full_filesystem, make_timing_out_filesystem])
@pytest.mark.parametrize("before", [[], ["a", "b"]], ids=["creating", "refreshing"])
def test_a_fault_at_any_step_leaves_a_whole_version_and_the_next_run_works(store, fault, before):
    for article in before:
        publish_version(store, article)
    after = [*before[1:], "c"]
    seen = set()
    for succeeded in iter_outcomes(
        store, fault, lambda faulty: (publish_version(faulty, "c", removed=["a"]), faulty.clean(1))
    ):
        publish_version(store, "d")
        stored_ids = read_article_ids(store)[:-1]
        assert stored_ids == after if succeeded else stored_ids in (before, after)
        assert_no_stray_files(store)
        assert read_article_ids(store) == [*stored_ids, "d"]
        seen.add(tuple(stored_ids))
    assert seen == {tuple(before), tuple(after)}


def test_a_full_disk_is_one_clear_line(store):
    with pytest.raises(HeadweightError, match=r"^cannot write to .*No space left on device$"):
        publish_version(Store(store.root, make_full_filesystem(1)), "a")


@pytest.mark.parametrize("expired", [False, True], ids=["alive", "expired"])
@pytest.mark.parametrize("before", [[], ["a"]], ids=["creating", "refreshing"])
def test_a_run_overtaken_at_any_step_commits_whole_or_not_at_all(store, before, expired):
    for article in before:
        publish_version(store, article)

    def run_competitors():
        if expired:
            expire_leases(store.root)
        publish_version(store, "x"), publish_version(store, "y"), store.clean(1)

    outcomes = set()
    for succeeded in iter_outcomes(
        store, lambda at: make_interrupting_filesystem(at, run_competitors), lambda slow: publish_version(slow, "b")
    ):
        outcomes.add(succeeded)
        if succeeded or not expired:  # A run that stalls just after publishing may not learn that it did.
            assert read_article_ids(store) == [*before, *["b"] * succeeded, "x", "y"]
        for manifest in store.list_manifests():
            assert "b" in read_article_ids(store) or "b" not in read_article_ids(store, manifest.version)
        assert_no_stray_files(store)
    assert outcomes == {True, False}


def test_a_clean_up_at_any_step_does_not_disturb_a_run(store):
    publish_version(store, "a"), publish_version(store, "b")
    for succeeded in iter_outcomes(
        store, lambda at: make_interrupting_filesystem(at, lambda: store.clean(1)), lambda s: publish_version(s, "c")
    ):
        assert succeeded
        assert read_article_ids(store) == ["a", "b", "c"]


def test_a_run_at_any_step_of_a_clean_up_or_a_read_loses_nothing(store):
    publish_version(store, "a"), publish_version(store, "b")

    def run_competitor():
        publish_version(store, "c"), store.clean(1)

    for succeeded in iter_outcomes(
        store, lambda at: make_interrupting_filesystem(at, run_competitor), lambda s: (s.clean(1), s.status())
    ):
        assert succeeded
        assert read_article_ids(store) == ["a", "b", "c"]


def test_a_rollback_and_a_clean_up_may_interleave_in_any_way(store):
    publish_version(store, "a"), publish_version(store, "b", removed=["a"])
    outcomes = set()
    for succeeded in iter_outcomes(
        store, lambda at: make_interrupting_filesystem(at, lambda: store.clean(1)), lambda s: s.rollback(1)
    ):
        assert read_article_ids(store) == (["a"] if succeeded else ["b"])
        outcomes.add(succeeded)
    assert outcomes == {True, False}


def test_a_rollback_keeps_its_files_though_its_manifest_is_removed_before_it_commits(store):
    publish_version(store, "a"), publish_version(store, "b", removed=["a"])

    def finish_clean_up(step, operation, *_):
        if operation == "publish":  # A clean-up that chose version 1 before the rollback began carries on.
            Path(store.root, "_headweight/versions/000001.json").unlink()
            store.clean(1)

    Store(store.root, HookedFileSystem(finish_clean_up)).rollback(1)
    assert read_article_ids(store) == ["a"]


def test_a_run_that_loses_the_race_keeps_its_base_and_files_and_cannot_take_a_cleaned_number(store):
    publish_version(store, "a")
    with store.begin() as slow:
        files = write_article_files(store, slow, "b")
        publish_version(store, "x", removed=["a"]), publish_version(store, "y"), publish_version(store, "z")
        assert store.clean(1) == [3]
        assert (read_article_ids(store, 1), slow.list_written_files("summaries")) == (["a"], files)
        with pytest.raises(HeadweightError, match="another run published version 2"):
            commit_files(slow, files)
    assert store.clean(1) == [1, 2]
    assert list_files_on_disk(store.root) == list_referenced_files(store)


def test_heartbeats_keep_a_long_run_but_do_not_revive_a_revoked_one(store, monkeypatch):
    monkeypatch.setattr(leases, "HEARTBEAT_SECONDS", 0.005)

    def wait_for_heartbeat(run):
        beat = Path(store.root, f"_headweight/runs/{run.id}.heartbeat")
        expire_leases(store.root)
        deadline = time.time() + 10
        while not (beat.exists() and beat.stat().st_mtime > deadline - 20):
            assert time.time() < deadline
            time.sleep(0.005)

    with store.begin() as run:
        files = write_article_files(store, run, "a")
        wait_for_heartbeat(run)
        store.clean(1)
        assert run.list_written_files("summaries") == files
        with monkeypatch.context() as later:
            later.setattr(leases, "EXPIRY_SECONDS", -1)
            store.clean(1)
        wait_for_heartbeat(run)
        with pytest.raises(HeadweightError, match="heartbeat timeout 600 s"):
            commit_files(run, files)
    assert list_files_on_disk(store.root) == set()
