"""Reading a store's published versions as DataFrames, and saving a corpus as a store."""

from pyspark.sql import DataFrame, SparkSession

from headweight.base.errors import HeadweightError
from headweight.base.settings import Settings
from headweight.corpus.ledger import LEDGER
from headweight.spark.dataframes import (
    BLOCK_ROW_CONF,
    ROW_CONF,
    create_empty_dataframe,
    materialize_dataframe,
    override_spark_conf,
)
from headweight.spark.datasets import Corpus, catalog_blocks
from headweight.spark.io.locations import open_store
from headweight.spark.io.tables import open_tables, read_files
from headweight.spark.preflight import check_shared_directory
from headweight.spark.stages.count import build_corpus
from headweight.spark.stages.ledger import add_missing_entries, select_article_rows
from headweight.store import Manifest, Store
from headweight.store.parquet import describe_schema
from headweight.store.stored_settings import build_manifest_settings, store_setting_files
from headweight.tables import TABLES
from headweight.text.lexicon import load_lexicon


def read_stored_table(spark: SparkSession, store: Store, manifest: Manifest, name: str) -> DataFrame:
    """Return the table `name` of `manifest`'s version, after verifying its files' checksums."""
    manifest.require_table(name)
    if name == "articles" and name not in manifest.tables:
        blocks = read_stored_table(spark, store, manifest, "blocks")
        entries = add_missing_entries(create_empty_dataframe(spark, LEDGER), blocks, 0)
        with override_spark_conf(spark, BLOCK_ROW_CONF):
            return materialize_dataframe(select_article_rows(entries, {}, blocks))
    store.verify_integrity(manifest, tables=[name])
    return read_files(spark, store, manifest.get_files(name), TABLES[name].build_schema(manifest.keep))


def load_stored_corpus(spark: SparkSession, store: Store, tokenizer: str) -> Corpus:
    """Return the current version of `store` as the corpus for drafts that were analysed by `tokenizer`."""
    manifest = store.current()
    manifest.require_tokenizer(tokenizer)
    if not manifest.counts["articles"]:
        raise HeadweightError(f"the store {store.root} has no articles to compare with")
    blocks, frequencies = (read_stored_table(spark, store, manifest, name) for name in ("blocks", "frequencies"))
    with override_spark_conf(spark, BLOCK_ROW_CONF):
        return build_corpus(catalog_blocks(blocks), frequencies)._replace(is_external=True)


def save_corpus(corpus: Corpus, settings: Settings, location: str) -> None:
    """Write `corpus` and `settings` as a new store with no scored tables, which `load_stored_corpus` can read."""
    spark = corpus.frequency_table.sparkSession
    with (store := open_store(spark, location)).begin() as run:
        check_shared_directory(spark, run.scratch)
        tables = open_tables(spark, store, run, {}, ())
        with override_spark_conf(spark, BLOCK_ROW_CONF):
            blocks = tables["blocks"].overwrite(corpus.blocks.rows)
        with override_spark_conf(spark, ROW_CONF):
            written = [blocks, tables["frequencies"].overwrite(corpus.frequency_table)]
        run.commit(
            tokenizer=load_lexicon(settings.text).signature,
            settings=build_manifest_settings(settings, Settings(), None),
            counts={"articles": corpus.blocks.article_count},
            timings={},
            tables={table.name: table.files for table in written} | store_setting_files(run, settings, {}),
            columns={table.name: describe_schema(table.schema) for table in written},
        )
