"""The columns of analysed articles and of their frequencies."""

import pyarrow as pa

from headweight.base.arrays import make_struct_list_type

TIME = pa.timestamp("us", "Asia/Tokyo")
HEADLINE_TERMS = make_struct_list_type(key=pa.int64(), term=pa.string(), kind=pa.uint8(), count=pa.int32())

# The columns of an analysed article that a search needs. `keys` are the hashes of its distinct terms, ascending.
COUNTED = pa.schema(
    {
        "id": pa.string(),
        "id_key": pa.int64(),
        "published": TIME,
        "headline": pa.string(),
        "headline_terms": HEADLINE_TERMS,
        "length": pa.int64(),
        "keys": pa.list_(pa.int64()),
        "counts": pa.list_(pa.int32()),
    }
)
# The other columns. `terms` and `kinds` are parallel to `keys`, and a sentence's `entries` index those lists.
TEXT = pa.schema(
    {
        "digest": pa.string(),
        "body": pa.string(),
        "terms": pa.list_(pa.dictionary(pa.int32(), pa.string())),
        "kinds": pa.list_(pa.uint8()),
        "sentences": make_struct_list_type(
            start=pa.int32(), end=pa.int32(), role=pa.uint8(), entries=pa.list_(pa.int32())
        ),
        "subheadline": pa.string(),  # It has no terms. A stored block may lack the column, which is then null.
    }
)
ANALYZED = pa.schema([*COUNTED, *TEXT])

LISTED = pa.schema({"id": pa.string(), "headline": pa.string(), "published": TIME, "updated": TIME})
FREQUENCIES = pa.schema({"term": pa.string(), "global_frequency": pa.int64(), "document_frequency": pa.int64()})
KEYED = FREQUENCIES.set(0, pa.field("key", pa.int64()))
