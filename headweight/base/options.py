"""The keyword options that the Python functions of both engines share, and the settings that they request."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict, cast

from headweight.base.errors import HeadweightError
from headweight.base.settings import Retrieval, Settings, load_settings

Location = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """The keyword arguments that every function accepts. Each overrides `conf`, which overrides a store's settings.

    Attributes:
        conf: A TOML settings file, or a `Settings`.
        neighbors: The size of Ds, the article included.
        retrieval: How Ds is searched for: by `body` or by `headline`.
        window_days: Take Ds from within this many days of the article.
        earlier_only: Take Ds from earlier articles only.
        encoding: The input files' encoding, where it cannot be detected.
        columns: The input's column for a field, as in `{"body": "記事"}`.
        keep: Input columns to copy into the result.
        max_reject_share: Fail if more than this share of the input rows is rejected.
        include_unpublished: Also read embargoed, private and draft articles.
        model: A directory that `fit` wrote.
        workers: The number of cores to use. By default, all.
        reset_settings: With a store, start from the default model and scoring settings instead of the store's.
    """

    conf: Location | Settings | None
    neighbors: int | None
    retrieval: Retrieval | None
    window_days: int | None
    earlier_only: bool | None
    encoding: str | None
    columns: Mapping[str, str] | None
    keep: Sequence[str] | None
    max_reject_share: float | None
    include_unpublished: bool | None
    model: Location | None
    workers: int | None
    reset_settings: bool


class LlmOptions(Options, total=False):
    """`Options`, and the keyword arguments of the functions that can use a language model.

    Attributes:
        llm: An OpenAI-compatible endpoint, such as `http://127.0.0.1:8080/v1`. `""` turns off that of `conf`.
        llm_model: The model's name at that endpoint.
        llm_share: The share of a batch's headlines to send, riskiest first.
        llm_concurrency: The maximum number of requests in flight.
        llm_timeout: The seconds to wait for one answer, its retries included.
        dry_run: Send nothing, and estimate the requests and tokens in the result's `llm_usage`.
    """

    llm: str | None
    llm_model: str | None
    llm_share: float | None
    llm_concurrency: int | None
    llm_timeout: float | None
    dry_run: bool | None


_LLM_KEYS = {
    "llm": "url",
    "llm_model": "model",
    "llm_share": "share",
    "llm_concurrency": "concurrency",
    "llm_timeout": "timeout_seconds",
    "dry_run": "dry_run",
}


def build_requested_llm_settings(options: LlmOptions, **sections: Mapping[str, Any]) -> Settings:
    """Like `build_requested_settings`, for a function that accepts `LlmOptions`."""
    others = cast("Options", {name: value for name, value in options.items() if name not in _LLM_KEYS})
    llm = {key: options.get(name) for name, key in _LLM_KEYS.items()}
    settings = build_requested_settings(others, llm=llm, **sections)
    if settings.llm.url is None and (names := [name for name in _LLM_KEYS if options.get(name)]):
        raise HeadweightError(f"--{names[0].replace('_', '-')} needs an endpoint: give --llm URL")
    return settings


def build_requested_settings(options: Options, **sections: Mapping[str, Any]) -> Settings:
    """Return `conf` overridden by the other `options`, and by the keys of `sections` that are not `None`."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    conf = options.get("conf")
    model = options.get("model")
    columns = options.get("columns")
    keep = options.get("keep")
    base = conf if isinstance(conf, Settings) else load_settings(os.fspath(conf)) if conf else Settings()
    return base.replace(
        model=model and str(Path(model).absolute()),
        workers=options.get("workers"),
        input={
            "encoding": options.get("encoding"),
            "columns": _merge_column_mappings(base.input.columns, columns) if columns else None,
            "keep": [keep] if isinstance(keep, str) else keep,
            "max_reject_share": options.get("max_reject_share"),
            "include_unpublished": options.get("include_unpublished"),
        },
        neighbors={
            "size": options.get("neighbors"),
            "retrieval": options.get("retrieval"),
            "window_days": options.get("window_days"),
            "earlier_only": options.get("earlier_only"),
        },
        **sections,
    )


def list_house_files(house: Location | Sequence[Location] | None) -> list[str] | None:
    """Return the absolute paths of one or several house files, or `None` if none is given."""
    paths = [house] if isinstance(house, str | os.PathLike) else house or ()
    return [str(Path(path).absolute()) for path in paths] or None


def _merge_column_mappings(existing: Mapping[Any, str], overrides: Mapping[str, str]) -> dict[str, str]:
    """Return `existing` updated with `overrides`. A column that is mapped anew loses its previous field."""
    return {field: name for field, name in existing.items() if name not in overrides.values()} | dict(overrides)
