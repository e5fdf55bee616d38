"""Schedules `retrieval.exchange`, which brings each block the rows of its articles' `Ds` from several shards."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from headweight.base.packing import pack_batch, unpack_batch
from headweight.base.settings import NeighborSettings
from headweight.corpus.analyze import BLOCK_ARTICLES
from headweight.corpus.blocks import BLOCKS
from headweight.corpus.frequencies import Frequencies
from headweight.corpus.queries import build_corpus_queries
from headweight.retrieval.exchange import ShardIndex, build_shard_index, compute_per_shard_limit, plan_fetches
from headweight.retrieval.neighbors import build_search_queries, compute_candidate_limit, find_candidates
from headweight.retrieval.requests import encode_requests
from headweight.spark.dataframes import Batches, map_batches
from headweight.spark.datasets import BlockSet, Corpus
from headweight.spark.io.blocks import load_counted, select_counted_sources
from headweight.spark.shuffle.join import (
    QUERY_SLOT,
    ROUTED_RECORDS,
    SHUFFLE_RECORDS,
    Slots,
    group_by_block,
    join_with_shards,
    pack_shuffle_record,
    route_to_shard,
    select_shuffle_records,
)
from headweight.spark.shuffle.queries import pop_queries, select_stored_revisions

COUNTED_SLOT, TEXT_SLOT, REQUEST_SLOT, FETCH_SLOT, FIRST_RESPONSE_SLOT = range(5)
# A block is split if it would receive more rows than this, which is about 50 MB.
_MAX_BLOCK_ROWS = 60_000
# To merge its spills, Spark holds one record from each, so records must stay small.
_MAX_RECORD_ROWS = 2_000
_PIECES = pa.schema(map(BLOCKS.field, ("block", "ids", "counted", "text")))


@dataclass(frozen=True)
class ShardedSearch:
    """The search for `Ds` in `corpus`. `shards` lists the block ids of each shard."""

    corpus: Corpus
    shards: list[list[int]]
    settings: NeighborSettings

    @property
    def limit(self) -> int:
        """The number of candidates for each article."""
        return compute_candidate_limit(self.settings, self.corpus.blocks.article_count)

    def visit_shards(
        self,
        work: Sequence[DataFrame],
        articles: BlockSet,
        visit: Callable[[ShardIndex, int, int, Slots], Batches],
        schema: pa.Schema,
    ) -> DataFrame:
        """Call `join_with_shards` with each shard as a `ShardIndex`. `work` has shuffle records of `articles`."""
        load_frequencies, settings = self.corpus.make_frequency_loader(), self.settings

        def build_index(common: Slots, blocks: Iterator[pa.RecordBatch]) -> ShardIndex:
            frequencies = load_frequencies(common)
            known_queries = build_corpus_queries(common[QUERY_SLOT], frequencies) if QUERY_SLOT in common else None
            return build_shard_index(map(load_counted, blocks), frequencies, settings, known_queries)

        common = [self.corpus.vocabulary]
        if self._is_small_query_set(articles) and not self.corpus.is_external:
            common.append(select_shuffle_records(articles.rows, "counted", QUERY_SLOT))
        stored = select_counted_sources(self.corpus.blocks)
        return join_with_shards(stored, self.shards, common, work, articles.block_ids, build_index, visit, schema)

    def split_blocks(self, articles: BlockSet) -> BlockSet:
        """Split blocks so that none receives over `_MAX_BLOCK_ROWS` rows. The catalog may list pieces with no row."""
        is_one_pass = self.corpus.is_external or self._is_small_query_set(articles)
        rows_per_article = self.limit * len(self.shards) if is_one_pass else self.settings.neighbor_count
        piece_size = max(1, _MAX_BLOCK_ROWS // max(1, min(rows_per_article, self.corpus.blocks.article_count)))
        piece_count = math.ceil(min(BLOCK_ARTICLES, articles.article_count) / piece_size)
        if piece_count == 1:
            return articles
        rows = map_batches(articles.rows.select(*_PIECES.names), partial(_split_rows, piece_count), _PIECES)
        catalog = [
            (block ^ piece, size // piece_count) for block, size in articles.catalog for piece in range(piece_count)
        ]
        return BlockSet(rows, catalog, articles.article_count)

    def fetch_neighbors(self, articles: BlockSet) -> DataFrame:
        """Return shuffle records for `merge_fetched_rows`: at least one for each block of `articles`."""
        corpus = self.corpus
        protocol = _Protocol(self.settings, self.limit, len(self.shards))
        counted = select_shuffle_records(articles.rows, "counted", COUNTED_SLOT)
        if corpus.is_external:
            work = [counted, *select_stored_revisions(corpus, articles)]
            return self.visit_shards(work, articles, protocol.fetch_draft_candidates, SHUFFLE_RECORDS)
        if self._is_small_query_set(articles):
            return self.visit_shards([counted], articles, protocol.fetch_rows, SHUFFLE_RECORDS)
        block_ids, load_frequencies = articles.block_ids, corpus.make_frequency_loader()
        requests = group_by_block(
            [corpus.vocabulary], [counted], block_ids, load_frequencies, protocol.send_requests, SHUFFLE_RECORDS
        )
        answers = self.visit_shards([requests], articles, protocol.answer_requests, SHUFFLE_RECORDS)
        fetches = group_by_block([], [answers], block_ids, dict, protocol.route_fetches, ROUTED_RECORDS)
        return self.visit_shards([fetches], articles, protocol.fetch_rows, SHUFFLE_RECORDS)

    def _is_small_query_set(self, articles: BlockSet) -> bool:
        """Return whether fetching every shard's candidates at once costs less than building the shards twice."""
        return articles.article_count * self.limit * len(self.shards) <= 2 * self.corpus.blocks.article_count


