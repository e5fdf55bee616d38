import errno
import fcntl
import shutil
from datetime import timedelta
from pathlib import Path

import pandas as pd
import pytest

from headweight import HeadweightError, Store
from tests.store.support import list_files_on_disk, list_referenced_files, publish_version


def read_current_ids(store):
    return sorted(pd.read_parquet(Path(store.root, "current/summaries"))["id"])


@pytest.fixture
def store(store):
    publish_version(store, "a")
    store.update_exports()
    return store


def test_it_follows_commits_and_rollbacks_and_keeps_no_cleaned_version(store):
    publish_version(store, "b", removed=["a"]), store.update_exports()
    assert read_current_ids(store) == ["b"]
    store.rollback()
    assert read_current_ids(store) == ["a"]
    store.clean(1)
    assert list(Path(store.root).glob("_headweight/current/*-*")) == [Path(store.root, "current").resolve()]


@pytest.mark.parametrize("symlinks", [True, False])
def test_a_copy_of_the_store_has_an_independent_link(store, tmp_path, symlinks):
    copy = Store(shutil.copytree(store.root, tmp_path / "copy", symlinks=symlinks))
    copy.status(verify=True)
    publish_version(copy, "b"), copy.update_exports()
    assert (read_current_ids(store), read_current_ids(copy)) == (["a"], ["a", "b"])


def test_a_user_s_directory_of_that_name_is_kept_and_reported(store):
    Path(store.root, "current").unlink()
    store.filesystem.write(f"{store.root}/current/notes.txt", b"mine")
    with pytest.raises(HeadweightError, match=r"current \(headweight did not create it"):
        store.clean(1)
    assert [path.name for path in Path(store.root, "current").iterdir()] == ["notes.txt"]


def test_a_missing_file_fails_status_and_clean_restores_it(store):
    publish_version(store, "b"), store.update_exports()
    next(Path(store.root, "current/summaries").iterdir()).unlink()
    with pytest.raises(HeadweightError, match=r"current/summaries/.* is missing.*headweight clean"):
        store.status()
    store.clean(1)
    assert read_current_ids(store) == ["a", "b"]


def test_a_failed_update_fails_every_command_until_one_catches_up(store, monkeypatch):
    def deny_access(*_):
        raise OSError(errno.EACCES, "Permission denied")

    publish_version(store, "b", removed=["a"])
    with monkeypatch.context() as patch:
        patch.setattr(Path, "symlink_to", deny_access)
        for action in store.update_exports, lambda: store.rollback(2), lambda: store.clean(1):
            with pytest.raises(HeadweightError, match=r"is published, but .*/current \(.*Permission denied"):
                action()
    assert read_current_ids(store) == ["a"]
    assert list_files_on_disk(store.root) == list_referenced_files(store)
    with pytest.raises(HeadweightError, match="current does not show version 3"):
        store.status(verify=True)
    store.clean(1)
    assert read_current_ids(store) == ["b"]
    assert store.status(verify=True)["version"] == 3
    assert len(list(Path(store.root).glob("_headweight/current/*-*"))) == 1


def test_status_without_verify_reports_a_stale_link_after_the_grace_period(store, monkeypatch):
    publish_version(store, "b")
    assert store.status()["version"] == 2
    monkeypatch.setattr("headweight.store.versions._EXPORT_GRACE_PERIOD", timedelta(0))
    with pytest.raises(HeadweightError, match="current does not show version 2"):
        store.status()


def test_a_lock_that_is_never_released_fails_the_update(store, monkeypatch):
    monkeypatch.setattr("headweight.store.exports.current.LOCK_TIMEOUT_SECONDS", 0.05)
    publish_version(store, "b")
    with Path(store.root, "_headweight/current/lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(HeadweightError, match="another process has held"):
            store.clean(1)
