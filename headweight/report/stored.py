"""What the report and the desk read from a store's current version."""

from collections.abc import Collection, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from headweight.auditing.audit import HEADLINES
from headweight.auditing.newsroom import mask_rows_with_findings
from headweight.base.settings import Settings
from headweight.local.matching import audit_blocks
from headweight.local.stories import StoredStories
from headweight.report.articles import TEXTS, select_kept_columns
from headweight.report.details import DetailsBuilder
from headweight.store import Manifest, Store
from headweight.summaries.summarize import SUMMARIES
from headweight.tables import VERSION_COLUMN


def read_texts(stories: StoredStories, ids: Collection[str]) -> pa.Table:
    """Return the `TEXTS` of the stored articles with these ids."""
    blocks = stories.read_articles(pa.chunked_array([list(ids)], pa.string()))
    return pa.Table.from_batches((block.select(TEXTS.names) for block in blocks), TEXTS)


def read_kept_columns(store: Store, manifest: Manifest) -> pa.Table:
    """Return the id and the kept columns of every stored article."""
    return pa.concat_tables(map(select_kept_columns, store.iter_parts("articles", manifest)))


def iter_summaries(store: Store, manifest: Manifest) -> Iterator[pa.Table]:
    """Yield the parts of the table `summaries`, or one empty part if `run --tables` left it out."""
    return (
        store.iter_parts("summaries", manifest) if "summaries" in manifest.tables else iter([SUMMARIES.empty_table()])
    )


def refresh_findings(
    verdicts: pa.Table, stories: StoredStories, details_builder: DetailsBuilder, given: Settings
) -> pa.Table:
    """Return rows of the table `headlines` in any order, with the stale ones audited again.

    A row is stale if it has no `findings`, as in store format 1; if it is flagged and `given` names a house file; or
    if version 0.1 dropped a dismissed finding from it, which an editor could then not take back.
    """
    models = details_builder.models.headlines
    dismissed_ids = pa.array([entry.id for entry in models.house.accepted if entry.is_dismissal], pa.string())
    has_findings = mask_rows_with_findings(verdicts)
    has_lost_finding = pc.and_(pc.is_in(verdicts["id"], dismissed_ids), pc.is_null(verdicts["dismissed"]))
    is_stale = pc.or_(pc.is_null(verdicts["findings"]), has_lost_finding).to_numpy(zero_copy_only=False)
    if given.headlines.house:
        is_stale = is_stale | has_findings
    if not len(stale := verdicts.filter(is_stale)):
        return verdicts
    blocks = list(stories.read_articles(stale["id"]))
    fresh = audit_blocks(details_builder.corpus, blocks, details_builder.settings, model=models)
    versions = stale[VERSION_COLUMN].take(pc.index_in(fresh["id"], stale["id"].combine_chunks()))
    fresh = fresh.select(HEADLINES.names).append_column(VERSION_COLUMN, versions)
    return pa.concat_tables([verdicts.filter(~is_stale), fresh], promote_options="permissive")
