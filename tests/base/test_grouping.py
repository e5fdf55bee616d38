from itertools import pairwise

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from headweight.base.grouping import iter_complete_groups


@given(st.lists(st.integers(0, 4)), st.integers(0, 3), st.lists(st.integers(0, 12)))
def test_every_row_comes_once_and_no_key_is_split(keys, nulls, cuts):
    keys = [None] * nulls + sorted(keys)
    rows = pa.record_batch({"key": pa.array(keys, pa.int64()), "index": pa.array(range(len(keys)), pa.int64())})
    batches = [rows[first:last] for first, last in pairwise([0, *sorted(cuts), len(keys) + 12]) if first < len(keys)]
    tables = list(iter_complete_groups(batches, "key"))
    assert [index for table in tables for index in table["index"].to_pylist()] == list(range(len(keys)))
    assert all(map(len, tables))
    assert sum(len(set(table["key"].drop_null().to_pylist())) for table in tables) == len(set(keys) - {None})


def test_a_key_is_yielded_as_soon_as_the_next_begins():
    batches = [pa.record_batch({"key": [key]}) for key in "aabcc"]
    assert ["".join(table["key"].to_pylist()) for table in iter_complete_groups(batches, "key")] == ["aa", "b", "cc"]
