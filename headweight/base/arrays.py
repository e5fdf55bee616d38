"""Helpers for ragged arrays, which are Arrow list arrays or, in numpy, flat values with offsets."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Array = NDArray[Any]


def compute_offsets(lengths: Array) -> Array:
    """Return the `len(lengths) + 1` offsets of consecutive lists with these lengths, starting at 0."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])
    return offsets


def get_list_offsets(lists: pa.ListArray) -> Array:
    """Return the offsets of each list in `lists.flatten()`, followed by the total length."""
    starts = lists.offsets.to_numpy()
    return np.subtract(starts, starts[0], dtype=np.int64)  # type: ignore[no-any-return]


def get_parent_indices(starts: Array) -> Array:
    """Return, for each flat value, the index of its list, given the lists' offsets."""
    return np.arange(len(starts) - 1).repeat(starts[1:] - starts[:-1])


def flatten_values(lists: pa.ListArray, field: str | None = None) -> Array:
    """Return the values of all lists as one numpy array, or only their struct field `field`."""
    values = lists.flatten()
    return (values if field is None else values.field(field)).to_numpy(False)  # type: ignore[no-any-return]


def make_list_array(starts: Array, values: Array | pa.Array) -> pa.ListArray:
    """Return `values` split into lists at the offsets `starts`."""
    return pa.ListArray.from_arrays(starts, values)


def make_struct_array(**fields: Array | pa.Array) -> pa.StructArray:
    """Return a struct array with one field for each keyword argument."""
    return pa.StructArray.from_arrays(list(fields.values()), list(fields))


def concat_batches(batches: list[pa.RecordBatch]) -> pa.RecordBatch:
    """Concatenate record batches. A single batch is returned without a copy."""
    return batches[0] if len(batches) == 1 else pa.concat_batches(batches)


def make_struct_list_type(**fields: pa.DataType) -> pa.DataType:
    """Return the Arrow type of a list of structs with these fields."""
    return pa.list_(pa.struct(fields))
