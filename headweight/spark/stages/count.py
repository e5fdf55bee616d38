"""Stage 3, count: the corpus's global and document frequencies. They are sums, so a refresh merges them exactly."""

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from headweight.corpus.blocks import unpack_columns
from headweight.corpus.count import count_terms, hash_frequency_terms
from headweight.corpus.schemas import FREQUENCIES
from headweight.spark.context import broadcast_value
from headweight.spark.dataframes import (
    BLOCK_ROW_CONF,
    NARROW_ROW_CONF,
    ROW_CONF,
    Batches,
    map_batches,
    materialize_dataframe,
    override_spark_conf,
    stage_as_parquet,
)
from headweight.spark.datasets import BlockSet, Corpus
from headweight.spark.io.tables import StoredTable, Tables
from headweight.spark.shuffle.join import SHUFFLE_RECORDS, VOCABULARY_SLOT, pack_shuffle_record
from headweight.spark.stages.blocks import StoredBlocks

# Each row that is read holds a whole block's list of terms.
_RECOUNT_CONF = ROW_CONF | {"spark.sql.parquet.columnarReaderBatchSize": "16"}
# A term is a few bytes, so the default batches would be too small and the default splits too large.
_TERM_ROW_CONF = NARROW_ROW_CONF | {
    "spark.sql.execution.arrow.maxRecordsPerBatch": "100000",
    "spark.sql.files.maxPartitionBytes": "6m",
}


def update_frequencies(tables: Tables, blocks: StoredBlocks, stale_ids: list[str], recount: bool) -> StoredTable:
    """Write the table `frequencies` for `blocks`, by adding the new articles' counts and subtracting the stale ones'.

    All blocks are counted instead if `recount` is set, or if half of `tables`' blocks were rewritten, which reads less.
    """
    table, base_blocks = tables["frequencies"], tables["blocks"]
    spark = table.spark
    rewritten = sorted(set(base_blocks.files).difference(blocks.table.files), key=str)
    if recount or 2 * sum(file.bytes for file in rewritten) >= sum(file.bytes for file in base_blocks.files):
        with override_spark_conf(spark, _RECOUNT_CONF):
            return table.overwrite(sum_by_term(_select_frequencies(blocks.all)))
    with override_spark_conf(spark, BLOCK_ROW_CONF):
        deltas = _select_frequencies(blocks.new)
        if stale_ids:
            deltas = deltas.unionByName(_count_negated(base_blocks.with_files(rewritten).rows, stale_ids))
        # Staged, so that Spark knows their size and can broadcast them. Only the terms that change are shuffled.
        deltas = stage_as_parquet(sum_by_term(deltas), table.run.scratch)
    with override_spark_conf(spark, _TERM_ROW_CONF):
        changed = sum_by_term(table.rows.join(deltas, "term", "left_semi").unionByName(deltas))
        unchanged = table.rows.join(deltas, "term", "left_anti")
        return table.overwrite(unchanged.unionByName(changed.where("document_frequency > 0")))


def build_corpus(blocks: BlockSet, frequencies: DataFrame | None = None) -> Corpus:
    """Return the corpus of `blocks`. Their `frequencies` are summed and persisted unless they are given."""
    if frequencies is None:
        with override_spark_conf(blocks.rows.sparkSession, _RECOUNT_CONF):
            frequencies = materialize_dataframe(sum_by_term(_select_frequencies(blocks)))
    return Corpus(blocks, frequencies, pack_vocabulary(frequencies, VOCABULARY_SLOT))


def pack_vocabulary(frequencies: DataFrame, slot: int) -> DataFrame:
    """Pack `FREQUENCIES` rows into persisted shuffle records in `slot`, keyed by the terms' hashes."""

    def pack_batches(batches: Batches) -> Batches:
        return (pack_shuffle_record(0, slot, hash_frequency_terms(batch)) for batch in batches)

    with override_spark_conf(frequencies.sparkSession, _TERM_ROW_CONF):
        return materialize_dataframe(map_batches(frequencies, pack_batches, SHUFFLE_RECORDS))


def sum_by_term(frequencies: DataFrame) -> DataFrame:
    """Sum `FREQUENCIES` rows to one row a term."""
    return frequencies.groupBy("term").agg(*(F.sum(name).alias(name) for name in FREQUENCIES.names[1:]))


def _select_frequencies(blocks: BlockSet) -> DataFrame:
    return blocks.rows.select(F.inline("frequencies"))


def _count_negated(blocks: DataFrame, ids: list[str]) -> DataFrame:
    """Return the negated `FREQUENCIES` of the articles in `blocks` that have one of `ids`."""
    broadcast_ids = broadcast_value(blocks.sparkSession, pa.array(ids, pa.string()))

    def count_batches(batches: Batches) -> Batches:
        for block in (block for rows in batches for block in unpack_columns(rows, ["id", "counts", "terms"])):
            term, *counts = count_terms(block.filter(pc.is_in(block["id"], broadcast_ids.value))).columns
            yield pa.record_batch([term, *map(pc.negate, counts)], FREQUENCIES)

    return map_batches(blocks.select("counted", "text"), count_batches, FREQUENCIES)
