"""Reads and audits candidate headlines, of which one article may have several."""

from collections.abc import Sequence

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from headweight.auditing.proposals import apply_proposals
from headweight.auditing.verdicts import AuditModels
from headweight.base.errors import HeadweightError
from headweight.base.settings import InputSettings, Settings
from headweight.local.matching import audit_blocks
from headweight.local.options import Articles
from headweight.local.session import Session, read_input_records


def read_candidate_headlines(
    source: Articles, articles: pa.Table, settings: Settings, column: str | None = None, extras: Sequence[str] = ()
) -> pa.Table:
    """Return the `id`, `headline` and `extras` of each row of `source`, in input order.

    `column` names the headlines' column, if it has none of the usual names.

    Raises:
        HeadweightError: `source` is empty, a row is rejected, or an id is not among `articles`.
    """
    input_settings = InputSettings(encoding=settings.input.encoding, columns={"headline": column} if column else {})
    batches = list(
        read_input_records(source, msgspec.structs.replace(settings, input=input_settings), "headline", extras)
    )
    if not sum(map(len, batches)):
        raise HeadweightError("there are no headlines to check: give rows of `id` and `headline`")
    rows = pa.Table.from_batches(batches)
    for row in rows.filter(rows["cause"].is_valid())[:1].to_pylist():
        raise HeadweightError(f"{row['file']} line {row['line']}: {row['cause']}")
    is_known = pc.is_in(rows["id"], articles["id"].combine_chunks())
    if len(articles) == 1 and not pc.any(is_known).as_py():
        # One draft needs no ids.
        rows = rows.set_column(rows.schema.get_field_index("id"), "id", pa.repeat(articles["id"][0], len(rows)))
    elif unknown := rows.filter(pc.invert(is_known))[:1].to_pylist():
        row = unknown[0]
        raise HeadweightError(f"{row['file']} line {row['line']}: no article has the id {row['id']!r}")
    return rows.select(["id", "headline", *extras])


def audit_candidates(session: Session, candidates: pa.Table, models: AuditModels, explain: bool = False) -> pa.Table:
    """Return the audit's row for each `id` and `headline` of `candidates`, judged as the article's own would be."""
    blocks, order = apply_proposals(session.blocks, candidates, session.lexicon)
    return audit_blocks(session.corpus, blocks, session.settings, explain, models).take(order)
