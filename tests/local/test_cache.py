import logging
import threading
from concurrent.futures import ThreadPoolExecutor

from headweight.local import cache


def test_threads_build_an_index_once(tmp_path):
    built = []
    start = threading.Barrier(8)

    def build():
        built.append(True)
        threading.Event().wait(0.02)
        return "index"

    def load_index(_):
        start.wait()
        return cache.load_or_build_index(str(tmp_path), "run", "index", build)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(load_index, range(8))) == ["index"] * 8
    assert len(built) == 1


def test_threads_on_different_versions_each_get_their_own(tmp_path):
    def load_index(number):
        return cache.load_or_build_index(str(tmp_path), run := f"run {number % 2}", "index", lambda: run)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(load_index, range(40))) == ["run 0", "run 1"] * 20


def test_losing_the_race_to_save_an_index_is_no_fault(tmp_path, monkeypatch):
    warnings = []
    monkeypatch.setattr(logging.getLogger("headweight"), "warning", lambda *arguments: warnings.append(arguments))

    def build_after_another_process():
        return cache._load_or_build_on_disk(str(tmp_path), "run", "index", lambda: "first") and "second"

    assert cache._load_or_build_on_disk(str(tmp_path), "run", "index", build_after_another_process) == "second"
    assert cache._load_or_build_on_disk(str(tmp_path), "run", "index", lambda: "third") == "first"
    assert warnings == []
