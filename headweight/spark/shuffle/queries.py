"""Building a block's `Queries` in a task.

A draft is counted into the corpus in place of the stored article with its id, so its task needs that article's counts.
"""

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from headweight.base.packing import unpack_batch
from headweight.corpus.frequencies import Frequencies
from headweight.corpus.queries import Queries, build_corpus_queries, build_draft_queries
from headweight.corpus.shard import build_shard
from headweight.spark.dataframes import Batches, map_batches
from headweight.spark.datasets import BlockSet, Corpus
from headweight.spark.shuffle.join import SHUFFLE_RECORDS, Slots, pack_shuffle_record

# Far above the slots that number the shards' responses.
_FIRST_STORED_SLOT = 2**30


def select_stored_revisions(corpus: Corpus, articles: BlockSet) -> list[DataFrame]:
    """Return what `pop_queries` needs: for each block of drafts, records of the stored articles with its ids."""
    if not corpus.is_external:
        return []
    stored_ids = corpus.blocks.select_ids().withColumnRenamed("block", "stored_block")
    slot = _FIRST_STORED_SLOT + F.row_number().over(Window.partitionBy("block").orderBy("stored_block"))
    shared_ids = articles.select_ids().join(stored_ids, "id", "inner")
    requests = (
        shared_ids.groupBy("block", "stored_block").agg(F.collect_list("id").alias("ids")).withColumn("slot", slot)
    )

    def select_rows(batches: Batches) -> Batches:
        for row in (row for batch in batches for row in batch.to_pylist()):
            stored = unpack_batch(row["counted"])
            selected = stored.filter(pc.is_in(stored["id"], pa.array(row["ids"])))
            yield pack_shuffle_record(row["block"], row["slot"], selected)

    counted = corpus.blocks.rows.select(F.col("block").alias("stored_block"), "counted")
    return [
        map_batches(counted.join(requests.hint("shuffle_hash"), "stored_block", "inner"), select_rows, SHUFFLE_RECORDS)
    ]


def pop_queries(block: pa.RecordBatch, slots: Slots, frequencies: Frequencies, are_drafts: bool) -> Queries:
    """Return the queries of `block`, and remove the records of `select_stored_revisions` from `slots`."""
    if not are_drafts:
        return build_corpus_queries(block, frequencies)
    stored = [slots.pop(slot) for slot in list(slots) if slot >= _FIRST_STORED_SLOT]
    return build_draft_queries(block, frequencies, build_shard([block[:0], *stored], frequencies))