@dataclass(frozen=True)
class _Protocol:
    """The steps of the exchange, as functions of a task over one block's shuffle records."""

    settings: NeighborSettings
    limit: int
    shard_count: int

    def send_requests(self, frequencies: Frequencies, block: int, slots: Slots) -> Batches:
        yield pack_shuffle_record(block, REQUEST_SLOT, self._encode_requests(slots[COUNTED_SLOT], frequencies))

    def answer_requests(self, index: ShardIndex, shard: int, block: int, slots: Slots) -> Batches:
        answers = index.answer_requests(slots[REQUEST_SLOT], compute_per_shard_limit(self.limit, self.shard_count))
        yield pack_shuffle_record(block, FIRST_RESPONSE_SLOT + shard, answers)
        if shard == block % self.shard_count:  # One shard forwards the requests, so that they need not be persisted.
            yield pack_shuffle_record(block, REQUEST_SLOT, slots[REQUEST_SLOT])

    def route_fetches(self, _: object, block: int, slots: Slots) -> Batches:
        answers = [slots[FIRST_RESPONSE_SLOT + shard] for shard in range(self.shard_count)]
        for shard, (fetches, retries) in enumerate(
            plan_fetches(slots[REQUEST_SLOT], answers, self.settings, self.limit)
        ):
            if len(fetches) or shard == block % self.shard_count:
                yield route_to_shard(shard, pack_shuffle_record(block, FETCH_SLOT, fetches, None))
            if len(retries):
                yield route_to_shard(shard, pack_shuffle_record(block, REQUEST_SLOT, retries))

    def fetch_rows(self, index: ShardIndex, shard: int, block: int, slots: Slots) -> Batches:
        """Return the rows that were asked for, and search in full for each request or unencoded article."""
        if COUNTED_SLOT in slots:
            slots[REQUEST_SLOT] = self._encode_requests(slots.pop(COUNTED_SLOT), index.frequencies)
        response_slots = count(FIRST_RESPONSE_SLOT + shard, self.shard_count)
        for slot, batch in slots.items():
            candidates = batch
            if slot == REQUEST_SLOT:
                candidates, dominated = index.search_exhaustively(batch, self.limit)
                yield pack_shuffle_record(block, next(response_slots), dominated, None)
            yield from _pack_rows(index, candidates, block, response_slots)

    def fetch_draft_candidates(self, index: ShardIndex, shard: int, block: int, slots: Slots) -> Batches:
        """Return all of a shard's candidates. A request cannot encode a draft, whose idf is not the corpus's."""
        queries = pop_queries(slots[COUNTED_SLOT], slots, index.frequencies, are_drafts=True)
        search = build_search_queries(queries, self.settings)
        candidates = find_candidates(search, index.shard, index.postings, self.settings, self.limit)
        return _pack_rows(index, candidates, block, count(FIRST_RESPONSE_SLOT + shard, self.shard_count))

    def _encode_requests(self, counted: pa.RecordBatch, frequencies: Frequencies) -> pa.RecordBatch:
        return encode_requests(build_corpus_queries(counted, frequencies), self.settings)


def _pack_rows(index: ShardIndex, candidates: pa.RecordBatch, block: int, slots: Iterator[int]) -> Batches:
    """Yield at least one record of the candidates' rows. Spark's own compression is faster than zstd for them."""
    for start in range(0, max(1, len(candidates)), _MAX_RECORD_ROWS):
        yield pack_shuffle_record(block, next(slots), index.fetch_rows(candidates.slice(start, _MAX_RECORD_ROWS)), None)


def _split_rows(piece_count: int, batches: Batches) -> Batches:
    for row in (row for batch in batches for row in batch.to_pylist()):
        halves = unpack_batch(row["counted"]), unpack_batch(row["text"])
        article_count = len(row["ids"])
        for piece, indices in enumerate(np.array_split(np.arange(article_count), min(piece_count, article_count))):
            packed = ([pack_batch(half.take(indices), "zstd")] for half in halves)
            yield pa.record_batch(
                [[row["block"] ^ piece], [[row["ids"][index] for index in indices]], *packed], _PIECES
            )
