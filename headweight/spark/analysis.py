"""Tokenized articles in a user's session: the input of the DataFrame functions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, Unpack

from pyspark.sql import DataFrame, SparkSession

from headweight.base.errors import HeadweightError
from headweight.base.naming import assign_unique_names
from headweight.base.resolver import resolve_settings
from headweight.base.settings import Settings
from headweight.readers import ReadCounts
from headweight.readers.schema import RequiredField
from headweight.spark.dataframes import (
    BLOCK_ROW_CONF,
    ROW_CONF,
    materialize_dataframe,
    override_spark_conf,
    quote_column,
)
from headweight.spark.io.locations import open_store
from headweight.spark.io.records import convert_to_records, read_records
from headweight.spark.options import (
    SparkOptions,
    build_spark_settings,
    name_keywords_in_errors,
    require_batch_dataframe,
)
from headweight.spark.preflight import check_executors, check_shared_directory
from headweight.spark.stages.ledger import select_article_rows
from headweight.spark.stages.tokenize import IngestResult, tokenize_records
from headweight.text.lexicon import load_lexicon

# These can be kept without being named to `analyze`.
_ARTICLE_FIELDS = {"id", "headline", "body", "published", "updated"}


class Files(NamedTuple):
    """Input files, read as `headweight run` reads them. `scratch` is a directory that you remove afterwards."""

    spark: SparkSession
    inputs: Sequence[str]
    scratch: str


@dataclass(frozen=True)
class Analysis:
    """Tokenized articles, persisted on the executors' disks until `unpersist` or the end of a `with` block."""

    ingested: IngestResult
    requested: Settings
    """The settings given to `analyze`. A function that takes this analysis starts from them."""
    tokenizer: str

    @property
    def tally(self) -> ReadCounts:
        """The counts of the rows that were read, accepted and rejected."""
        return self.ingested.tally

    @property
    def rejects(self) -> DataFrame:
        """The rejected rows, each with its cause."""
        return self.ingested.select_list("rejects")

    @property
    def spark(self) -> SparkSession:
        return self.ingested.rows.sparkSession

    def unpersist(self) -> None:
        self.ingested.rows.unpersist()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.unpersist()

    def resolve_settings(self, requested: Settings, store: str | None, reset: bool) -> Settings:
        """Return a later call's settings. From the weakest: `store`'s, this analysis's, then `requested`.

        Raises:
            HeadweightError: They would have read or tokenized the articles differently.
        """
        settings = resolve_settings(requested, self.requested, is_refresh=True)
        settings = _apply_store_settings(self.spark, settings, store, reset)
        if missing := set(settings.input.keep) - set(self.requested.input.keep) - _ARTICLE_FIELDS:
            raise HeadweightError(f"the analysis did not keep {min(missing)!r}: give `analyze` keep={sorted(missing)}")
        if requested.input.columns.items() - self.requested.input.columns.items():
            raise HeadweightError(f"the articles are already read: give `analyze` columns={requested.input.columns}")
        if (tokenizer := load_lexicon(settings.text).signature) != self.tokenizer:
            raise HeadweightError(
                f"the analysis has the tokenizer {self.tokenizer}, but this call needs {tokenizer}: "
                "give `analyze` the same `store` or [text] settings"
            )
        return settings

    def materialize_kept_values(self, keep: tuple[str, ...]) -> DataFrame | None:
        """Return `id` and a persisted column for each input column in `keep`, for `append_kept_columns`."""
        sources = {f"kept_{index}": name for index, name in enumerate(keep) if name != "id"}
        if not sources:
            return None
        rows = select_article_rows(self.ingested.select_list("entries"), sources, self.ingested.blocks.rows)
        with override_spark_conf(self.spark, BLOCK_ROW_CONF):
            return materialize_dataframe(rows.select("id", *sources))


def append_kept_columns(rows: DataFrame, values: DataFrame | None, keep: tuple[str, ...]) -> DataFrame:
    """Join the result of `materialize_kept_values` to `rows`. A name that `rows` has gets the prefix `input_`."""
    if values is None:
        return rows
    names = assign_unique_names((name for name in keep if name != "id"), rows.columns)
    columns = (quote_column(f"kept_{keep.index(source)}").alias(name) for name, source in names.items())
    return rows.join(values.select("id", *columns), "id", "left")


@name_keywords_in_errors
def analyze(
    rows: DataFrame | Files,
    settings: Settings | None = None,
    required: RequiredField = "body",
    *,
    store: str | None = None,
    **options: Unpack[SparkOptions],
) -> Analysis:
    """Read and tokenize articles, so that several functions can use them.

    Args:
        rows: The articles. Columns are matched as in files.
        settings: As the keyword `conf`.
        required: `"headline"` to read candidate headlines, which need no body.
        store: Tokenize as this store does, to score the articles against it.
        **options: See `SparkOptions`.

    Raises:
        HeadweightError: The input or a setting is invalid, or the executors cannot run this release.
    """
    require_batch_dataframe(rows)
    spark = rows.spark if isinstance(rows, Files) else rows.sparkSession
    requested = build_spark_settings(settings, options)
    settings = _apply_store_settings(spark, requested, store, options.get("reset_settings", False))
    lexicon = load_lexicon(settings.text)
    check_executors(spark, lexicon)
    with override_spark_conf(spark, ROW_CONF):
        if isinstance(rows, Files):
            check_shared_directory(spark, rows.scratch)
            records = read_records(spark, rows.inputs, settings.input, rows.scratch, required)
        else:
            records = convert_to_records(rows, settings.input, required)
        return Analysis(tokenize_records(records, lexicon, settings), requested, lexicon.signature)


def _apply_store_settings(spark: SparkSession, requested: Settings, store: str | None, reset: bool) -> Settings:
    if store is None:
        return requested
    return resolve_settings(requested, open_store(spark, store).settings(), reset=reset)
