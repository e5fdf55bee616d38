"""Analysed blocks as single rows, the form in which the store keeps them and Spark moves them."""

from collections.abc import Collection, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.arrays import concat_batches, get_list_offsets, make_list_array
from headweight.base.packing import pack_batch, unpack_batch
from headweight.corpus.analyze import BLOCK_ARTICLES, hash_strings
from headweight.corpus.count import count_terms
from headweight.corpus.schemas import ANALYZED, COUNTED, FREQUENCIES, TEXT

BLOCKS = pa.schema(
    {
        "block": pa.int64(),
        "articles": pa.int64(),
        "bytes": pa.int64(),  # the size of `counted` in memory, by which shards are planned
        "ids": pa.list_(pa.string()),
        "digests": pa.list_(pa.string()),
        "frequencies": pa.list_(pa.struct(FREQUENCIES)),
        "counted": pa.binary(),
        "text": pa.binary(),
    }
)

BODIES = pa.schema({"id": pa.string(), "body": pa.string()})
PATCH_BASES = pa.schema(
    {**dict.fromkeys(("id", "headline", "subheadline", "body", "digest"), pa.string()), "published": pa.int64()}
)


def pack_block(block: pa.RecordBatch) -> pa.RecordBatch:
    """Return an `ANALYZED` block as one row of `BLOCKS`."""
    counted = block.select(COUNTED.names)
    lists = [block["id"], block["digest"], count_terms(block).to_struct_array()]
    # Ids are unique across blocks, so the first one names its block.
    columns = [hash_strings([block["id"][0].as_py()]), [len(block)], [counted.nbytes]]
    columns += [make_list_array(np.array([0, len(values)]), values) for values in lists]
    columns += [[pack_batch(counted, "zstd")], [pack_batch(block.select(TEXT.names), "zstd")]]
    return pa.record_batch(columns, BLOCKS)


def combine_halves(counted: pa.RecordBatch, text: pa.RecordBatch) -> pa.RecordBatch:
    """Return the `ANALYZED` block of a `COUNTED` and a `TEXT` batch."""
    subheadlines = [] if "subheadline" in text.schema.names else [pa.nulls(len(text), pa.string())]
    return pa.record_batch([*counted.columns, *text.columns, *subheadlines], ANALYZED)


def unpack_blocks(rows: pa.Table | pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """Yield the `ANALYZED` block of each row of `BLOCKS`."""
    for counted, text in zip(rows["counted"], rows["text"], strict=True):
        yield combine_halves(unpack_batch(counted.as_buffer()), unpack_batch(text.as_buffer()))


def unpack_columns(rows: pa.RecordBatch, names: Collection[str]) -> Iterator[pa.RecordBatch]:
    """Like `unpack_blocks`, but decompress only `names`, which must include a column of `COUNTED` and of `TEXT`."""
    column_indices = [[index for index, name in enumerate(schema.names) if name in names] for schema in (COUNTED, TEXT)]
    for halves in zip(rows["counted"], rows["text"], strict=True):
        counted, text = (
            unpack_batch(half.as_buffer(), half_indices)
            for half, half_indices in zip(halves, column_indices, strict=True)
        )
        yield pa.record_batch([*counted.columns, *text.columns], [*counted.column_names, *text.column_names])


def extract_bodies(rows: pa.Table | pa.RecordBatch, selected_ids: pa.Array | None = None) -> Iterator[pa.RecordBatch]:
    """Yield the `BODIES` of `selected_ids`, or of all articles, from the `ids` and `text` of `BLOCKS`."""
    for ids, text in zip(rows["ids"], rows["text"], strict=True):
        chosen = ids.values.is_valid() if selected_ids is None else pc.is_in(ids.values, selected_ids)
        if pc.any(chosen).as_py():
            yield pa.record_batch([ids.values, unpack_batch(text.as_buffer())["body"]], BODIES).filter(chosen)


def extract_patch_bases(rows: pa.Table | pa.RecordBatch, ids: pa.Array) -> Iterator[pa.RecordBatch]:
    """Yield `PATCH_BASES` of the articles with these `ids`, from the `counted` and `text` of `BLOCKS`."""
    for block in unpack_blocks(rows):
        yield block.select(PATCH_BASES.names).filter(pc.is_in(block["id"], ids)).cast(PATCH_BASES)


def remove_articles(blocks: Iterable[pa.RecordBatch], ids: pa.Array, max_bytes: int) -> Iterator[pa.RecordBatch]:
    """Yield `blocks` without the articles in `ids`, merging consecutive blocks up to `max_bytes` of body text."""
    pending: list[pa.RecordBatch] = []
    for block in blocks:
        kept = block.filter(pc.invert(pc.is_in(block["id"], ids)))
        merged = [*pending, kept]
        if pending and (sum(map(len, merged)) > BLOCK_ARTICLES or sum(b["body"].nbytes for b in merged) > max_bytes):
            yield _merge_blocks(pending)
            pending = []
        if len(kept):
            pending.append(kept)
    if pending:
        yield _merge_blocks(pending)


def _merge_blocks(blocks: list[pa.RecordBatch]) -> pa.RecordBatch:
    block = concat_batches(blocks)
    # Re-encoded, so that no term of a removed article remains in the dictionary.
    terms = make_list_array(
        get_list_offsets(block["terms"]), block["terms"].flatten().dictionary_decode().dictionary_encode()
    )
    return block.set_column(ANALYZED.get_field_index("terms"), "terms", terms)
