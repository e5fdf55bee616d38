import pyarrow as pa

from headweight.store.parquet import cast_to_schema


def test_columns_and_nested_fields_that_a_file_lacks_are_null():
    old = pa.table({"id": ["a"], "dropped": [1], "spans": [[{"start": 1}]]})
    spans = pa.list_(pa.struct({"start": pa.int32(), "kind": pa.string()}))
    schema = pa.schema({"id": pa.string(), "risk": pa.float64(), "spans": spans})
    assert cast_to_schema(old, schema).to_pylist() == [{"id": "a", "risk": None, "spans": [{"start": 1, "kind": None}]}]
