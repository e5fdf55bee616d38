"""Re-batches a sorted stream for a stage that needs all the rows of a key together."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc


def iter_complete_groups(batches: Iterable[pa.RecordBatch], key: str) -> Iterator[pa.Table]:
    """Yield the rows of `batches`, which are sorted by `key`, as tables that each hold every row of their keys.

    Rows with a null key may be split between tables.
    """
    pending: list[pa.RecordBatch] = []
    for batch in filter(len, batches):
        last = batch[key][-1]
        split_index = pc.index(batch[key], last).as_py() if last.is_valid else len(batch)
        if split_index or (pending and pending[0][key][0] != last):
            yield pa.Table.from_batches([*pending, batch[:split_index]])
            pending = []
        if split_index < len(batch):
            pending.append(batch[split_index:])
    if pending:
        yield pa.Table.from_batches(pending)
