import errno
import random
import re
from pathlib import Path

import pytest

from headweight import HeadweightError, Store
from tests.store.support import HookedFileSystem, flip_bit, publish_version, read_article_ids


@pytest.mark.parametrize(
    ("damage", "cause"),
    [(Path.unlink, "is missing"), (lambda path: path.write_bytes(path.read_bytes()[:10]), "has 10 bytes instead of")],
)
def test_a_missing_or_short_file_is_named_with_its_recovery(store, damage, cause):
    publish_version(store, "a"), publish_version(store, "b")
    damage(Path(path := store.paths("summaries")[1]))
    for action in store.status, lambda: read_article_ids(store), lambda: store.clean(1), lambda: store.rollback(2):
        with pytest.raises(HeadweightError, match=f"^{re.escape(path)} {cause}.*--rescore"):
            action()
    store.rollback()
    assert read_article_ids(store) == ["a"]
    assert store.status(verify=True)["version"] == 3


@pytest.mark.parametrize(
    ("error_number", "message"),
    [(errno.EIO, r"a\.parquet cannot be read.*--rescore"), (errno.EACCES, "^cannot (check|read)")],
)
def test_a_bad_sector_is_damage_but_a_refusal_is_not(store, error_number, message):
    def fail(step, operation, path):
        if path.endswith(".parquet"):
            raise OSError(error_number, "no")

    publish_version(store, "a")
    failing = Store(store.root, HookedFileSystem(fail))
    for action in lambda: failing.status(verify=True), lambda: read_article_ids(failing):
        with pytest.raises(HeadweightError, match=message):
            action()


def test_every_flipped_bit_is_found(store):
    publish_version(store, "a")
    (path,) = store.paths("summaries")
    for bit_index in random.Random(1).sample(range(8 * Path(path).stat().st_size), 100):
        flip_bit(path, bit_index)
        for action in lambda: store.status(verify=True), lambda: read_article_ids(store):
            with pytest.raises(HeadweightError, match=r"a\.parquet does not match its checksum"):
                action()
        flip_bit(path, bit_index)
    assert read_article_ids(store) == ["a"]
