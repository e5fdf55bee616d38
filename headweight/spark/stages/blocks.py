"""Stage 2, store: write the new blocks, and rewrite the blocks that hold a replaced or deleted article."""

from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame

from headweight.corpus.blocks import BLOCKS, pack_block, remove_articles, unpack_blocks
from headweight.spark.context import broadcast_value
from headweight.spark.dataframes import BLOCK_ROW_CONF, Batches, map_batches, override_spark_conf
from headweight.spark.datasets import BlockSet, catalog_blocks
from headweight.spark.io.tables import StoredTable


class StoredBlocks(NamedTuple):
    """The table `blocks` of the new version. The block sets read its files."""

    table: StoredTable
    new: BlockSet
    """The new and changed articles."""
    all: BlockSet


def store_blocks(table: StoredTable, new_blocks: BlockSet, stale_ids: list[str], max_bytes: int) -> StoredBlocks:
    """Remove the articles with `stale_ids` from `table`, merge small blocks up to `max_bytes`, and add `new_blocks`."""
    broadcast_ids = broadcast_value(table.spark, pa.array(stale_ids, pa.string()))

    def repack_batches(batches: Batches) -> Batches:
        blocks = (block for rows in batches for block in unpack_blocks(rows))
        return map(pack_block, remove_articles(blocks, broadcast_ids.value, max_bytes))

    def repack(rows: DataFrame) -> DataFrame:
        return map_batches(rows.select("counted", "text"), repack_batches, BLOCKS)

    with override_spark_conf(table.spark, BLOCK_ROW_CONF):
        table = table.compact(repack, max_bytes, table.find_files_with_ids({"ids": stale_ids}))
        if new_blocks.article_count:
            added = table.overwrite(new_blocks.rows)
            new_blocks = new_blocks._replace(rows=added.rows)
            table = table.concat(added)
        is_first_build = table.run.base is None
        all_blocks = new_blocks if is_first_build else catalog_blocks(table.rows, table.get_mounted_paths())
    return StoredBlocks(table, new_blocks, all_blocks)
