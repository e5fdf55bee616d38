"""A part of the corpus, held in memory to be searched."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.arrays import Array, compute_offsets, concat_batches, flatten_values, get_list_offsets
from headweight.corpus.frequencies import Frequencies
from headweight.corpus.near_duplicates import compute_simhashes
from headweight.corpus.postings import Postings, build_postings
from headweight.corpus.sparse_rows import SparseRows, compute_inverse_norms, take_rows

UNDATED = np.iinfo(np.int64).min
_LABEL_COLUMNS = ["id", "id_key", "published", "headline", "headline_terms", "length"]


class FieldCounts(NamedTuple):
    """The term counts of a shard's bodies or of its headlines, with each row's inverse tf-idf norm."""

    counts: SparseRows
    inverse_norm: Array

    def build_postings(self, frequencies: Frequencies, terms: Array | None = None) -> Postings:
        """Build the inverted index of every term, or only of the term ids in `terms`."""
        idf = frequencies.idf
        scale = idf if terms is None else idf * (np.bincount(terms, minlength=len(idf)) > 0)
        return build_postings(self.counts, scale, self.inverse_norm)


class ShardExcerpt(NamedTuple):
    """Rows fetched from shards. They can be summed over, but not searched."""

    labels: pa.RecordBatch
    bodies: FieldCounts
    headlines: FieldCounts
    length: Array
    fingerprint: Array
    published: Array


class Shard(NamedTuple):
    """Articles in searchable form. If built `by_date`, rows are sorted by date and id, so a window is a row range."""

    labels: pa.RecordBatch  # id, headline, headline_terms
    bodies: FieldCounts
    headlines: FieldCounts
    length: Array
    fingerprint: Array
    published: Array
    rank: Array  # each row's index in id order, which breaks ties
    by_rank: Array
    id_keys: Array  # sorted
    by_id_key: Array

    def find_rows(self, id_keys: Array) -> Array:
        """Return the row of each hashed id in `id_keys`, or -1."""
        if not len(self.id_keys):
            return np.full(len(id_keys), -1)
        indices = np.minimum(np.searchsorted(self.id_keys, id_keys), len(self.id_keys) - 1)
        return np.where(self.id_keys[indices] == id_keys, self.by_id_key[indices], -1)


Articles = Shard | ShardExcerpt


def build_shard(blocks: Iterable[pa.RecordBatch], frequencies: Frequencies, *, by_date: bool = True) -> Shard:
    """Build a shard from at least one `COUNTED` block. Only one block is held at a time."""
    # One growing buffer goes back to the system when it is freed; a list of small arrays would not.
    labels = []
    sizes = []
    terms = bytearray()
    counts = bytearray()
    for block in blocks:
        # Copied, so that the block's larger columns can be freed.
        labels.append(block.select(_LABEL_COLUMNS).take(np.arange(len(block))))
        rows = build_body_rows(block, frequencies)
        sizes.append(np.diff(rows.starts))
        terms += rows.term.data
        counts += rows.value.data
    articles = concat_batches(labels)
    del labels
    by_id = pc.sort_indices(articles["id"]).to_numpy().astype(np.int64)
    bodies = SparseRows(
        compute_offsets(np.concatenate(sizes)), np.frombuffer(terms, np.int32), np.frombuffer(counts, np.int32)
    )
    rank = np.argsort(get_published_micros(articles)[by_id] if by_date else by_id, kind="stable")
    if by_date:
        articles = articles.take(by_id[rank])
        bodies = SparseRows(*take_rows(bodies, by_id[rank]))
    headlines = build_headline_rows(articles, frequencies)
    id_keys = articles["id_key"].to_numpy()
    by_id_key = np.argsort(id_keys)
    return Shard(
        articles.select(["id", "headline", "headline_terms"]),
        FieldCounts(bodies, compute_inverse_norms(bodies, frequencies.idf)),
        FieldCounts(headlines, compute_inverse_norms(headlines, frequencies.idf)),
        articles["length"].to_numpy(),
        compute_simhashes(bodies, frequencies.keys),
        get_published_micros(articles),
        rank,
        np.argsort(rank),
        id_keys[by_id_key],
        by_id_key,
    )


def build_body_rows(block: pa.RecordBatch, frequencies: Frequencies) -> SparseRows:
    """Return the term ids and counts of `block`'s bodies."""
    return SparseRows(
        get_list_offsets(block["keys"]),
        frequencies.lookup_term_ids(flatten_values(block["keys"])),
        flatten_values(block["counts"]),
    )


def build_headline_rows(block: pa.RecordBatch, frequencies: Frequencies) -> SparseRows:
    """Return the term ids and counts of `block`'s headlines."""
    terms = block["headline_terms"]
    return SparseRows(
        get_list_offsets(terms),
        frequencies.lookup_term_ids(flatten_values(terms, "key")),
        flatten_values(terms, "count"),
    )


def get_published_micros(block: pa.RecordBatch) -> Array:
    """Return each article's `published` in microseconds since the epoch, or `UNDATED`."""
    return np.asarray(block["published"].cast(pa.int64()).fill_null(UNDATED))
