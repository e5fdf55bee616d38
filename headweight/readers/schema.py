"""The Arrow schemas that the readers produce, and the size limits of the input."""

from enum import StrEnum
from typing import Literal

import pyarrow as pa

RequiredField = Literal["body", "headline"]

MAX_CHARS = 2_000_000
MAX_HEADLINE_CHARS = 10_000
MAX_ID_CHARS = 2_000
MAX_RAW_CHARS = 20_000
MAX_ROW_CHARS = 20_000_000  # of a JSON value or CSV row; a JSON escape takes six for one character
MAX_DOCUMENT_CHARS = 8_000_000  # of a page or an XML item, which is parsed into a tree
MAX_CELLS = 10_000_000
BATCH_ROWS = 2_000
BATCH_BYTES = 8 << 20
DERIVED_ID_CHARS = 20  # A row with no id and no URL gets this prefix of its digest.


class Status(StrEnum):
    """The `status` of a record. It is null for a published article and for a reject."""

    WITHDRAWN = "withdrawn"  # Removes the article, until a later revision arrives.
    UNPUBLISHED = "unpublished"  # Embargoed, private or a draft: removes the article, until it is published.
    PATCH = "patch"  # Changes or releases an earlier revision; see `patches.py`.
    SKIPPED = "skipped"  # Not an article, such as a picture.


_TIMESTAMP = pa.timestamp("us", tz="Asia/Tokyo")
ARTICLES = pa.schema(
    {
        "id": pa.string(),
        "headline": pa.string(),
        "body": pa.string(),
        "published": _TIMESTAMP,
        "digest": pa.string(),  # see `digests.py`
        "updated": _TIMESTAMP,
        "kept": pa.map_(pa.string(), pa.string()),  # see `kept_columns.py`
        "origin": pa.binary(),  # see `origins.py`
        "subheadline": pa.string(),  # several are joined by line feeds
        "revision": pa.int64(),  # the publisher's revision number
    }
)
# One record for each input row. A reject has a `cause` and no `digest`.
RECORDS = pa.schema(
    [
        *ARTICLES,
        ("status", pa.string()),
        ("previous_id", pa.string()),  # the id that version 0.1 gave the row, where it differs
        ("patch", pa.binary()),  # see `patches.py`
        ("file", pa.string()),
        ("line", pa.int64()),
        ("cause", pa.string()),
        ("raw", pa.string()),
    ]
)
REJECTS = pa.schema([RECORDS.field(name) for name in ("id", "file", "line", "cause", "raw")])
WITHDRAWALS = pa.schema([RECORDS.field(name) for name in ("id", "updated", "revision", "status")])
