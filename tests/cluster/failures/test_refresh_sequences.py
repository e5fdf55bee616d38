import random

import pytest

from headweight.spark.io.tables import MAX_SMALL_FILES
from headweight.spark.refresh import refresh
from headweight.store import Store
from headweight.tables import TABLES
from tests import reference
from tests.cluster.support import assert_holds, find_unreferenced_files, read_frequencies
from tests.spark.support import compute_local_tables, read_stored_tables, write_lines

pytestmark = pytest.mark.cluster
RUN_COUNT = 30


def test_thirty_refreshes_equal_a_rebuild_and_files_do_not_pile_up(spark, tmp_path):
    rng = random.Random(30)
    pool = reference.generate_corpus(60 + 8 * RUN_COUNT, seed=30)
    store = tmp_path / "store"
    rebuilt = tmp_path / "rebuilt"
    now = {article["id"]: article for article in pool[:60]}
    refresh(spark, write_lines(tmp_path / "first.jsonl", now.values()), str(store))
    on_disk = []
    for feed in range(RUN_COUNT):
        changed = pool[60 + 8 * feed :][:8]
        gone = []
        # Changes rewrite small files, which merges them. Only a run of plain additions lets them gather.
        if not 10 <= feed < 21:
            *edited, first, second = rng.sample(sorted(now), 5)
            changed += [now[article_id] | {"body": rng.choice(pool)["body"] + "qzz。"} for article_id in edited]
            gone = [first, second]
        refresh(spark, write_lines(tmp_path / "night.jsonl", changed), str(store), delete=gone)
        now = {article_id: article for article_id, article in now.items() if article_id not in gone} | {
            new["id"]: new for new in changed
        }
        assert_holds(store, now.values())
        assert not find_unreferenced_files(store)
        on_disk.append(sum(path.is_file() for path in store.rglob("*")))
    print("files on disk after each feed:", *on_disk)

    keep = 3
    files_per_run = int(spark.conf.get("spark.sql.shuffle.partitions"))
    tables_and_checksums = 2 * len(TABLES) * (MAX_SMALL_FILES + keep * files_per_run)
    assert max(on_disk) <= tables_and_checksums + keep + 1
    assert len(Store(store).list_manifests()) == keep

    refresh(spark, write_lines(tmp_path / "all.jsonl", now.values()), str(rebuilt))
    assert read_frequencies(store) == read_frequencies(rebuilt)
    assert read_stored_tables(store) != read_stored_tables(rebuilt)
    refresh(spark, [], str(store), rescore=True)
    assert read_stored_tables(store) == read_stored_tables(rebuilt) == compute_local_tables(list(now.values()))
