"""Declares every table of a store. To add one, add it to `TABLES` with the function that computes its rows.

The features are imported on first use, so that `status` and `--help` load neither Arrow nor numba.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from headweight.base.naming import assign_unique_names

if TYPE_CHECKING:
    import pyarrow as pa

    from headweight.auditing.verdicts import AuditModels
    from headweight.base.settings import Settings
    from headweight.retrieval.context import NeighborContext
    from headweight.summaries.salience import SummaryModel
    from headweight.text.lexicon import Lexicon

VERSION_COLUMN = "corpus_version"


class Models(NamedTuple):
    """The models that scoring needs, loaded once for a run."""

    summary: SummaryModel
    headlines: AuditModels
    lexicon: Lexicon


@dataclass(frozen=True)
class Table:
    """The declaration of one table."""

    name: str
    schema_reference: str
    """The location of its Arrow schema, as `module:NAME` within the package."""
    score: Callable[[NeighborContext, Models, Settings], pa.RecordBatch] | None = None
    """Computes the rows, each with an `id`, of a block's articles. If None, a stage of the refresh fills the table."""
    reference_column: str | None = None
    """The column that refers to other articles, by an id or by a list of structs with an `id`."""
    remove_references: Callable[[pa.RecordBatch, pa.Array], pa.RecordBatch] | None = None
    """Returns a batch of rows without the references to the given deleted ids."""
    has_kept_columns: bool = False
    """Whether it carries the input's columns that `--keep` names."""
    has_row_per_article: bool = True
    """Whether `score` returns exactly one row for each article, in the block's order."""
    is_derived: bool = False
    """Whether its rows are selected from a scored table, and so carry that table's `VERSION_COLUMN`."""
    public: bool = True
    articles_per_file: int | None = 20_000
    """The rows in a full file. A refresh rewrites each file with a changed row, so wide rows get small files."""

    @property
    def schema(self) -> pa.Schema:
        return resolve_name(f"headweight.{self.schema_reference}")

    @property
    def has_scores(self) -> bool:
        """Whether its rows depend on the version of the corpus."""
        return self.score is not None or self.is_derived

    @property
    def stored_schema(self) -> pa.Schema:
        """`schema`, with `VERSION_COLUMN` if the table holds scores."""
        import pyarrow as pa

        return self.schema.append(pa.field(VERSION_COLUMN, pa.int64())) if self.has_scores else self.schema

    def get_kept_names(self, keep: Sequence[str]) -> dict[str, str]:
        """Return the input column that each kept column of this table holds, given the setting `input.keep`."""
        # Only `articles` has these: a body is large, and `updated` can change when no score does.
        skipped = {"id", "body", "updated"} if self.has_scores else {"id", "headline", "published", "updated"}
        table_columns = self.stored_schema.names
        skipped |= {"headline"}.intersection(table_columns)
        return assign_unique_names(
            (name for name in keep if self.has_kept_columns and name not in skipped), table_columns
        )

    def build_schema(self, keep: Sequence[str]) -> pa.Schema:
        """Return the schema of this table's files: `stored_schema`, and the kept columns for `keep`."""
        import pyarrow as pa

        times = {"published": TABLES["articles"].schema.field("published").type}
        kept = ((name, times.get(source, pa.string())) for name, source in self.get_kept_names(keep).items())
        return pa.schema([*self.stored_schema, *kept])


def _score_neighbors(context: NeighborContext, models: Models, settings: Settings) -> pa.RecordBatch:
    from headweight.retrieval.neighbors import build_neighbor_lists

    return build_neighbor_lists(context.queries.block, context.neighbors)


def _score_headlines(context: NeighborContext, models: Models, settings: Settings) -> pa.RecordBatch:
    from headweight.auditing.audit import audit

    return audit(context, models.headlines, settings.headlines)


def _score_summaries(context: NeighborContext, models: Models, settings: Settings) -> pa.RecordBatch:
    from headweight.summaries.summarize import Auditor, summarize_block

    auditor = Auditor(models.headlines, settings.headlines)
    return summarize_block(context, models.summary, settings.summary, lexicon=models.lexicon, auditor=auditor)


