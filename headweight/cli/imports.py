"""Stops pyarrow from importing pandas, which it does whenever pandas is installed, in commands that do not need it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _PandasImportBlocker:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("importing pandas is blocked in this command", name=name)


@contextmanager
def block_pandas_import() -> Iterator[None]:
    """Make `import pandas` fail within the block. pyarrow crashes on the simpler `sys.modules[name] = None`."""
    sys.meta_path.insert(0, blocker := _PandasImportBlocker())
    try:
        yield
    finally:
        sys.meta_path.remove(blocker)
