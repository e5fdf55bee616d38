"""A report's contents for a store's latest run, from the stored scores."""

import os
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from headweight.auditing.newsroom import mask_rows_with_findings
from headweight.base.errors import HeadweightError
from headweight.base.options import Location
from headweight.base.resolver import resolve_settings
from headweight.base.settings import Settings
from headweight.corpus.analyze import hash_strings
from headweight.local.stored import load_stored_corpus
from headweight.local.stories import StoredStories
from headweight.report.articles import filter_by_ids
from headweight.report.contents import MAX_DETAILED_ARTICLES, ReportContents, RunCounts, build_listing
from headweight.report.details import DetailsBuilder
from headweight.report.entries import sort_by_risk
from headweight.report.rising import find_rising_in_recent, find_rising_in_rows
from headweight.report.stored import iter_summaries, read_kept_columns, read_texts, refresh_findings
from headweight.store import Manifest, Store
from headweight.tables import VERSION_COLUMN, load_models

_MAX_EARLIER_FLAGS = 200


def build_store_contents(location: Location, given: Settings) -> ReportContents:
    """Read the articles of the last run that scored any. `given` overrides the store's settings."""
    store = Store(location)
    stories = StoredStories(store, store.settings())
    current = stories.manifest
    if not current.counts["articles"]:
        raise HeadweightError(f"{store.root} holds no articles to report on")
    version, verdicts, earlier_flags = _read_last_scored(store, current)
    scoring = _find_manifest(version, store, current)
    # The current house files apply, so that an export from this report keeps all their entries.
    stored = store.settings(scoring or current).replace(headlines={"house": store.settings(current).headlines.house})
    settings = resolve_settings(given, stored)
    corpus = load_stored_corpus(store, current)
    details_builder = DetailsBuilder(corpus, settings, load_models(settings))
    verdicts = refresh_findings(verdicts, stories, details_builder, given)
    earlier_flags = refresh_findings(earlier_flags, stories, details_builder, given)
    listed = verdicts.take(sort_by_risk(verdicts)[: given.report.top])
    detailed_ids = listed["id"][:MAX_DETAILED_ARTICLES]
    summaries = (filter_by_ids(part, detailed_ids) for part in iter_summaries(store, current))
    listing = build_listing(
        listed,
        stories.read_articles(detailed_ids),
        details_builder,
        summaries={row["id"]: row for part in summaries for row in part.to_pylist()},
        stories=stories.rows,
        kept=read_kept_columns(store, current),
        read_texts=partial(read_texts, stories),
        earlier_verdicts=earlier_flags.to_pylist(),
    )
    if len(verdicts) < current.counts["articles"]:
        rising = find_rising_in_rows(corpus, corpus.shard.find_rows(hash_strings(verdicts["id"].to_pylist())))
    else:
        rising = find_rising_in_recent(corpus)
    runs = {_get_source_version(manifest): manifest.counts for manifest in (scoring, current) if manifest}
    return ReportContents(
        verdicts=verdicts,
        listing=listing,
        house=details_builder.models.headlines.house,
        counts=[RunCounts(*run) for run in runs.items()],
        rejects=pa.concat_tables(store.iter_parts("rejects", current, ["file", "line", "cause"])),
        timings=scoring.timings if scoring else {},
        rising=rising,
        created=scoring.created if scoring and not scoring.restores else None,
        store=os.fspath(location),
        version=version,
    )


def _get_source_version(manifest: Manifest) -> int:
    """Return the version that a rollback restored, or else the manifest's own."""
    return manifest.restores or manifest.version


def _find_manifest(version: int, store: Store, current: Manifest) -> Manifest | None:
    try:
        return store.get_manifest(version)
    except HeadweightError:
        # It was cleaned up, but a rollback copies the manifest of the version that it restores.
        return current if _get_source_version(current) == version else None


def _read_last_scored(store: Store, manifest: Manifest) -> tuple[int, pa.Table, pa.Table]:
    """Return the highest `corpus_version` in `headlines`, its rows, and the most recent earlier rows with findings."""
    latest: list[pa.Table] = []
    flags = []
    version = 0
    for part in store.iter_parts("headlines", manifest):
        if (part_version := pc.max(part[VERSION_COLUMN]).as_py() or 0) > version:
            version = part_version
            latest = []
        latest.append(part.filter(pc.equal(part[VERSION_COLUMN], version)))
        flags.append(part.filter(mask_rows_with_findings(part)))
    earlier = pa.concat_tables(flags).filter(pc.field(VERSION_COLUMN) < version)
    earlier = earlier.sort_by([(VERSION_COLUMN, "descending"), ("risk", "descending")])[:_MAX_EARLIER_FLAGS]
    return version, pa.concat_tables(latest), earlier
