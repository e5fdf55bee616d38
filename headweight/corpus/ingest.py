"""Deduplicates one partition of the input and compares it with the ledger, so that only changes are tokenized."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from headweight.base.grouping import iter_complete_groups
from headweight.corpus.analyze import BLOCK_BYTES, analyze_block, split_into_blocks
from headweight.corpus.blocks import BLOCKS, pack_block
from headweight.corpus.ledger import (
    FROM_ARTICLES,
    LEDGER,
    HoldReason,
    LedgerEntry,
    apply_revision,
    apply_withdrawal,
    find_outdated_digests,
    to_ledger_rows,
)
from headweight.readers import ARTICLES, RECORDS, REJECTS, ReadCounts
from headweight.readers.deduplication import deduplicate_records
from headweight.readers.schema import DERIVED_ID_CHARS, WITHDRAWALS, Status
from headweight.text.lexicon import Lexicon
from headweight.text.tagger import get_tagger

HELD_BACK = pa.schema({"id": pa.string(), "cause": pa.string()})
# What happened to an id that the ledger already had: its article was replaced or deleted, or only its entry changed.
CHANGES = pa.schema({"id": pa.string(), "change": pa.string()})
# For each file, the number of its articles that are new or changed, that have a headline, and that are new with no id.
FILES = pa.schema({"file": pa.string(), "changed": pa.int64(), "headlines": pa.int64(), "no_id": pa.int64()})
_IDS = pa.schema({"id": pa.string()})
RECEIPT_LISTS = {
    "entries": LEDGER,  # the new and changed ledger entries
    "changes": CHANGES,
    "held_back": HELD_BACK,
    "files": FILES,
    "rejects": REJECTS,
    "unchanged": _IDS,  # the articles that are already stored as they are
    "unmatched": _IDS,  # the ids to delete that no article has ever had
}
# A row is a block of new and changed articles, or else a receipt for some of the records.
INGESTED = pa.schema(
    [
        *BLOCKS,
        ("counts", pa.map_(pa.string(), pa.int64())),
        *((name, pa.list_(pa.struct(schema))) for name, schema in RECEIPT_LISTS.items()),
    ]
)


class IngestOptions(NamedTuple):
    """The run's time in microseconds, and whether its records override later corrections and deletions."""

    now: int
    restore: bool = False


def ingest_partition(
    records: Iterable[pa.RecordBatch], lexicon: Lexicon, options: IngestOptions, block_bytes: int
) -> Iterator[pa.RecordBatch]:
    """Yield `INGESTED` rows for `RECORDS` that are sorted by id, each with its id's ledger `entry`.

    A record with no `file` is a deletion. A block has at most `block_bytes` of body text.
    """
    pending = ARTICLES.empty_table()
    for group in iter_complete_groups(records, "id"):
        changed, receipt = compare_with_ledger(group, options)
        yield pa.RecordBatch.from_pylist([receipt], INGESTED)

        pending = pa.concat_tables([pending, changed.select(ARTICLES.names).cast(ARTICLES)])
        blocks = list(split_into_blocks(pending, block_bytes))
        yield from (_analyze_to_row(block, lexicon) for block in blocks[:-1])
        pending = pa.Table.from_batches(blocks[-1:], ARTICLES)
    yield from (_analyze_to_row(block, lexicon) for block in pending.to_batches())


def compare_with_ledger(group: pa.Table, options: IngestOptions) -> tuple[pa.Table, dict[str, Any]]:
    """Return the new and changed articles of `group`, and its receipt: `counts` and each of `RECEIPT_LISTS`."""
    ledger_update = _LedgerUpdate(group["entry"].drop_null().to_pylist(), options)
    deletions = group.select(WITHDRAWALS.names).filter(group["file"].is_null())
    records = group.select(RECORDS.names).append_column("source", group["file"])
    if len(deletions):
        records = records.filter(group["file"].is_valid())
    records, outdated_count = ledger_update.drop_outdated(records)
    articles, rejects, tally, withdrawals = deduplicate_records(records)
    for row in articles.select(FROM_ARTICLES).to_pylist():
        ledger_update.apply_revision(LedgerEntry(**row, received=options.now))
    for row in [*withdrawals.to_pylist(), *deletions.to_pylist()]:
        ledger_update.apply_withdrawal(row["id"], row["updated"], row["revision"], row["status"] == Status.UNPUBLISHED)
    ledger_update.record_superseded(records)

    ids = articles["id"].to_pylist()
    outcomes = list(map(ledger_update.get_outcome, ids))
    is_changed = pa.array([outcome in ("added", "replaced", "recovered") for outcome in outcomes], pa.bool_())
    has_headline = pc.fill_null(pc.not_equal(articles["headline"], ""), False)
    counts = Counter(
        asdict(tally + ReadCounts(read=outdated_count, accepted=outdated_count, superseded=outdated_count))
    )
    counts.update(filter(None, outcomes))
    # A text file has no columns, so none can have been renamed.
    is_changed_row = pc.and_(is_changed, articles["origin"].is_null())
    counts.update(no_headline=pc.sum(pc.and_not(is_changed_row, has_headline)).as_py() or 0)
    has_derived_id = pc.equal(articles["id"], pc.utf8_slice_codeunits(articles["digest"], 0, DERIVED_ID_CHARS))
    has_no_id = pc.and_(has_derived_id, pa.array([outcome == "added" for outcome in outcomes], pa.bool_()))
    counts.update(no_id=pc.sum(has_no_id).as_py() or 0)
    files = pa.table([articles["source"], is_changed_row, has_headline, has_no_id], FILES.names)
    totals = files.group_by("file", use_threads=False).aggregate([(name, "sum") for name in FILES.names[1:]])
    entries = ledger_update.list_changed_entries()
    changes = [
        (entry.id, ledger_update.classify_change(entry)) for entry in entries if entry.id in ledger_update.before
    ]
    lists: dict[str, list[Any]] = {
        "entries": to_ledger_rows(entries),
        "changes": changes,
        "held_back": list(ledger_update.held.items()),
        "files": totals.rename_columns(FILES.names).to_pylist(),
        "rejects": rejects.to_pylist(),
        "unchanged": [(key,) for key, outcome in zip(ids, outcomes, strict=True) if outcome == "unchanged"],
        "unmatched": [(key,) for key in deletions["id"].to_pylist() if not ledger_update.has_had_article(key)],
    }
    lengths = {name: len(rows) for name, rows in lists.items()}
    return articles.filter(is_changed), lists | {"counts": list({**counts, **lengths}.items())}


