"""Applies NewsML 1's partial updates and status-only releases to the revision before them.

The revisions of an item usually arrive in separate files, so the reader cannot combine them. It writes a `Patch` into
the `patch` column of each record, and `apply_patches` combines the records of one id.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import msgspec
import pyarrow as pa

from headweight.readers.digests import compute_digest, extend_digest
from headweight.readers.schema import Status
from headweight.readers.similarity import measure_similarity

Texts = dict[str, str]  # by field: headline, subheadline or body
_SEPARATORS = {"headline": " ", "subheadline": "\n", "body": "\n\n"}
_MIN_SIMILARITY = 0.4
_COPIED_COLUMNS = ("headline", "subheadline", "body", "published", "kept", "digest")


class Operation(msgspec.Struct, array_like=True):
    """One child of an <Update>: what to do at the element whose Duid is `target`, and with what text."""

    action: Literal["Replace", "Delete", "InsertBefore", "InsertAfter"]
    target: str
    texts: Texts


class Patch(msgspec.Struct, array_like=True):
    """The `patch` column of a NewsML 1 record.

    Attributes:
        operations: The changes of a partial update; empty for a status-only release; None for a full revision.
        anchors: The text that each element with a Duid contributes to the story. A picture's element contributes
            none, and an element of another story in the same item maps to None.
        story_count: The number of stories in a full revision.
    """

    operations: list[Operation] | None = None
    anchors: dict[str, Texts | None] = {}
    story_count: int = 0


encode_patch = msgspec.msgpack.Encoder().encode
decode_patch = msgspec.msgpack.Decoder(Patch).decode


def join_texts(segments: Iterable[tuple[str, str]]) -> Texts:
    """Return the text of each field, from (field, text) pairs in document order."""
    texts: Texts = {}
    for field, text in segments:
        texts[field] = texts[field] + _SEPARATORS[field] + text if field in texts else text
    return texts


def is_partial(encoded: bytes | None) -> bool:
    """Return whether a record with this `patch` column needs an earlier revision for its text."""
    return encoded is not None and decode_patch(encoded).operations is not None


def attach_stored_articles(batches: Iterable[pa.RecordBatch], stored: pa.Table) -> Iterator[pa.RecordBatch]:
    """Yield the `batches` of `RECORDS`, in which each patch holds the columns of its article in `stored`, if any."""
    articles = {article.pop("id"): article for article in stored.to_pylist()}
    for batch in batches:
        if articles and batch["patch"].null_count < len(batch):
            rows = batch.to_pylist()
            rows = [row | articles.get(row["id"], {}) if row["status"] == Status.PATCH else row for row in rows]
            batch = pa.RecordBatch.from_pylist(rows, batch.schema)
        yield batch


def apply_patches(records: Iterable[dict[str, Any]]) -> None:
    """Turn each record whose status is `PATCH` into an article or a reject, in place.

    Args:
        records: All the valid `RECORDS` of one id, oldest first, with times as integers. A patch that has a body holds
            the stored article, which is its base if no record before it has text.
    """
    base: dict[str, Any] | None = None
    anchors: dict[str, Texts | None] = {}
    failure = None
    for record in records:
        patch = decode_patch(record["patch"]) if record["patch"] else Patch()
        if record["body"] and (patch.operations is None or base is None):
            base, anchors, failure = {name: record[name] for name in _COPIED_COLUMNS}, patch.anchors, None
        if patch.operations is None:
            continue
        try:
            if base is None:
                raise ValueError("its full text is not in the input or the store; feed it with the earlier revision")
            if patch.operations and not failure:
                base = _apply_operations(base, patch.operations, anchors)
        except ValueError as error:
            failure = f"partial update: {error}"
        if record["status"] == Status.PATCH:
            rejected = {"digest": None, "cause": failure, "raw": msgspec.json.encode(patch.operations).decode()}
            record.update(rejected if failure or base is None else base, status=None)


def _apply_operations(
    base: dict[str, Any], operations: list[Operation], anchors: dict[str, Texts | None]
) -> dict[str, Any]:
    article = dict(base)
    for operation in operations:
        old_texts = anchors[operation.target] if operation.target in anchors else _infer_target(article, operation)
        if old_texts is None:
            raise ValueError(f"no element of this story has the Duid {operation.target!r}; feed a full revision")
        for field in (old_texts.keys() | operation.texts.keys()) if old_texts else ():
            article[field] = _update_field(article[field] or "", field, old_texts.get(field, ""), operation) or None
        if old_texts and operation.action in ("Replace", "Delete"):
            anchors[operation.target] = operation.texts
    if not article["body"]:
        raise ValueError("it deletes the whole body")
    digest = compute_digest((article["headline"] or "").encode(), article["body"].encode(), article["published"])
    subheadline = article["subheadline"]
    return article | {"digest": extend_digest(digest, subheadline.encode()) if subheadline else digest}


def _infer_target(article: dict[str, Any], operation: Operation) -> Texts | None:
    """Return the fields that a replacement stands for when its Duid is unknown, as it is for a stored article.

    The new text must resemble the whole field, or it could be a picture's headline or one part of the body.
    """
    if operation.action != "Replace":
        return None
    old_texts = {field: article[field] or "" for field in operation.texts}
    is_similar = any(
        measure_similarity(old_texts[field], text) >= _MIN_SIMILARITY for field, text in operation.texts.items()
    )
    return old_texts if is_similar or not old_texts else None


def _update_field(text: str, field: str, old: str, operation: Operation) -> str:
    new = operation.texts.get(field, "")
    separator = _SEPARATORS[field]
    if not old:
        return separator.join(filter(None, (new, text) if operation.action == "InsertBefore" else (text, new)))
    if old not in text:
        if not text.strip() or text.strip() not in old:  # `old` may still have a repeated headline above it.
            raise ValueError(f"the {field} no longer holds the text of the Duid {operation.target!r}")
        old = text
    parts = {"Replace": (new,), "Delete": (), "InsertBefore": (new, old), "InsertAfter": (old, new)}[operation.action]
    before, _, after = text.partition(old)
    edited = (before.removesuffix(separator), *parts, after.removeprefix(separator))
    return separator.join(filter(None, edited))
