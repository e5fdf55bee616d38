"""Finds the id under which a store already holds an article.

A file that is one article has no id, so it gets its name and a hash of its content. Its `origin` holds a hash of its
location and a MinHash of its text. A file at the same location with similar text is an edit, and takes the stored id.
Either test alone would lose articles: desks overwrite `draft.txt` every night, and each day's directory has a
`weather.txt` in nearly the same words.

Version 0.1 gave other ids to WordPress posts and to rows that have only a URL. Such a record has a `previous_id`. If
the store holds the article under that id, the record takes it, and its `origin` remembers the new id for later runs.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from headweight.readers.digests import get_base_digest
from headweight.readers.rows import ParsedItem
from headweight.readers.schema import DERIVED_ID_CHARS
from headweight.readers.similarity import measure_similarity
from headweight.readers.sources import Source, split_name

# What `match_previous_ids` needs: these columns of the records, and these of the ledger's rows with such an id.
RECORD_COLUMNS = ("id", "previous_id", "digest", "headline", "published")
LEDGER_COLUMNS = ("id", "origin", "digest", "former", "headline", "published", "kept")
PREVIOUS_ID_PATTERN = f"^([0-9a-f]{{{DERIVED_ID_CHARS}}}|[0-9]+)$"

_CONTENT_HASH_CHARS = 8
_MINHASH_SIZE = 64
_MIN_COMPARED_HASHES = 8
_MIN_CONTAINMENT = 0.5
_MIN_HEADLINE_SIMILARITY = 0.2
_SHIFT_21, _SHIFT_42, _SHIFT_32 = map(np.uint64, (21, 42, 32))  # A code point has 21 bits.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Origin(msgspec.Struct, array_like=True, frozen=True):
    """The `origin` column. Stores hold it, so neither the field order nor the hashes may change."""

    source_id: str  # the id that the reader gave the article
    location_hash: int = 0
    minhash: bytes = b""


_decode_origin = msgspec.msgpack.Decoder(Origin).decode


def make_file_id(name: str, content: str) -> str:
    """Return the id of a file that is one article, from its `name` without extensions."""
    return f"{name}-{xxh3_64_hexdigest(content.encode(errors='replace'))[:_CONTENT_HASH_CHARS]}"


def make_file_item(
    source: Source, content: str, fields: dict[str, Any], columns: Mapping[str, Any], url: str | None = None
) -> ParsedItem:
    """Return the item of a file that is one article. A page's canonical `url` replaces the file's location."""
    if (location := source.location) is None or fields.get("id"):
        return ParsedItem(fields, columns)
    file_id = make_file_id(split_name(source.relative)[0], content)
    return ParsedItem(fields | {"id": file_id}, columns, encode_origin(file_id, url or location, fields["body"]))


def encode_origin(file_id: str, location: str, body: str) -> bytes:
    """Return the `origin` column of a file."""
    origin = Origin(file_id.encode(errors="replace").decode(), _hash_location(location), _compute_minhash(body))
    return msgspec.msgpack.encode(origin)


def infer_format1_origin(stored_id: str, body: str) -> bytes | None:
    """Return the origin of an article of store format 1 if it was a text file. Its name stands for its location."""
    is_file = stored_id == make_file_id(_strip_content_hash(stored_id), body)
    return encode_origin(stored_id, _make_name_location(stored_id), body) if is_file else None


def match_previous_ids(records: pa.Table, ledger: pa.Table) -> dict[str, str]:
    """Return the stored id of each record's article that version 0.1 stored.

    Args:
        records: `RECORD_COLUMNS` of the records that have a `previous_id`.
        ledger: `LEDGER_COLUMNS` of the entries whose id matches `PREVIOUS_ID_PATTERN`.
    """
    entries = {entry["id"]: entry for entry in ledger.sort_by("id").to_pylist() if entry["origin"] is None}
    by_kept_value = {
        value: key for key, entry in entries.items() if len(key) == DERIVED_ID_CHARS for _, value in entry["kept"] or ()
    }
    stored_ids = {}
    times = records["published"].cast(pa.int64())
    records = records.drop_columns("published").append_column("published", times)
    for record in records.sort_by([("id", "ascending"), ("previous_id", "ascending")]).to_pylist():
        if (entry := entries.get(record["previous_id"])) and _is_same_article(record, entry):
            stored_ids[record["id"]] = entries.pop(entry["id"])["id"]
        elif record["id"] in by_kept_value:  # The store was built with --keep url.
            stored_ids.setdefault(record["id"], by_kept_value[record["id"]])
    return stored_ids


def _is_same_article(record: dict[str, Any], entry: dict[str, Any]) -> bool:
    """A derived id proves it. A WordPress post's number does not, since every site counts from 1."""
    digests = [entry["digest"], *(entry["former"] or ())]
    if len(entry["id"]) == DERIVED_ID_CHARS or get_base_digest(record["digest"]) in digests:
        return True
    similarity = measure_similarity(record["headline"] or "", entry["headline"] or "")
    return similarity == 1 or (record["published"] == entry["published"] and similarity >= _MIN_HEADLINE_SIMILARITY)


