"""The parts of Delta Lake's transaction log protocol that the export uses: actions, their replay, and checkpoints.

Delta's libraries cannot write these logs, because the logs forbid all writers. The specification is
https://github.com/delta-io/delta/blob/master/PROTOCOL.md.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import pyarrow as pa

from headweight.store.parquet import serialize_parquet

# A writer must refuse a table with a writer feature that it does not know, VACUUM included. Readers ignore it.
PROTOCOL: dict[str, Any] = {"minReaderVersion": 1, "minWriterVersion": 7, "writerFeatures": ["headweightReadOnly"]}
_APPLICATION = "headweight"
_TEXT_MAP = pa.map_(pa.string(), pa.string())
_TEXT_LIST = pa.list_(pa.string())
_CHECKPOINT = pa.schema(
    {
        "txn": pa.struct({"appId": pa.string(), "version": pa.int64()}),
        "add": pa.struct(
            {
                "path": pa.string(),
                "partitionValues": _TEXT_MAP,
                "size": pa.int64(),
                "modificationTime": pa.int64(),
                "dataChange": pa.bool_(),
                "stats": pa.string(),
                "tags": _TEXT_MAP,
            }
        ),
        "remove": pa.struct({"path": pa.string(), "deletionTimestamp": pa.int64(), "dataChange": pa.bool_()}),
        "metaData": pa.struct(
            {
                "id": pa.string(),
                "name": pa.string(),
                "description": pa.string(),
                "format": pa.struct({"provider": pa.string(), "options": _TEXT_MAP}),
                "schemaString": pa.string(),
                "partitionColumns": _TEXT_LIST,
                "configuration": _TEXT_MAP,
                "createdTime": pa.int64(),
            }
        ),
        "protocol": pa.struct(
            {
                "minReaderVersion": pa.int32(),
                "minWriterVersion": pa.int32(),
                "readerFeatures": _TEXT_LIST,
                "writerFeatures": _TEXT_LIST,
            }
        ),
    }
)
_PRIMITIVE_TYPES = {
    pa.string(): "string",
    pa.binary(): "binary",
    pa.bool_(): "boolean",
    pa.int8(): "byte",
    pa.int16(): "short",
    pa.int32(): "integer",
    pa.int64(): "long",
    pa.float32(): "float",
    pa.float64(): "double",
}

Action = Mapping[str, Any]


@dataclass
class TableState:
    """The result of replaying a log. `store_version` is the version of the store that the table shows, or 0."""

    store_version: int = 0
    files: dict[str, Action] = field(default_factory=dict)
    metadata: Action = field(default_factory=dict)
    is_read_only: bool = False

    def apply(self, actions: Iterable[Action]) -> None:
        """Replay the `actions` of a log entry or the rows of a checkpoint."""
        for action in actions:
            if add := action.get("add"):
                self.files[add["path"]] = add
            if remove := action.get("remove"):
                self.files.pop(remove["path"], None)
            if (transaction := action.get("txn")) and transaction["appId"] == _APPLICATION:
                self.store_version = transaction["version"]
            if protocol := action.get("protocol"):
                self.is_read_only = protocol.get("writerFeatures") == PROTOCOL["writerFeatures"]
            self.metadata = action.get("metaData") or self.metadata

    def matches(self, store_version: int, schema: pa.Schema) -> bool:
        """Return whether the table is read-only and shows `store_version` with `schema`."""
        return self.is_read_only and self.store_version == store_version and self._has_schema(schema)

    def plan_entry(self, store_version: int, schema: pa.Schema, sizes: Mapping[str, int], millis: int) -> list[Action]:
        """Return the actions after which the table consists of the files in `sizes`, by their relative paths."""
        actions: list[Action] = [{"commitInfo": {"timestamp": millis, "operation": "WRITE", "operationParameters": {}}}]
        if not self.is_read_only:
            actions.append({"protocol": PROTOCOL})
        if not (self.is_read_only and self._has_schema(schema)):
            metadata: Action = {
                "id": self.metadata.get("id") or str(uuid4()),
                "format": {"provider": "parquet", "options": {}},
                "schemaString": _encode_schema(schema),
                "partitionColumns": [],
                "configuration": {},
                "createdTime": self.metadata.get("createdTime") or millis,
            }
            actions.append({"metaData": metadata})
        for path in sorted(self.files.keys() - sizes.keys()):
            actions.append({"remove": {"path": path, "deletionTimestamp": millis, "dataChange": True}})
        for path in sorted(sizes.keys() - self.files.keys()):
            add = {"path": path, "partitionValues": {}, "size": sizes[path], "modificationTime": millis}
            actions.append({"add": add | {"dataChange": True}})
        return [*actions, {"txn": {"appId": _APPLICATION, "version": store_version}}]

    def count_checkpoint_rows(self) -> int:
        return 3 + len(self.files)

    def encode_checkpoint(self) -> bytes:
        """Return this state as a checkpoint. It has no `remove` actions, so VACUUM finds no files to delete."""
        rows = [
            {"protocol": PROTOCOL},
            {"metaData": self.metadata},
            {"txn": {"appId": _APPLICATION, "version": self.store_version}},
            *({"add": {**add, "dataChange": False}} for add in self.files.values()),
        ]
        return serialize_parquet(pa.Table.from_pylist(rows, _CHECKPOINT))

    def _has_schema(self, schema: pa.Schema) -> bool:
        return self.metadata.get("schemaString") == _encode_schema(schema)


def _encode_schema(schema: pa.Schema) -> str:
    return json.dumps(_to_delta_type(pa.struct(schema)), separators=(",", ":"))


def _to_delta_type(data_type: pa.DataType) -> Any:
    if pa.types.is_struct(data_type):
        fields = ({"name": child.name, "type": _to_delta_type(child.type)} for child in data_type)
        return {"type": "struct", "fields": [child | {"nullable": True, "metadata": {}} for child in fields]}
    if pa.types.is_map(data_type):
        key, value = _to_delta_type(data_type.key_type), _to_delta_type(data_type.item_type)
        return {"type": "map", "keyType": key, "valueType": value, "valueContainsNull": True}
    if pa.types.is_list(data_type):
        return {"type": "array", "elementType": _to_delta_type(data_type.value_type), "containsNull": True}
    return "timestamp" if pa.types.is_timestamp(data_type) else _PRIMITIVE_TYPES[data_type]
