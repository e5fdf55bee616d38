"""Restricts a `NeighborContext` to some articles, so that costly features are computed only for those."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array, compute_offsets
from headweight.corpus.sparse_rows import SparseRows
from headweight.retrieval.context import NeighborAggregates, NeighborContext
from headweight.scoring.theme_weights import Counts


def filter_context(context: NeighborContext, mask: Array) -> NeighborContext:
    """Return `context` for the articles in `mask`, without rivals. It must have been built with `links=True`."""
    queries = context.queries
    entries = mask[queries.entry_article]
    starts, term, value = queries.counts
    queries = replace(
        queries,
        block=queries.block.filter(mask),
        counts=SparseRows(compute_offsets(np.diff(starts)[mask]).astype(starts.dtype), term[entries], value[entries]),
        corpus=Counts(*(column[entries] for column in queries.corpus[:4])),
        distinct_terms=queries.distinct_terms[mask],
    )
    neighbors, pairs = _filter_referencing_rows(context.neighbors, "article", mask)
    link_candidates, _ = _filter_referencing_rows(context.get_link_candidates(), "neighbor", pairs)
    aggregates = NeighborAggregates(
        context.aggregates.entries.filter(entries),
        context.aggregates.lengths[mask],
        pa.record_batch({}),
        link_candidates,
    )
    return NeighborContext(queries, neighbors, aggregates)


def _filter_referencing_rows(rows: pa.RecordBatch, column: str, mask: Array) -> tuple[pa.RecordBatch, Array]:
    """Return the rows whose `column` is an index in `mask`, reindexed to the masked items, and a mask of those rows."""
    indices = rows[column].to_numpy()
    kept = mask[indices]
    reindexed = (mask.cumsum() - 1)[indices[kept]].astype(indices.dtype)
    return rows.filter(kept).set_column(rows.schema.get_field_index(column), column, pa.array(reindexed)), kept
