"""Caches the indexes of a store's current version in the user's cache directory, and memory-maps them."""

import os
import pickle
import shutil
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
from xxhash import xxh3_64_hexdigest

from headweight import __version__
from headweight.base.progress import log
from headweight.base.user_cache import EXPIRY_SECONDS, get_cache_root

T = TypeVar("T")
# Part of the cache key: the layout of an index depends on the code, which a checkout changes within one version.
_INSTALLATION = f"{__version__} {max(path.lstat().st_mtime_ns for path in Path(__file__).parents[1].rglob('*.py'))}"
_loaded: dict[tuple[str, str], tuple[str, Any]] = {}
_locks: dict[tuple[str, str], threading.Lock] = {}


def load_or_build_index(store: str, run: str, name: str, build: Callable[[], T]) -> T:
    """Return the index `name` of the store's version `run`, calling `build` on a cache miss. Evicts other versions."""
    with _locks.setdefault((store, name), threading.Lock()):
        if _loaded.get((store, name), ("",))[0] != run:
            _loaded[store, name] = run, _load_or_build_on_disk(store, run, name, build)
        return _loaded[store, name][1]  # type: ignore[no-any-return]


def delete_cached_indexes(store: str) -> None:
    """Delete every cached index of `store` from disk."""
    for directory in get_cache_root().glob(f"{_hash_key(store)}-*"):
        shutil.rmtree(directory, ignore_errors=True)


def _hash_key(key: str) -> str:
    return xxh3_64_hexdigest(os.fsencode(key))


def _load_or_build_on_disk(store: str, run: str, name: str, build: Callable[[], T]) -> T:
    cache_root = get_cache_root()
    store_key = _hash_key(store)
    version = _hash_key(f"{run} {_INSTALLATION}")
    directory = cache_root / f"{store_key}-{version}-{name}"
    is_corrupt = False
    with suppress(OSError, ValueError, EOFError, pickle.UnpicklingError):
        os.utime(directory)
        is_corrupt = True
        return _load_index(directory)  # type: ignore[no-any-return]
    if is_corrupt:
        shutil.rmtree(directory, ignore_errors=True)
    index = build()
    try:
        cache_root.mkdir(mode=0o700, parents=True, exist_ok=True)
        for entry in cache_root.iterdir():
            is_outdated = entry.name.startswith(store_key) and not entry.name.startswith(f"{store_key}-{version}")
            with suppress(FileNotFoundError):  # Another thread or process may be evicting it too.
                if is_outdated or time.time() - entry.stat().st_mtime > EXPIRY_SECONDS:
                    shutil.rmtree(entry, ignore_errors=True)
        with tempfile.TemporaryDirectory(dir=cache_root) as staging:
            _save_index(index, Path(staging))
            Path(staging).rename(directory)
    except OSError as error:
        if not directory.exists():  # Otherwise another process saved the same index first.
            log.warning("cannot cache the store's index in %s, so the next call rebuilds it: %s", cache_root, error)
    return index


def _save_index(index: object, directory: Path) -> None:
    """Pickle `index` with each array in a file of its own, so that loading can memory-map it."""
    arrays: list[pickle.PickleBuffer] = []
    (directory / "layout").write_bytes(pickle.dumps(index, 5, buffer_callback=arrays.append))
    for array_index, array in enumerate(arrays):
        (directory / str(array_index)).write_bytes(array)


def _load_index(directory: Path) -> Any:
    if directory.stat().st_uid != getattr(os, "getuid", lambda: 0)():
        raise PermissionError("the cached index belongs to another user, and unpickling can run code")
    arrays = (pa.memory_map(str(directory / str(array_index))).read_buffer() for array_index in count())
    return pickle.loads((directory / "layout").read_bytes(), buffers=arrays)
