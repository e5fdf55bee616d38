"""Splits articles into sentences and counts their terms, one block at a time."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from headweight.base.arrays import (
    Array,
    compute_offsets,
    concat_batches,
    get_parent_indices,
    make_list_array,
    make_struct_array,
)
from headweight.corpus.schemas import ANALYZED
from headweight.text.lexicon import Lexicon
from headweight.text.roles import CAPTION, sentence_roles
from headweight.text.sentences import split_sentences
from headweight.text.terms import find_terms

BLOCK_ARTICLES = 2000
BLOCK_BYTES = 4_000_000
MIN_BLOCK_BYTES = 200_000


def split_into_blocks(articles: pa.Table, max_bytes: int = BLOCK_BYTES, workers: int = 1) -> Iterator[pa.RecordBatch]:
    """Yield the units of work. A block ends at `BLOCK_ARTICLES`, or once its bodies exceed `max_bytes`.

    With several `workers` the last blocks shrink, so that all workers finish together.
    """
    ends = compute_offsets(pc.binary_length(articles["body"]).to_numpy())
    start = 0
    while start < len(articles):
        if workers > 1:
            max_bytes = min(max_bytes, max(MIN_BLOCK_BYTES, int(ends[-1] - ends[start]) // (2 * workers)))
        size = min(BLOCK_ARTICLES, int(np.searchsorted(ends, ends[start] + max_bytes)) - start)
        yield concat_batches(articles.slice(start, size).to_batches())
        start += size


def analyze_block(articles: pa.RecordBatch, lexicon: Lexicon) -> pa.RecordBatch:
    """Tokenize `ARTICLES` into `ANALYZED`. An article's row does not depend on the others in its block."""
    bodies = articles["body"].to_pylist()
    spans = [split_sentences(body) for body in bodies]
    roles = np.fromiter(chain.from_iterable(map(sentence_roles, bodies, spans)), np.uint8)
    sentences = [body[start:end] for body, body_spans in zip(bodies, spans, strict=True) for start, end in body_spans]
    for caption in np.flatnonzero(roles & CAPTION):
        sentences[caption] = ""
    # A line break in a headline separates words, whereas in a body it may only wrap a line.
    headlines = [" ".join((headline or "").splitlines()) for headline in articles["headline"].to_pylist()]
    found = find_terms(sentences + headlines, lexicon)

    keys = hash_strings(found.vocabulary)
    by_key = np.argsort(keys)
    keys = keys[by_key]
    vocabulary = pa.array(found.vocabulary, pa.string()).take(by_key)
    term = _invert_permutation(by_key)[found.term]
    body_term_count = int(np.searchsorted(found.text, len(sentences)))

    sentence_starts = compute_offsets(np.fromiter(map(len, spans), np.int64))
    sentence = found.text[:body_term_count]
    article = get_parent_indices(sentence_starts)[sentence]
    entries, entry, counts = np.unique(article << 32 | term[:body_term_count], return_inverse=True, return_counts=True)
    starts = np.searchsorted(entries, np.arange(len(bodies) + 1) << 32)
    entry_terms = entries.astype(np.int32)
    kinds = np.zeros(len(entries), np.uint8)
    np.maximum.at(kinds, entry, found.kind[:body_term_count])

    mentions = np.sort(sentence << 32 | (entry - starts[article]))
    mentions = mentions[np.diff(mentions, prepend=-1) != 0]
    bounds = np.fromiter(chain.from_iterable(chain.from_iterable(spans)), np.int32)
    sentence_entries = make_list_array(
        np.searchsorted(mentions, np.arange(len(sentences) + 1) << 32), mentions.astype(np.int32)
    )

    headline = found.text[body_term_count:] - len(sentences)
    _, first, repeats = np.unique(headline << 32 | term[body_term_count:], return_index=True, return_counts=True)
    text_order = np.argsort(first)
    headline_term = term[body_term_count:][first[text_order]]
    headline_terms = make_struct_array(
        key=keys[headline_term],
        term=vocabulary.take(headline_term),
        kind=found.kind[body_term_count:][first[text_order]],
        count=repeats[text_order].astype(np.int32),
    )
    columns = {name: articles[name] for name in ("id", "published", "headline", "digest", "body")} | {
        "subheadline": articles["subheadline"] if "subheadline" in articles.schema.names else pa.nulls(len(bodies)),
        "id_key": hash_strings(articles["id"].to_pylist()),
        "headline_terms": make_list_array(
            np.searchsorted(headline[first[text_order]], np.arange(len(bodies) + 1)), headline_terms
        ),
        "length": np.bincount(article, minlength=len(bodies)),
        "keys": make_list_array(starts, keys[entry_terms]),
        "counts": make_list_array(starts, counts.astype(np.int32)),
        "terms": make_list_array(starts, pa.DictionaryArray.from_arrays(entry_terms, vocabulary)),
        "kinds": make_list_array(starts, kinds),
        "sentences": make_list_array(
            sentence_starts,
            make_struct_array(start=bounds[::2], end=bounds[1::2], role=roles, entries=sentence_entries),
        ),
    }
    return pa.RecordBatch.from_pydict(columns, ANALYZED)


def hash_strings(texts: list[str]) -> Array:
    """Return the 64-bit keys of terms or ids. With hashes, no process needs a shared dictionary."""
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, texts)), np.uint64, len(texts)).view(np.int64)


def _invert_permutation(permutation: Array) -> Array:
    inverse = np.empty_like(permutation)
    inverse[permutation] = np.arange(len(permutation))
    return inverse
