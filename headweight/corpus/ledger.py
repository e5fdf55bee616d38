"""The ledger, which has an entry for every id, and the rules that apply or hold back a revision or deletion."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Any, Literal

import msgspec
import pyarrow as pa
from msgspec.structs import asdict, replace
from xxhash import xxh3_64_hexdigest

from headweight.readers.digests import get_base_digest
from headweight.readers.origins import infer_format1_origin

# Times are microseconds since 1970, so that no session's time zone or calendar can touch them.
LEDGER = pa.schema(
    {
        "id": pa.string(),
        "state": pa.string(),
        "digest": pa.string(),
        "headline": pa.string(),
        "published": pa.int64(),
        "updated": pa.int64(),
        "kept": pa.map_(pa.string(), pa.string()),
        "origin": pa.binary(),
        "received": pa.int64(),
        "former": pa.list_(pa.string()),
        "revision": pa.int64(),
        "unpublished": pa.bool_(),
    }
)
FROM_ARTICLES = ("id", "digest", "headline", "published", "updated", "kept", "origin", "revision")


class LedgerEntry(msgspec.Struct, frozen=True, gc=False):
    """A row of `LEDGER`. A deleted id has only hashes, and the time of its deletion as `updated`."""

    id: str
    state: Literal["stored", "deleted", "lost"] = "stored"  # lost: its text was in a damaged file
    digest: str | None = None
    headline: str | None = None
    published: int | None = None
    updated: int | None = None
    kept: list[tuple[str, str | None]] | None = None
    origin: bytes | None = None
    received: int = 0  # when the store took this revision, or a deletion that gave no time
    former: list[str] = []  # the digests and `_hash_revision` values of the revisions that were replaced
    revision: int | None = None  # the publisher's revision number
    unpublished: bool | None = None  # removed as a draft or under embargo, which does not bar its publication


class HoldReason(StrEnum):
    """Why a record was not applied. The values are shown to users."""

    DELETED = "deleted, and not updated since"
    OLDER = "older than the stored revision"
    UNDATED = "without `updated`, which the stored revision has"
    REPLACED = "already replaced by the stored revision"
    WITHDRAWAL = "withdrawn before the stored revision was made"


def apply_revision(old: LedgerEntry | None, new: LedgerEntry, restore: bool) -> LedgerEntry | HoldReason:
    """Return the entry after the revision `new`, or the reason to hold it back, which `restore` overrides."""
    if old is None:
        return new
    if new.digest == old.digest:
        return _apply_repeated_text(old, new, restore)
    if not restore and (held := _find_hold_reason(old, new)):
        return held
    former = sorted({*old.former, old.digest or ""} - {"", new.digest})
    return replace(new, former=former)


def apply_withdrawal(
    old: LedgerEntry | None,
    article: str,
    updated: int | None,
    now: int,
    revision: int | None = None,
    unpublished: bool = False,
) -> LedgerEntry | HoldReason:
    """Return the entry after a deletion, or the reason to hold the deletion back.

    Args:
        old: The current entry of the id `article`, if it has one.
        article: The id.
        updated: The time of the deletion. If None, it is `now`.
        now: The time of the run.
        revision: The publisher's revision number of the deletion.
        unpublished: The article is a draft or under embargo, and may be published with no later `updated`.
    """
    old = old or LedgerEntry(article)
    is_deleted = old.state == "deleted"
    received = old.received if is_deleted else 0
    if unpublished and is_deleted and (updated is None or not old.unpublished):
        return old
    is_older = _compare_revision_numbers(old, updated, revision) < 0
    if updated is None and not unpublished:
        if received:  # The same list of deletions may come with every run.
            return old
        received = now
        updated = max(now, old.updated or now)
    if is_older or (old.updated is not None and updated is not None and updated < old.updated):
        return old if is_deleted else HoldReason.WITHDRAWAL
    former = sorted({*old.former, old.digest or ""} - {""})
    entry = LedgerEntry(article, "deleted", updated=updated, origin=old.origin, received=received, former=former)
    return replace(entry, revision=revision, unpublished=unpublished or None)


def find_outdated_digests(old: LedgerEntry, digests: set[str]) -> set[str]:
    """Return those of one id's undated `digests` that `old` shows to be earlier than another of them."""
    known = digests.intersection([*old.former, old.digest])
    if known < digests:
        return known
    return known - {old.digest} if old.digest in known else set()


