"""`match` on Spark: blocks of articles against shards of headlines."""

from collections.abc import Iterator
from functools import reduce

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from headweight.base.arrays import concat_batches
from headweight.base.grouping import iter_complete_groups
from headweight.base.packing import unpack_batch
from headweight.base.settings import Settings
from headweight.corpus.blocks import combine_halves
from headweight.corpus.frequencies import Frequencies
from headweight.corpus.schemas import FREQUENCIES
from headweight.matching.candidates import HeadlineShard, build_headline_shard
from headweight.matching.model import HeadlineModel, load_headline_model
from headweight.matching.ranking import (
    EVERY_HEADLINE,
    MATCHES,
    PAIRS,
    Step,
    build_final_steps,
    build_headline_vocabulary,
    build_shortlist,
    count_headline_terms,
    match_one_to_one,
    merge_shortlists,
)
from headweight.spark.dataframes import (
    BLOCK_ROW_CONF,
    ROW_CONF,
    Batches,
    create_empty_dataframe,
    map_batches,
    materialize_dataframe,
    override_spark_conf,
)
from headweight.spark.datasets import BlockSet, Corpus
from headweight.spark.shuffle.join import (
    HEADLINE_VOCABULARY_SLOT,
    SHUFFLE_RECORDS,
    Slots,
    get_shard_bytes,
    group_by_block,
    join_with_shards,
    pack_shuffle_record,
    plan_shards,
    select_shuffle_records,
)
from headweight.spark.shuffle.queries import pop_queries, select_stored_revisions
from headweight.spark.stages.count import pack_vocabulary, sum_by_term

COUNTED_SLOT, TEXT_SLOT, FIRST_SHORTLIST_SLOT = range(3)


def match_blocks(corpus: Corpus, articles: BlockSet, candidates: BlockSet, settings: Settings) -> DataFrame:
    """Return the persisted `MATCHES` of `articles` among the headlines of `candidates`."""
    spark = articles.rows.sparkSession
    model = load_headline_model(settings)
    if not (articles.catalog and candidates.catalog):
        return create_empty_dataframe(spark, MATCHES)
    pairs = _shortlist_pairs(corpus, articles, candidates, model, settings)
    try:
        with override_spark_conf(spark, ROW_CONF):
            if settings.headlines.one_to_one:
                return materialize_dataframe(_match_one_to_one(pairs))
            return materialize_dataframe(reduce(_apply_step, build_final_steps(model, settings.headlines), pairs))
    finally:
        pairs.unpersist()


def _shortlist_pairs(
    corpus: Corpus, articles: BlockSet, candidates: BlockSet, model: HeadlineModel, settings: Settings
) -> DataFrame:
    """Return persisted `PAIRS`: each article's best candidates, merged from every shard of headlines."""
    load_frequencies = corpus.make_frequency_loader()
    vocabulary, headline_count = _count_headline_vocabulary(candidates)
    are_drafts = corpus.is_external

    def build_index(common: Slots, blocks: Iterator[pa.RecordBatch]) -> tuple[HeadlineShard, Frequencies]:
        frequencies = load_frequencies(common)
        # Copied, so that each block's larger columns can be freed.
        labels = [block.select(["id", "headline", "headline_terms"]).take(np.arange(len(block))) for block in blocks]
        headline_terms = build_headline_vocabulary(common[HEADLINE_VOCABULARY_SLOT])
        return build_headline_shard(labels, frequencies, headline_terms, settings.headlines.method), frequencies

    def search_shard(index: tuple[HeadlineShard, Frequencies], shard: int, block: int, slots: Slots) -> Batches:
        headlines, frequencies = index
        queries = pop_queries(combine_halves(slots[COUNTED_SLOT], slots[TEXT_SLOT]), slots, frequencies, are_drafts)
        shortlist = build_shortlist(queries, headlines, model, settings.headlines)
        yield pack_shuffle_record(block, FIRST_SHORTLIST_SLOT + shard, shortlist)

    def merge_shards(_: object, block: int, slots: Slots) -> Batches:
        yield merge_shortlists(slots.pop(COUNTED_SLOT), list(slots.values()), headline_count, settings.headlines)

    counted = select_shuffle_records(articles.rows, "counted", COUNTED_SLOT)
    work = [
        counted,
        select_shuffle_records(articles.rows, "text", TEXT_SLOT),
        *select_stored_revisions(corpus, articles),
    ]
    shards = plan_shards(candidates.catalog, get_shard_bytes(settings.spark.task_memory_mb))
    common, block_ids = [corpus.vocabulary, vocabulary], articles.block_ids
    with override_spark_conf(articles.rows.sparkSession, BLOCK_ROW_CONF):
        shortlists = join_with_shards(
            candidates.rows, shards, common, work, block_ids, build_index, search_shard, SHUFFLE_RECORDS
        )
        pairs = materialize_dataframe(group_by_block([], [counted, shortlists], block_ids, dict, merge_shards, PAIRS))
    vocabulary.unpersist()
    return pairs


def _count_headline_vocabulary(candidates: BlockSet) -> tuple[DataFrame, int]:
    """Return the headlines' term frequencies as persisted shuffle records, and the number of headlines."""

    def count_batches(batches: Batches) -> Batches:
        for packed in (packed for batch in batches for packed in batch["counted"]):
            yield count_headline_terms(unpack_batch(packed.as_buffer()))

    with override_spark_conf(candidates.rows.sparkSession, BLOCK_ROW_CONF):
        counts = map_batches(candidates.rows.select("counted"), count_batches, FREQUENCIES)
        totals = materialize_dataframe(sum_by_term(counts))
    vocabulary = pack_vocabulary(totals, HEADLINE_VOCABULARY_SLOT)
    headline_count = totals.where(F.col("term") == EVERY_HEADLINE).collect()[0]["document_frequency"]
    totals.unpersist()
    return vocabulary, headline_count


def _apply_step(pairs: DataFrame, step: Step) -> DataFrame:
    """Run `step` on each group of `pairs` that share its key."""
    key = step.key

    def run(batches: Batches) -> Batches:
        return (step.run(concat_batches(group.to_batches())) for group in iter_complete_groups(batches, key))

    return map_batches(pairs.repartition(key).sortWithinPartitions(key, "id", "headline_id"), run, step.schema)


def _match_one_to_one(pairs: DataFrame) -> DataFrame:
    """Solve the assignment in one task, which receives every pair without its headline's text."""
    scores = pairs.withColumn("headline", F.lit("")).repartition(1)
    assigned = map_batches(scores, lambda batches: [match_one_to_one(batches)], MATCHES)
    texts = pairs.select("headline_id", "headline").distinct()
    return assigned.drop("headline").join(texts, "headline_id", "left").select(*MATCHES.names)
