"""Stage 4, score: join each article to its `Ds`, and compute its rows of the scored tables and its story links."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from headweight.base.arrays import make_list_array
from headweight.base.settings import Settings
from headweight.clustering.links import LINKS, compute_links, load_link_model
from headweight.corpus.blocks import combine_halves
from headweight.corpus.frequencies import Frequencies
from headweight.corpus.queries import build_corpus_queries, build_draft_queries
from headweight.retrieval.context import NeighborContext, aggregate_neighbors, build_neighbor_context
from headweight.retrieval.exchange import ShardIndex, merge_fetched_rows
from headweight.spark.dataframes import (
    BLOCK_ROW_CONF,
    Batches,
    create_empty_dataframe,
    materialize_dataframe,
    override_spark_conf,
)
from headweight.spark.datasets import BlockSet, Corpus
from headweight.spark.shuffle.join import Slots, get_shard_bytes, group_by_block, plan_shards, select_shuffle_records
from headweight.spark.shuffle.queries import pop_queries, select_stored_revisions
from headweight.spark.shuffle.search import COUNTED_SLOT, TEXT_SLOT, ShardedSearch
from headweight.tables import TABLES, Models

_NESTED_COLUMN = "rows"


class ScoredRows(NamedTuple):
    """The result of `score_articles`."""

    tables: Mapping[str, DataFrame]
    """The rows to write to each table: every article's if it is rebuilt, else the new articles'.

    Under `stories` are the `LINKS` that the next stage clusters.
    """
    rebuilt_tables: frozenset[str]
    persisted: Sequence[DataFrame]
    """What `tables` are selected from."""

    def unpersist(self) -> None:
        for rows in self.persisted:
            rows.unpersist()


def score_articles(
    corpus: Corpus,
    articles: BlockSet,
    models: Models,
    settings: Settings,
    table_names: Collection[str],
    rebuilt_tables: frozenset[str] = frozenset(),
) -> ScoredRows:
    """Compute the rows of `articles` in the tables `table_names`, and of all of `corpus` in the `rebuilt_tables`."""
    tables: dict[str, DataFrame] = {}
    persisted = []
    for blocks, is_rebuilt in ((corpus.blocks, True), (articles, False)):
        if names := [name for name in table_names if (name in rebuilt_tables) == is_rebuilt]:
            persisted.append(rows := _score_in_one_pass(corpus, blocks, models, settings, names))
            tables |= {name: _select_table(rows, name) for name in names}
    return ScoredRows(tables, rebuilt_tables, persisted)


def _score_in_one_pass(
    corpus: Corpus, articles: BlockSet, models: Models, settings: Settings, names: list[str]
) -> DataFrame:
    """Return the tables' rows side by side and persisted, in columns named `table:column`."""
    spark = articles.rows.sparkSession
    schema = pa.schema(field.with_name(f"{name}:{field.name}") for name in names for field in _get_schema(name))
    if not articles.catalog:
        return create_empty_dataframe(spark, schema)

    def score_context(context: NeighborContext) -> Batches:
        batches = {name: _compute_rows(name, context, models, settings) for name in names}
        columns = {f"{name}:{column}": rows[column] for name, rows in batches.items() for column in rows.column_names}
        return [pa.RecordBatch.from_pydict(columns, schema)]

    has_digests = "summaries" in names and bool(settings.summary.lines or settings.summary.chars)
    for_audit = has_digests or "headlines" in names or "stories" in names
    with override_spark_conf(spark, BLOCK_ROW_CONF):
        return materialize_dataframe(
            join_neighbors(corpus, articles, settings, score_context, schema, for_audit=for_audit)
        )


def _get_schema(name: str) -> pa.Schema:
    """Return the columns that hold a block's rows of the table `name`, with one row for each article."""
    table = TABLES[name]
    if not table.has_row_per_article:
        return pa.schema({_NESTED_COLUMN: pa.list_(pa.struct(table.schema))})
    return table.schema if table.score else LINKS


def _compute_rows(name: str, context: NeighborContext, models: Models, settings: Settings) -> pa.RecordBatch:
    """Return a block's rows as `_get_schema` lays them out. Nested rows all go in the first article's list."""
    table = TABLES[name]
    rows = table.score(context, models, settings) if table.score else compute_links(context, load_link_model())
    if table.has_row_per_article:
        return rows
    offsets = np.array([0] + [len(rows)] * len(context.queries))
    return pa.record_batch({_NESTED_COLUMN: make_list_array(offsets, rows.to_struct_array())})


def _select_table(rows: DataFrame, name: str) -> DataFrame:
    columns = rows.select(*(F.col(f"{name}:{column}").alias(column) for column in _get_schema(name).names))
    return columns if TABLES[name].has_row_per_article else columns.select(F.inline(_NESTED_COLUMN))


def join_neighbors(
    corpus: Corpus,
    articles: BlockSet,
    settings: Settings,
    function: Callable[[NeighborContext], Batches],
    schema: pa.Schema,
    *,
    for_audit: bool,
) -> DataFrame:
    """Call `function` on each block of `articles` with its `Ds` in `corpus`. Its batches have `schema`.

    `for_audit` adds the rival headlines and link candidates, which the audit, digests and stories need.
    """
    if not articles.catalog:
        return create_empty_dataframe(articles.rows.sparkSession, schema)
    shards = plan_shards(corpus.blocks.catalog, get_shard_bytes(settings.spark.task_memory_mb))
    search = ShardedSearch(corpus, shards, settings.neighbors)
    aggregates = {"smart": settings.summary.method == "smart", "rivals": for_audit, "links": for_audit}
    are_drafts = corpus.is_external

    def run_in_shard(index: ShardIndex, _: int, __: int, slots: Slots) -> Batches:
        block = combine_halves(slots[COUNTED_SLOT], slots[TEXT_SLOT])
        if are_drafts:
            queries = build_draft_queries(block, index.frequencies, index.shard)
        else:
            queries = build_corpus_queries(block, index.frequencies)
        return function(build_neighbor_context(queries, index.shard, index.postings, settings.neighbors, **aggregates))

    def run_on_fetched_rows(frequencies: Frequencies, _: int, slots: Slots) -> Batches:
        block = combine_halves(slots.pop(COUNTED_SLOT), slots.pop(TEXT_SLOT))
        queries = pop_queries(block, slots, frequencies, are_drafts)
        neighbors, excerpt = merge_fetched_rows(list(slots.values()), frequencies, settings.neighbors)
        return function(aggregate_neighbors(queries, neighbors, excerpt, **aggregates))

    if len(shards) == 1:
        return search.visit_shards(_select_block_records(articles), articles, run_in_shard, schema)
    pieces = search.split_blocks(articles)
    work = [*_select_block_records(pieces), *select_stored_revisions(corpus, pieces), search.fetch_neighbors(pieces)]
    load_frequencies = corpus.make_frequency_loader()
    return group_by_block([corpus.vocabulary], work, pieces.block_ids, load_frequencies, run_on_fetched_rows, schema)


def _select_block_records(articles: BlockSet) -> list[DataFrame]:
    return [
        select_shuffle_records(articles.rows, "counted", COUNTED_SLOT),
        select_shuffle_records(articles.rows, "text", TEXT_SLOT),
    ]
