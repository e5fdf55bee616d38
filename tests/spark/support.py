import json

import pyarrow as pa

import headweight
from headweight.base.settings import Settings
from headweight.store import Store
from headweight.tables import TABLES

COMMANDS = {"neighbors": headweight.neighbors, "summaries": headweight.summarize, "headlines": headweight.audit}
# Small enough to cut the sample into several blocks and shards.
SHARDED = Settings().replace(spark={"task_memory_mb": 0.025})


def write_lines(path, articles):
    path.write_text("".join(json.dumps(article, ensure_ascii=False) + "\n" for article in articles), encoding="utf-8")
    return [str(path)]


def index_by_key(rows, key="id"):
    rows = rows.to_pylist() if isinstance(rows, pa.Table) else list(rows)
    keyed = {row[key]: row for row in rows}
    assert len(keyed) == len(rows)
    return keyed


def read_stored_tables(store):
    return {name: index_by_key(Store(store).table(name).select(TABLES[name].schema.names)) for name in COMMANDS}


def compute_local_tables(articles, settings=None):
    return {name: index_by_key(command(articles, conf=settings)) for name, command in COMMANDS.items()}


def collect_rows(frame):
    return [row.asDict(recursive=True) for row in frame.collect()]
