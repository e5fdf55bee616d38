"""Stage 5, stories: schedules the two steps of `clustering.stories`.

`assign_stories` runs in one task, over links alone. The articles of each story are then shuffled together, for
`compute_story_rows`. A small corpus takes both steps on the driver, as local mode does, which avoids the shuffles.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from headweight.base.arrays import concat_batches
from headweight.base.grouping import iter_complete_groups
from headweight.base.packing import pack_batch, unpack_batch
from headweight.base.settings import Settings
from headweight.clustering.linkage import MEMBERS, MIN_MEAN_STRENGTH, PREVIOUS_MEMBERS
from headweight.clustering.links import LINKS
from headweight.clustering.stories import (
    STORIES,
    STORY_INPUT_COLUMNS,
    assign_stories,
    attach_story_inputs,
    compute_story_rows,
    compute_story_table,
)
from headweight.corpus.blocks import BLOCKS, unpack_blocks, unpack_columns
from headweight.spark.context import plan_parallelism
from headweight.spark.dataframes import (
    BLOCK_ROW_CONF,
    NARROW_ROW_CONF,
    Batches,
    collect_arrow_table,
    create_empty_dataframe,
    create_id_dataframe,
    create_local_dataframe,
    map_batches,
    materialize_dataframe,
    override_spark_conf,
    persist_on_disk,
    stage_as_parquet,
)
from headweight.spark.datasets import BlockSet
from headweight.spark.io.blocks import load_block_columns, select_block_sources
from headweight.spark.io.tables import StoredTable, Tables
from headweight.spark.shuffle.join import choose_task_count, get_shard_bytes
from headweight.spark.stages.removal import remove_rows
from headweight.spark.stages.revision import Revision
from headweight.spark.stages.score import ScoredRows
from headweight.store.removal import Removal

# A task computes the rows of a bundle of whole stories, with about this many articles.
_BUNDLE_ARTICLES = 10_000
# About 4,000 articles.
_MAX_DRIVER_BYTES = 8 * 2**20
_IDS = pa.schema([STORIES.field("id")])
_BUNDLES = pa.schema({"bundle": pa.int64(), "data": pa.binary()})


class StoryRows(NamedTuple):
    """The change to the table `stories`. Most rows of an affected story stay as they are, and so do their files."""

    rows: DataFrame | None
    """The new and changed rows, if there are any."""
    outdated_ids: list[str] | None
    """The stored rows to remove, or None for all of them."""


@contextmanager
def cluster_stories(
    tables: Tables, scored: ScoredRows, blocks: BlockSet, revision: Revision, settings: Settings
) -> Iterator[StoryRows | None]:
    """Add the `scored` articles to the table `stories`, if any, and remove `revision`'s. Exit releases the rows."""
    if (table := tables.get("stories")) is None:
        yield None
        return
    links = scored.tables["stories"]
    stale_ids = None if "stories" in scored.rebuilt_tables else revision.stale_ids
    max_driver_bytes = min(_MAX_DRIVER_BYTES, get_shard_bytes(settings.spark.task_memory_mb))
    if sum(size for _, size in blocks.catalog) <= max_driver_bytes:
        yield _cluster_on_driver(table, links, blocks, stale_ids)
    elif stale_ids is not None:
        yield _update_on_executors(table, links, blocks, stale_ids)
    else:
        rows = cluster_on_executors(links, blocks)
        try:
            yield StoryRows(rows, None)
        finally:
            rows.unpersist()


def _update_on_executors(table: StoredTable, links: DataFrame, blocks: BlockSet, stale_ids: list[str]) -> StoryRows:
    scratch = table.run.scratch
    links = stage_as_parquet(links, scratch)
    previous = _select_affected_stories(table.rows, links, create_id_dataframe(table.spark, stale_ids), scratch)
    rows = cluster_on_executors(links, blocks, previous.select(*PREVIOUS_MEMBERS.names))
    changed = stage_as_parquet(rows.join(previous.where(~F.col("stale")), STORIES.names, "left_anti"), scratch)
    rows.unpersist()
    changed_ids = collect_arrow_table(changed.join(previous, "id", "left_semi"), _IDS)["id"].to_pylist()
    return StoryRows(changed, [*stale_ids, *changed_ids])


def write_stories(table: StoredTable, stories: StoryRows) -> StoredTable:
    """Apply the result of `cluster_stories` to `table`."""
    if stories.outdated_ids is None:
        table = table.with_files([])
    else:
        removal = Removal(table.declared, pa.array(stories.outdated_ids, pa.string()), pa.array([], pa.string()))
        table = remove_rows({table: removal})[table.name].compact()
    return table if stories.rows is None else table.append(stories.rows)


