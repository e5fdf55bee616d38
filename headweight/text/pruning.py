"""A copy of the dictionary with only what MeCab needs to choose tokens. It gives the same ones, in less time.

Of the entries that share a surface and context ids, such as a kanji's readings, MeCab can only choose the first of
the cheapest, so the rest are dropped. Each entry's features become its left context id, which MeCab then prints
without a format. The layout is that of MeCab's `dictionary.cpp`.
"""

from pathlib import Path

import numpy as np

from headweight.base.arrays import Array, compute_offsets
from headweight.text.lexicon import DICTIONARY

_COUNTS = ("magic", "version", "type", "entries", "lefts", "rights", "trie_bytes", "entry_bytes", "feature_bytes")
_HEADER = np.dtype([*((name, "<u4") for name in _COUNTS), ("rest", "V36")])
_NODE = np.dtype([("base", "<i4"), ("check", "<u4")])
_ENTRY = np.dtype(
    [("left", "<u2"), ("right", "<u2"), ("pos", "<u2"), ("cost", "<i2"), ("features", "<u4"), ("compound", "<u4")]
)
_MAGIC = 0xEF718F77
_COSTS = 1 << 16
_FEATURE = np.dtype("S8")


def write_pruned(directory: Path, unknown_mark: str) -> None:
    """Write the pruned dictionary to `directory`. It keeps the original context ids, so a user dictionary fits both."""
    for name in ("dicrc", "char.bin", "matrix.bin"):
        (directory / name).symlink_to(DICTIONARY / name)
    for name, mark in (("sys.dic", ""), ("unk.dic", unknown_mark)):
        with (directory / name).open("wb") as file:
            file.writelines(part.data for part in _prune_dictionary(DICTIONARY / name, mark))


def _prune_dictionary(path: Path, mark: str) -> list[Array]:
    """Return the sections of the dictionary file at `path`, pruned, with `mark` before each feature."""
    with path.open("rb") as file:
        header = np.fromfile(file, _HEADER, 1)
        trie = np.fromfile(file, _NODE, header["trie_bytes"][0] // _NODE.itemsize)
        entries = np.fromfile(file, _ENTRY, header["entries"][0])
    # A surface's leaf holds the complement of its first entry, with the number of its entries in the low byte.
    leaves = np.flatnonzero(trie["base"] < 0)
    first, count = np.divmod(~trie["base"][leaves], 256)
    can_win = _can_win(header, entries, np.bincount(first, minlength=len(entries)).cumsum())
    new_index = compute_offsets(can_win)
    trie["base"][leaves] = ~(256 * new_index[first] + new_index[first + count] - new_index[first])

    entries = entries.compress(can_win)
    entries["features"] = entries["left"].astype(np.uint32) * _FEATURE.itemsize
    features = np.array([f"{mark}{context}" for context in range(header["lefts"][0])], _FEATURE)
    parts = [header, trie, entries, features]
    header["entries"], header["entry_bytes"], header["feature_bytes"] = len(entries), entries.nbytes, features.nbytes
    header["magic"] = _MAGIC ^ sum(part.nbytes for part in parts)
    return parts


def _can_win(header: Array, entries: Array, surface: Array) -> Array:
    """Return a mask of the entries that are the cheapest among those with the same `surface` and context ids."""
    # One key sorts several times faster than four.
    keys = surface, entries["left"], entries["right"], entries["cost"].astype(np.int64) + _COSTS // 2
    key = np.ravel_multi_index(keys, (len(entries) + 1, header["lefts"][0], header["rights"][0], _COSTS))
    order = key.argsort(kind="stable")
    can_win = np.zeros(len(entries), np.bool_)
    can_win[order] = np.diff(key[order] // _COSTS, prepend=-1) != 0
    return can_win
