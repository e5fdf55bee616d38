"""Detects near-identical updates of one report, such as a running casualty count, without using idf.

When such updates make up much of a corpus, their shared terms have an idf near 0. Their cosine and link probability
then fall, and they may not retrieve each other at all. Both tests here therefore count terms unweighted.
"""

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array, flatten_values
from headweight.clustering.link_features import LinkFeatures, mark_names, sum_shared_values
from headweight.corpus.queries import Queries
from headweight.corpus.shard import UNDATED, get_published_micros
from headweight.retrieval.context import NeighborContext
from headweight.text.tagger import Kind

# The same wording after a longer gap reports another event, such as the next earthquake at one location.
_MAX_GAP_MICROS = 2 * 86_400_000_000
_MIN_SHARED_TERMS = 8
_MIN_OVERLAP = 0.8
_MIN_TEMPLATE_SHARE = 0.5


def mark_update_pairs(context: NeighborContext, pairs: LinkFeatures) -> Array:
    """Return a mask of the `pairs` that are close in time and share all names and `_MIN_OVERLAP` of their terms."""
    queries, others = context.queries, context.get_link_candidates()
    article = context.neighbors["article"].to_numpy()[pairs.neighbor]
    shared, term_count = sum_shared_values(context, article, np.ones(len(queries.entry_article)))
    shared_names, name_count = sum_shared_values(
        context, article, 1.0 * mark_names(flatten_values(queries.block["kinds"]))
    )
    required = np.maximum(_MIN_OVERLAP * np.maximum(term_count, others["term_count"].to_numpy()), _MIN_SHARED_TERMS)
    is_close = _are_close_in_time(get_published_micros(queries.block)[article], others["published"].to_numpy())
    return (shared >= required) & (shared_names == name_count) & is_close  # type: ignore[no-any-return]


def compute_template_keys(queries: Queries) -> pa.Array:
    """Return a key for each article that is equal for articles that differ only in their numbers.

    If most of an article's terms occur in over half of the corpus, it is one of the updates that dominate the corpus,
    and only its names form the key. The key is null for an article with few terms other than numbers.
    """
    article, kinds = queries.entry_article, flatten_values(queries.block["kinds"])
    is_word = kinds != Kind.NUMBER
    word_count = np.bincount(article, is_word, len(queries))
    is_frequent = is_word & (2 * queries.corpus.document_frequency > queries.corpus.documents)
    is_dominant = np.bincount(article, is_frequent, len(queries)) >= _MIN_OVERLAP * word_count
    is_keyed = np.where(is_dominant[article], mark_names(kinds), is_word)
    keys = np.zeros(len(queries), np.int64)
    np.add.at(keys, article[is_keyed], flatten_values(queries.block["keys"])[is_keyed].astype(np.int64))
    required = np.maximum(_MIN_TEMPLATE_SHARE * np.diff(queries.counts.starts), _MIN_SHARED_TERMS)
    return pa.array(keys, mask=word_count < required)


def find_template_chains(links: pa.Table) -> tuple[Array, Array]:
    """Return the pairs of rows of `links` that are consecutive, and close in time, among those of one `template`."""
    rows = np.flatnonzero(links["template"].is_valid())
    template, published = (links[name].take(rows).to_numpy() for name in ("template", "published"))
    order = np.lexsort((published, template))
    rows, template, published = rows[order], template[order], published[order]
    is_chained = (template[1:] == template[:-1]) & _are_close_in_time(published[:-1], published[1:])
    return rows[:-1][is_chained], rows[1:][is_chained]


def _are_close_in_time(first: Array, second: Array) -> Array:
    """Return whether both times are `UNDATED`, or neither is and they differ by at most `_MAX_GAP_MICROS`."""
    is_dated = (first != UNDATED) & (second != UNDATED)
    is_close: Array = np.abs(first * is_dated - second * is_dated) <= _MAX_GAP_MICROS
    return np.where(is_dated, is_close, first == second)
