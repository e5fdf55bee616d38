"""The main job: build a store, or bring it up to date, and publish the result as one version.

`run_stages` is the data flow: tokenize, store, count, join to `Ds` and score, cluster stories, write, commit. Each
stage is a function in `stages/` that takes the results of earlier stages and changes none of them.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple, Unpack

import pyarrow as pa
from pyspark.sql import SparkSession

from headweight.base.errors import HeadweightError
from headweight.base.progress import log
from headweight.base.resolver import SettingsRequest
from headweight.base.settings import Settings
from headweight.llm.usage import LlmUsage
from headweight.readers import ReadCounts
from headweight.spark.context import get_parallelism
from headweight.spark.dataframes import ROW_CONF, override_spark_conf
from headweight.spark.io.locations import open_store
from headweight.spark.io.tables import Tables, open_tables
from headweight.spark.options import (
    ScoreOptions,
    build_refresh_request,
    name_keywords_in_errors,
    require_batch_dataframe,
)
from headweight.spark.preflight import check_executors, check_shared_directory
from headweight.spark.progress import StageTimer
from headweight.spark.stages.blocks import store_blocks
from headweight.spark.stages.commit import commit_version
from headweight.spark.stages.count import build_corpus, update_frequencies
from headweight.spark.stages.decisions import apply_decisions
from headweight.spark.stages.feed import Feed, Inputs, check_feed, count_input, report_input, tokenize_feed
from headweight.spark.stages.findings import update_findings
from headweight.spark.stages.llm import apply_llm, open_llm
from headweight.spark.stages.plan import DEFAULT_KEEP_VERSIONS, RefreshPlan, plan_refresh
from headweight.spark.stages.rejects import merge_rejects
from headweight.spark.stages.removal import remove_rows_in_background
from headweight.spark.stages.repair import BaseVersion
from headweight.spark.stages.revision import Revision
from headweight.spark.stages.score import score_articles
from headweight.spark.stages.stories import cluster_stories
from headweight.spark.stages.tokenize import get_block_bytes
from headweight.spark.stages.write import write_tables
from headweight.spark.webhook import notify_new_flags, notify_on_failure
from headweight.store import Manifest, Run, Store
from headweight.store.answer_cache import erase_answers


class Outcome(NamedTuple):
    """The result of `refresh`."""

    manifest: Manifest
    """The current version, whether or not this run published it."""
    published: bool
    tally: ReadCounts
    first_rejects: pa.Table
    held_back: pa.Table
    """The `id` and `cause` of each input record that would have undone a correction or a deletion."""
    unmatched_ids: list[str]
    """The ids in `delete` that no article has ever had."""
    llm_usage: LlmUsage | None = None
    """The counts of requests, tokens and failures, if a language model was used."""


@name_keywords_in_errors
def refresh(
    spark: SparkSession,
    inputs: Inputs,
    store: str,
    settings: SettingsRequest = None,
    *,
    delete: Sequence[str] = (),
    rescore: bool = False,
    restore: bool | None = None,
    allow_empty: bool | None = None,
    allow_no_headlines: bool | None = None,
    allow_no_ids: bool | None = None,
    drop_lost: bool | None = None,
    clear_rejects: bool | None = None,
    decisions: str | None = None,
    webhook: str | None = None,
    **options: Unpack[ScoreOptions],
) -> Outcome:
    """Add or replace the articles of `inputs`, remove the ids in `delete`, and publish the scores as a new version.

    Args:
        spark: A classic or a Spark Connect session. Its settings are restored on return.
        inputs: A list of files, directories, globs or URIs, or a DataFrame. It may be empty if the store exists.
        store: The store's path or URI. The first run creates it.
        settings: The keys that it does not assign keep the store's values. A function in its place is given the
            store's settings and returns those of this run.
        delete: The ids to remove from every table.
        rescore: Score every stored article again, and not only the new and changed ones.
        restore: Store the input even where that undoes a correction or a deletion.
        allow_empty: Accept an input with no rows.
        allow_no_headlines: Accept a file whose articles have no headlines.
        allow_no_ids: Accept rows with no id or URL. A correction of such a row is stored as another article.
        drop_lost: Repair a damaged store without the lost articles that the input lacks.
        clear_rejects: Drop the rejects of earlier runs.
        decisions: The desk's file of decisions, if it is not `STORE/desk/decisions.db`.
        webhook: A Slack or Teams webhook, which gets the new flags or the failure. Default: `$HEADWEIGHT_WEBHOOK`.
        **options: See `ScoreOptions`. They override `settings`.

    Returns:
        The current version and what became of the input. A run that changes nothing publishes no version.

    Raises:
        HeadweightError: The input, the settings or the store is invalid, or another run committed first.
        DryRunError: The settings ask for a dry run of the language model. It holds the estimate.
        TypeError: `inputs` or `delete` is a string.
    """
    if isinstance(inputs, str) or isinstance(delete, str):
        raise TypeError("`inputs` and `delete` must be lists of strings, got a string")
    require_batch_dataframe(inputs)
    requested = build_refresh_request(settings, options)
    webhook_settings = (Settings() if callable(requested) else requested or Settings()).replace(
        refresh={"webhook": webhook}
    )
    feed = Feed(inputs, delete)
    flags = {
        "restore": restore,
        "allow_empty": allow_empty,
        "allow_no_headlines": allow_no_headlines,
        "allow_no_ids": allow_no_ids,
        "drop_lost": drop_lost,
        "clear_rejects": clear_rejects,
        "webhook": webhook,
    }
    # By default, listing a table's files takes a task for each file.
    listing_conf = {"spark.sql.sources.parallelPartitionDiscovery.parallelism": str(get_parallelism(spark))}
    with notify_on_failure(store, webhook_settings):
        opened = open_store(spark, store)
        if not feed.has_input:
            opened.current()  # With nothing to add, a mistyped path must not become a store.
        with override_spark_conf(spark, ROW_CONF | listing_conf), opened.begin() as run:
            base = BaseVersion(opened, run)
            has_changes = feed.has_input or bool(delete)
            reset = options.get("reset_settings", False)
            plan = plan_refresh(
                opened,
                run,
                base,
                requested,
                flags,
                decisions=decisions,
                rescore=rescore,
                reset_settings=reset,
                has_changes=has_changes,
            )
            check_executors(spark, plan.lexicon)
            check_shared_directory(spark, run.scratch)
            tables = open_tables(spark, opened, run, base.files, plan.settings.input.keep, plan.omitted_tables)
            outcome = run_stages(spark, opened, run, base, tables, feed, plan)
        try:
            opened.clean(plan.settings.spark.keep_versions or DEFAULT_KEEP_VERSIONS)
        except HeadweightError as error:
            opened.update_exports()
            log.warning("left old files to a later clean-up: %s", error)
    if outcome.published:
        notify_new_flags(opened, outcome.manifest, plan.settings)
    return outcome


def run_stages(
    spark: SparkSession, store: Store, run: Run, base: BaseVersion, tables: Tables, feed: Feed, plan: RefreshPlan
) -> Outcome:
    """Apply `feed` to the `base` version's `tables`, and commit the result as `run`'s version."""
    settings = plan.settings
    llm = open_llm(store, settings, plan.models)
    timer = StageTimer(spark)
    with ExitStack() as cleanup:
        with timer.measure("tokenize"):
            ledger, lost_ids = base.repair_ledger(tables, plan.started)
            ingested = tokenize_feed(feed, ledger, tables["blocks"], plan)
            cleanup.callback(ingested.rows.unpersist)
            check_feed(feed, ingested, ledger, settings.refresh)
            revision = Revision.from_ingest_result(ingested)
            base.require_recovered(set(lost_ids).difference(revision.stale_ids), settings.refresh.drop_lost)
            deleted_ids = sorted({*feed.delete_ids, *revision.deleted_ids})
            rejects = merge_rejects(tables["rejects"], ingested, deleted_ids, ledger, settings.refresh.clear_rejects)
            report = report_input(ingested)
        has_changes = ingested.counts["entries"] or rejects.has_changed or plan.rescore or plan.setting_changes
        has_changes = has_changes or plan.has_new_decisions
        if run.base and not has_changes and not any(table.is_outdated for table in tables.values()):
            return Outcome(run.base, False, *report)

        tables = {**tables, "ledger": ledger}
        removal = cleanup.enter_context(remove_rows_in_background(spark, revision.plan_removals(tables, plan)))
        with timer.measure("store"):
            blocks = store_blocks(tables["blocks"], ingested.blocks, revision.stale_ids, get_block_bytes(settings))
        with timer.measure("count"):
            frequencies = update_frequencies(tables, blocks, revision.stale_ids, plan.rescore)
            corpus = build_corpus(blocks.all, frequencies.rows)
            cleanup.callback(corpus.vocabulary.unpersist)
        with timer.measure("score"):
            scored = score_articles(corpus, blocks.new, plan.models, settings, plan.scored_tables, plan.rebuilt_tables)
            cleanup.callback(scored.unpersist)
        if llm:
            with timer.measure("llm"):
                scored = apply_llm(llm, scored, blocks.all if plan.rebuilt_tables else blocks.new, settings)
                cleanup.callback(scored.unpersist)
        erase_answers(store, deleted_ids)
        with timer.measure("stories"):
            stories = cleanup.enter_context(cluster_stories(tables, scored, blocks.all, revision, settings))
        with timer.measure("write"):
            tables = {**tables, **removal.result(), "blocks": blocks.table, "frequencies": frequencies}
            written = write_tables(tables, ingested, revision, blocks, scored, stories, rejects, plan.rescore)
            tables = {**written.tables, **apply_decisions(written.tables, plan)}
            tables = {**tables, **update_findings(tables, base)}

        counts = {
            **count_input(ingested),
            **written.counts,
            "articles": blocks.all.article_count,
            "scored": (blocks.all if plan.rescore else blocks.new).article_count,
            "deleted": len(revision.deleted_ids),
            "open_rejects": rejects.row_count,
        }
        manifest = commit_version(run, base, tables, plan, counts, timer.timings)
        return Outcome(manifest, True, *report, llm.client.usage if llm else None)
