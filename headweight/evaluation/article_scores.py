"""Per-article summary scores, for significance tests and error analysis."""

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array

ARTICLE_SCORES = pa.schema(
    {
        "id": pa.string(),
        "measure": pa.string(),
        "headlines": pa.bool_(),
        "method": pa.string(),
        "length": pa.string(),  # a share of the article, or the name of the summary whose length is used
        "score": pa.float64(),
    }
)


class ArticleScoreTable:
    """Collects rows of `ARTICLE_SCORES` for the articles with the given `ids`."""

    def __init__(self, ids: pa.Array) -> None:
        self._ids = ids
        self._batches: list[pa.RecordBatch] = []

    def add(self, measure: str, headlines: bool, method: str, length: str, scores: Array) -> None:
        """Add a row for each article whose entry in `scores` is not NaN."""
        rows = np.flatnonzero(~np.isnan(scores))
        labels = (pa.repeat(label, len(rows)) for label in (measure, headlines, method, length))
        self._batches.append(pa.record_batch([self._ids.take(rows), *labels, scores[rows]], ARTICLE_SCORES))

    def to_arrow(self) -> pa.Table:
        """Return the rows added so far."""
        return pa.Table.from_batches(self._batches, ARTICLE_SCORES)