def iter_block_entries(block: pa.RecordBatch, now: int) -> Iterator[LedgerEntry]:
    """Yield an entry, received `now`, for each article of an `ANALYZED` block, to rebuild a missing ledger."""
    columns = [block[name].to_pylist() for name in ("id", "digest", "headline", "body")]
    for article, digest, headline, body, published in zip(
        *columns, block["published"].cast(pa.int64()).to_pylist(), strict=True
    ):
        yield LedgerEntry(
            article, "stored", digest, headline, published, origin=infer_format1_origin(article, body), received=now
        )


def to_ledger_rows(entries: list[LedgerEntry]) -> list[dict[str, Any]]:
    """Return `entries` as dicts with the columns of `LEDGER`."""
    return list(map(asdict, entries))


def _compare_revision_numbers(old: LedgerEntry, updated: int | None, revision: int | None) -> int:
    """Return `revision` minus the entry's, or 0 if either has none or their times differ."""
    have_different_times = None not in (old.updated, updated) and old.updated != updated
    return 0 if old.revision is None or revision is None or have_different_times else revision - old.revision


def _find_hold_reason(old: LedgerEntry, new: LedgerEntry) -> HoldReason | None:
    """Return why `new`, whose text differs, must not replace `old`, or None."""
    if difference := _compare_revision_numbers(old, new.updated, new.revision):
        return None if difference > 0 else HoldReason.DELETED if old.state == "deleted" else HoldReason.OLDER
    if old.unpublished:
        is_older = old.updated is not None and new.updated is not None and new.updated < old.updated
        return HoldReason.OLDER if is_older else None
    if old.updated is None:
        is_later = new.updated is not None and new.updated > old.received
    elif new.updated is None or new.updated < old.updated:
        return (
            HoldReason.DELETED
            if old.state == "deleted"
            else HoldReason.UNDATED
            if new.updated is None
            else HoldReason.OLDER
        )
    else:
        is_later = new.updated > old.updated
    if old.state == "deleted" and not is_later:
        return HoldReason.DELETED
    # Equal times say nothing: a column of bare dates gives a day's corrections the same one.
    base_digest = get_base_digest(new.digest)
    is_replaced = new.digest in old.former or (base_digest in old.former and base_digest != get_base_digest(old.digest))
    return HoldReason.REPLACED if is_replaced and not is_later else None


def _apply_repeated_text(old: LedgerEntry, new: LedgerEntry, restore: bool) -> LedgerEntry | HoldReason:
    """Merge the time, origin and kept values of `new` into `old`, which has the same text."""
    old = replace(old, state="stored", origin=new.origin or old.origin)
    if (new.revision or 0) > (old.revision or 0):
        old = replace(old, revision=new.revision)
    is_later = new.updated is not None and (old.updated is None or new.updated > old.updated)
    is_earlier = not (is_later or restore or new.updated == old.updated)
    # A feed that lacks a kept column does not empty it, and an earlier one only fills gaps.
    under, over = (new, old) if is_earlier else (old, new)
    kept = sorted((dict(under.kept or ()) | dict(over.kept or ())).items())
    if kept != sorted(old.kept or ()):
        if not (is_later or restore) and _hash_revision(old, kept) in old.former:
            return HoldReason.REPLACED
        old = replace(old, kept=kept, former=sorted({*old.former, _hash_revision(old, old.kept or [])}))
    return replace(old, updated=new.updated) if is_later else old


def _hash_revision(entry: LedgerEntry, kept: list[tuple[str, str | None]]) -> str:
    """Return the hash that identifies `entry`'s text together with the `kept` values."""
    return xxh3_64_hexdigest(msgspec.json.encode([entry.digest, sorted(kept)]))
