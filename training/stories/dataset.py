"""The labelled stories of Wikinews, and the variants of the corpus that are made from them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.arrays import Array, compute_offsets, concat_batches, make_list_array
from headweight.base.settings import Settings
from headweight.corpus.shard import get_published_micros
from headweight.local.corpus import build_corpus
from headweight.local.session import open_session
from headweight.retrieval.context import NeighborContext
from training.corpora import Row
from training.workspace import Workspace

# `published` is the latest date in an article's sources. For these dates and topics, that is years after the news.
MISDATED = {"2016-08-16": "台風|ハリケーン", "2014-06-30": "インフルエンザ"}
HIDDEN_COLUMNS = {"**headweight**": (), "Without dates": ("published",), "Without headlines": ("headline_terms",)}


class StoryLabels(NamedTuple):
    """Arrays with one value for each article."""

    story: Array  # the row of the story's first listed article; an article without a story has its own row
    in_story: Array
    is_judged: Array
    is_train: Array
    is_misdated: Array
    time_rank: Array

    @property
    def is_usable_for_training(self) -> Array:
        return np.asarray(self.is_judged & self.is_train & ~self.is_misdated)


def analyze_articles(articles: list[Row]) -> pa.RecordBatch:
    """Tokenize `articles` into one batch."""
    return concat_batches(open_session(articles, Settings(workers=1)).blocks)


def load_story_labels(workspace: Workspace, articles: pa.RecordBatch) -> StoryLabels:
    """Return the label set `stories` for the analyzed Wikinews `articles`. Unlabelled even ids are for training."""
    ids = articles["id"].to_pylist()
    row_by_id = {article_id: row for row, article_id in enumerate(ids)}
    story = np.arange(len(ids))
    is_judged = np.ones(len(ids), bool)
    is_train = np.array([int(article_id[2:]) % 2 == 0 for article_id in ids])
    for label in workspace.load_labels("stories"):
        row = row_by_id[label["id"]]
        if label["split"] == "unjudged":
            is_judged[row] = False
        else:
            story[row], is_train[row] = row_by_id[label["story_id"]], label["split"] == "train"
    day = pc.strftime(articles["published"], "%Y-%m-%d")
    is_misdated = np.zeros(len(ids), bool)
    for date, topic in MISDATED.items():
        is_misdated |= np.asarray(pc.and_(pc.equal(day, date), pc.match_substring_regex(articles["body"], topic)))
    time_rank = np.argsort(np.lexsort((ids, get_published_micros(articles))))
    return StoryLabels(story, np.bincount(story)[story] > 1, is_judged, is_train, is_misdated, time_rank)


def hide_columns(articles: pa.RecordBatch, names: tuple[str, ...]) -> pa.RecordBatch:
    """Return the analyzed `articles` with the columns `names` emptied."""
    for name in names:
        column = articles[name]
        if name == "headline_terms":
            empty = pa.array(
                make_list_array(compute_offsets(np.zeros(len(column), int)), column.values[:0]), column.type
            )
        else:
            empty = pa.nulls(len(column), column.type)
        articles = articles.set_column(articles.schema.get_field_index(name), name, empty)
    return articles


def build_neighbor_context(articles: pa.RecordBatch) -> NeighborContext:
    """Find each article's neighbours within `articles`."""
    return build_corpus([articles]).build_neighbor_context(articles, Settings().neighbors, links=True)


def sample_small_corpora(
    articles: pa.RecordBatch, labels: StoryLabels, counts_by_size: dict[int, int], seed: int
) -> Iterator[Array]:
    """Yield the rows of small training corpora, each of `size` whole stories and lone articles.

    With probability 0.5, each of those brings the most similar other story with it.
    """
    generator = np.random.default_rng(seed)
    usable = labels.is_usable_for_training
    neighbors = build_neighbor_context(articles).neighbors
    article = neighbors["article"].to_numpy()
    neighbor = pc.index_in(neighbors["id"], articles["id"]).to_numpy()
    is_other_story = usable[neighbor] & (labels.story[article] != labels.story[neighbor])
    nearest_other = dict(zip(article[is_other_story][::-1], neighbor[is_other_story][::-1], strict=True))
    stories = np.unique(labels.story[usable & labels.in_story])
    lone_rows = np.flatnonzero(usable & ~labels.in_story)
    for size, count in counts_by_size.items():
        for _ in range(count):
            story_count = min(int(generator.integers(size + 1)), len(stories))
            drawn = [*generator.choice(stories, story_count, False), *generator.choice(lone_rows, size - story_count)]
            similar = [labels.story[nearest_other.get(row, row)] for row in drawn if generator.random() < 0.5]
            yield np.flatnonzero(usable & np.isin(labels.story, [*drawn, *similar]))
