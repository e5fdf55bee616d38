"""The audit's last step: add the findings of the house rules, and set aside those that editors dismissed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.auditing.checks import format_reason
from headweight.auditing.decisions import HEADLINE_FIELD, HOUSE_KIND_PREFIX, Decisions, FindingKey, compute_text_digest
from headweight.auditing.finding import OTHER_FINDINGS
from headweight.auditing.house import House
from headweight.auditing.house_rules import find_rule_violations
from headweight.base.arrays import Array, concat_batches

# `risk` is the row's risk before the dismissal, so that the dismissal can be taken back without another audit.
DISMISSED = pa.list_(pa.struct([*OTHER_FINDINGS.value_type, pa.field("risk", pa.float64())]))
FINDING_COLUMNS = ("findings", "other_findings", "dismissed")
Row = dict[str, Any]


def apply_newsroom_rules(
    rows: pa.RecordBatch, articles: pa.RecordBatch, house: House, decisions: Decisions
) -> pa.RecordBatch:
    """Return `HEADLINES` rows with the house rules and the dismissals applied. Applying them twice changes nothing.

    `articles` has the `id`, `digest` and `body` of each row.
    """
    mask = mask_rows_with_findings(rows)
    if house.has_rules:
        mask |= rows["headline"].is_valid().to_numpy(zero_copy_only=False)
    if not len(indices := np.flatnonzero(mask)):
        return rows
    selected = rows.take(indices).to_pylist()
    article_indices = pc.index_in(rows["id"].take(indices), articles["id"])
    for row, index in zip(selected, article_indices.to_pylist(), strict=True):
        update_row(row, articles["digest"][index].as_py(), articles["body"][index].as_py(), house, decisions)
    order = np.arange(len(rows))
    order[indices] = len(rows) + np.arange(len(indices))
    return concat_batches([rows, pa.RecordBatch.from_pylist(selected, rows.schema)]).take(order)


def update_row(row: Row, digest: str, body: str, house: House, decisions: Decisions) -> Row:
    """Apply the house rules and the dismissals to one `HEADLINES` row in place, and return it."""
    _replace_house_findings(row, house)
    if any(row[name] for name in FINDING_COLUMNS):
        row["text_digest"] = compute_text_digest(row["headline"], body)
        apply_dismissals(row, digest, house, decisions)
    return row


def apply_dismissals(row: Row, digest: str, house: House, decisions: Decisions) -> bool:
    """Move a `HEADLINES` row's findings into or out of `dismissed`, and update `flagged` and `risk` to match.

    A decision at the desk, even one that takes a dismissal back, overrides the house file. Returns whether the row
    changed.
    """
    previous = row["dismissed"] or []
    risk = max((each["risk"] for each in [row, *previous] if each["risk"] is not None), default=None)
    active: list[Row] = []
    dismissed: list[Row] = []
    for finding in [*(row["findings"] or ()), *(row["other_findings"] or ()), *previous]:
        field = finding.get("field") or HEADLINE_FIELD
        key = FindingKey(row["id"], digest, finding["kind"], finding["start"], finding["end"], field)
        is_in_house = house.has_dismissal(key, _get_text(row, finding), row["text_digest"])
        is_dismissed = decisions.get_state(key, row["text_digest"], is_in_house).decision == "dismissed"
        (dismissed if is_dismissed else active).append(finding | {"field": field, "risk": risk})
    if _list_spans(dismissed) == _list_spans(previous):
        return False
    row["findings"] = [finding for finding in active if finding["field"] == HEADLINE_FIELD]
    row["other_findings"] = [finding for finding in active if finding["field"] != HEADLINE_FIELD]
    row["dismissed"] = list({_identify(finding): finding for finding in dismissed}.values())
    row["flagged"] = bool(active)
    row["risk"] = risk if active else 0.0
    return True


def _replace_house_findings(row: Row, house: House) -> None:
    headline = row["headline"] or ""
    findings = [finding for finding in row["findings"] if not finding["kind"].startswith(HOUSE_KIND_PREFIX)]
    has_lost_findings = len(findings) < len(row["findings"])
    row["dismissed"] = [each for each in row["dismissed"] or () if not each["kind"].startswith(HOUSE_KIND_PREFIX)]
    row["flagged"] = bool(findings or row["other_findings"]) if has_lost_findings else row["flagged"]
    for violation in find_rule_violations(headline, house):
        finding = violation._asdict() | {"text": headline[violation.start : violation.end]}
        if not house.accepts(violation.kind, finding["text"], row["id"]):
            findings.append(finding | {"reason": format_reason(finding, headline, "ja")})
            row["flagged"] = True
    row["findings"] = findings


def mask_rows_with_findings(rows: pa.RecordBatch | pa.Table) -> Array:
    """Return a mask of the `HEADLINES` rows that have a finding, dismissed or not."""
    mask: Array = np.any([pc.list_value_length(rows[name]).fill_null(0).to_numpy() for name in FINDING_COLUMNS], axis=0)
    return mask


def _get_text(row: Row, finding: Row) -> str:
    """Rows that version 0.1 stored lack a finding's `text`."""
    return str(finding["text"] or row["headline"][finding["start"] : finding["end"]])


def _identify(finding: Row) -> tuple[str, str, int, int]:
    return finding["field"], finding["kind"], finding["start"], finding["end"]


def _list_spans(findings: Sequence[Row]) -> list[tuple[str, str, int, int]]:
    return sorted(map(_identify, findings))
