"""Reduces the records of each id to one article or withdrawal, and counts the outcomes."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from enum import IntEnum, auto
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array
from headweight.base.errors import HeadweightError
from headweight.base.progress import log
from headweight.base.settings import InputSettings
from headweight.readers.patches import apply_patches
from headweight.readers.schema import ARTICLES, RECORDS, REJECTS, WITHDRAWALS, Status
from headweight.readers.story_parts import find_part_ids, propagate_to_parts
from headweight.readers.values import format_raw_row

_CONFLICT_CAUSE = (
    b"conflicting id: another row has this id and other content; the latest date wins, then the greatest digest"
)


class Outcome(IntEnum):
    """What deduplication makes of a record."""

    ARTICLE = auto()
    WITHDRAWAL = auto()
    UNPUBLISHED = auto()
    DUPLICATE = auto()
    SUPERSEDED = auto()
    CONFLICT = auto()
    REJECT = auto()
    SKIPPED = auto()


_OUTCOMES = {
    None: Outcome.ARTICLE,
    Status.WITHDRAWN: Outcome.WITHDRAWAL,
    Status.UNPUBLISHED: Outcome.UNPUBLISHED,
    Status.SKIPPED: Outcome.SKIPPED,
}
# Between records of the same time and revision number. An embargo can end without a new revision.
_PRECEDENCE = {Status.UNPUBLISHED: 0, None: 1, Status.PATCH: 2, Status.WITHDRAWN: 3}


class RevisionKey(NamedTuple):
    """Orders the records of one id. The greatest wins, whatever the order of the input."""

    updated: float
    revision: int
    precedence: int
    published: float
    digest: str
    tiebreaker: str


@dataclass(frozen=True)
class ReadCounts:
    """The row counts of one read.

    `read` is `accepted` + `rejected`. `duplicates`, `superseded`, `withdrawn` and `unpublished` are parts of
    `accepted`. `skipped` counts the items that are not articles, and is not part of `read`.
    """

    read: int = 0
    accepted: int = 0
    duplicates: int = 0
    rejected: int = 0
    superseded: int = 0
    withdrawn: int = 0
    unpublished: int = 0
    skipped: int = 0

    def __add__(self, other: "ReadCounts") -> "ReadCounts":
        return ReadCounts(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        parts = {
            "identical duplicates": self.duplicates,
            "superseded by a later revision": self.superseded,
            "withdrawals": self.withdrawn,
            "left out as unpublished": self.unpublished,
        }
        detail = ", ".join(f"{count:,} of them {name}" for name, count in parts.items() if count)
        rows = "row" if self.read == 1 else "rows"
        accepted = f"{self.accepted:,} accepted" + (f" ({detail})" if detail else "")
        skipped = f"; skipped {self.skipped:,} that held no article" if self.skipped else ""
        return f"read {self.read:,} {rows}: {accepted}, {self.rejected:,} rejected{skipped}"


class LoadedArticles(NamedTuple):
    """The result of deduplication: `ARTICLES`, `REJECTS`, the row counts, and `WITHDRAWALS`."""

    articles: pa.Table
    rejects: pa.Table
    tally: ReadCounts
    withdrawals: pa.Table


def load_articles(batches: Iterable[pa.RecordBatch], settings: InputSettings) -> LoadedArticles:
    """Deduplicate a whole input in memory. Extra columns of the `batches` follow those of `ARTICLES`.

    Raises:
        HeadweightError: Over `settings.max_reject_share` of the rows are rejected, or all articles are unpublished.
    """
    batches = list(batches)
    batches = list(propagate_to_parts(batches, [part for batch in batches for part in find_part_ids(batch)]))
    loaded = deduplicate_records(pa.Table.from_batches(batches, None if batches else RECORDS))
    check_rejects(loaded.tally, loaded.rejects.slice(0, 1).to_pylist()[0] if len(loaded.rejects) else None, settings)
    if count := loaded.tally.unpublished:
        message = f"left out {count:,} embargoed, private or draft articles; give --include-unpublished to read them"
        if not len(loaded.articles):
            raise HeadweightError(message)
        log.warning(message)
    return loaded


def deduplicate_records(records: pa.Table) -> LoadedArticles:
    """Split `RECORDS` into articles, rejects and withdrawals. The table must hold all the records of its ids."""
    if records["patch"].null_count < len(records):
        records = _resolve_patches(records)
    outcomes = _classify_records(records)
    counts = np.bincount(outcomes, minlength=len(Outcome) + 1).tolist()
    extras = records.schema.names[len(RECORDS) :]

    def select_rows(table: pa.Table, *selected: Outcome) -> pa.Table:
        return _filter_rows(table, np.isin(outcomes, selected))

    is_conflict = (outcomes[np.isin(outcomes, (Outcome.REJECT, Outcome.CONFLICT))] == Outcome.CONFLICT).tolist()
    rejects = _build_rejects(select_rows(records, Outcome.REJECT, Outcome.CONFLICT), is_conflict)
    read_count = len(records) - counts[Outcome.SKIPPED]
    read_counts = ReadCounts(
        read=read_count,
        accepted=read_count - len(rejects),
        duplicates=counts[Outcome.DUPLICATE],
        rejected=len(rejects),
        superseded=counts[Outcome.SUPERSEDED],
        withdrawn=counts[Outcome.WITHDRAWAL],
        unpublished=counts[Outcome.UNPUBLISHED],
        skipped=counts[Outcome.SKIPPED],
    )
    articles = select_rows(records.select(ARTICLES.names + extras), Outcome.ARTICLE)
    withdrawals = select_rows(records.select(WITHDRAWALS.names + extras), Outcome.WITHDRAWAL, Outcome.UNPUBLISHED)
    return LoadedArticles(articles, rejects, read_counts, withdrawals)


def check_rejects(counts: ReadCounts, first_reject: Mapping[str, Any] | None, settings: InputSettings) -> None:
    """Raise `HeadweightError`, naming `first_reject`, if over `settings.max_reject_share` of the rows are rejects."""
    if first_reject is not None and counts.rejected / max(counts.read, 1) > settings.max_reject_share:
        raise HeadweightError(
            f"{counts}, which is over {settings.max_reject_share * 100:g}%. The first is {first_reject['file']} line "
            f"{first_reject['line']} ({first_reject['cause']}). Fix the input or raise --max-reject-share"
        )


def _resolve_patches(records: pa.Table) -> pa.Table:
    """Return `records` with each patch replaced by the article that it produces, or by a reject."""
    ids, statuses, causes = (records[name].to_pylist() for name in ("id", "status", "cause"))
    patched_ids = {article_id for article_id, status in zip(ids, statuses, strict=True) if status == Status.PATCH}
    if not patched_ids:
        return records
    is_involved = np.array([key in patched_ids and cause is None for key, cause in zip(ids, causes, strict=True)])
    involved = _filter_rows(records, is_involved)
    integer_times = pa.schema(
        field.with_type(pa.int64()) if pa.types.is_timestamp(field.type) else field for field in records.schema
    )
    rows = involved.cast(integer_times).to_pylist()
    histories = defaultdict(list)
    for _, index in sorted(zip(_build_revision_keys(involved), range(len(rows)), strict=True)):
        histories[rows[index]["id"]].append(rows[index])
    for history in histories.values():
        apply_patches(history)
    resolved = pa.Table.from_pylist(rows, integer_times).cast(records.schema)
    input_order = np.argsort(np.concatenate([np.flatnonzero(~is_involved), np.flatnonzero(is_involved)]))
    return pa.concat_tables([_filter_rows(records, ~is_involved), resolved]).take(pa.array(input_order.tolist()))


def _classify_records(records: pa.Table) -> Array:
    """Return the `Outcome` of each record."""
    ids = records["id"].to_pylist()
    outcomes = np.full(len(records), Outcome.ARTICLE)
    if records["status"].null_count < len(records):
        outcomes[:] = [_OUTCOMES[status] for status in records["status"].to_pylist()]
    if records["cause"].null_count < len(records):
        outcomes[records["cause"].is_valid().to_pylist()] = Outcome.REJECT
    if len(set(ids)) == len(ids):
        return outcomes
    rows_by_id = defaultdict(list)
    for row in np.flatnonzero(outcomes < Outcome.REJECT).tolist():
        rows_by_id[ids[row]].append(row)
    keys = _build_revision_keys(records)
    for rows in rows_by_id.values():
        winner = max(rows, key=keys.__getitem__)
        for row in rows:
            if row != winner:
                outcomes[row] = _classify_loser(keys[row], keys[winner])
    return outcomes


def _build_revision_keys(records: pa.Table) -> list[RevisionKey]:
    def get_times(name: str) -> list[int | None]:
        return [time for chunk in records[name].chunks for time in chunk.view(pa.int64()).to_pylist()]

    others = (records[name].to_pylist() for name in ("revision", "status", "digest", "kept", "origin"))
    return [
        RevisionKey(
            # No revision can be shown to follow a withdrawal that has neither a time nor a number.
            (math.inf if status == Status.WITHDRAWN and revision is None else -math.inf)
            if updated is None
            else updated,
            revision or 0,
            _PRECEDENCE.get(status, 0),
            -math.inf if published is None else published,
            status or digest,
            repr((kept, origin)),
        )
        for updated, published, revision, status, digest, kept, origin in zip(
            get_times("updated"), get_times("published"), *others, strict=True
        )
    ]


def _classify_loser(loser: RevisionKey, winner: RevisionKey) -> Outcome:
    if loser.digest == winner.digest:
        return Outcome.DUPLICATE
    return Outcome.SUPERSEDED if loser[:3] < winner[:3] else Outcome.CONFLICT


def _build_rejects(records: pa.Table, is_conflict: list[bool]) -> pa.Table:
    """Return `REJECTS`. The records that lost a conflict get their `cause` and `raw` here."""
    rejects = records.select(REJECTS.names)
    if not any(is_conflict):
        return rejects
    losers = _filter_rows(records.select(["id", "headline", "body"]), np.array(is_conflict))
    for name, new_values in (("cause", repeat(_CONFLICT_CAUSE)), ("raw", map(format_raw_row, losers.to_pylist()))):
        old_values = zip(is_conflict, rejects[name].to_pylist(), strict=True)
        values = [next(new_values) if has_lost else value for has_lost, value in old_values]
        rejects = rejects.set_column(REJECTS.get_field_index(name), name, pa.array(values, pa.string()))
    return rejects


def _filter_rows(table: pa.Table, mask: Array) -> pa.Table:
    """Like `Table.filter`, but a batch that loses no row is not copied."""
    batches = []
    start = 0
    for batch in table.to_batches():
        batch_mask = mask[start : start + len(batch)]
        if batch_mask.any():
            batches.append(batch if batch_mask.all() else batch.filter(pa.array(batch_mask.tolist())))
        start += len(batch)
    return pa.Table.from_batches(batches, table.schema)