class _LedgerUpdate:
    """The ledger entries of some ids `before` a run, and `after` the records applied so far."""

    def __init__(self, entries: list[dict[str, Any]], options: IngestOptions) -> None:
        self.options = options
        self.before = {entry["id"]: LedgerEntry(**entry) for entry in entries}
        self.after = dict(self.before)
        self.held: dict[str, str] = {}

    def drop_outdated(self, records: pa.Table) -> tuple[pa.Table, int]:
        """Return `records` without the undated revisions that the ledger knows to be replaced, and their count."""
        if not self.before or self.options.restore:
            return records, 0
        conflicts = _find_undated_conflicts(records)
        stale = {
            (article, digest)
            for article in conflicts.keys() & self.before.keys()
            for digest in find_outdated_digests(self.before[article], conflicts[article])
        }
        if not stale:
            return records, 0
        rows = zip(*(records[name].to_pylist() for name in ("id", "digest", "updated")), strict=True)
        rest = records.filter(
            pa.array([updated is not None or (article_id, digest) not in stale for article_id, digest, updated in rows])
        )
        return rest, len(records) - len(rest)

    def apply_revision(self, new: LedgerEntry) -> None:
        self._record_result(new.id, apply_revision(self.after.get(new.id), new, self.options.restore))

    def apply_withdrawal(self, article: str, updated: int | None, revision: int | None, unpublished: bool) -> None:
        old = self.after.get(article)
        if old or updated is not None or not unpublished:  # An undated draft of an unknown id can hold nothing back.
            self._record_result(
                article, apply_withdrawal(old, article, updated, self.options.now, revision, unpublished)
            )

    def record_superseded(self, records: pa.Table) -> None:
        """Record the losers of each conflict as replaced, so that repeating the feed keeps the same winner."""
        for article, digests in _find_undated_conflicts(records).items():
            if (entry := self.after.get(article)) and entry.digest in digests:
                self.after[article] = replace(entry, former=sorted({*entry.former, *digests} - {entry.digest}))

    def get_outcome(self, article: str) -> str | None:
        """Return `added`, `replaced`, `recovered` or `unchanged`, or None if the article is held back or deleted."""
        old = self.before.get(article)
        new = self.after[article]
        if new.state != "stored":
            return None
        if old is None or old.state != "stored":
            return "recovered" if old and old.state == "lost" else "added"
        if (old.digest, old.kept or None) != (new.digest, new.kept or None):
            return "replaced"
        return None if self.held.get(article, HoldReason.WITHDRAWAL) != HoldReason.WITHDRAWAL else "unchanged"

    def has_had_article(self, article_id: str) -> bool:
        """Return whether the store or this input has ever had an article with this deleted id."""
        old = self.before.get(article_id)
        return bool(self.after[article_id].former) or (old is not None and old.state != "deleted")

    def list_changed_entries(self) -> list[LedgerEntry]:
        return [entry for article, entry in self.after.items() if entry != self.before.get(article)]

    def classify_change(self, entry: LedgerEntry) -> str:
        """Return the `change` of `CHANGES` for an id that the ledger already had."""
        if entry.state == "deleted" and self.before[entry.id].state != "deleted":
            return "deleted"
        return "replaced" if self.get_outcome(entry.id) in ("replaced", "recovered") else "noted"

    def _record_result(self, article: str, result: LedgerEntry | HoldReason) -> None:
        if isinstance(result, HoldReason):
            self.held[article] = result.value
        else:
            self.after[article] = result


def _find_undated_conflicts(records: pa.Table) -> dict[str, set[str]]:
    """Return the digests, by id, of the articles that have several revisions without `updated`."""
    digests = defaultdict(set)
    columns = (records[name].to_pylist() for name in ("id", "digest", "updated", "status"))
    for article, digest, updated, status in zip(*columns, strict=True):
        if digest and updated is None and status is None:
            digests[article].add(digest)
    return {article: article_digests for article, article_digests in digests.items() if len(article_digests) > 1}


def _analyze_to_row(articles: pa.RecordBatch, lexicon: Lexicon) -> pa.RecordBatch:
    if articles.nbytes > BLOCK_BYTES // 2:  # After a large block, more are likely to come.
        get_tagger(lexicon).prune()
    row = pack_block(analyze_block(articles, lexicon))
    return pa.record_batch([*row.columns, *(pa.nulls(1, kind) for kind in INGESTED.types[len(BLOCKS) :])], INGESTED)
