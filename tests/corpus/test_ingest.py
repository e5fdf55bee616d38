"""Which revision a store ends with. These are a refresh's decisions, without Spark around them."""

import random
from collections import Counter

import pyarrow as pa
import pytest

from headweight.base.settings import InputSettings
from headweight.corpus.ingest import IngestOptions, compare_with_ledger
from headweight.corpus.ledger import LEDGER, HoldReason
from headweight.readers import RECORDS, convert_to_records
from tests.corpus.support import generate_feeds, get_last_revisions

NOW = 1_800_000_000_000_000  # January 2027
CARRIED = pa.schema(field.with_type(pa.int64()) if pa.types.is_timestamp(field.type) else field for field in RECORDS)


class Archive:
    def __init__(self):
        self.ledger = {}
        self.bodies = {}

    def ingest_feed(self, *rows, delete=(), restore=False):
        records = pa.Table.from_batches(convert_to_records(list(rows), InputSettings(keep=("desk",))), RECORDS).cast(
            CARRIED
        )
        records = pa.concat_tables(
            [records, pa.Table.from_pylist([{"id": article_id} for article_id in delete], CARRIED)]
        )
        entries = pa.array(map(self.ledger.get, records["id"].to_pylist()), pa.struct(LEDGER))
        changed, receipt = compare_with_ledger(records.append_column("entry", entries), IngestOptions(NOW, restore))
        self.ledger |= {entry["id"]: entry for entry in receipt["entries"]}
        for article_id, change in receipt["changes"]:
            if change != "noted":
                del self.bodies[article_id]
        assert not self.bodies.keys() & changed["id"].to_pylist()
        self.bodies |= {row["id"]: row["body"] for row in changed.to_pylist()}
        self.unmatched_ids = [article_id for (article_id,) in receipt["unmatched"]]
        self.counts = +Counter(dict(receipt["counts"]))
        return dict(receipt["held_back"])

    def get_desk(self, article_id):
        return dict(self.ledger[article_id]["kept"] or ()).get("desk")


def make_article(body, updated=None, **more):
    return {"id": "a", "headline": "見出し", "body": body, "updated": updated, **more}


def make_withdrawal(updated=None):
    return {"id": "a", "pubstatus": "canceled", "updated": updated}


@pytest.mark.parametrize(
    ("feeds", "body", "held"),
    [
        ([make_article("旧"), make_article("新")], "新", None),
        ([make_article("旧"), make_article("新"), make_article("旧")], "新", HoldReason.REPLACED),
        ([make_article("旧"), make_article("中"), make_article("新"), make_article("旧")], "新", HoldReason.REPLACED),
        ([make_article("新", "2024-01-02"), make_article("旧", "2024-01-01")], "新", HoldReason.OLDER),
        ([make_article("新", "2024-01-02"), make_article("旧")], "新", HoldReason.UNDATED),
        ([make_article("旧"), make_article("新", "2024-01-02")], "新", None),
        ([make_article("旧", "2024-01-01"), make_article("新", "2024-01-01")], "新", None),
        (
            [make_article("旧", "2024-01-01"), make_article("新", "2024-01-01"), make_article("旧", "2024-01-01")],
            "新",
            HoldReason.REPLACED,
        ),
        (
            [make_article("旧", "2024-01-01"), make_article("新", "2024-01-02"), make_article("旧", "2024-01-03")],
            "旧",
            None,
        ),
        ([make_article("旧"), make_article("新"), make_article("旧", "2024-01-01")], "新", HoldReason.REPLACED),
        ([make_article("旧"), make_article("新"), make_article("旧", "2028-01-01")], "旧", None),
        (
            [make_article("同", "2024-01-01"), make_article("同", "2024-01-03"), make_article("別", "2024-01-02")],
            "同",
            HoldReason.OLDER,
        ),
        ([make_article("旧"), make_withdrawal()], None, None),
        ([make_article("旧"), make_withdrawal(), make_article("旧")], None, HoldReason.DELETED),
        ([make_article("旧"), make_withdrawal(), make_article("新", "2024-01-01")], None, HoldReason.DELETED),
        ([make_withdrawal("2024-01-02"), make_article("旧", "2024-01-02")], None, HoldReason.DELETED),
        ([make_withdrawal("2024-01-02"), make_article("新", "2024-01-03")], "新", None),
        ([make_article("新", "2024-01-03"), make_withdrawal("2024-01-02")], "新", HoldReason.WITHDRAWAL),
    ],
)
def test_the_last_feed_wins_or_is_held_back(feeds, body, held):
    archive = Archive()
    *_, last = (archive.ingest_feed(row) for row in feeds)
    assert (archive.bodies.get("a"), last.get("a")) == (body, held)
    assert archive.counts["held_back"] == bool(held)


