"""headweight's functions on your own DataFrames.

Each runs its Spark jobs before it returns, and persists its result on the executors' disks. It takes a DataFrame,
`Files`, or the `Analysis` that `analyze` makes of either.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from types import SimpleNamespace
from typing import Self, Unpack

from pyspark.sql import DataFrame, SparkSession

from headweight.base.errors import HeadweightError
from headweight.base.settings import MatchMethod, Settings, SummaryMethod, View
from headweight.retrieval.context import NeighborContext
from headweight.spark.analysis import Analysis, Files, analyze, append_kept_columns
from headweight.spark.dataframes import BLOCK_ROW_CONF, ROW_CONF, Batches, materialize_dataframe, override_spark_conf
from headweight.spark.datasets import Corpus
from headweight.spark.io.locations import open_store
from headweight.spark.io.stored import load_stored_corpus, read_stored_table
from headweight.spark.options import (
    ScoreOptions,
    SparkOptions,
    build_score_settings,
    build_spark_settings,
    name_keywords_in_errors,
)
from headweight.spark.stages.count import build_corpus
from headweight.spark.stages.findings import select_findings
from headweight.spark.stages.llm import apply_llm, open_llm
from headweight.spark.stages.match import match_blocks
from headweight.spark.stages.score import join_neighbors, score_articles
from headweight.spark.stages.stories import cluster_on_executors
from headweight.spark.table_selection import select_tables
from headweight.summaries.keywords import DEFAULT_KEYWORD_COUNT, KEYWORDS, extract_keywords
from headweight.summaries.salience import load_summary_model
from headweight.tables import PUBLIC_TABLES, SCORED_TABLES, load_models
from headweight.text.lexicon import load_lexicon

__all__ = ["Analysis", "Files", "Scores", "analyze", "keywords", "match", "read_table", "score"]

Articles = Analysis | DataFrame | Files


class Scores(SimpleNamespace):
    """A DataFrame for each table, by its name. They are persisted until `unpersist` or the end of a `with` block."""

    def unpersist(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.unpersist()


@name_keywords_in_errors
def score(
    articles: Articles,
    settings: Settings | None = None,
    *,
    store: str | None = None,
    **options: Unpack[ScoreOptions],
) -> Scores:
    """Compute the tables that `headweight run` writes.

    Args:
        articles: The articles.
        settings: As the keyword `conf`.
        store: A store to use as the corpus, with its settings. By default, the corpus is `articles`.
        **options: See `ScoreOptions`.

    Returns:
        `frequencies`, and those of `neighbors`, `headlines`, `findings`, `summaries`, `keywords` and `stories` that
        `tables` asks for. Against a store there is no `stories`.

    Raises:
        HeadweightError: The input, a setting or the store is invalid.
    """
    requested = build_score_settings(settings, options)
    names = select_tables(requested.spark.tables)
    with ExitStack() as cleanup:
        analysis, corpus, settings = _open_corpus(articles, requested, store, options, cleanup)
        frames = score_against(corpus, analysis, settings, names, cleanup)
        return Scores(frequencies=corpus.frequency_table, **frames, _cleanup=cleanup.pop_all())


@name_keywords_in_errors
def keywords(
    articles: Articles,
    settings: Settings | None = None,
    *,
    top: int = DEFAULT_KEYWORD_COUNT,
    method: SummaryMethod | None = None,
    view: View | None = None,
    store: str | None = None,
    **options: Unpack[SparkOptions],
) -> DataFrame:
    """List the terms with the highest weight in each article. The arguments are those of `headweight.keywords`.

    Returns:
        A row for each keyword, with `id`, `term` and `weight`.

    Raises:
        HeadweightError: The input, a setting or the store is invalid.
    """
    if top < 0:
        raise HeadweightError(f"top must be at least 0 (which means every term), got {top}")
    requested = build_spark_settings(settings, options, summary={"method": method, "view": view})
    with ExitStack() as cleanup:
        analysis, corpus, resolved = _open_corpus(articles, requested, store, options, cleanup)
        model, lexicon = load_summary_model(resolved), load_lexicon(resolved.text)

        def extract(context: NeighborContext) -> Batches:
            return [extract_keywords(context, model, resolved.summary, top, lexicon)]

        with override_spark_conf(analysis.spark, BLOCK_ROW_CONF):
            blocks = analysis.ingested.blocks
            rows = materialize_dataframe(join_neighbors(corpus, blocks, resolved, extract, KEYWORDS, for_audit=False))
        return _materialize_with_kept_columns(rows, analysis, resolved)


@name_keywords_in_errors
def match(
    articles: Articles,
    headlines: Articles | None = None,
    settings: Settings | None = None,
    store: str | None = None,
    *,
    top: int | None = None,
    one_to_one: bool | None = None,
    method: MatchMethod | None = None,
    **options: Unpack[SparkOptions],
) -> DataFrame:
    """Find the headlines that fit each article best. The arguments are those of `headweight.match`.

    Returns:
        A row for each match, with `id`, `rank`, `headline_id`, `headline` and `score`.

    Raises:
        HeadweightError: The input, a setting or the store is invalid.
    """
    requested = build_spark_settings(
        settings, options, headlines={"top": top, "one_to_one": one_to_one, "method": method}
    )
    with ExitStack() as cleanup:
        analysis, corpus, settings = _open_corpus(articles, requested, store, options, cleanup)
        if headlines is not None and not isinstance(headlines, Analysis):
            headlines = cleanup.enter_context(analyze(headlines, settings.replace(input={"keep": ()}), "headline"))
        candidates = corpus.blocks if headlines is None else headlines.ingested.blocks
        matches = match_blocks(corpus, analysis.ingested.blocks, candidates, settings)
        return _materialize_with_kept_columns(matches, analysis, settings)


def read_table(spark: SparkSession, store: str, name: str, version: int | None = None) -> DataFrame:
    """Return a public table of a store's current version, or of an older `version` that it still keeps.

    Raises:
        HeadweightError: There is no such table or version, or one of the table's files is damaged.
    """
    if name not in PUBLIC_TABLES:
        raise HeadweightError(f"there is no table {name!r}: choose from {', '.join(PUBLIC_TABLES)}")
    opened = open_store(spark, store)
    return read_stored_table(spark, opened, opened.get_manifest(version), name)


def score_against(
    corpus: Corpus, analysis: Analysis, settings: Settings, names: Sequence[str], cleanup: ExitStack
) -> dict[str, DataFrame]:
    """Return the tables `names` for `analysis`, with its kept columns. `cleanup` releases them."""
    blocks = analysis.ingested.blocks
    scored_names = [name for name in names if name in SCORED_TABLES or (name == "stories" and not corpus.is_external)]
    models = load_models(settings)
    scored = score_articles(corpus, blocks, models, settings, scored_names)
    cleanup.callback(scored.unpersist)
    if llm := open_llm(None, settings, models):
        scored = apply_llm(llm, scored, blocks, settings)
        cleanup.callback(scored.unpersist)
    tables = dict(scored.tables)
    if "stories" in tables:
        tables["stories"] = cluster_on_executors(tables["stories"], blocks)
        cleanup.callback(tables["stories"].unpersist)
    if "findings" in names:
        tables["findings"] = select_findings(tables["headlines"])
    if (values := analysis.materialize_kept_values(settings.input.keep)) is not None:
        cleanup.callback(values.unpersist)
    return {name: append_kept_columns(rows, values, settings.input.keep) for name, rows in tables.items()}


def _open_corpus(
    articles: Articles, requested: Settings, store: str | None, options: SparkOptions, cleanup: ExitStack
) -> tuple[Analysis, Corpus, Settings]:
    """Return a call's analysis, corpus and effective settings. `cleanup` releases what is persisted here."""
    reset = options.get("reset_settings", False)
    if not isinstance(articles, Analysis):
        articles = cleanup.enter_context(analyze(articles, requested, store=store, reset_settings=reset))
    settings = articles.resolve_settings(requested, store, reset)
    if store is None:
        corpus = build_corpus(articles.ingested.blocks)
    else:
        corpus = load_stored_corpus(articles.spark, open_store(articles.spark, store), articles.tokenizer)
    cleanup.callback(corpus.unpersist)
    return articles, corpus, settings


def _materialize_with_kept_columns(rows: DataFrame, analysis: Analysis, settings: Settings) -> DataFrame:
    """Return persisted `rows` with the columns of `input.keep`, so that one `unpersist` releases everything."""
    if (values := analysis.materialize_kept_values(settings.input.keep)) is None:
        return rows
    with override_spark_conf(analysis.spark, ROW_CONF):
        joined = materialize_dataframe(append_kept_columns(rows, values, settings.input.keep))
    rows.unpersist()
    values.unpersist()
    return joined
