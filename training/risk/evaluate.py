"""Measure the audit on held-out headlines: labelled slips, their faithful counterparts, and published headlines.

Each checker writes its own column of the tables `audit-SPLIT`, one for each held-out split, and `audit-published`.
"""

import random
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from headweight.auditing.proposals import apply_proposals
from headweight.base.settings import Settings
from headweight.evaluation.bootstrap import estimate_mean
from headweight.evaluation.slips import matches_evidence
from headweight.local.matching import audit_blocks
from headweight.local.session import Session
from training.corpora import CORPORA, Row, encode_json_lines
from training.labels import read_packed_labels
from training.risk.sessions import get_loaded_ids, group_by_corpus, open_label_sessions
from training.tables import format_estimate
from training.workspace import Workspace

DEFAULT_COLUMN, DEEP_COLUMN, PEER_COLUMN = "Default", "`--deep`", "Peer"
ALL_SLIPS_ROW, FAITHFUL_ROW = "**All slips caught**", "**Faithful headlines flagged**"
KIND_TITLES = {
    "misconversion": "A misconversion",
    "typo": "A typo",
    "near-word": "A near word",
    "number-outside": "A number that the body lacks",
    "name-outside": "A name that the body lacks",
    "addition": "An added claim",
    "certainty": "Stage or certainty",
    "reversal": "A reversed meaning",
    "number-inside": "A number from elsewhere in the body",
    "name-inside": "A name from elsewhere in the body",
    "role": "Swapped roles",
}
DEEP_SAMPLE_SIZE = 500  # published headlines of each corpus
_TRAINING_LABEL_SETS = ("headline_errors", "headline_edits")


def write_default_columns(workspace: Workspace) -> None:
    """Measure the default audit. Every audited row is also written to `audit-default.jsonl` in the work directory."""
    _write_columns(workspace, DEFAULT_COLUMN, Settings(), None)


def write_deep_columns(workspace: Workspace) -> None:
    """Measure `audit --deep`. Every audited row is also written to `audit-deep.jsonl` in the work directory."""
    _write_columns(workspace, DEEP_COLUMN, Settings().replace(headlines={"deep": True}), DEEP_SAMPLE_SIZE)


def list_labelled_headlines(labels: list[Row]) -> list[Row]:
    """Return two rows for each held-out label, with `origin` `faithful` or `wrong` and that side's `headline`."""
    held_out = (label for label in labels if label["split"] != "train")
    return [label | {"origin": side, "headline": label[side]} for label in held_out for side in ("faithful", "wrong")]


def list_published_headlines(workspace: Workspace, sample_size: int | None = None) -> list[Row]:
    """Return the test articles of both corpora that no training label is about, or `sample_size` of each corpus's.

    Some training labels are about articles of livedoor's test half, so the corpus's split alone does not suffice.
    """
    labels = (label for label_set in _TRAINING_LABEL_SETS for label in read_packed_labels(label_set))
    trained_ids = {label["id"] for label in labels if label["split"] == "train"}
    rows: list[Row] = []
    for corpus in CORPORA:
        articles = workspace.load_articles(corpus).values()
        held_out = [row for row in articles if row["split"] == "test" and row["id"] not in trained_ids]
        sample = random.Random(0).sample(held_out, sample_size) if sample_size else held_out
        rows += (row | {"corpus": corpus, "origin": "published"} for row in sample)
    return rows


def audit_headlines(sessions: dict[str, Session], rows: list[Row], settings: Settings) -> list[Row]:
    """Audit the `headline` of each row against its article, and return the rows with `risk`, `flagged` and `findings`.

    The result is grouped by corpus.
    """
    audited: list[Row] = []
    for corpus, group in group_by_corpus(rows).items():
        session = sessions[corpus]
        loaded_ids = get_loaded_ids(session)
        group = [row for row in group if row["id"] in loaded_ids]
        proposals = pa.table({key: [row[key] for row in group] for key in ("id", "headline")})
        blocks, order = apply_proposals(session.blocks, proposals, session.lexicon)
        results = audit_blocks(session.corpus, blocks, settings).take(order).select(["risk", "flagged", "findings"])
        audited += (row | result for row, result in zip(group, results.to_pylist(), strict=True))
    return audited


def write_slip_tables(workspace: Workspace, column: str, rows: list[Row]) -> None:
    """Write `column` of each held-out split's table, from the labelled `rows` with their `flagged`."""
    for split in dict.fromkeys(row["split"] for row in rows):
        groups = _iter_groups([row for row in rows if row["split"] == split])
        cells: list[list[object]] = [[title, len(flags), _format_share(flags)] for title, flags in groups]
        if "findings" in rows[0]:
            caught = (row for row in rows if (row["split"], row["origin"]) == (split, "wrong") and row["findings"])
            matches = [matches_evidence(row["findings"][0], row["evidence"]) for row in caught]
            evidence = f"{np.mean(matches):.0%}"
        else:
            evidence = ""
        table: list[list[object]] = [
            [f"`{split}`", "Headlines", column],
            *cells,
            ["Of those caught, with the labelled evidence", "", evidence],
        ]
        workspace.write_table(f"audit-{split}", table, keep_other_columns=True)


def _write_columns(workspace: Workspace, column: str, settings: Settings, sample_size: int | None) -> None:
    labels = workspace.load_labels("headline_errors")
    headlines = list_labelled_headlines(labels) + list_published_headlines(workspace, sample_size)
    rows = audit_headlines(open_label_sessions(workspace, labels), headlines, settings)
    (workspace.work_directory / f"audit-{column.strip('`-').lower()}.jsonl").write_bytes(encode_json_lines(rows))
    write_slip_tables(workspace, column, [row for row in rows if row["origin"] != "published"])
    published = group_by_corpus(row for row in rows if row["origin"] == "published")
    cells = (
        [source.title, f"{_format_share([row['flagged'] for row in published[corpus]])} of {len(published[corpus]):,}"]
        for corpus, source in CORPORA.items()
    )
    workspace.write_table("audit-published", [["Published headlines flagged", column], *cells], keep_other_columns=True)


def _iter_groups(rows: list[Row]) -> Iterator[tuple[str, list[bool]]]:
    """Yield each table row's title, and whether each of its headlines is flagged."""
    wrong = [row for row in rows if row["origin"] == "wrong"]
    yield ALL_SLIPS_ROW, [row["flagged"] for row in wrong]
    for kind in dict.fromkeys([*KIND_TITLES, *(row["kind"] for row in wrong)]):
        if flags := [row["flagged"] for row in wrong if row["kind"] == kind]:
            yield KIND_TITLES.get(kind, kind), flags
    if len(by_corpus := group_by_corpus(wrong)) > 1:
        for corpus, group in sorted(by_corpus.items()):
            title = CORPORA[corpus].title if corpus in CORPORA else f"fictional {corpus} news"
            yield f"Any slip, in {title}", [row["flagged"] for row in group]
    yield FAITHFUL_ROW, [row["flagged"] for row in rows if row["origin"] == "faithful"]


def _format_share(flags: list[bool]) -> str:
    estimate = estimate_mean(np.array(flags))
    return format_estimate(estimate, ".1%" if estimate.value < 0.1 else ".0%")