def resolve_stored_ids(
    batches: Iterable[pa.RecordBatch], known: pa.Table, previous_ids: Mapping[str, str] | None = None
) -> Iterator[pa.RecordBatch]:
    """Yield the `batches` of `RECORDS` with the ids under which the store holds their articles.

    Args:
        batches: The records.
        known: `id` and `origin` of the stored articles that have an origin.
        previous_ids: The result of `match_previous_ids`.
    """
    renamed = dict(previous_ids or {})
    by_file_id = {}
    by_location = defaultdict(list)
    for stored_id, encoded in sorted(zip(known["id"].to_pylist(), known["origin"].to_pylist(), strict=True)):
        origin = _decode_origin(encoded)
        if origin.location_hash:
            by_file_id[origin.source_id] = by_file_id[stored_id] = stored_id
            by_location[origin.location_hash].append((stored_id, origin.minhash))
        else:
            renamed[origin.source_id] = stored_id

    def resolve_id(record_id: str, encoded: bytes | None) -> tuple[str, bytes | None]:
        if record_id in renamed:
            return renamed[record_id], msgspec.msgpack.encode(Origin(record_id))
        if encoded is None or (origin := _decode_origin(encoded)).source_id != record_id:
            return record_id, encoded
        if record_id in by_file_id:
            return by_file_id[record_id], encoded
        for location_hash in (origin.location_hash, _hash_location(_make_name_location(record_id))):
            candidates = by_location.get(location_hash, ())
            scored = ((estimate_containment(origin.minhash, minhash), key) for key, minhash in candidates)
            containment, closest_id = max(scored, default=(0, ""))
            if containment >= _MIN_CONTAINMENT:
                return closest_id, encoded
        return record_id, encoded

    for batch in batches:
        if len(batch) and (renamed or batch["origin"].null_count < len(batch)):
            resolved = zip(*map(resolve_id, batch["id"].to_pylist(), batch["origin"].to_pylist()), strict=True)
            for name, values in zip(("id", "origin"), resolved, strict=True):
                batch = batch.set_column(batch.schema.get_field_index(name), name, pa.array(values, batch[name].type))
        yield batch


def estimate_containment(first: bytes, second: bytes) -> float:
    """Estimate, from two MinHashes, the share of the shorter text's trigrams that are in the longer text."""
    samples = [np.frombuffer(minhash, "<u4") for minhash in (first, second)]
    # A full sample has no information about hashes above its last.
    max_hash = min((sample[-1] for sample in samples if len(sample) == _MINHASH_SIZE), default=np.inf)
    comparable_count = min(np.count_nonzero(sample <= max_hash) for sample in samples)
    min_count = min(_MIN_COMPARED_HASHES, *map(len, samples))
    return len(np.intersect1d(samples[0], samples[1], assume_unique=True)) / max(int(comparable_count), min_count, 1)


def _compute_minhash(body: str) -> bytes:
    """Return the `_MINHASH_SIZE` smallest hashes of the character trigrams of `body`."""
    points = np.frombuffer("".join(body.split()).encode("utf-32-le", "replace"), "<u4").astype(np.uint64)
    trigrams = (points[:-2] << _SHIFT_42 | points[1:-1] << _SHIFT_21 | points[2:]) * _MULTIPLIER
    hashes = ((trigrams ^ trigrams >> _SHIFT_32) * _MULTIPLIER >> _SHIFT_32).astype("<u4")
    hashes.sort()  # np.unique takes several times as long.
    distinct: bytes = hashes[:1].tobytes() + hashes[1:][hashes[1:] != hashes[:-1]].tobytes()
    return distinct[: 4 * _MINHASH_SIZE]


def _strip_content_hash(file_id: str) -> str:
    return file_id[: -_CONTENT_HASH_CHARS - 1]


def _make_name_location(file_id: str) -> str:
    return f"\0{_strip_content_hash(file_id)}"


def _hash_location(location: str) -> int:
    return xxh3_64_intdigest(location.encode(errors="backslashreplace"))
