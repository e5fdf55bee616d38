"""Loads a store's articles and corpus for local mode."""

from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.packing import unpack_batch
from headweight.base.progress import track_progress
from headweight.corpus.blocks import PATCH_BASES, extract_patch_bases, unpack_blocks
from headweight.corpus.count import build_frequencies
from headweight.corpus.frequencies import Frequencies
from headweight.corpus.schemas import COUNTED, FREQUENCIES
from headweight.corpus.shard import Shard, build_shard
from headweight.local.cache import load_or_build_index
from headweight.local.corpus import Corpus
from headweight.readers.origins import (
    LEDGER_COLUMNS,
    PREVIOUS_ID_PATTERN,
    RECORD_COLUMNS,
    match_previous_ids,
    resolve_stored_ids,
)
from headweight.readers.patches import attach_stored_articles
from headweight.readers.schema import Status
from headweight.store import Manifest, Store


def load_stored_corpus(store: Store, manifest: Manifest) -> Corpus:
    """Return the corpus of the version `manifest`, from the index cache if possible."""
    get_or_build = partial(load_or_build_index, store.root, manifest.run)
    frequencies, shard = get_or_build("corpus", lambda: _build_corpus_index(store, manifest))
    return Corpus(frequencies, lambda: shard, get_or_build, is_stored=True)


def stored_blocks(store: Store, manifest: Manifest) -> Iterator[pa.RecordBatch]:
    """Yield every article of the version `manifest`, as Arrow batches with the schema `ANALYZED`."""
    for path in store.paths("blocks", manifest):
        yield from unpack_blocks(store.read_file(path, ["counted", "text"]))


def assign_stored_ids(records: Iterable[pa.RecordBatch], store: Store, manifest: Manifest) -> Iterable[pa.RecordBatch]:
    """Give each record the id of its stored revision, as a refresh would, so that it is not its own neighbor."""
    batches = list(records)
    newsml = (batch for batch in batches if batch["patch"].null_count < len(batch))
    patched = [batch["id"].filter(pc.equal(batch["status"], Status.PATCH.value)) for batch in newsml]
    if any(map(len, patched)):  # A partial update also needs its stored text.
        blocks = store.iter_parts("blocks", manifest, ["counted", "text"])
        bases = (base for rows in blocks for base in extract_patch_bases(rows, pa.concat_arrays(patched)))
        batches = list(attach_stored_articles(batches, pa.Table.from_batches(bases, PATCH_BASES)))
    if all(batch["origin"].null_count == batch["previous_id"].null_count == len(batch) for batch in batches):
        return batches

    def read_origins() -> pa.Table:
        return pa.concat_tables(part.drop_null() for part in store.iter_parts("ledger", manifest, ["id", "origin"]))

    previous_ids = {}
    renamed = pa.Table.from_batches(batches).select(RECORD_COLUMNS)
    if len(renamed := renamed.filter(renamed["previous_id"].is_valid())):
        parts = store.iter_parts("ledger", manifest, LEDGER_COLUMNS)
        candidates = (part.filter(pc.match_substring_regex(part["id"], PREVIOUS_ID_PATTERN)) for part in parts)
        previous_ids = match_previous_ids(renamed, pa.concat_tables(candidates))
    origins = load_or_build_index(store.root, manifest.run, "origins", read_origins)
    return resolve_stored_ids(batches, origins, previous_ids)


def _build_corpus_index(store: Store, manifest: Manifest) -> tuple[Frequencies, Shard]:
    article_count = manifest.counts["articles"]
    frequencies = build_frequencies(store.table("frequencies", manifest.version, FREQUENCIES.names), article_count)

    def iter_counted_blocks() -> Iterator[pa.RecordBatch]:
        yield pa.RecordBatch.from_pylist([], COUNTED)
        with track_progress("indexing the store", article_count) as advance:
            for path in store.paths("blocks", manifest):
                for packed in store.read_file(path, ["counted"])["counted"]:
                    yield (block := unpack_batch(packed.as_buffer()))
                    advance(len(block))

    return frequencies, build_shard(iter_counted_blocks(), frequencies)
