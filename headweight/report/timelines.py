"""The articles of a story in time order, each with the sentences that it added."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from headweight.report.articles import Article, filter_by_ids
from headweight.report.text import Span

_WINDOW_RADIUS = 3


class TimelineItem(NamedTuple):
    article: Article
    position: int
    new_spans: list[Span]  # the sentences that the earlier articles did not have

    def select_spans(self, max_chars: int) -> list[Span]:
        """Return as many whole new sentences as fit `max_chars`, and at least one."""
        selected: list[Span] = []
        for start, end in self.new_spans:
            max_chars -= end - start
            if selected and max_chars < 0:
                break
            selected.append((start, end))
        return selected

    def select_sentences(self, max_chars: int) -> list[str]:
        """Return the texts of `select_spans`."""
        return [self.article.body[start:end] for start, end in self.select_spans(max_chars)]


class Timeline(NamedTuple):
    story_id: str
    items: list[TimelineItem]

    def get_window(self, article_id: str) -> list[TimelineItem]:
        """Return the article's item with up to three items on each side."""
        index = self._find_index(article_id)
        return self.items[max(0, index - _WINDOW_RADIUS) : index + _WINDOW_RADIUS + 1]

    def get_follow_up(self, article_id: str) -> TimelineItem | None:
        """Return the article's item if it is not the story's first and adds something."""
        index = self._find_index(article_id)
        return self.items[index] if index and self.items[index].new_spans else None

    def list_link_ids(self, article_id: str) -> list[str]:
        """Return the ids for a link to the story. The link works while any of these articles exists."""
        return list(dict.fromkeys([self.story_id, article_id, self.items[1].article.id, self.items[-1].article.id]))

    def _find_index(self, article_id: str) -> int:
        return next(index for index, item in enumerate(self.items) if item.article.id == article_id)


def select_stories(stories: pa.Table, ids: Iterable[str] | pa.Array) -> pa.Table:
    """Return the `STORIES` rows of every story that holds one of `ids` and has at least two articles."""
    rows = stories.filter(pc.is_in(stories["story_id"], filter_by_ids(stories, ids)["story_id"]))
    sizes = rows.group_by("story_id", use_threads=False).aggregate([("id", "count")])
    return rows.filter(pc.is_in(rows["story_id"], sizes.filter(pc.field("id_count") > 1)["story_id"]))


def build_timelines(stories: pa.Table, articles: Mapping[str, Article]) -> dict[str, Timeline]:
    """Map the id of each article in the `STORIES` rows to its story's timeline."""
    by_story: dict[str, Timeline] = {}
    for row in stories.sort_by("position").to_pylist():
        timeline = by_story.setdefault(row["story_id"], Timeline(row["story_id"], []))
        spans = [(span["start"], span["end"]) for span in row["new"]]
        timeline.items.append(TimelineItem(articles[row["id"]], row["position"], spans))
    return {item.article.id: timeline for timeline in by_story.values() for item in timeline.items}
