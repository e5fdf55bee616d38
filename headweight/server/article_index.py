"""The text of every article in one store version, in memory."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.progress import track_progress
from headweight.corpus.blocks import unpack_blocks
from headweight.report.articles import TEXTS, Article, build_articles, list_filter_values
from headweight.report.stored import read_kept_columns
from headweight.server.search import TextBuffer, build_text_buffer
from headweight.store import Manifest, Store


class IndexedBlock(NamedTuple):
    """A block's `TEXTS`, and its bodies folded for search."""

    texts: pa.RecordBatch
    folded_bodies: TextBuffer


class ArticleIndex:
    """Articles by id and by row. Rows are in the order of the store's blocks."""

    def __init__(self, store: Store, manifest: Manifest, previous: "ArticleIndex | None") -> None:
        """Data files are immutable, so those that `previous` has loaded are shared with it."""
        loaded: Mapping[str, list[IndexedBlock]] = previous._blocks_by_path if previous else {}
        self._blocks_by_path: dict[str, list[IndexedBlock]] = {}
        with track_progress("loading the archive", 0 if previous else manifest.counts["articles"]) as advance:
            for path in store.paths("blocks", manifest):
                self._blocks_by_path[path] = loaded.get(path) or _load_blocks(store, path)
                advance(sum(len(block.texts) for block in self._blocks_by_path[path]))
        self.blocks = [block for blocks in self._blocks_by_path.values() for block in blocks]
        self.texts = pa.Table.from_batches([block.texts for block in self.blocks], TEXTS)
        self.ids: list[str] = self.texts["id"].to_pylist()
        self.row_by_id = {article_id: row for row, article_id in enumerate(self.ids)}
        self.kept = self.align_rows(read_kept_columns(store, manifest))
        self.filter_values = list_filter_values(self.kept)

    def __len__(self) -> int:
        return len(self.texts)

    def align_rows(self, table: pa.Table) -> pa.Table:
        """Reorder a table that has a row for each `id` into this index's order."""
        return table.take(pc.index_in(self.texts["id"], table["id"].combine_chunks())).combine_chunks()

    def get_articles(self, ids: Collection[str]) -> dict[str, Article]:
        """Return the articles with these ids, skipping unknown ones."""
        rows = [self.row_by_id[article_id] for article_id in ids if article_id in self.row_by_id]
        # `take` would first concatenate all the bodies.
        texts = pa.concat_tables([TEXTS.empty_table(), *(self.texts.slice(row, 1) for row in rows)])
        return build_articles(texts, self.kept.take(pa.array(rows, pa.int64())))

    def get_digest(self, article_id: str) -> str | None:
        """Return the article's digest, or None if there is no such article."""
        row = self.row_by_id.get(article_id)
        return None if row is None else str(self.texts["digest"][row].as_py())

    def join_labels(self) -> list[str]:
        """Return each row's id and kept columns as one string, for search."""
        columns = (column.fill_null("").to_pylist() for column in self.kept.columns)
        return list(map("|".join, zip(*columns, strict=True)))


def _load_blocks(store: Store, path: str) -> list[IndexedBlock]:
    blocks = unpack_blocks(store.read_file(path, ["counted", "text"]))
    return [IndexedBlock(block.select(TEXTS.names), build_text_buffer(block["body"].to_pylist())) for block in blocks]
