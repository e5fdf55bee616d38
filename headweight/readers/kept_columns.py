"""Copies the input columns that `--keep` names into results.

An article's `kept` column maps each name to its text. A name that its row did not have is absent.
"""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.naming import assign_unique_names
from headweight.base.progress import log

_ARTICLE_FIELDS = ("headline", "body", "published", "updated")


def get_kept_columns(
    articles: pa.Table | pa.RecordBatch, names: Sequence[str]
) -> dict[str, pa.Array | pa.ChunkedArray]:
    """Return the columns `names` of some `ARTICLES`. `body` is the converted text, in which offsets count."""
    return {
        name: articles[name] if name in _ARTICLE_FIELDS else pc.map_lookup(articles["kept"], pa.scalar(name), "first")
        for name in names
        if name != "id"
    }


def append_kept_columns(results: pa.Table, articles: pa.Table, names: Sequence[str]) -> pa.Table:
    """Return `results` with the kept columns of each row's `id`. A name that is taken gets the prefix `input_`."""
    if not names:
        return results
    rows = pc.index_in(results["id"], articles["id"].combine_chunks())
    columns = get_kept_columns(articles, names)
    for name, source in assign_unique_names(columns, results.column_names).items():
        column = columns[source]
        if len(column) and column.null_count == len(column):
            log.warning("no article has a value in %r to keep", source)
        results = results.append_column(name, column.take(rows))
    return results
