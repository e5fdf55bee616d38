"""Candidate headlines, which are audited instead of their article's.

They travel in a block's optional list column `candidates`, so that all candidates of an article share its body.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.arrays import Array, get_list_offsets, get_parent_indices, make_list_array
from headweight.corpus.analyze import analyze_block
from headweight.text.lexicon import Lexicon

CANDIDATES = "candidates"
LABEL_COLUMNS = ["article", "id", "headline", "headline_terms"]


def apply_proposals(
    blocks: list[pa.RecordBatch], proposed: pa.Table, lexicon: Lexicon
) -> tuple[list[pa.RecordBatch], Array]:
    """Attach the candidates in `proposed`, whose columns are `id` and `headline`, to the analyzed `blocks`.

    Returns:
        Blocks of the articles that have candidates; and for each row of `proposed`, its index among the rows that
        auditing those blocks gives.
    """
    attached: list[pa.RecordBatch] = []
    orders: list[Array] = []
    for block in blocks:
        article = pc.index_in(proposed["id"], block["id"]).fill_null(-1).to_numpy()
        rows = np.flatnonzero(article >= 0)
        if not len(rows):
            continue
        rows = rows[article[rows].argsort(kind="stable")]
        articles, starts = np.unique(article[rows], return_index=True)
        headlines = tokenize_headlines(proposed["headline"].take(rows).combine_chunks(), lexicon)
        selected = block.take(articles)
        # Retrieval by headline needs one headline an article, and uses the first candidate.
        for name in headlines.column_names:
            selected = selected.set_column(selected.schema.get_field_index(name), name, headlines[name].take(starts))
        candidates = make_list_array(np.append(starts, len(rows)), headlines.to_struct_array())
        attached.append(selected.append_column(CANDIDATES, candidates))
        orders.append(rows)
    return attached, np.argsort(np.concatenate(orders))


def select_audited_headlines(block: pa.RecordBatch) -> pa.RecordBatch:
    """Return `LABEL_COLUMNS` for each row of the block's audit: one a candidate, or else one an article."""
    if CANDIDATES in block.column_names:
        article = get_parent_indices(get_list_offsets(block[CANDIDATES]))
        columns = [block["id"].take(article), *block[CANDIDATES].flatten().flatten()]
    else:
        article = np.arange(len(block))
        columns = block.select(LABEL_COLUMNS[1:]).columns
    return pa.record_batch([article.astype(np.int32), *columns], LABEL_COLUMNS)


def tokenize_headlines(headlines: pa.Array, lexicon: Lexicon) -> pa.RecordBatch:
    """Return the columns `headline` and `headline_terms` for an array of strings."""
    blank = pa.repeat("", len(headlines))
    columns = dict.fromkeys(("id", "digest", "body", "subheadline"), blank)
    articles = pa.record_batch(columns | {"published": pa.nulls(len(headlines)), "headline": headlines})
    return analyze_block(articles, lexicon).select(["headline", "headline_terms"])
