"""The argument types of local mode, and the settings of one call."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from headweight.base.options import (
    LlmOptions,
    Location,
    Options,
    build_requested_llm_settings,
    build_requested_settings,
)
from headweight.base.resolver import resolve_settings
from headweight.base.settings import Settings

# Files (a path, a glob or a list of `Path`s), a list of dicts or bodies, an Arrow table, or a pandas frame.
Articles = Location | Sequence[os.PathLike[str]] | Sequence[Mapping[str, Any]] | Sequence[str] | Any


@dataclass(frozen=True)
class InputPath:
    """A file name, a glob or `-`, without the normalization that `Path` applies."""

    name: str

    def __fspath__(self) -> str:
        return self.name


def build_settings(options: Options, store: Location | None = None, **sections: Mapping[str, Any]) -> Settings:
    """Return the settings of one call. From the weakest: defaults, `store`, `conf`, then `options` and `sections`."""
    return _apply_to_store(build_requested_settings(options, **sections), store, options)


def build_llm_settings(options: LlmOptions, store: Location | None = None, **sections: Mapping[str, Any]) -> Settings:
    """Like `build_settings`, for a function that accepts `LlmOptions`."""
    return _apply_to_store(build_requested_llm_settings(options, **sections), store, options)


def _apply_to_store(requested: Settings, store: Location | None, options: Options) -> Settings:
    if store is None:
        return requested
    from headweight.store import Store

    return resolve_settings(requested, Store(store).settings(), reset=options.get("reset_settings", False))
