"""The join of blocks of articles with shards of the corpus.

A shuffle record is a `block` id, a `slot` that says what it holds, and one packed record batch as `data`. A task
builds one shard and then streams blocks past it. The blocks are dealt into lanes, and each pair of a shard and a lane
is a cell, which one task processes. Common records, such as a vocabulary's, go to every cell and never to the driver.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, TypeVar

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from headweight.base.arrays import concat_batches
from headweight.base.packing import pack_batch, unpack_batch
from headweight.spark.context import plan_parallelism
from headweight.spark.dataframes import Batches, create_local_dataframe, map_batches, union_dataframes

S = TypeVar("S")
SHUFFLE_RECORDS = pa.schema({"block": pa.int64(), "slot": pa.int32(), "data": pa.binary()})
# A record for one shard only.
ROUTED_RECORDS = SHUFFLE_RECORDS.append(pa.field("shard", pa.int64()))
Slots = dict[int, pa.RecordBatch]
Row = dict[str, Any]
# Each block's id and its size in memory.
Catalog = Sequence[tuple[int, int]]

# At its peak, building and indexing a shard takes this many times the size of its blocks.
_SHARD_OVERHEAD = 1.6
# A task receives its records in the order of these slots, and then each block's, whose slots are from 0 up.
QUERY_SLOT, HEADLINE_VOCABULARY_SLOT, VOCABULARY_SLOT, _SHARD_SLOT = range(-4, 0)


def get_shard_bytes(task_memory_mb: float) -> int:
    """Return the total size of the blocks whose shard fits in `task_memory_mb`."""
    return max(1, int(task_memory_mb * 2**20 / _SHARD_OVERHEAD))


def plan_shards(catalog: Catalog, max_bytes: int) -> list[list[int]]:
    """Deal whole blocks into the fewest shards of about `max_bytes` at most, and return each shard's block ids."""
    count = min(len(catalog), math.ceil(sum(size for _, size in catalog) / max_bytes))
    shards: list[list[int]] = [[] for _ in range(count)]
    for index, (block, _) in enumerate(sorted(catalog, key=itemgetter(1, 0))):
        shards[index % count].append(block)
    return shards


def pack_shuffle_record(
    block: int, slot: int, batch: pa.RecordBatch, compression: str | None = "zstd"
) -> pa.RecordBatch:
    """Return `batch` as one row of `SHUFFLE_RECORDS`."""
    return pa.record_batch([[block], [slot], [pack_batch(batch, compression)]], SHUFFLE_RECORDS)


def route_to_shard(shard: int, record: pa.RecordBatch) -> pa.RecordBatch:
    """Return a row of `SHUFFLE_RECORDS` as one of `ROUTED_RECORDS`, for `shard`."""
    return pa.record_batch([*record.columns, [shard]], ROUTED_RECORDS)


def select_shuffle_records(blocks: DataFrame, column: str, slot: int) -> DataFrame:
    """Select a packed `column` of `BLOCKS` rows as shuffle records in `slot`."""
    return blocks.select("block", F.lit(slot).alias("slot"), F.col(column).alias("data"))


def join_with_shards(
    corpus: DataFrame,
    shards: list[list[int]],
    common: Sequence[DataFrame],
    work: Sequence[DataFrame],
    blocks: Sequence[int],
    build: Callable[[Slots, Iterator[pa.RecordBatch]], S],
    visit: Callable[[S, int, int, Slots], Batches],
    schema: pa.Schema,
) -> DataFrame:
    """Call `visit(shard, shard_number, block, slots)` for each shard of `corpus` and each block that has `work` for it.

    `build(common_slots, shard_blocks)` makes the shard. In `work`, `SHUFFLE_RECORDS` go to every shard and
    `ROUTED_RECORDS` to the one that they name. The batches that `visit` yields have `schema`.
    """
    spark = corpus.sparkSession
    lanes = _choose_lane_count(len(shards), len(blocks), plan_parallelism(spark, len(blocks)))
    cells = [(shard, lane) for shard in range(len(shards)) for lane in range(lanes)]
    keys = _find_partition_keys(spark, len(cells))
    grid = _broadcast_routes(
        spark, ["shard", "lane", "cell"], [(*cell, key) for cell, key in zip(cells, keys, strict=True)]
    )
    shard_of = _broadcast_routes(
        spark, ["block", "shard"], [(block, n) for n, shard in enumerate(shards) for block in shard]
    )
    lane_of = _broadcast_routes(
        spark, ["block", "lane"], [(block, index % lanes) for index, block in enumerate(blocks)]
    )
    shard_records = (
        select_shuffle_records(corpus, "counted", _SHARD_SLOT)
        .join(shard_of, "block", "inner")
        .join(grid, "shard", "inner")
    )
    block_records = (
        frame.join(lane_of, "block", "inner").join(grid, ["lane", *({"shard"} & set(frame.columns))], "inner")
        for frame in work
    )

    def run_task(batches: Batches) -> Iterator[pa.RecordBatch]:
        for (number, _), cell in groupby(_iter_unpacked_rows(batches), itemgetter("shard", "lane")):
            common_slots, rows = _split_common_records(cell)
            parts = groupby(rows, lambda row: row["slot"] == _SHARD_SLOT)
            shard = build(common_slots, (row["data"] for row in next(parts)[1]))
            for block, slots in _iter_block_slots(chain.from_iterable(part for _, part in parts)):
                yield from visit(shard, number, block, slots)

    ordered = _shuffle_into_cells([shard_records, *block_records], common, grid, len(cells))
    return map_batches(ordered.select("shard", "lane", *SHUFFLE_RECORDS.names), run_task, schema)


