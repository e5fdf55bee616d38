"""Stories in local mode: of the input, of a store, or of drafts among a store's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.errors import HeadweightError
from headweight.base.settings import Settings
from headweight.clustering.links import LINKS, compute_links, load_link_model
from headweight.clustering.stories import (
    STORIES,
    assign_stories,
    build_timelines,
    compute_story_table,
    select_whole_stories,
)
from headweight.corpus.blocks import unpack_blocks
from headweight.local.corpus import Corpus
from headweight.local.parallel import map_blocks
from headweight.local.session import Session
from headweight.local.stored import load_stored_corpus, stored_blocks
from headweight.store import Store


class StoredStories:
    """The stories of a store's current version."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self.manifest = store.current()
        if "stories" in self.manifest.tables:
            rows = store.table("stories", self.manifest.version, STORIES.names)
            self.rows = rows.cast(STORIES) if len(rows) else STORIES.empty_table()
        else:
            self.rows = self._recompute_stories(settings)

    def build_timelines(self, id: str | None) -> pa.Table:
        """Return the timeline of the story that contains the article `id`, or of every story."""
        rows = self.rows if id is None else select_story(self.rows, id)
        return build_timelines(rows, list(self.read_articles(rows["id"])))

    def append_kept_columns(self, rows: pa.Table, names: Sequence[str]) -> pa.Table:
        """Return `rows` with the columns `names` of the store's table `articles` appended."""
        missing_names = [name for name in dict.fromkeys(names) if name not in rows.column_names]
        if not (missing_names and len(rows)):
            return rows
        articles = self._store.table("articles", self.manifest.version)
        row_indices = pc.index_in(rows["id"], articles["id"].combine_chunks())
        for name in missing_names:
            if name not in articles.column_names:
                raise HeadweightError(f"the store has no kept column {name!r}: add it with `run --keep`")
            rows = rows.append_column(name, articles[name].take(row_indices))
        return rows

    def read_articles(self, ids: pa.ChunkedArray) -> Iterator[pa.RecordBatch]:
        """Yield the stored articles with these ids, as analyzed blocks."""
        requested_ids = ids.combine_chunks()
        for path in self._store.paths("blocks", self.manifest) if len(ids) else ():
            lists = self._store.read_file(path, ["ids"])["ids"].combine_chunks()
            block_indices = pc.unique(pc.list_parent_indices(lists).filter(pc.is_in(lists.flatten(), requested_ids)))
            if len(block_indices):
                for block in unpack_blocks(self._store.read_file(path, ["counted", "text"]).take(block_indices)):
                    yield block.filter(pc.is_in(block["id"], requested_ids))

    def _recompute_stories(self, settings: Settings) -> pa.Table:
        """Compute the stories of a version that has no table `stories`."""
        corpus = replace(load_stored_corpus(self._store, self.manifest), is_stored=False)
        blocks = list(stored_blocks(self._store, self.manifest))
        links = _compute_links(corpus, blocks, settings)
        return compute_stories(links["id"].combine_chunks(), links, blocks, None)[0]


def find_stories(session: Session, archive: StoredStories | None, timeline: bool, id: str | None) -> pa.Table:
    """Return the input's `STORIES` rows in input order or, with `timeline` or `id`, whole stories as timelines.

    With `archive`, the input is linked to the stored stories as a refresh would link it.
    """
    linked = _compute_links(session.corpus, session.blocks, session.settings)
    ids = linked["id"].combine_chunks()
    rows, blocks = compute_stories(ids, linked, session.blocks, archive)
    if id is not None:
        return build_timelines(select_story(rows, id), blocks)
    return build_timelines(rows, blocks) if timeline else rows.take(pc.index_in(ids, rows["id"].combine_chunks()))


def compute_stories(
    requested_ids: pa.Array, linked: pa.Table, blocks: list[pa.RecordBatch], archive: StoredStories | None
) -> tuple[pa.Table, list[pa.RecordBatch]]:
    """Return the `STORIES` that contain `requested_ids`, given the blocks' `LINKS`, and blocks of their articles."""
    ids = linked["id"].combine_chunks()
    members = assign_stories(linked, archive.rows if archive else STORIES.empty_table(), ids)
    members = select_whole_stories(members, requested_ids, "story")
    if archive:
        blocks = [*blocks, *archive.read_articles(members.filter(pc.invert(pc.is_in(members["id"], ids)))["id"])]
    return compute_story_table(members, blocks), blocks


def select_story(rows: pa.Table, id: str) -> pa.Table:
    """Return the rows of the story that contains the article `id`. Raises `HeadweightError` for an unknown id."""
    story = select_whole_stories(rows, pa.array([id], pa.string()))
    if not len(story):
        raise HeadweightError(f"there is no article with the id {id!r}")
    return story


def _compute_links(corpus: Corpus, blocks: list[pa.RecordBatch], settings: Settings) -> pa.Table:
    model = load_link_model()
    corpus.get_postings(settings.neighbors)  # Once, before the threads start.

    def link_block(block: pa.RecordBatch) -> pa.RecordBatch:
        return compute_links(corpus.build_neighbor_context(block, settings.neighbors, links=True), model)

    return pa.Table.from_batches(map_blocks("linking", link_block, blocks, settings.workers), LINKS)
