"""What an article costs as the corpus grows by shards of equal size, and what small shards cost a given corpus.

    python benchmarks/shards.py ARTICLES.jsonl WORK [--task-memory-mb 8] [--shards 2 8 32] [--articles 60000]

CPU is that of the run's own processes, so other work on the machine adds little to it.
"""

import argparse
import shutil
import sys
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import psutil
from events import configure_event_log, count_shuffled_bytes

from headweight import Settings, Store
from headweight.spark.shuffle.join import get_shard_bytes, plan_shards

# The size in memory of a generated article's counts, a little high so that the last shard does not spill over.
ARTICLE_BYTES = 1700


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    shuffled: int  # bytes


def run_job(arguments: list[object], work: Path) -> Cost:
    options = configure_event_log(events := work / "events")
    started = time.perf_counter()
    process = psutil.Popen([sys.executable, "-m", "headweight", "run", *map(str, arguments + options)])
    used = {}
    # Spark's workers exit as orphans, so their CPU times are polled while they run.
    while process.poll() is None:
        with suppress(psutil.Error):
            for member in [process, *process.children(recursive=True)]:
                used[member.pid] = sum(member.cpu_times()[:2])
        time.sleep(0.25)
    if process.returncode:
        sys.exit(process.returncode)
    return Cost(time.perf_counter() - started, sum(used.values()), count_shuffled_bytes(events))


def build_store(source: Path, articles: int, task_memory_mb: float, work: Path) -> None:
    with source.open("rb") as lines:
        (first := work / "articles.jsonl").write_bytes(b"".join(islice(lines, articles)))
    shutil.rmtree(store := work / "store", ignore_errors=True)
    cost = run_job([first, "--store", store, "--task-memory-mb", task_memory_mb], work)
    blocks = Store(store).table("blocks", columns=["block", "bytes"]).to_pydict()
    shards = plan_shards(list(zip(*blocks.values(), strict=True)), get_shard_bytes(task_memory_mb))
    print(
        f"| {articles:,} | {len(shards)} | {cost.seconds:.0f} s | {cost.cpu_seconds:.0f} s "
        f"| {1e3 * cost.cpu_seconds / articles:.2f} ms | {cost.shuffled / articles / 1e3:.1f} kB |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--task-memory-mb", type=float, default=8)
    parser.add_argument("--shards", type=int, nargs="*", default=[2, 8, 32])
    parser.add_argument("--articles", type=int, nargs="*", default=[60_000])
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    print("| Articles | Shards | Time | CPU | CPU an article | Shuffled an article |\n|---|---|---|---|---|---|")
    for shards in args.shards:
        articles = shards * get_shard_bytes(args.task_memory_mb) // ARTICLE_BYTES
        build_store(args.source, articles, args.task_memory_mb, args.work)
    for articles in args.articles:
        for task_memory_mb in (Settings().spark.task_memory_mb, args.task_memory_mb):
            build_store(args.source, articles, task_memory_mb, args.work)


if __name__ == "__main__":
    main()