def group_by_block(
    common: Sequence[DataFrame],
    work: Sequence[DataFrame],
    blocks: Sequence[int],
    build: Callable[[Slots], S],
    visit: Callable[[S, int, Slots], Batches],
    schema: pa.Schema,
) -> DataFrame:
    """Shuffle each block's `work` to one task, and call `visit(build(common_slots), block, slots)`."""
    spark = work[0].sparkSession
    keys = _find_partition_keys(spark, choose_task_count(len(blocks), plan_parallelism(spark, len(blocks))))
    cell_of = _broadcast_routes(
        spark, ["block", "cell"], [(block, keys[n % len(keys)]) for n, block in enumerate(blocks)]
    )
    routed = union_dataframes(work).join(cell_of, "block", "inner")

    def run_task(batches: Batches) -> Iterator[pa.RecordBatch]:
        for _, cell in groupby(_iter_unpacked_rows(batches), itemgetter("cell")):
            common_slots, rows = _split_common_records(cell)
            built = build(common_slots)
            for block, slots in _iter_block_slots(rows):
                yield from visit(built, block, slots)

    ordered = _shuffle_into_cells(
        [routed], common, _broadcast_routes(spark, ["cell"], [(key,) for key in keys]), len(keys)
    )
    return map_batches(ordered.select("cell", *SHUFFLE_RECORDS.names), run_task, schema)


def _shuffle_into_cells(
    routed: Sequence[DataFrame], common: Sequence[DataFrame], grid: DataFrame, cells: int
) -> DataFrame:
    """Copy `common` to each cell of `grid`, and give each cell a partition, sorted in the order that its task reads."""
    records = union_dataframes([*routed, *(frame.crossJoin(grid) for frame in common)])
    return records.repartition(cells, "cell").sortWithinPartitions("cell", F.least("slot", F.lit(0)), "block")


def _split_common_records(rows: Iterator[Row]) -> tuple[Slots, Iterator[Row]]:
    """Return a cell's common records, concatenated by slot, and an iterator over its other rows."""
    parts = defaultdict(list)
    for row in rows:
        if row["slot"] >= _SHARD_SLOT:
            rows = chain([row], rows)
            break
        parts[row["slot"]].append(row["data"])
    return {slot: concat_batches(batches) for slot, batches in parts.items()}, rows


def _choose_lane_count(shards: int, blocks: int, cores: int) -> int:
    """Return the number of tasks for each shard. More lanes use more cores, but each builds the shard again."""
    choices = range(1, min(blocks, math.ceil(2 * cores / shards)) + 1)
    return min(choices, key=lambda lanes: math.ceil(shards * lanes / cores) / lanes)


def choose_task_count(blocks: int, cores: int) -> int:
    """Return a multiple of `cores`, up to `blocks`. Small tasks spill less, but each receives the whole vocabulary."""
    target_count = max(min(blocks / 32, 16), blocks / 256)
    return min(blocks, cores * math.ceil(target_count / cores))


def _find_partition_keys(spark: SparkSession, partitions: int) -> list[int]:
    """Return, for each partition, a key that Spark hashes to it. Consecutive keys would collide and idle cores."""
    trial_keys = F.sequence(F.lit(0).cast("long"), F.lit(30 * partitions))
    hashes = spark.sql("VALUES (0)").select(F.transform(trial_keys, lambda key: F.pmod(F.hash(key), F.lit(partitions))))
    key_of = {partition: key for key, partition in enumerate(hashes.collect()[0][0])}
    return [key_of.get(partition, -1 - partition) for partition in range(partitions)]


def _broadcast_routes(spark: SparkSession, names: list[str], rows: list[tuple[int, ...]]) -> DataFrame:
    return F.broadcast(
        create_local_dataframe(
            spark, pa.table([pa.array(column, pa.int64()) for column in zip(*rows, strict=True)], names)
        )
    )


def _iter_unpacked_rows(batches: Batches) -> Iterator[Row]:
    for batch in batches:
        for row, data in zip(batch.drop_columns("data").to_pylist(), batch["data"], strict=True):
            yield row | {"data": unpack_batch(data.as_buffer())}


def _iter_block_slots(rows: Iterable[Row]) -> Iterator[tuple[int, Slots]]:
    for block, block_rows in groupby(rows, itemgetter("block")):
        yield block, {row["slot"]: row["data"] for row in block_rows}
