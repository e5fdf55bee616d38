"""Filtering, ordering and paging the articles of one store version."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.auditing.decisions import Decisions
from headweight.base.arrays import Array
from headweight.report.query import Query
from headweight.server.article_index import ArticleIndex
from headweight.server.findings import FindingIndex
from headweight.server.search import SearchIndex
from headweight.tables import VERSION_COLUMN
from headweight.text.japan import JAPAN

PAGE_ROWS = 50
Scope = Literal["latest", "archive"]
State = Literal["all", "open", "settled", "flagged"]
Order = Literal["relevance", "risk", "newest"]
_UNDATED = -(2**62)


class Cursor(NamedTuple):
    """A position in an order. Unlike a page number, it skips nothing when earlier rows leave the list."""

    sort_key: float
    id: str

    def __str__(self) -> str:
        return f"{self.sort_key!r}:{self.id}"

    @classmethod
    def from_string(cls, text: str) -> "Cursor":
        """Parse `str(cursor)`. Raises `ValueError` for anything else."""
        sort_key, article_id = text.split(":", 1)
        return cls(float(sort_key), article_id)


@dataclass(frozen=True, kw_only=True)
class ListRequest:
    """The filters, the order and the page. `after` and `before` take precedence over `page_number`."""

    query: Query | None = None
    scope: Scope = "archive"
    state: State = "all"
    kind: str = ""
    kept: Mapping[str, str] = field(default_factory=dict)
    since: date | None = None
    until: date | None = None
    order: Order = "relevance"
    page_number: int = 1
    after: Cursor | None = None
    before: Cursor | None = None


class ResultPage(NamedTuple):
    """Up to `PAGE_ROWS` of `total` matching rows, starting at `offset`."""

    rows: list[int]
    offset: int
    total: int
    previous_cursor: Cursor | None
    next_cursor: Cursor | None


class ArticleCatalog:
    """Answers a `ListRequest`. All its arguments have their rows in the order of `articles`."""

    def __init__(self, articles: ArticleIndex, verdicts: pa.Table, findings: FindingIndex, search: SearchIndex) -> None:
        self._articles = articles
        self._findings = findings
        self._search = search
        versions = verdicts[VERSION_COLUMN].to_numpy()
        self._is_latest = versions == versions.max(initial=0)
        self._sorted_ids = sorted(articles.ids)
        self._id_rank = np.argsort(pc.sort_indices(articles.texts["id"]).to_numpy())
        self._published = articles.texts["published"].cast(pa.int64()).fill_null(_UNDATED).to_numpy().astype(float)
        risk = verdicts["risk"].fill_null(-1).to_numpy().copy()
        for finding in findings.values():
            risk[finding.row] = 2 + finding.risk
        self._sort_keys = {"risk": risk, "newest": self._published}
        self._orders = {name: np.lexsort((self._id_rank, -keys)) for name, keys in self._sort_keys.items()}

    def select_page(self, request: ListRequest, decisions: Decisions, clamp: bool = False) -> ResultPage:
        """Return the requested page. With `clamp`, a page past the end becomes the last page."""
        mask = self._filter_rows(request, decisions)
        if request.query:
            mask, sort_keys = self._search.score(request.query, mask)
        if request.query and request.order == "relevance":
            rows = np.flatnonzero(mask)
            rows = rows[np.lexsort((self._id_rank[rows], -sort_keys[rows]))]
        else:
            order = "newest" if request.order == "newest" else "risk"
            sort_keys = self._sort_keys[order]
            rows = self._orders[order][mask[self._orders[order]]]
        offset = (request.page_number - 1) * PAGE_ROWS
        if cursor := request.after or request.before:
            rank = (bisect_right if request.after else bisect_left)(self._sorted_ids, cursor.id)
            is_tied = (sort_keys[rows] == cursor.sort_key) & (self._id_rank[rows] < rank)
            preceding_count = int(np.count_nonzero((sort_keys[rows] > cursor.sort_key) | is_tied))
            offset = preceding_count if request.after else max(0, preceding_count - PAGE_ROWS)
        if clamp and offset >= len(rows):
            offset = max(0, len(rows) - 1) // PAGE_ROWS * PAGE_ROWS
        page = rows[offset : offset + PAGE_ROWS].tolist()
        cursors = [Cursor(float(sort_keys[row]), self._articles.ids[row]) for row in page]
        has_next = offset + PAGE_ROWS < len(rows)
        return ResultPage(
            page, offset, len(rows), cursors[0] if page and offset else None, cursors[-1] if has_next else None
        )

    def _filter_rows(self, request: ListRequest, decisions: Decisions) -> Array:
        mask = self._is_latest.copy() if request.scope == "latest" else np.ones(len(self._articles), np.bool_)
        if request.state != "all":
            open_rows = self._findings.summarize(decisions).open_rows
            flagged_rows = self._findings.flagged_rows
            rows = {"open": open_rows, "settled": flagged_rows - open_rows, "flagged": flagged_rows}[request.state]
            mask &= self._build_mask(rows)
        if request.kind:
            mask &= self._build_mask({item.row for key, item in self._findings.items() if key.kind == request.kind})
        for name, value in request.kept.items():
            mask &= pc.equal(self._articles.kept[name], value).fill_null(False).to_numpy()
        if request.since or request.until:
            first = datetime.combine(request.since or date.min, time.min, JAPAN).timestamp() * 1e6
            last = datetime.combine(request.until or date.max, time.max, JAPAN).timestamp() * 1e6
            mask &= (first <= self._published) & (self._published <= last)
        return mask

    def _build_mask(self, rows: set[int]) -> Array:
        mask = np.zeros(len(self._articles), np.bool_)
        mask[list(rows)] = True
        return mask
