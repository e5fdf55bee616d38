"""The data of a report, whether its articles were scored just now or come from a store."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from headweight.auditing.house import House
from headweight.base.arrays import concat_batches
from headweight.llm.usage import LlmUsage
from headweight.local.parallel import map_blocks
from headweight.readers import ReadCounts
from headweight.report.articles import Article, build_articles, filter_by_ids, list_filter_values
from headweight.report.details import ArticleDetails, DetailsBuilder
from headweight.report.entries import AuditedArticle
from headweight.report.rising import RisingTerms
from headweight.report.timelines import Timeline, build_timelines, select_stories

# Details cost many times as much as an audit, so a large report has them only for the articles that get read.
MAX_DETAILED_ARTICLES = 1_000
_DETAILS_BLOCK_ARTICLES = 250


class RunCounts(NamedTuple):
    version: int | None  # of the store, for a run that published one
    values: dict[str, int]


class Listing(NamedTuple):
    """The articles that a report carries. Every mapping but the last is by article id."""

    entries: dict[str, AuditedArticle]  # those listed, in order
    earlier_entries: dict[str, AuditedArticle]  # still flagged from earlier runs, so that links to them keep working
    details: dict[str, ArticleDetails]
    timelines: dict[str, Timeline]
    articles: dict[str, Article]  # all of those, and every other that their pages link to
    filter_values: dict[str, list[str]]


@dataclass(frozen=True, kw_only=True)
class ReportContents:
    verdicts: pa.Table  # `HEADLINES`, for every article reported on
    listing: Listing
    house: House
    counts: list[RunCounts]
    rejects: pa.Table  # file, line, cause
    timings: dict[str, float]
    rising: RisingTerms | None
    created: datetime | None
    store: str | None = None
    tally: ReadCounts | None = None  # of the rows read for this report
    llm_usage: LlmUsage | None = None
    version: int | None = None  # the version that scored the articles, if the scores are the store's

    @property
    def flagged(self) -> int:
        return int(pc.sum(self.verdicts["flagged"], min_count=0).as_py())


def build_listing(
    verdicts: pa.Table,
    blocks: Iterable[pa.RecordBatch],
    details_builder: DetailsBuilder,
    *,
    summaries: Mapping[str, dict[str, Any]],
    stories: pa.Table,
    kept: pa.Table,
    read_texts: Callable[[Collection[str]], pa.Table],
    earlier_verdicts: Iterable[dict[str, Any]] = (),
) -> Listing:
    """List the articles of `verdicts` in their order, with details for the first `MAX_DETAILED_ARTICLES`.

    Args:
        blocks: `ANALYZED` blocks that hold at least the articles that get details.
        summaries: Stored rows of `summaries` by id. Other articles are summarized now.
        stories: `STORIES` rows that cover the stories of the articles that get details.
        kept: The ids and kept columns of any articles.
        read_texts: Returns the `TEXTS` of the given ids.
        earlier_verdicts: `HEADLINES` rows of articles to carry without listing them.
    """
    rows, earlier_rows = verdicts.to_pylist(), list(earlier_verdicts)
    detailed_ids = verdicts["id"][:MAX_DETAILED_ARTICLES]
    settings = details_builder.settings
    details_builder.corpus.get_postings(settings.neighbors)  # Built once, before the workers fork.
    fits = {row["id"]: row["fit"] for row in rows}
    build_details = partial(details_builder.build_details, fits=fits, summaries=summaries)
    detailed_blocks = _select_articles(blocks, detailed_ids)
    parts = map_blocks("describing", build_details, detailed_blocks, settings.workers, forked=True)
    details = {article_id: value for part in parts for article_id, value in part.items()}
    stories = select_stories(stories, detailed_ids)
    ids = collect_linked_ids([*rows, *earlier_rows], details.values()) | {*stories["id"].to_pylist()}
    articles = build_articles(read_texts(ids), kept)
    entries, earlier_entries = (
        {row["id"]: AuditedArticle(articles[row["id"]], row) for row in group} for group in (rows, earlier_rows)
    )
    filter_values = list_filter_values(filter_by_ids(kept, verdicts["id"]))
    return Listing(entries, earlier_entries, details, build_timelines(stories, articles), articles, filter_values)


def collect_linked_ids(verdicts: Iterable[dict[str, Any]], details: Iterable[ArticleDetails]) -> set[str]:
    """Return the ids of these articles, of the flagged ones' rivals, and of the nearest articles in `details`."""
    ids = {value for row in verdicts for value in (row["id"], row["flagged"] and row["rival_id"]) if value}
    return ids | {neighbor.id for article_details in details for neighbor in article_details.nearest}


def _select_articles(blocks: Iterable[pa.RecordBatch], ids: pa.ChunkedArray) -> list[pa.RecordBatch]:
    """Gather the articles with these `ids` from `blocks` into blocks of a size that suits the workers."""
    parts = [part for block in blocks if len(part := filter_by_ids(block, ids))]
    selected = concat_batches(parts) if parts else []
    return [
        selected[start : start + _DETAILS_BLOCK_ARTICLES] for start in range(0, len(selected), _DETAILS_BLOCK_ARTICLES)
    ]
