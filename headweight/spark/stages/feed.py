"""A refresh's input: its records and deletions, and the checks for a feed that has broken upstream."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from headweight.base.errors import HeadweightError
from headweight.base.progress import log
from headweight.base.settings import InputSettings, RefreshSettings
from headweight.corpus.ingest import IngestOptions
from headweight.readers import ReadCounts
from headweight.spark.dataframes import create_empty_dataframe, create_id_dataframe
from headweight.spark.io.records import SPARK_RECORDS, convert_to_records, read_records
from headweight.spark.io.tables import StoredTable
from headweight.spark.progress import log_ids
from headweight.spark.stages.ledger import MAX_BROADCAST_IDS, select_entries_for_records, select_stored_entries
from headweight.spark.stages.linking import link_records
from headweight.spark.stages.plan import RefreshPlan
from headweight.spark.stages.tokenize import IngestResult, tokenize_records

Inputs = Sequence[str] | DataFrame
_FIRST_REJECT_COUNT = 5
_OUTCOMES = ("added", "replaced", "recovered", "unchanged", "held_back")


class Feed(NamedTuple):
    """The articles to add or replace, as file names or a DataFrame, and the ids to delete."""

    inputs: Inputs
    delete_ids: Sequence[str]

    @property
    def has_input(self) -> bool:
        return isinstance(self.inputs, DataFrame) or bool(self.inputs)


def tokenize_feed(feed: Feed, ledger: StoredTable, blocks: StoredTable, plan: RefreshPlan) -> IngestResult:
    """Read `feed`, compare it with `ledger`, and tokenize the new and changed articles."""
    base = ledger.run.base
    records = _read_records(ledger.spark, feed.inputs, plan.settings.input, ledger.run.scratch)
    if base:
        records = link_records(records, ledger.rows, blocks)
    if feed.delete_ids:  # A deletion is a record with no file.
        deletions = create_id_dataframe(ledger.spark, sorted(set(feed.delete_ids)))
        records = records.unionByName(deletions, allowMissingColumns=True)
    entries = ledger.rows if base else None
    if base and base.counts["articles"] > MAX_BROADCAST_IDS:
        entries = select_entries_for_records(records, ledger.rows)
    options = IngestOptions(plan.started, plan.settings.refresh.restore)
    return tokenize_records(records, plan.lexicon, plan.settings, entries, options)


def check_feed(feed: Feed, ingested: IngestResult, ledger: StoredTable, settings: RefreshSettings) -> None:
    """Raise `HeadweightError` if `feed` is empty or lacks ids or headlines. `ledger` is the base version's."""
    if ingested.counts["no_id"] and not settings.allow_no_ids:
        file = ingested.select_list("files").where("no_id > 0").orderBy("file").take(1)[0]["file"]
        raise HeadweightError(
            f"{file}: no id or url in {ingested.counts['no_id']:,} new rows, so a corrected article would be stored "
            "beside the wrong one. Name the column with --column id=NAME; if these articles are never corrected, "
            "add --allow-no-ids"
        )
    if ledger.run.base is None:
        if not (ingested.blocks.article_count or ingested.tally.withdrawn):
            raise HeadweightError(f"there are no articles to build a store from ({ingested.tally})")
        return
    if feed.has_input and not (ingested.tally.read or ingested.tally.skipped) and not settings.allow_empty:
        name = "the input" if isinstance(feed.inputs, DataFrame) else ", ".join(feed.inputs)
        raise HeadweightError(f"the feed is empty: {name} has no rows. If that is intended, add --allow-empty")
    if ingested.counts["no_headline"] and not settings.allow_no_headlines:
        file = _find_file_without_headlines(ingested)
        if file and _has_mostly_headlines(ledger.rows):
            raise HeadweightError(
                f"no article in {file} has a headline, though the store's do. If their column was renamed, "
                "give --column headline=NAME; if that is intended, add --allow-no-headlines"
            )


def report_input(ingested: IngestResult) -> tuple[ReadCounts, pa.Table, pa.Table, list[str]]:
    """Collect the fields of `Outcome` from `tally` on, and log the ids to delete that matched no article."""
    unmatched_ids = ingested.collect_list("unmatched")["id"].to_pylist()
    if unmatched_ids:
        log_ids(f"{len(unmatched_ids):,} of the ids to delete matched no article", unmatched_ids)
        log.warning("they are recorded as deleted, so an article that arrives later with one of them is held back")
    first_rejects = ingested.collect_first_rejects(_FIRST_REJECT_COUNT)
    return ingested.tally, first_rejects, ingested.collect_list("held_back"), unmatched_ids


def count_input(ingested: IngestResult) -> dict[str, int]:
    """Return the manifest's counts of the input's records."""
    return asdict(ingested.tally) | {name: ingested.counts[name] for name in _OUTCOMES}


def _read_records(spark: SparkSession, inputs: Inputs, settings: InputSettings, scratch: str) -> DataFrame:
    if isinstance(inputs, DataFrame):
        return convert_to_records(inputs, settings, for_store=True)
    if inputs:
        return read_records(spark, inputs, settings, scratch, for_store=True)
    return create_empty_dataframe(spark, SPARK_RECORDS)


def _find_file_without_headlines(ingested: IngestResult) -> str | None:
    """Return the first file that has new or changed articles and no headline at all."""
    totals = (F.sum(name).alias(name) for name in ("changed", "headlines"))
    files = ingested.select_list("files").groupBy("file").agg(*totals)
    # A single article with no headline is normal beside files that have headlines.
    min_changed = 2 if files.where("headlines > 0").take(1) else 1
    rows = files.where(f"headlines = 0 and changed >= {min_changed}").orderBy("file").take(1)
    return str(rows[0]["file"]) if rows else None


def _has_mostly_headlines(ledger: DataFrame) -> bool:
    counts = select_stored_entries(ledger).select(F.count_if(F.col("headline") != ""), F.count("id"))
    headline_count, article_count = counts.collect()[0]
    return bool(headline_count and 2 * headline_count >= article_count)
