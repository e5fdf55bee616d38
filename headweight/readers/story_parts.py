"""Keeps the stories of one NewsML 1 item together.

An item's first story has the item's id, and its further stories are parts, with ids such as `urn:newsml:…:a1#2`. A
withdrawal or release names only the item, and a revision may have fewer stories, so both are propagated to the parts.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import pyarrow as pa

from headweight.readers.patches import Patch, decode_patch, encode_patch
from headweight.readers.schema import Status

PART_ID_PATTERN = r"^(urn:newsml:.*)#([0-9]+)$"
_PART_ID = re.compile(PART_ID_PATTERN)
_COPIED_COLUMNS = ("updated", "revision", "file", "line")


def make_part_id(item_id: str | None, number: int) -> str | None:
    """Return the id of an item's story, counting from 1."""
    return item_id if number == 1 or item_id is None else f"{item_id}#{number}"


def find_part_ids(records: pa.RecordBatch) -> list[str]:
    """Return the ids of the parts among `records`."""
    if records["patch"].null_count == len(records):
        return []
    return [article_id for article_id in records["id"].to_pylist() if article_id and _PART_ID.match(article_id)]


def propagate_to_parts(batches: Iterable[pa.RecordBatch], part_ids: Iterable[str]) -> Iterator[pa.RecordBatch]:
    """Yield the `batches` of `RECORDS`, with a record for each of `part_ids` that its item withdraws or releases."""
    numbers_by_item = defaultdict(set)
    for found in filter(None, map(_PART_ID.match, part_ids)):
        numbers_by_item[found[1]].add(int(found[2]))
    for batch in batches:
        yield batch
        if not numbers_by_item or batch["patch"].null_count == len(batch):
            continue
        added = []
        for row in batch.select(["id", "status", "patch", *_COPIED_COLUMNS]).to_pylist():
            if row["id"] not in numbers_by_item or row["patch"] is None:
                continue
            patch = decode_patch(row["patch"])
            status = row["status"] or Status.WITHDRAWN.value
            # The operations of an update go to the first story, which rejects those that are not its own.
            release = None if patch.operations is None else encode_patch(Patch([]))
            for number in sorted(numbers_by_item[row["id"]]):
                if number > patch.story_count:
                    changes = {"id": make_part_id(row["id"], number), "status": status, "digest": status}
                    added.append(row | changes | {"body": "", "patch": release})
        if added:
            yield pa.RecordBatch.from_pylist(added, batch.schema)
