import pytest

from headweight.store import Store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


@pytest.fixture
def quick_commits(monkeypatch):
    """Skip `fsync` and `current/`, for tests that commit hundreds of times."""
    monkeypatch.setattr("headweight.store.exports.current.update_current_link", lambda store: None)
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
