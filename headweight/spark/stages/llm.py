"""Optional stage after score: apply the language model's second opinions and digests to the scored rows.

The driver makes every request. The model is far slower than any transfer, so nothing is lost, and the job has one
concurrency cap, one cache and one count. The API key never reaches an executor or a Spark setting.
"""

from collections.abc import Callable, Iterator
from functools import partial
from math import ceil
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from headweight.base.errors import HeadweightError
from headweight.base.packing import pack_batch, unpack_batch
from headweight.base.progress import log
from headweight.base.settings import Settings
from headweight.corpus.blocks import unpack_columns
from headweight.corpus.schemas import ANALYZED
from headweight.llm.usage import LlmUsage
from headweight.spark.dataframes import (
    BLOCK_ROW_CONF,
    ROW_CONF,
    Batches,
    create_local_dataframe,
    map_batches,
    materialize_dataframe,
    override_spark_conf,
)
from headweight.spark.datasets import BlockSet
from headweight.spark.stages.score import ScoredRows
from headweight.store import Store
from headweight.store.answer_cache import open_store_cache, open_user_cache
from headweight.tables import TABLES, Models

if TYPE_CHECKING:
    from headweight.llm.context import LlmContext

_PACKED = pa.schema({"batch": pa.binary()})
_PARTITION_ROWS = 2000
# The columns of each table that the language model can change.
_UPDATED_COLUMNS = {
    "headlines": ["findings", "other_findings", "dismissed", "text_digest", "flagged", "risk", "checker"],
    "summaries": ["summary", "lines", "source", "needs_review"],
}


class DryRunError(HeadweightError):
    """Ends a dry run of `refresh` before it writes any table. `usage` holds the estimate."""

    def __init__(self, usage: LlmUsage) -> None:
        super().__init__(str(usage))
        self.usage = usage


def open_llm(store: Store | None, settings: Settings, models: Models) -> "LlmContext | None":
    """Return the context for `settings.llm`, with `store`'s cache or else the user's. `None` without an endpoint."""
    if not settings.llm.url:
        return None
    from headweight.llm.client import LlmClient
    from headweight.llm.context import LlmContext

    cache = open_user_cache() if store is None else open_store_cache(store)
    return LlmContext(LlmClient(settings.llm, cache), models.headlines, models.lexicon)


def apply_llm(context: "LlmContext", scored: ScoredRows, blocks: BlockSet, settings: Settings) -> ScoredRows:
    """Return `scored` with the riskiest headlines reviewed and the digests rewritten.

    `blocks` holds at least the scored articles. Rows that got no valid answer are unchanged.

    Raises:
        DryRunError: `settings.llm.dry_run` is set.
    """
    from headweight.llm.digests import rewrite_digests
    from headweight.llm.review import count_reviewed, review_headlines

    updated = {}
    if (rows := scored.tables.get("headlines")) is not None:
        risks = rows.where(F.col("fit").isNotNull()).select("id", "risk")
        count = count_reviewed(risks.count(), settings.llm.share)
        riskiest = rows.join(risks.orderBy(F.desc("risk"), "id").limit(count).select("id"), "id", "left_semi")
        updated["headlines"] = _update_rows(rows, "headlines", riskiest, blocks, partial(review_headlines, context))
    if (rows := scored.tables.get("summaries")) is not None and (settings.summary.lines or settings.summary.chars):
        rewrite = partial(rewrite_digests, context, settings=settings.summary)
        digests = rows.where((F.size("lines") > 0) | (F.col("summary") == ""))
        updated["summaries"] = _update_rows(rows, "summaries", digests, blocks, rewrite)
    if settings.llm.dry_run:
        raise DryRunError(context.client.usage)
    log.warning("%s", context.client.usage)
    persisted = [*scored.persisted, *map(materialize_dataframe, updated.values())]
    return scored._replace(tables={**scored.tables, **updated}, persisted=persisted)


def _update_rows(
    rows: DataFrame, table: str, selected: DataFrame, blocks: BlockSet, update: Callable[[pa.Table, pa.Table], pa.Table]
) -> DataFrame:
    """Return the `rows` of `table`, with those in `selected` replaced by `update(selected, articles)`."""
    schema = TABLES[table].schema
    columns = ["id", *_UPDATED_COLUMNS[table]]
    packed = [
        pack_batch(batch, "zstd")
        for chunk in _iter_with_articles(selected, schema, blocks)
        for batch in update(chunk.select(schema.names), chunk).select(columns).combine_chunks().to_batches()
    ]
    if not packed:
        return rows
    updates = create_local_dataframe(rows.sparkSession, pa.table([packed], schema=_PACKED))
    updates = map_batches(updates, _unpack_batches, pa.schema(map(schema.field, columns)))
    joined = rows.join(updates.select("id", F.struct(*columns[1:]).alias("update")), "id", "left")
    is_unchanged = F.col("update").isNull()
    values = {name: F.when(is_unchanged, F.col(name)).otherwise(F.col("update")[name]) for name in columns[1:]}
    return joined.withColumns(values).select(*schema.names)


def _iter_with_articles(selected: DataFrame, schema: pa.Schema, blocks: BlockSet) -> Iterator[pa.Table]:
    """Yield the `selected` rows on the driver, in chunks, with `ARTICLE_COLUMNS` appended."""
    from headweight.llm.context import ARTICLE_COLUMNS

    if not (row_count := selected.count()):
        return
    spark = selected.sparkSession
    article_schema = pa.schema(map(ANALYZED.field, ARTICLE_COLUMNS))
    joined_schema = pa.unify_schemas([schema, article_schema])
    unpack = partial(_unpack_articles, ARTICLE_COLUMNS)
    articles = map_batches(blocks.rows.select("counted", "text"), unpack, article_schema)
    joined = selected.join(articles, "id", "inner").repartition(ceil(row_count / _PARTITION_ROWS))
    with override_spark_conf(spark, BLOCK_ROW_CONF):
        materialize_dataframe(joined)
    # Spooled to disk first, since a Spark action must not stay open for the hours that the requests can take.
    with TemporaryFile() as spool:
        with override_spark_conf(spark, ROW_CONF), pa.ipc.new_stream(spool, joined_schema) as writer:
            for row in map_batches(joined, _pack_batches, _PACKED).toLocalIterator():
                writer.write(unpack_batch(bytes(row["batch"])).select(joined_schema.names).cast(joined_schema))
        joined.unpersist()
        spool.seek(0)
        yield from map(pa.table, pa.ipc.open_stream(spool))


def _unpack_articles(columns: list[str], batches: Batches) -> Batches:
    return (articles for batch in batches for articles in unpack_columns(batch, columns))


def _pack_batches(batches: Batches) -> Batches:
    return (pa.record_batch([[pack_batch(batch)]], schema=_PACKED) for batch in batches)


def _unpack_batches(batches: Batches) -> Batches:
    return (unpack_batch(value.as_buffer()) for batch in batches for value in batch["batch"])
