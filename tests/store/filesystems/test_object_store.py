"""Two writers publish one target, with the second one acting before each operation of the first in turn."""

import itertools
import os
from contextlib import suppress
from pathlib import Path

import pytest

from headweight.store import LocalFileSystem
from headweight.store.filesystems.object_store import EXPIRY_SECONDS, publish_object
from tests.store.support import make_interrupting_filesystem


def make_put(filesystem, server):
    """Return the conditional PUT of a client whose server `honours`, `ignores` or `rejects` the condition."""

    def put_if_absent(path, data):
        filesystem.sync(str(Path(path).parent))  # A step, at which the other writer can act.
        if server == "rejects":
            raise OSError("501 Not Implemented")
        with Path(path).open("xb" if server == "honours" else "wb") as file:
            file.write(data)

    return None if server == "unsent" else put_if_absent


def try_publish(filesystem, directory, name, server):
    """Return whether the writer `name` reads its content back from the target."""
    staged, target = f"{directory}/runs/{name}.staged", f"{directory}/target"
    filesystem.write(staged, name.encode())
    with suppress(FileExistsError, BlockingIOError):
        publish_object(filesystem, staged, target, make_put(filesystem, server))
    is_winner = Path(target).exists() and filesystem.read(target) == name.encode()
    filesystem.delete(staged)
    return is_winner


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("honours", "honours"),
        ("ignores", "ignores"),
        ("rejects", "rejects"),
        ("honours", "unsent"),
        ("unsent", "honours"),
    ],
)
def test_exactly_one_writer_wins_and_its_content_stays(tmp_path, first, second):
    all_winners = set()
    for step in itertools.count(1):
        directory = tmp_path / str(step)
        results = {}

        def interrupt(directory=directory, results=results):
            results["b"] = try_publish(LocalFileSystem(), directory, "b", second)

        results["a"] = try_publish(make_interrupting_filesystem(step, interrupt), directory, "a", first)
        if "b" not in results:
            break
        (winner,) = (name for name, has_won in results.items() if has_won)
        assert (directory / "target").read_text() == winner
        assert list((directory / "runs").iterdir()) == []
        all_winners.add(winner)
    assert all_winners == {"a", "b"}


@pytest.mark.parametrize(("age", "expected"), [(0, False), (EXPIRY_SECONDS + 5, True)])
def test_a_crashed_writer_blocks_others_until_it_expires_by_the_server_s_clock(tmp_path, monkeypatch, age, expected):
    LocalFileSystem().write(crashed := f"{tmp_path}/runs/crashed.staged", b"")
    modified = Path(crashed).stat().st_mtime - age
    os.utime(crashed, (modified, modified))
    monkeypatch.setattr("time.time", lambda: modified + 100 * EXPIRY_SECONDS)
    assert try_publish(LocalFileSystem(), tmp_path, "a", "ignores") == expected
