"""A report's contents for articles that are scored now, among themselves or against a store."""

import os
from collections.abc import Collection
from dataclasses import asdict
from datetime import UTC, datetime
from time import monotonic

import pyarrow as pa

from headweight.base.options import Location
from headweight.base.settings import Settings
from headweight.clustering.links import LINKS, compute_links, load_link_model
from headweight.local.llm import open_llm
from headweight.local.matching import audit_blocks
from headweight.local.options import Articles
from headweight.local.session import open_session
from headweight.local.stories import StoredStories, compute_stories
from headweight.readers import get_kept_columns
from headweight.report.articles import TEXTS, filter_by_ids, select_kept_columns
from headweight.report.contents import MAX_DETAILED_ARTICLES, ReportContents, RunCounts, build_listing
from headweight.report.details import DetailsBuilder
from headweight.report.entries import sort_by_risk
from headweight.report.rising import find_rising_in_drafts, find_rising_in_recent
from headweight.report.stored import read_texts
from headweight.store import Store
from headweight.tables import load_models


def build_input_contents(articles: Articles, location: Location | None, settings: Settings) -> ReportContents:
    """Audit `articles` against the store at `location` or, if that is None, against each other."""
    models = load_models(settings)
    started = monotonic()
    session = open_session(articles, settings, location)
    stored_stories = None if location is None else StoredStories(Store(location), settings)
    corpus = session.corpus
    input_articles = session.loaded.articles
    tokenized = monotonic()
    link_model = load_link_model()
    # The search for Ds is made once, for the audit and the stories.
    rows = audit_blocks(
        corpus,
        session.blocks,
        settings,
        model=models.headlines,
        links=lambda context: compute_links(context, link_model).to_struct_array(),
    )
    verdicts = rows.drop_columns("links")
    with open_llm(settings, models.headlines) as llm:
        if llm:
            from headweight.llm.review import review_headlines, select_riskiest

            verdicts = review_headlines(llm, verdicts, input_articles, select_riskiest(verdicts, settings.llm.share))
    listed = verdicts.take(sort_by_risk(verdicts)[: settings.report.top])
    audited = monotonic()

    def read_any_texts(ids: Collection[str]) -> pa.Table:
        texts = filter_by_ids(input_articles.select(TEXTS.names), list(ids)).cast(TEXTS)
        stored_ids = set(ids).difference(texts["id"].to_pylist())
        return pa.concat_tables([texts, read_texts(stored_stories, stored_ids)]) if stored_stories else texts

    links = pa.Table.from_batches(map(pa.RecordBatch.from_struct_array, rows["links"].chunks), LINKS)
    detailed_ids = listed["id"][:MAX_DETAILED_ARTICLES].combine_chunks()
    kept = pa.table({"id": input_articles["id"]} | get_kept_columns(input_articles, settings.input.keep))
    listing = build_listing(
        listed,
        session.blocks,
        DetailsBuilder(corpus, settings, models),
        summaries={},
        stories=compute_stories(detailed_ids, links, session.blocks, stored_stories)[0],
        kept=select_kept_columns(kept),
        read_texts=read_any_texts,
    )
    counts = asdict(session.loaded.tally) | {"scored": len(verdicts)}
    return ReportContents(
        verdicts=verdicts,
        listing=listing,
        house=models.headlines.house,
        counts=[RunCounts(None, counts | ({"articles": corpus.frequencies.documents} if corpus.is_stored else {}))],
        rejects=session.loaded.rejects,
        timings={"tokenize": tokenized - started, "audit": audited - tokenized, "describe": monotonic() - audited},
        rising=find_rising_in_drafts(corpus, session.blocks) if corpus.is_stored else find_rising_in_recent(corpus),
        llm_usage=llm.client.usage if llm else None,
        tally=session.loaded.tally,
        created=datetime.now(UTC),
        store=None if location is None else os.fspath(location),
    )
