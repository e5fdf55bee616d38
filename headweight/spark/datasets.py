"""The distributed values that pass between stages: sets of analysed blocks, and a counted corpus."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F

from headweight.corpus.count import index_keyed_frequencies
from headweight.corpus.frequencies import Frequencies
from headweight.corpus.schemas import KEYED
from headweight.spark.shuffle.join import VOCABULARY_SLOT, Catalog, Slots

CATALOG_COLUMNS = ("block", "bytes", "articles")


class BlockSet(NamedTuple):
    """Rows of `BLOCKS`, with what the driver needs to plan tasks over them."""

    rows: DataFrame
    catalog: Catalog
    article_count: int
    files: Mapping[int, str] | None = None
    """The path of each block's file, if tasks can open the files directly."""

    @classmethod
    def from_catalog_rows(cls, rows: DataFrame, catalog_rows: Iterable[Row]) -> "BlockSet":
        """`catalog_rows` are the collected `CATALOG_COLUMNS` of `rows`."""
        catalog_rows = list(catalog_rows)
        catalog = sorted((row["block"], row["bytes"]) for row in catalog_rows)
        return cls(rows, catalog, sum(row["articles"] for row in catalog_rows))

    @property
    def block_ids(self) -> list[int]:
        return [block for block, _ in self.catalog]

    def select_ids(self) -> DataFrame:
        """Select `block` and `id`, with a row for each article."""
        return self.rows.select("block", F.explode("ids").alias("id"))


class Corpus(NamedTuple):
    """The articles that `Ds` is drawn from, with their term frequencies."""

    blocks: BlockSet
    frequency_table: DataFrame
    vocabulary: DataFrame
    """`frequency_table` as persisted shuffle records in `VOCABULARY_SLOT`."""
    is_external: bool = False
    """Whether the articles to score are drafts, which `frequency_table` does not count."""

    def unpersist(self) -> None:
        self.vocabulary.unpersist()
        self.frequency_table.unpersist()

    def make_frequency_loader(self) -> Callable[[Slots], Frequencies]:
        """Return a picklable function that builds `Frequencies` in a task, from the task's common records."""
        article_count = self.blocks.article_count
        return lambda common: index_keyed_frequencies(
            common.get(VOCABULARY_SLOT, pa.RecordBatch.from_pylist([], KEYED)), article_count
        )


def catalog_blocks(rows: DataFrame, mounted_paths: Mapping[str, str] | None = None) -> BlockSet:
    """Collect the catalog of the `BLOCKS` in some files. `mounted_paths` is `get_mounted_paths`' result."""
    catalog_rows = rows.select(*CATALOG_COLUMNS, *(["_metadata.file_name"] if mounted_paths else [])).collect()
    blocks = BlockSet.from_catalog_rows(rows, catalog_rows)
    # Tasks read whole files, so each file must hold exactly one block.
    if mounted_paths and len({row["file_name"] for row in catalog_rows}) == len(catalog_rows):
        return blocks._replace(files={row["block"]: mounted_paths[row["file_name"]] for row in catalog_rows})
    return blocks
