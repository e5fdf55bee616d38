"""Stage 1, tokenize: input records to analysed blocks of the new and changed articles."""

from collections import Counter
from dataclasses import dataclass, fields

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from headweight.base.settings import Settings
from headweight.corpus.analyze import BLOCK_BYTES
from headweight.corpus.blocks import BLOCKS
from headweight.corpus.ingest import INGESTED, RECEIPT_LISTS, IngestOptions, ingest_partition
from headweight.corpus.ledger import LEDGER
from headweight.readers import RECORDS, ReadCounts, check_rejects
from headweight.spark.dataframes import (
    ROW_CONF,
    collect_arrow_table,
    create_empty_dataframe,
    map_batches,
    override_spark_conf,
    persist_on_disk,
)
from headweight.spark.datasets import CATALOG_COLUMNS, BlockSet
from headweight.spark.shuffle.join import get_shard_bytes
from headweight.text.lexicon import Lexicon

# Tokenizing is slow per byte, so its tasks are small. Otherwise the last task would leave the other cores idle.
_TOKENIZE_CONF = ROW_CONF | {
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": "7m",
    "spark.sql.parquet.columnarReaderBatchSize": "64",
}
_OPTIONS_WITHOUT_STORE = IngestOptions(now=0)


@dataclass(frozen=True)
class IngestResult:
    """The blocks of the new and changed articles, and the receipts that account for every record."""

    rows: DataFrame
    """`INGESTED`, persisted."""
    blocks: BlockSet
    counts: Counter[str]
    """The sum of the receipts' counts."""

    @property
    def tally(self) -> ReadCounts:
        return ReadCounts(*(self.counts[field.name] for field in fields(ReadCounts)))

    def select_list(self, name: str) -> DataFrame:
        """Select the rows of one of `RECEIPT_LISTS`."""
        if not self.counts[name]:
            return create_empty_dataframe(self.rows.sparkSession, RECEIPT_LISTS[name])
        return self.rows.select(F.inline(name))

    def collect_list(self, name: str) -> pa.Table:
        """Collect the rows of one of `RECEIPT_LISTS`, in order of id. An empty list runs no job."""
        if not self.counts[name]:
            return RECEIPT_LISTS[name].empty_table()
        return collect_arrow_table(self.select_list(name), RECEIPT_LISTS[name]).sort_by("id")

    def collect_first_rejects(self, limit: int) -> pa.Table:
        """Collect up to `limit` rejects, in order of file and line."""
        if not self.counts["rejects"]:
            return RECEIPT_LISTS["rejects"].empty_table()
        first_rows = self.select_list("rejects").orderBy("file", "line").limit(limit)
        return collect_arrow_table(first_rows, RECEIPT_LISTS["rejects"])


def tokenize_records(
    records: DataFrame,
    lexicon: Lexicon,
    settings: Settings,
    ledger: DataFrame | None = None,
    options: IngestOptions = _OPTIONS_WITHOUT_STORE,
) -> IngestResult:
    """Deduplicate `records` by id, and tokenize the articles that `ledger` neither has nor holds back.

    Raises:
        HeadweightError: The share of rejected records exceeds `input.max_reject_share`.
    """
    max_bytes = get_block_bytes(settings)
    if ledger is None:
        compared = records.withColumn("entry", F.lit(None).cast("string"))
    else:
        compared = records.join(ledger.select("id", F.struct(*LEDGER.names).alias("entry")), "id", "left")
    # A total order, so that a retried task makes the same blocks.
    ordered = compared.repartition("id").sortWithinPartitions("id", "digest", "file", "line")
    with override_spark_conf(records.sparkSession, _TOKENIZE_CONF):
        rows = persist_on_disk(
            map_batches(
                ordered.select(*RECORDS.names, "entry"),
                lambda batches: ingest_partition(batches, lexicon, options, max_bytes),
                INGESTED,
            )
        )
        summaries = rows.select(*CATALOG_COLUMNS, "counts").collect()
    blocks = BlockSet.from_catalog_rows(
        rows.where(F.col("block").isNotNull()).select(*BLOCKS.names),
        (row for row in summaries if row["block"] is not None),
    )
    result = IngestResult(rows, blocks, sum((Counter(row["counts"]) for row in summaries), Counter()))
    for first_reject in result.collect_first_rejects(1).to_pylist():
        check_rejects(result.tally, first_reject, settings.input)
    return result


def get_block_bytes(settings: Settings) -> int:
    """Return the limit on a block's text. A shard holds whole blocks, so a small `task_memory_mb` lowers it."""
    return min(BLOCK_BYTES, 1 + get_shard_bytes(settings.spark.task_memory_mb) // 4)