def _score_keywords(context: NeighborContext, models: Models, settings: Settings) -> pa.RecordBatch:
    from headweight.summaries.keywords import DEFAULT_KEYWORD_COUNT, extract_keywords

    return extract_keywords(context, models.summary, settings.summary, DEFAULT_KEYWORD_COUNT, models.lexicon)


def _remove_neighbors(rows: pa.RecordBatch, deleted_ids: pa.Array) -> pa.RecordBatch:
    import numpy as np
    import pyarrow.compute as pc

    from headweight.base.arrays import get_list_offsets, make_list_array

    members = rows["neighbors"].flatten()
    kept = ~pc.is_in(members.field("id"), deleted_ids).to_numpy(zero_copy_only=False)
    filtered = make_list_array(np.append(0, np.cumsum(kept))[get_list_offsets(rows["neighbors"])], members.filter(kept))
    return rows.from_pydict({name: rows[name] for name in rows.column_names} | {"neighbors": filtered}, rows.schema)


def _remove_rivals(rows: pa.RecordBatch, deleted_ids: pa.Array) -> pa.RecordBatch:
    import pyarrow.compute as pc

    is_deleted = pc.is_in(rows["rival_id"], deleted_ids)
    columns = {name: rows[name] for name in rows.column_names}
    cleared = {name: pc.if_else(is_deleted, None, rows[name]) for name in ("rival_id", "rival_headline", "rival_fit")}
    return rows.from_pydict(columns | cleared, rows.schema)


TABLES = {
    table.name: table
    for table in (
        Table("blocks", "corpus.blocks:BLOCKS", public=False, articles_per_file=2_000),
        Table("ledger", "corpus.ledger:LEDGER", public=False),
        Table("spare_ledger", "corpus.ledger:LEDGER", public=False),
        Table("articles", "corpus.schemas:LISTED", has_kept_columns=True),
        Table("frequencies", "corpus.schemas:FREQUENCIES", articles_per_file=200_000),
        Table(
            "neighbors",
            "retrieval.neighbors:NEIGHBORS",
            _score_neighbors,
            "neighbors",
            _remove_neighbors,
            articles_per_file=5_000,
        ),
        Table(
            "headlines",
            "auditing.audit:HEADLINES",
            _score_headlines,
            "rival_id",
            _remove_rivals,
            has_kept_columns=True,
            articles_per_file=10_000,
        ),
        Table(
            "summaries",
            "summaries.summarize:SUMMARIES",
            _score_summaries,
            has_kept_columns=True,
            articles_per_file=5_000,
        ),
        Table("findings", "auditing.finding_rows:FINDING_ROWS", has_kept_columns=True, is_derived=True),
        Table(
            "keywords",
            "summaries.keywords:KEYWORDS",
            _score_keywords,
            has_row_per_article=False,
            articles_per_file=100_000,
        ),
        Table("stories", "clustering.stories:STORIES"),
        Table("rejects", "readers.schema:REJECTS", articles_per_file=None),
        Table("runs", "store.run_history:RUNS", articles_per_file=None),
    )
}
PUBLIC_TABLES = tuple(name for name, table in TABLES.items() if table.public)
SCORED_TABLES = {name: table for name, table in TABLES.items() if table.score}


def load_models(settings: Settings) -> Models:
    """Load the shipped models, or those in the directory `settings.model`."""
    from headweight.auditing.verdicts import load_audit_models
    from headweight.summaries.salience import load_summary_model
    from headweight.text.lexicon import load_lexicon

    return Models(load_summary_model(settings), load_audit_models(settings), load_lexicon(settings.text))


def score_block(context: NeighborContext, models: Models, settings: Settings) -> dict[str, pa.RecordBatch]:
    """Return one block's rows for each of `SCORED_TABLES`, by the table's name."""
    return {name: table.score(context, models, settings) for name, table in TABLES.items() if table.score}
