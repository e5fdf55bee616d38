"""The article record that the report and the desk display."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from headweight.corpus.schemas import ANALYZED

TEXTS = pa.schema(ANALYZED.field(name) for name in ("id", "headline", "published", "digest", "body"))
# A kept column with more values than this, such as a URL, is searched rather than chosen from.
MAX_FILTER_VALUES = 100


class Article(NamedTuple):
    id: str
    headline: str | None
    published: datetime | None
    digest: str
    body: str
    kept: Mapping[str, str]


def build_articles(texts: pa.Table | pa.RecordBatch, kept: pa.Table) -> dict[str, Article]:
    """Join `TEXTS` rows with `kept`, a table of ids and kept columns, and return the articles by id."""
    values = {row.pop("id"): row for row in filter_by_ids(kept, texts["id"]).to_pylist()}
    return {
        row["id"]: Article(**row, kept={name: text for name, text in values.get(row["id"], {}).items() if text})
        for row in texts.select(TEXTS.names).to_pylist()
    }


def select_kept_columns(articles: pa.Table) -> pa.Table:
    """Return the `id` column and the kept columns, without those that the page shows anyway."""
    return articles.drop_columns([name for name in articles.column_names if name in [*TEXTS.names[1:], "updated"]])


def list_filter_values(kept: pa.Table) -> dict[str, list[str]]:
    """Return the sorted values of each kept column that has few enough for a filter and does not hold links."""
    values = {name: pc.unique(kept[name]).drop_null() for name in kept.column_names if name != "id"}
    filterable = {
        name: sorted(filter(None, distinct.to_pylist()))
        for name, distinct in values.items()
        if len(distinct) <= MAX_FILTER_VALUES
    }
    return {name: distinct for name, distinct in filterable.items() if distinct and not all(map(is_link, distinct))}


def is_link(value: str) -> bool:
    return value.startswith(("https://", "http://"))


def filter_by_ids(rows: pa.Table | pa.RecordBatch, ids: Iterable[str] | pa.Array) -> pa.Table | pa.RecordBatch:
    """Return the rows whose `id` is in `ids`."""
    id_array = ids if isinstance(ids, pa.Array | pa.ChunkedArray) else pa.array(ids, pa.string())
    return rows.filter(pc.is_in(rows["id"], id_array))
