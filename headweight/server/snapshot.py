"""One version of a store in memory, so that it can still be served after its files are cleaned up."""

from collections.abc import Collection
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from headweight.auditing.decisions import Decision, Decisions, FindingKey, compute_text_digest
from headweight.auditing.house import House
from headweight.auditing.newsroom import mask_rows_with_findings
from headweight.base.settings import Settings
from headweight.local.stories import StoredStories
from headweight.report.articles import Article
from headweight.report.entries import AuditedArticle
from headweight.report.stored import iter_summaries, refresh_findings
from headweight.report.timelines import Timeline, build_timelines, select_stories
from headweight.server.article_index import ArticleIndex
from headweight.server.findings import FindingIndex
from headweight.server.listing import ArticleCatalog
from headweight.server.scoring import Scorer
from headweight.server.search import SearchIndex
from headweight.store import Store


class StoreSnapshot:
    """The store's current version: its articles, verdicts and stories, and a scorer for drafts."""

    def __init__(self, store: Store, given: Settings, previous: "StoreSnapshot | None" = None) -> None:
        """`given` overrides the store's settings. Unchanged files are shared with `previous`."""
        stories = StoredStories(store, store.settings())
        self.manifest = manifest = stories.manifest
        self.scorer = scorer = Scorer(store, manifest, given)
        self.articles: ArticleIndex = ArticleIndex(store, manifest, previous.articles if previous else None)
        articles = self.articles
        verdicts = pa.concat_tables(store.iter_parts("headlines", manifest))
        self._verdicts = articles.align_rows(refresh_findings(verdicts, stories, scorer.details_builder, given))
        self._summaries = articles.align_rows(pa.concat_tables(iter_summaries(store, manifest)))
        self._stories = select_stories(stories.rows, stories.rows["id"])
        rows = np.flatnonzero(mask_rows_with_findings(self._verdicts)).tolist()
        entries = zip(rows, self.get_entries(rows), strict=True)
        self.findings = FindingIndex(entries, scorer.models.headlines.house.accepted)
        bodies = [block.folded_bodies for block in articles.blocks]
        search = SearchIndex(
            articles.ids,
            articles.texts["headline"],
            bodies,
            articles.join_labels(),
            scorer.corpus,
            scorer.settings.neighbors,
        )
        self.catalog = ArticleCatalog(articles, self._verdicts, self.findings, search)

    def get_entries(self, rows: list[int]) -> list[AuditedArticle]:
        """Return the articles at these rows, with their verdicts."""
        verdicts = self._verdicts.take(pa.array(rows, pa.int64())).to_pylist()
        articles = self.articles.get_articles([verdict["id"] for verdict in verdicts])
        return [AuditedArticle(articles[verdict["id"]], verdict) for verdict in verdicts]

    def get_article(self, article_id: str) -> Article | None:
        return self.articles.get_articles([article_id]).get(article_id)

    def get_summary(self, row: int) -> dict[str, Any] | None:
        """Return the stored row of `summaries`, or None if the store does not compute that table."""
        summary: dict[str, Any] = self._summaries.slice(row, 1).to_pylist()[0]
        return summary if summary["id"] else None

    def get_timeline(self, article_id: str) -> Timeline | None:
        """Return the story that holds the article, or None if it is the only article of its story."""
        story = select_stories(self._stories, [article_id])
        return build_timelines(story, self.articles.get_articles(story["id"].to_pylist())).get(article_id)

    def list_current_decisions(self, decisions: Decisions) -> dict[FindingKey, Decision]:
        """Return the latest decision for each key whose article has not changed since."""
        latest = {event.key: event.decision for event in decisions.events}
        return {
            key: decision
            for key, decision in sorted(latest.items())
            if decision and self.articles.get_digest(key.id) == key.digest
        }

    def compute_missing_text_digests(self, decisions: Decisions) -> dict[int, str]:
        """Return text digests, by revision, for the events that lack one and whose article is unchanged."""
        events = [event for event in decisions.events if event.text_digest is None]
        articles = self.articles.get_articles({event.key.id for event in events})
        return {
            event.revision: compute_text_digest(article.headline, article.body)
            for event in events
            if (article := articles.get(event.key.id)) and article.digest == event.key.digest
        }

    def build_house(self, decisions: Decisions, proposal_names: Collection[str] = ()) -> House:
        """Return the store's house file with the dismissals added, those taken back removed, and some proposals."""
        progress = self.findings.summarize(decisions)
        house = self.scorer.models.headlines.house
        known = {finding.entry.identity for finding in self.findings.values()}
        accepted = [
            *(entry for entry in house.accepted if entry.identity not in known),
            *(proposal.entry for proposal in progress.proposals if proposal.name in proposal_names),
            *(self.findings[key].entry for key in sorted(progress.dismissed_keys)),
        ]
        return msgspec.structs.replace(house, accepted=list(dict.fromkeys(accepted)))
