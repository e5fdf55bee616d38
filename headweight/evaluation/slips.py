"""How many labelled slips the audit catches, and how many faithful headlines it flags."""

import json
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from headweight.auditing.proposals import apply_proposals
from headweight.auditing.verdicts import load_audit_models
from headweight.base.arrays import Array
from headweight.base.settings import Settings
from headweight.evaluation.bootstrap import Estimate, estimate_mean
from headweight.llm.usage import LlmUsage
from headweight.local.candidates import read_candidate_headlines
from headweight.local.corpus import build_corpus
from headweight.local.llm import open_llm
from headweight.local.matching import audit_blocks
from headweight.local.options import Articles
from headweight.text.folding import fold_strings
from headweight.text.lexicon import load_lexicon

_LABEL_COLUMNS = ("faithful", "kind", "evidence", "split")


class SlipLabel(NamedTuple):
    id: str
    wrong: str
    faithful: str | None
    kind: str | None
    evidence: str | None  # a piece of the body
    split: str | None


@dataclass(frozen=True)
class SlipMetrics:
    slips: dict[str, int]  # by kind, and `all`
    caught: dict[str, Estimate]
    faithful: int
    false_alarms: Estimate | None
    evidence: Estimate | None  # of the slips caught, those whose first finding shows the labelled sentence
    without_llm: "SlipMetrics | None" = None  # with a language model, the metrics before its second opinion
    llm_usage: LlmUsage | None = None


def read_labels(source: Articles, articles: pa.Table, settings: Settings) -> list[SlipLabel]:
    rows = read_candidate_headlines(source, articles, settings, "wrong", _LABEL_COLUMNS).to_pylist()
    return [SlipLabel(row["id"], row["headline"], *(_parse_text(row[name]) for name in _LABEL_COLUMNS)) for row in rows]


def select_test_labels(labels: list[SlipLabel]) -> list[SlipLabel]:
    """Those whose `split` is `test`, or all if none is."""
    return [label for label in labels if (label.split or "").lower() == "test"] or labels


def evaluate_slips(
    articles: list[pa.RecordBatch], labels: list[SlipLabel], settings: Settings, seed: int = 0
) -> SlipMetrics:
    """Audit the wrong and the faithful headlines of `labels`. The analyzed `articles` are the corpus."""
    faithful = [(label.id, label.faithful) for label in labels if label.faithful]
    proposed = pa.table(
        list(zip(*[(label.id, label.wrong) for label in labels], *faithful, strict=True)), ["id", "headline"]
    )
    models = load_audit_models(settings)
    with open_llm(settings, models) as llm:
        blocks, order = apply_proposals(articles, proposed, load_lexicon(settings.text))
        rows = audit_blocks(build_corpus(articles), blocks, settings, model=models).take(order)
        metrics = _compute_metrics(rows, labels, seed)
        if llm is None:
            return metrics
        from headweight.llm.review import review_headlines

        indices = _select_reviewed(rows["risk"].to_numpy(), len(labels), settings.llm.share)
        reviewed = review_headlines(llm, rows, pa.Table.from_batches(articles), indices)
    return replace(_compute_metrics(reviewed, labels, seed), without_llm=metrics, llm_usage=llm.client.usage)


def _select_reviewed(risks: Array, wrong_count: int, share: float) -> Array:
    """Return the rows that a real batch would send: those whose risk is within the top `share` of faithful headlines.

    Half of the labels are wrong, so the top `share` of all rows would be a far higher threshold than a real batch's.
    """
    faithful_risks = np.sort(risks[wrong_count:])[::-1]
    count = round(share * len(faithful_risks))
    return np.flatnonzero(risks > (faithful_risks[count] if count < len(faithful_risks) else -1))


def _compute_metrics(rows: pa.Table, labels: list[SlipLabel], seed: int) -> SlipMetrics:
    """`rows` are the audit of each label's wrong headline, followed by the faithful ones."""
    flagged = rows["flagged"].to_numpy()
    caught = flagged[: len(labels)]
    kinds = np.array([label.kind or "all" for label in labels])
    groups = {"all": caught} | {kind: caught[kinds == kind] for kind in sorted(set(kinds.tolist()) - {"all"})}
    evidence_matches = [
        matches_evidence(findings[0], label.evidence)
        for label, findings in zip(labels, rows["findings"].to_pylist(), strict=False)
        if findings and label.evidence
    ]
    return SlipMetrics(
        {kind: len(is_caught) for kind, is_caught in groups.items()},
        {kind: estimate_mean(is_caught, seed) for kind, is_caught in groups.items()},
        len(rows) - len(labels),
        estimate_mean(flagged[len(labels) :], seed) if len(rows) > len(labels) else None,
        estimate_mean(np.array(evidence_matches), seed) if evidence_matches else None,
    )


def matches_evidence(finding: dict[str, Any], evidence: str) -> bool:
    if finding["evidence_start"] is None:
        return False
    sentence, piece = fold_strings([finding["evidence"], evidence])
    # A labelled piece may run over a full stop.
    return any(part in sentence for part in piece.split("。") if 2 * len(part) >= len(piece) - 1)


def _parse_text(cell: str | None) -> str | None:
    value = json.loads(cell or "null")
    return None if value is None else str(value).strip() or None
