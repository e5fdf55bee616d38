"""Builds the arrays that the kernels compare, and the searchable shard of candidate headlines."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.arrays import Array, concat_batches, flatten_values, get_list_offsets, get_parent_indices
from headweight.base.settings import MatchMethod
from headweight.corpus.frequencies import Frequencies
from headweight.corpus.postings import Postings, build_postings
from headweight.corpus.queries import Queries
from headweight.corpus.sparse_rows import SparseRows
from headweight.matching.body_index import Bodies, NeighborFeatures
from headweight.matching.headline_arrays import Headlines, hash_terms, locate_terms, locate_variants
from headweight.matching.model import HEADLINES_PER_DOCUMENT, PRIOR_DOCUMENTS, compute_prior_frequency, compute_rarities
from headweight.matching.variants import load_variants
from headweight.text.folding import FoldedTexts, fold
from headweight.text.roles import BOILERPLATE
from headweight.text.tagger import Kind

_FIRST_HIRAGANA, _FIRST_KATAKANA = pa.array(["ぁ", "ァ"], pa.string())


class HeadlineShard(NamedTuple):
    """Candidate headlines in id order. Terms are numbered by `vocabulary`, which counts the headlines of all shards."""

    labels: pa.RecordBatch  # id, headline, headline_terms
    vocabulary: Frequencies
    terms: SparseRows
    postings: Postings
    rank: Array  # 0, 1, 2 and so on, kept since a single search would spend longer making it
    headlines: Headlines | None  # for the fitted method


def has_headline(block: pa.RecordBatch) -> Array:
    """Return a mask of the rows whose `headline` is not null. The readers turn a blank headline into null."""
    return np.asarray(block["headline"].is_valid())


def build_headline_shard(
    blocks: list[pa.RecordBatch], frequencies: Frequencies, vocabulary: Frequencies, method: MatchMethod
) -> HeadlineShard:
    """Index the headlines of one or more analyzed `blocks`. Rows without a headline are left out."""
    labels = concat_batches([block.select(["id", "headline", "headline_terms"]) for block in blocks])
    labels = labels.filter(has_headline(labels)).sort_by("id")
    starts = get_list_offsets(labels["headline_terms"])
    term = vocabulary.lookup_term_ids(flatten_values(labels["headline_terms"], "key"))
    terms = SparseRows(starts, term, np.ones(len(term), np.int32))
    headlines = None
    sizes = np.diff(starts)
    if method == "fitted":
        headlines, _ = build_headline_arrays(labels, frequencies, vocabulary)
        documents = np.full(len(term), _count_rarity_documents(frequencies.documents, vocabulary))
        sizes = (
            1
            + np.bincount(
                get_parent_indices(starts), compute_rarities(headlines.document_frequency, documents), len(labels)
            )
        ) ** 0.7
    postings = build_postings(terms, np.ones(vocabulary.distinct_terms + 1), 1 / np.maximum(sizes, 1))
    return HeadlineShard(labels, vocabulary, terms, postings, np.arange(len(labels)), headlines)


def build_headline_arrays(
    labels: pa.RecordBatch, frequencies: Frequencies, vocabulary: Frequencies | None = None
) -> tuple[Headlines, FoldedTexts]:
    """Return the arrays and the folded texts of `labels`, which has `headline` (no nulls) and `headline_terms`.

    `vocabulary` counts the terms of all candidate headlines. The audit has no candidates to count, and passes None.
    """
    starts = get_list_offsets(labels["headline_terms"])
    terms = labels["headline_terms"].flatten()
    key = np.asarray(terms.field("key"))
    kind = np.asarray(terms.field("kind"))
    text = fold(labels["headline"].to_pylist())
    words = fold(terms.field("term").to_pylist())
    span, labelled, quoted = locate_terms(text, starts, words, kind == Kind.NUMBER)
    number = frequencies.lookup_term_ids(key)
    burstiness = np.log((frequencies.term_frequency[number] + 3) / (frequencies.document_frequency[number] + 2))
    in_bodies = frequencies.document_frequency[number] + compute_prior_frequency(
        kind, *_get_term_shapes(terms.field("term"))
    )
    in_headlines = _count_other_headlines(key, vocabulary)
    headlinese = np.zeros(len(key))
    if vocabulary is not None:
        expected = in_bodies / (frequencies.documents + PRIOR_DOCUMENTS) * vocabulary.documents / HEADLINES_PER_DOCUMENT
        trust = frequencies.documents / (frequencies.documents + 100)
        headlinese = trust * np.log((in_headlines + 1) / (expected + 1))
    variant = locate_variants(text, starts, span, load_variants())
    by_term = (key, kind, in_bodies + in_headlines, headlinese, burstiness, span, labelled, quoted, variant)
    return Headlines(starts, *by_term, hash_terms(key, kind, variant, span, text.code), text.starts, text.code), text


def build_body_arrays(
    queries: Queries,
    vocabulary: Frequencies | None = None,
    surroundings: NeighborFeatures | None = None,
    text: FoldedTexts | None = None,
) -> Bodies:
    """Return the arrays of a block's bodies. `text` is their folded text, if the caller already has it."""
    block = queries.block
    sentences = queries.block["sentences"].flatten()
    terms = queries.block["terms"].flatten()
    key = flatten_values(block["keys"])
    sentence_starts = get_list_offsets(block["sentences"])
    corpus_size = np.full(len(block), queries.frequencies.documents)
    corpus_size[queries.entry_article] = queries.corpus.documents
    documents = _count_rarity_documents(corpus_size, vocabulary)
    shapes = (shape[terms.indices.to_numpy()] for shape in _get_term_shapes(terms.dictionary))
    holders = queries.corpus.document_frequency - 1 + compute_prior_frequency(flatten_values(block["kinds"]), *shapes)
    text = text or fold(block["body"].to_pylist())
    body_start = text.source_starts[get_parent_indices(sentence_starts)]
    return Bodies(
        queries.counts.starts,
        key,
        queries.counts.value,
        compute_rarities(holders + _count_other_headlines(key, vocabulary), documents[queries.entry_article]),
        surroundings or NeighborFeatures(*map(np.zeros, (len(key), len(key), len(block)))),
        documents,
        sentence_starts,
        np.asarray(sentences.field("role")) & BOILERPLATE != 0,
        np.searchsorted(text.source, body_start + np.asarray(sentences.field("start"))),
        np.searchsorted(text.source, body_start + np.asarray(sentences.field("end"))),
        text.code,
        get_list_offsets(sentences.field("entries")),
        flatten_values(sentences.field("entries")),
    )


def _count_rarity_documents(corpus_size: Array | int, vocabulary: Frequencies | None) -> Array:
    """Return the denominator of rarity: the other bodies, the prior's documents and the candidate headlines."""
    headlines = 0 if vocabulary is None else vocabulary.documents
    return np.asarray(corpus_size - 1 + PRIOR_DOCUMENTS + headlines / HEADLINES_PER_DOCUMENT)


def _count_other_headlines(key: Array, vocabulary: Frequencies | None) -> Array | int:
    return (
        0 if vocabulary is None else np.maximum(vocabulary.document_frequency[vocabulary.lookup_term_ids(key)] - 1, 0)
    )


def _get_term_shapes(terms: pa.Array) -> tuple[Array, Array]:
    """Return each term's length, and whether it starts with hiragana."""
    kana = pc.and_(pc.greater_equal(terms, _FIRST_HIRAGANA), pc.less(terms, _FIRST_KATAKANA))
    return np.asarray(pc.utf8_length(terms)), np.asarray(kana)
