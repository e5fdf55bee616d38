"""The keyword arguments of the DataFrame functions, and errors that name them."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from headweight.base.errors import HeadweightError
from headweight.base.options import (
    LlmOptions,
    Location,
    Options,
    build_requested_llm_settings,
    build_requested_settings,
    list_house_files,
)
from headweight.base.resolver import SettingsRequest, resolve_settings
from headweight.base.settings import MatchMethod, Settings, SummaryMethod, SummarySettings, View, resolve_model_location

P = ParamSpec("P")
T = TypeVar("T")

_VALUE_OPTIONS = ("encoding", "keep", "llm-model", "llm-share", "llm", "max-reject-share", "model", "tables")
_FLAG = r"allow-[a-z-]+|clear-rejects|drop-lost|include-unpublished|reset-settings|rescore|restore"
# A command in backticks is matched first, so that it stays as it is.
_OPTION = re.compile(
    rf"`[^`]*`|--(?:column (?P<field>\w+)=(?P<column>\w+)|(?P<flag>{_FLAG})|(?P<value>{'|'.join(_VALUE_OPTIONS)}))\b"
)
_TASK_ERROR = re.compile(r"^(?:\w+\.)*HeadweightError: (.+)$", re.MULTILINE)


class SparkOptions(Options, total=False):
    """`Options`, and the keyword arguments that every DataFrame function adds.

    Attributes:
        task_memory_mb: A task's memory for its shard.
    """

    task_memory_mb: float | None


class ScoreOptions(SparkOptions, LlmOptions, total=False):
    """`SparkOptions`, and the keyword arguments of `headweight.summarize` and `headweight.audit`.

    Attributes:
        tables: The tables to compute. By default, all.
    """

    tables: Sequence[str] | None
    ratio: float | None
    sentences: int | None
    lines: int | None
    chars: int | None
    line_chars: int | None
    method: SummaryMethod | None
    view: View | None
    house: Location | Sequence[Location] | None
    deep: bool | None
    deep_model: Location | None
    flag_above: float | None
    flag_below: float | None
    published_score: MatchMethod | None


class KeywordError(HeadweightError):
    """An error whose message names keyword arguments. Its `__cause__` names the command line's options instead."""


def build_spark_settings(settings: Settings | None, options: SparkOptions, **sections: Mapping[str, Any]) -> Settings:
    """Return `settings`, or the keyword `conf`, overridden by the other `options` and by `sections`."""
    others = _merge_conf(settings, options)
    spark = {"task_memory_mb": others.pop("task_memory_mb", None)}
    return build_requested_settings(cast("Options", others), spark=spark, **sections)


def build_score_settings(settings: Settings | None, options: ScoreOptions) -> Settings:
    """Like `build_spark_settings`, for a function that accepts `ScoreOptions`."""
    others = _merge_conf(settings, options)
    tables = others.pop("tables", None)
    spark = {
        "tables": [tables] if isinstance(tables, str) else tables,
        "task_memory_mb": others.pop("task_memory_mb", None),
    }
    summary = {name: others.pop(name, None) for name in SummarySettings.__struct_fields__}
    headlines = {name: others.pop(name, None) for name in ("deep", "flag_above", "flag_below")} | {
        "house": list_house_files(others.pop("house", None)),
        "deep_model": resolve_model_location(others.pop("deep_model", None)),
        "method": others.pop("published_score", None),
    }
    return build_requested_llm_settings(cast("LlmOptions", others), summary=summary, headlines=headlines, spark=spark)


def build_refresh_request(settings: SettingsRequest, options: ScoreOptions) -> SettingsRequest:
    """Like `build_score_settings`, where `settings` may be a function of the store's settings."""
    if not callable(settings):
        return build_score_settings(settings, options)
    overrides = build_score_settings(None, options)
    return lambda stored: resolve_settings(overrides, settings(stored), is_refresh=True)


def _merge_conf(settings: Settings | None, options: SparkOptions) -> dict[str, Any]:
    """Return a copy of `options` with `settings` as its `conf`."""
    if settings is not None and options.get("conf") is not None:
        raise TypeError("give `settings` or `conf`, not both")
    return {**options, "conf": settings or options.get("conf")}


def require_batch_dataframe(rows: object) -> None:
    """Raise `HeadweightError` if `rows` is a streaming DataFrame."""
    if isinstance(rows, DataFrame) and rows.isStreaming:
        raise HeadweightError(
            "a streaming DataFrame cannot be read directly: "
            "pass each micro-batch to this function from `writeStream.foreachBatch`"
        )


def name_keywords_in_errors(function: Callable[P, T]) -> Callable[P, T]:
    """Make `function` raise `KeywordError` for each `HeadweightError`, on the driver or in a task."""

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return function(*arguments, **keywords)
        except KeywordError:
            raise
        except HeadweightError as error:
            if (message := replace_options(str(error))) == str(error):
                raise
            raise KeywordError(message) from error
        except PySparkException as error:
            if messages := _TASK_ERROR.findall(str(error)):
                raise KeywordError(replace_options(messages[-1])) from HeadweightError(messages[-1])
            raise

    return call


def replace_options(message: str) -> str:
    """Return `message` with each command-line option written as the keyword argument of the same meaning."""

    def to_keyword(match: re.Match[str]) -> str:
        if match["field"]:
            return f'columns={{"{match["field"]}": "{match["column"]}"}}'
        if name := match["flag"] or match["value"]:
            return name.replace("-", "_") + ("=True" if match["flag"] else "=")
        return match[0]

    return _OPTION.sub(to_keyword, message)
