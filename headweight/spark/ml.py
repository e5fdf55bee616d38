"""A `pyspark.ml` estimator and model: fit on an archive, and score new articles against it."""

from contextlib import ExitStack
from typing import Any, Self

from pyspark.ml import Estimator, Model
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsReader, DefaultParamsWritable, DefaultParamsWriter
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from headweight.base.errors import HeadweightError
from headweight.base.resolver import resolve_settings
from headweight.base.settings import Settings
from headweight.spark.analysis import analyze
from headweight.spark.api import score_against
from headweight.spark.dataframes import ROW_CONF, materialize_dataframe, override_spark_conf, quote_column
from headweight.spark.datasets import Corpus
from headweight.spark.io.locations import open_store
from headweight.spark.io.stored import load_stored_corpus, save_corpus
from headweight.spark.options import build_score_settings, name_keywords_in_errors, require_batch_dataframe
from headweight.spark.stages.count import build_corpus
from headweight.spark.table_selection import select_tables
from headweight.text.lexicon import load_lexicon

_OUTPUT_TABLES = ("headlines", "summaries", "keywords", "neighbors")
# A store holds the others, and its own copies of the files that they name.
_RUNTIME_OPTIONS = ("columns", "max_reject_share", "task_memory_mb")
_KEY = "headweight_id"


class _ScorerParams(Params):
    idCol: Param[str] = Param(Params._dummy(), "idCol", "the column of unique article ids", TypeConverters.toString)
    tables: Param[list[str]] = Param(
        Params._dummy(), "tables", f"the columns to add, from {', '.join(_OUTPUT_TABLES)}", TypeConverters.toListString
    )
    options: Param[dict[str, Any]] = Param(Params._dummy(), "options", "keyword arguments of `score`, as JSON values")

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._setDefault(idCol="id", tables=["headlines", "summaries"], options={})
        self._set(**params)

    def _prepare_input(self, dataset: DataFrame, settings: Settings) -> tuple[DataFrame, Settings]:
        """Return `dataset` with its ids as text in a column of their own, and settings that read them from it."""
        require_batch_dataframe(dataset)
        if (name := self.getOrDefault(self.idCol)) not in dataset.columns:
            raise HeadweightError(f"idCol is {name!r}, but the columns are {', '.join(dataset.columns)}")
        key = F.regexp_replace(quote_column(name).cast("string"), r"(?U)^\s+|\s+$", "")
        columns = {**settings.input.columns, "id": _KEY}
        return dataset.withColumn(_KEY, key), settings.replace(input={"columns": columns, "keep": ()})


class ArticleScorer(
    Estimator["ArticleScorerModel"], _ScorerParams, DefaultParamsReadable["ArticleScorer"], DefaultParamsWritable
):
    """Tokenizes and counts an archive, as the corpus that its model scores articles against.

    Args:
        idCol: The column of article ids. The other fields' columns are matched as in files.
        tables: The columns that the model adds: any of `headlines`, `summaries`, `keywords` and `neighbors`.
        options: Keyword arguments of `headweight.spark.api.score`, such as `{"lines": 3}`, as JSON values.
    """

    def __init__(self, **params: Any) -> None:
        _ScorerParams.__init__(self, **params)

    @name_keywords_in_errors
    def _fit(self, dataset: DataFrame) -> "ArticleScorerModel":
        options: Any = self.getOrDefault(self.options)
        settings = build_score_settings(None, options)
        analysis = analyze(*self._prepare_input(dataset, settings))
        if not analysis.ingested.blocks.article_count:
            raise HeadweightError(f"there are no articles to fit on ({analysis.tally})")
        model = self._copyValues(ArticleScorerModel())
        return model._attach(build_corpus(analysis.ingested.blocks)._replace(is_external=True), settings)