def test_a_deleted_id_is_remembered_without_its_text_until_it_is_updated_later():
    archive = Archive()
    archive.ingest_feed(make_article("秘密", "2024-01-01", desk="社会部"))
    archive.ingest_feed(make_article("秘密", "2024-01-01"), delete=["a", "never stored"])
    assert not any(word in repr(archive.ledger) for word in ("秘密", "見出し", "社会部"))
    held = archive.ingest_feed(make_article("秘密", "2026-12-31"), {"id": "never stored", "body": "雨"})
    assert held == {"a": HoldReason.DELETED, "never stored": HoldReason.DELETED}
    archive.ingest_feed(delete=["a"])
    assert not archive.counts["entries"]
    archive.ingest_feed(make_article("再掲", "2027-06-01"))
    assert (archive.bodies, archive.counts["added"]) == ({"a": "再掲"}, 1)


def test_an_order_to_delete_is_later_than_any_revision_or_withdrawal_so_far():
    archive = Archive()
    archive.ingest_feed(make_article("未来", "2030-01-01"), make_withdrawal("2024-01-01") | {"id": "b"})
    archive.ingest_feed(delete=["a", "b"])
    assert archive.ingest_feed(make_article("未来", "2030-01-01"), make_article("雨", "2025-01-01", id="b")).keys() == {
        "a",
        "b",
    }


@pytest.mark.parametrize("second", [make_article("新"), make_article("新", "2024-01-02"), make_withdrawal()])
def test_restoring_takes_the_input_as_it_is(second):
    archive = Archive()
    archive.ingest_feed(make_article("旧")), archive.ingest_feed(second)
    assert archive.ingest_feed(make_article("旧"), restore=True) == {}
    assert archive.bodies == {"a": "旧"}
    assert archive.ingest_feed(make_article("旧")) == {}


@pytest.mark.parametrize(("first", "second"), ["甲乙", "乙甲"])
def test_a_directory_with_an_article_and_its_correction_gives_the_correction_and_then_stays(first, second):
    archive = Archive()
    archive.ingest_feed(make_article(first))
    for changes in (1, 0):
        archive.ingest_feed(make_article(first), make_article(second))
        assert archive.bodies == {"a": second}
        assert [archive.counts[name] for name in ("read", "superseded", "entries")] == [2, 1, changes]


def test_the_same_conflict_twice_has_the_same_winner():
    archive = Archive()
    archive.ingest_feed(make_article("甲"), make_article("乙"))
    before = dict(archive.bodies)
    archive.ingest_feed(make_article("甲"), make_article("乙"))
    assert archive.bodies == before


def test_a_kept_value_is_corrected_like_the_text_and_outlasts_a_feed_without_it():
    archive = Archive()
    archive.ingest_feed(make_article("雨", desk="社会"))
    archive.ingest_feed(make_article("雨", desk="経済"))
    assert (archive.get_desk("a"), archive.counts["replaced"]) == ("経済", 1)
    assert archive.ingest_feed(make_article("雨", desk="社会")) == {"a": HoldReason.REPLACED}
    archive.ingest_feed(make_article("雨"))
    assert (archive.get_desk("a"), archive.counts["unchanged"]) == ("経済", 1)


@pytest.mark.parametrize("seed", range(40))
def test_dated_refreshes_end_the_same_in_any_order_and_however_often(seed):
    rng = random.Random(seed)
    feeds = generate_feeds(rng, 6)
    expected = get_last_revisions(feeds)
    for _ in range(3):
        archive = Archive()
        for feed in rng.sample(feeds + rng.choices(feeds, k=4), len(feeds) + 4):
            archive.ingest_feed(*feed)
        assert archive.bodies == {article_id: row["body"] for article_id, row in expected.items()}
        assert {article_id: archive.get_desk(article_id) for article_id in expected} == {
            article_id: row["desk"] for article_id, row in expected.items()
        }


def test_only_the_deleted_ids_that_never_had_an_article_are_unmatched():
    archive = Archive()
    archive.ingest_feed(make_article("雨"))
    for _ in range(2):
        archive.ingest_feed(make_article("雪", id="same run"), delete=["a", "mistyped", "same run"])
        assert archive.unmatched_ids == ["mistyped"]
