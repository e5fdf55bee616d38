"""Stage 6, write: add the new rows to the ledger and to the public tables."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from headweight.spark.context import run_concurrently, run_in_background
from headweight.spark.dataframes import BLOCK_ROW_CONF, override_spark_conf
from headweight.spark.datasets import BlockSet
from headweight.spark.io.tables import StoredTable, Tables
from headweight.spark.stages.blocks import StoredBlocks
from headweight.spark.stages.ledger import join_kept_columns, select_article_rows
from headweight.spark.stages.rejects import OpenRejects
from headweight.spark.stages.revision import Revision
from headweight.spark.stages.score import ScoredRows
from headweight.spark.stages.stories import StoryRows, write_stories
from headweight.spark.stages.tokenize import IngestResult
from headweight.tables import SCORED_TABLES, VERSION_COLUMN


class WrittenTables(NamedTuple):
    """The result of `write_tables`."""

    tables: Tables
    counts: dict[str, int]
    """`flagged`, the number of flagged headlines among the added rows, unless `headlines` is omitted."""


def write_tables(
    tables: Tables,
    ingested: IngestResult,
    revision: Revision,
    blocks: StoredBlocks,
    scored: ScoredRows,
    stories: StoryRows | None,
    rejects: OpenRejects,
    rescore: bool,
) -> WrittenTables:
    """Write the ledger and the public tables of articles and rejects, concurrently.

    The rows of replaced and deleted articles must already have been removed from `tables`.
    """
    ledger = tables["ledger"]
    entries = ingested.select_list("entries") if ingested.counts["entries"] else None
    write_ledger = partial(_write_ledger_and_articles, ledger, tables["articles"], entries, revision, blocks, rescore)
    written: list[StoredTable] = []
    actions: list[Callable[[], list[StoredTable]]] = []
    if any(table.kept_columns for table in tables.values()):  # The other tables join them from the new ledger.
        ledger, _ = written = write_ledger()
    else:
        actions.append(write_ledger)
    if stories is not None:
        actions.append(lambda: [write_stories(tables["stories"], stories)])
    actions += [
        partial(_write_scores, tables[name], scored, blocks.new, ledger.rows)
        for name in SCORED_TABLES
        if name in tables
    ]
    actions.append(partial(_write_rejects, tables["rejects"], rejects))
    counters = {"flagged": scored.tables["headlines"].where("flagged").count} if "headlines" in tables else {}
    with run_in_background(ledger.spark, list(counters.values())) as futures:
        written += [table for results in run_concurrently(ledger.spark, actions) for table in results]
    counts = {name: future.result() for name, future in zip(counters, futures, strict=True)}
    return WrittenTables({**tables, **{table.name: table for table in written}}, counts)


def _write_ledger_and_articles(
    ledger: StoredTable,
    articles: StoredTable,
    entries: DataFrame | None,
    revision: Revision,
    blocks: StoredBlocks,
    rescore: bool,
) -> list[StoredTable]:
    added = ledger.with_files([]) if entries is None else ledger.overwrite(entries)
    ledger = ledger.compact().concat(added)
    with override_spark_conf(ledger.spark, BLOCK_ROW_CONF if "body" in articles.kept_columns else {}):
        if articles.is_outdated or rescore:
            return [
                ledger,
                articles.overwrite(select_article_rows(ledger.rows, articles.kept_columns, blocks.all.rows)),
            ]
        articles = articles.compact()
        if added.files:
            bodies = blocks.all if revision.noted_ids else blocks.new
            articles = articles.append(select_article_rows(added.rows, articles.kept_columns, bodies.rows))
        return [ledger, articles]


def _write_scores(
    table: StoredTable, scored: ScoredRows, new_blocks: BlockSet, entries: DataFrame
) -> list[StoredTable]:
    add_kept_columns = partial(join_kept_columns, entries=entries, kept=table.kept_columns)
    rows = scored.tables[table.name].withColumn(VERSION_COLUMN, F.lit(table.run.version).cast("long"))
    if table.name in scored.rebuilt_tables:
        return [table.overwrite(add_kept_columns(rows))]
    table = table.compact(add_kept_columns)
    return [table.append(add_kept_columns(rows)) if new_blocks.article_count else table]


def _write_rejects(table: StoredTable, rejects: OpenRejects) -> list[StoredTable]:
    return [table.overwrite(rejects.rows) if rejects.has_changed or table.is_outdated or not table.files else table]