class ArticleScorerModel(Model, _ScorerParams, DefaultParamsReadable["ArticleScorerModel"], DefaultParamsWritable):
    """Adds a column for each of `tables` to a DataFrame of articles. The values are those of a `--store` command.

    A column is a struct of that table's columns, or for `keywords` an array of them. It is null for a rejected row.
    """

    _corpus: Corpus
    _settings: Settings

    def __init__(self, **params: Any) -> None:
        _ScorerParams.__init__(self, **params)

    @classmethod
    def from_store(cls, spark: SparkSession, store: str, **params: Any) -> Self:
        """Return a model of the current version of `store`, with its settings. `params` are `ArticleScorer`'s."""
        model = cls(**params)
        return model._load_store(spark, store, model.getOrDefault(model.options))

    @classmethod
    def read(cls) -> "_ModelReader":
        return _ModelReader(cls)

    def write(self) -> "_ModelWriter":
        return _ModelWriter(self)

    @name_keywords_in_errors
    def _transform(self, dataset: DataFrame) -> DataFrame:
        names = self.getOrDefault(self.tables)
        if invalid := [name for name in names if name not in _OUTPUT_TABLES or name in dataset.columns]:
            raise HeadweightError(f"tables has {invalid[0]!r}, but each must be a new column among {_OUTPUT_TABLES}")
        rows, settings = self._prepare_input(dataset, self._settings)
        # Results are joined by id, so a repeated one would give a row the results of another.
        if invalid_ids := rows.groupBy(_KEY).count().where(f"count > 1 or coalesce({_KEY}, '') = ''").take(1):
            raise HeadweightError(
                f"every row needs an id of its own, but {invalid_ids[0][1]} have {invalid_ids[0][0]!r}"
            )
        with ExitStack() as cleanup:
            analysis = cleanup.enter_context(analyze(rows, settings))
            tables = score_against(self._corpus, analysis, settings, select_tables(names), cleanup)
            for name in names:
                rows = rows.join(_nest_columns(tables[name], name), _KEY, "left")
            with override_spark_conf(dataset.sparkSession, ROW_CONF):
                return materialize_dataframe(rows.drop(_KEY))

    def _attach(self, corpus: Corpus, settings: Settings) -> Self:
        self._corpus, self._settings = corpus, settings
        return self

    def _load_store(self, spark: SparkSession, location: str, options: Any) -> Self:
        store = open_store(spark, location)
        settings = resolve_settings(build_score_settings(None, options), store.settings())
        return self._attach(load_stored_corpus(spark, store, load_lexicon(settings.text).signature), settings)


class _ModelWriter(DefaultParamsWriter):
    """Writes the parameters to `PATH/metadata`, and the corpus and settings as a store in `PATH/store`."""

    def __init__(self, model: ArticleScorerModel) -> None:
        settings = model._settings
        values = (settings.input.columns, settings.input.max_reject_share, settings.spark.task_memory_mb)
        super().__init__(model.copy({model.options: dict(zip(_RUNTIME_OPTIONS, values, strict=True))}))
        self._model = model

    def saveImpl(self, path: str) -> None:
        super().saveImpl(path)
        save_corpus(self._model._corpus, self._model._settings, _get_store_location(self.sparkSession, path))


class _ModelReader(DefaultParamsReader[ArticleScorerModel]):
    def load(self, path: str) -> ArticleScorerModel:
        model = super().load(path)
        location = _get_store_location(self.sparkSession, path)
        return model._load_store(self.sparkSession, location, model.getOrDefault(model.options))


def _get_store_location(spark: SparkSession, path: str) -> str:
    """`pyspark.ml` puts a path with no scheme on the default file system, where a store's is on the driver's disk."""
    default_system = str(spark.sql("SET fs.defaultFS").collect()[0]["value"]).rstrip("/")
    is_on_default_system = path.startswith("/") and "://" in default_system and not default_system.startswith("file:")
    return f"{default_system if is_on_default_system else ''}{path}/store"


def _nest_columns(table: DataFrame, name: str) -> DataFrame:
    """Return the key, and the other columns of `table` as one column `name`."""
    value: Column = F.struct(*(column for column in table.columns if column != "id"))
    if name != "keywords":
        return table.select(F.col("id").alias(_KEY), value.alias(name))
    ranked = F.array_sort(F.collect_list(F.struct(-F.col("weight"), value.alias("value"))))
    return table.groupBy(F.col("id").alias(_KEY)).agg(ranked["value"].alias(name))