def cluster_on_executors(links: DataFrame, blocks: BlockSet, previous: DataFrame | None = None) -> DataFrame:
    """Return persisted `STORIES` rows for the articles of `links` and of the `previous` stories that change."""
    spark = links.sparkSession
    stored = create_empty_dataframe(spark, PREVIOUS_MEMBERS) if previous is None else previous
    with ExitStack() as cleanup:
        with override_spark_conf(spark, NARROW_ROW_CONF):
            task_input = links.unionByName(stored, allowMissingColumns=True).repartition(1)
            members = persist_on_disk(map_batches(task_input, _assign_in_task, MEMBERS))
            cleanup.callback(members.unpersist)
            bundle_count = 1 + members.count() // _BUNDLE_ARTICLES
        member = F.struct(*MEMBERS.names, F.pmod(F.xxhash64("story"), F.lit(bundle_count)).alias("bundle"))
        located = members.join(blocks.select_ids(), "id", "inner")
        requests = located.groupBy("block").agg(F.collect_list(member).alias("members"))
        sources = _join_blocks(requests, blocks, previous is not None, cleanup)
        with override_spark_conf(spark, BLOCK_ROW_CONF):
            parts = map_batches(sources, _pack_bundles, _BUNDLES)
            bundles = parts.repartition(bundle_count, "bundle").sortWithinPartitions("bundle")
            return materialize_dataframe(map_batches(bundles, _compute_bundle_rows, STORIES))


def _cluster_on_driver(
    table: StoredTable, links: DataFrame, blocks: BlockSet, stale_ids: list[str] | None
) -> StoryRows:
    stored = STORIES.empty_table() if stale_ids is None else collect_arrow_table(table.rows, STORIES)
    stale = pa.array(stale_ids or [], pa.string())
    members = assign_stories(collect_arrow_table(links, LINKS), stored, stale)
    with override_spark_conf(table.spark, BLOCK_ROW_CONF):
        packed = collect_arrow_table(blocks.rows, pa.schema(map(BLOCKS.field, ("counted", "text"))))
    rows = compute_story_table(members, list(unpack_blocks(packed)))
    if stale_ids is None:
        return StoryRows(create_local_dataframe(table.spark, rows).coalesce(1), None)
    previous = {row["id"]: row for row in stored.filter(pc.invert(pc.is_in(stored["id"], stale))).to_pylist()}
    changed = rows.filter(pa.array([row != previous.get(row["id"]) for row in rows.to_pylist()], pa.bool_()))
    outdated_ids = [*stale_ids, *(previous.keys() & changed["id"].to_pylist())]
    return StoryRows(create_local_dataframe(table.spark, changed).coalesce(1) if len(changed) else None, outdated_ids)


def _select_affected_stories(stored: DataFrame, links: DataFrame, stale: DataFrame, scratch: str) -> DataFrame:
    """Select the whole of each `stored` story that has a strongly linked or `stale` id, with a column `stale`."""
    # A story with only weaker links to the new articles can neither gain an article nor draw one from another story.
    linked = links.select(F.inline("links")).where(F.col("strength") >= MIN_MEAN_STRENGTH).select("id")
    story_ids = stage_as_parquet(stored.join(linked.unionByName(stale), "id", "left_semi").select("story_id"), scratch)
    marked = stored.join(story_ids, "story_id", "left_semi").join(stale.withColumn("stale", F.lit(True)), "id", "left")
    return stage_as_parquet(marked.withColumn("stale", F.col("stale").isNotNull()), scratch)


def _join_blocks(requests: DataFrame, blocks: BlockSet, is_incremental: bool, cleanup: ExitStack) -> DataFrame:
    """Join each block's list of `members` to the block's data, or to the path of its file."""
    sources = select_block_sources(blocks)
    if blocks.files:
        # Spark sizes tasks by bytes, and would give one task all the paths.
        task_count = choose_task_count(len(blocks.files), plan_parallelism(requests.sparkSession, len(blocks.files)))
        return requests.join(F.broadcast(sources), "block", "inner").repartition(task_count, "block")
    if is_incremental:
        # Few articles are requested, so the other blocks are neither read nor shuffled.
        cleanup.callback(persist_on_disk(requests).unpersist)
        sources = sources.where(F.col("block").isin([row["block"] for row in requests.select("block").collect()]))
        requests = F.broadcast(requests)
    return sources.join(requests, "block", "inner")


def _assign_in_task(batches: Batches) -> Iterator[pa.RecordBatch]:
    """Run `assign_stories` on the union of `LINKS` and `PREVIOUS_MEMBERS` rows."""
    if received := list(batches):  # Empty if a run changes only the rejects.
        rows = pa.Table.from_batches(received)
        links = rows.filter(rows["story_id"].is_null()).select(LINKS.names)
        previous = rows.filter(rows["story_id"].is_valid())
        stale_ids = previous["id"].filter(previous["stale"]).combine_chunks()
        yield from assign_stories(links, previous, stale_ids).to_batches(_BUNDLE_ARTICLES)


def _pack_bundles(batches: Batches) -> Iterator[pa.RecordBatch]:
    """Emit each block's requested members, with their sentences and terms, as one packed batch a bundle."""
    for rows in batches:
        blocks = unpack_columns(load_block_columns(rows), ["id", *STORY_INPUT_COLUMNS])
        for requested, block in zip(rows["members"], blocks, strict=True):
            members = attach_story_inputs(pa.RecordBatch.from_struct_array(requested.values).sort_by("bundle"), block)
            bundles, starts, sizes = np.unique(members["bundle"].to_numpy(), return_index=True, return_counts=True)
            parts = map(members.slice, starts, sizes)
            yield pa.record_batch([bundles, [pack_batch(part, "lz4") for part in parts]], _BUNDLES)


def _compute_bundle_rows(batches: Batches) -> Iterator[pa.RecordBatch]:
    for rows in iter_complete_groups(batches, "bundle"):
        yield compute_story_rows(concat_batches([unpack_batch(data.as_buffer()) for data in rows["data"]]))
