"""The audit of a block: each headline's fit, risk and findings, and the best rival headline of its story."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from headweight.auditing.checks import format_reason
from headweight.auditing.finding import FINDINGS, OTHER_FINDINGS, STORY, Finding
from headweight.auditing.newsroom import DISMISSED, apply_newsroom_rules
from headweight.auditing.other_fields import find_other_findings
from headweight.auditing.pairs import PairFeatures, select_same_story_rivals
from headweight.auditing.proposals import CANDIDATES, LABEL_COLUMNS, select_audited_headlines
from headweight.auditing.reaudit import Statement, check_corrections
from headweight.auditing.rivals import MIN_BETTER_FIT
from headweight.auditing.suggestions import verify_suggestions
from headweight.auditing.unsupported import get_unsupported_texts
from headweight.auditing.verdicts import AuditModels, Verdicts, compute_verdicts
from headweight.base.arrays import Array, concat_batches, flatten_values, get_list_offsets, get_parent_indices
from headweight.base.ranking import find_top_indices
from headweight.base.settings import HeadlineSettings
from headweight.corpus.queries import Queries
from headweight.corpus.sparse_rows import find_entries
from headweight.matching.candidates import has_headline
from headweight.matching.model import compute_story_logits
from headweight.matching.ranking import compute_published_weights
from headweight.retrieval.context import MAX_RIVALS, NeighborContext
from headweight.text.folding import fold_strings

HEADLINES = pa.schema(
    {
        "id": pa.string(),
        "headline": pa.string(),
        "fit": pa.float64(),
        "flagged": pa.bool_(),
        "unsupported": pa.list_(pa.string()),
        "published_score": pa.float64(),
        "rival_id": pa.string(),
        "rival_headline": pa.string(),
        "rival_fit": pa.float64(),
        "risk": pa.float64(),
        "findings": FINDINGS,
        "checker": pa.string(),
        "other_findings": OTHER_FINDINGS,
        "fits_better": pa.bool_(),
        "dismissed": DISMISSED,
        "text_digest": pa.string(),
    }
)
_NO_PAIR = -1


def audit(neighbor_context: NeighborContext, models: AuditModels, settings: HeadlineSettings) -> pa.RecordBatch:
    """Return `HEADLINES`, with a row for each article of the block, or for each candidate if it has `candidates`.

    `neighbor_context` must have been built with `rivals=True`.
    """
    audited = select_audited_headlines(neighbor_context.queries.block)
    pairs, headline_pair, is_audited = _build_pairs(neighbor_context, audited)
    story = compute_story_logits(pairs.features, models.fit)
    rival_pair = _choose_rivals(pairs, story, is_audited, audited)
    is_chosen_rival = np.bincount(rival_pair[rival_pair != _NO_PAIR], minlength=len(story)) > 0
    verdicts = compute_verdicts(pairs, story, models, settings, is_audited, is_chosen_rival)

    rows = np.flatnonzero(headline_pair != _NO_PAIR).tolist()
    articles, headlines = audited["article"].to_pylist(), audited["headline"].to_pylist()
    statements = [Statement(articles[row], headlines[row]) for row in rows]
    reported = [verdicts.reported[pair] for pair in headline_pair[rows]]
    reported = verify_suggestions(pairs, statements, reported, models, settings)
    unsupported: list[list[str]] = [[] for _ in headlines]
    findings: list[list[dict[str, Any]]] = [[] for _ in headlines]
    for row, (article, headline), row_findings in zip(rows, statements, reported, strict=True):
        unsupported[row] = get_unsupported_texts(headline, verdicts.found[headline_pair[row]])
        findings[row] = [to_finding_row(finding, headline, pairs.bodies.originals[article]) for finding in row_findings]

    # Candidates are judged by themselves, and the article's other fields are no part of them.
    has_candidates = CANDIDATES in neighbor_context.queries.block.column_names
    other_findings: list[list[dict[str, Any]]] = [[] for _ in headlines]
    flagged, risk = np.array(list(map(bool, findings)), np.bool_), np.append(verdicts.risk, np.nan)[headline_pair]
    for row, found in ({} if has_candidates else find_other_findings(pairs, models, settings)).items():
        body = pairs.bodies.originals[row]
        other_findings[row] = [to_finding_row(finding, text, body) | {"field": field} for field, text, finding in found]
        flagged[row] |= settings.flag_below is None
        risk[row] = np.nanmax([risk[row], *(each.finding.risk for each in found)])

    has_none = headline_pair == _NO_PAIR
    headline_index = pa.array(headline_pair, mask=has_none)
    rival_index = pa.array(rival_pair, mask=rival_pair == _NO_PAIR)
    published_scores = compute_published_scores(neighbor_context.queries, audited, settings)
    columns = {
        "id": audited["id"],
        "headline": audited["headline"],
        "fit": pa.array(verdicts.fit).take(headline_index),
        "flagged": flagged,
        "unsupported": unsupported,
        "published_score": pa.array(published_scores, mask=has_none),
        "rival_id": pairs.labels["id"].take(rival_index),
        "rival_headline": pairs.labels["headline"].take(rival_index),
        "rival_fit": pa.array(verdicts.fit).take(rival_index),
        "risk": pa.array(risk, mask=np.isnan(risk)),
        "findings": findings,
        "checker": pa.repeat(models.checker, len(story)).take(headline_index),
        "other_findings": other_findings,
        "fits_better": _check_rivals(pairs, verdicts, headline_pair, rival_pair, models, settings),
        "dismissed": [[]] * len(audited),
        "text_digest": pa.nulls(len(audited), pa.string()),
    }
    batch = pa.RecordBatch.from_pydict(columns, HEADLINES)
    return apply_newsroom_rules(batch, neighbor_context.queries.block, models.house, models.decisions)


def to_finding_row(finding: Finding, text: str, body: str) -> dict[str, Any]:
    """Return the fields of `FINDINGS` for a finding whose `start` and `end` are offsets in `text`."""
    row = {name: getattr(finding, name) for name in Finding._fields[: Finding._fields.index("features")]}
    row["text"] = text[finding.start : finding.end]
    row["evidence"] = None if finding.evidence_start is None else body[finding.evidence_start : finding.evidence_end]
    row["mark_start"], row["mark_end"] = finding.mark or (None, None)
    row["in_body"] = _contains_text(body, row["text"])
    return row | {"reason": format_reason(row, text, "ja")}


def _contains_text(body: str, text: str) -> bool:
    """Return whether `body` has `text` in any width or case, and not as a part of a longer number."""
    body, text = fold_strings([body, text])
    pattern = "(?<![0-9])" * text[:1].isdigit() + re.escape(text) + "(?![0-9])" * text[-1:].isdigit()
    return text in body and bool(re.search(pattern, body))


def compute_published_scores(queries: Queries, headlines: pa.RecordBatch, settings: HeadlineSettings) -> Array:
    """Return the first paper's score of each row of `headlines`, which has `article` and `headline_terms`."""
    weights = compute_published_weights(queries, "expected-length" if settings.method == "fitted" else settings.method)
    terms = headlines["headline_terms"]
    starts = get_list_offsets(terms)
    row = get_parent_indices(starts)
    article = headlines["article"].to_numpy().astype(np.int64)[row]
    # Terms are matched by key, because all terms that the corpus lacks share one number.
    body_keys = flatten_values(queries.block["keys"])
    entry = find_entries(queries.counts.starts, body_keys, article, flatten_values(terms, "key"))
    return np.bincount(row, np.append(weights, 0.0)[entry], len(headlines)) / np.maximum(np.diff(starts), 1)


def _build_pairs(neighbor_context: NeighborContext, audited: pa.RecordBatch) -> tuple[PairFeatures, Array, Array]:
    """Pair the bodies with the `audited` headlines and with their rivals.

    Returns:
        The pairs; the pair of each row of `audited`, or `_NO_PAIR`; and a mask of the pairs that are no rival's.
    """
    present = np.flatnonzero(has_headline(audited))
    rivals = select_same_story_rivals(neighbor_context).select(LABEL_COLUMNS).cast(audited.schema)
    labels = concat_batches([audited.take(present), rivals])
    order = labels["article"].to_numpy().argsort(kind="stable")
    is_audited = order < len(present)
    headline_pair = np.full(len(audited), _NO_PAIR)
    headline_pair[present] = np.flatnonzero(is_audited)
    return PairFeatures(neighbor_context, labels.take(order)), headline_pair, is_audited


def _choose_rivals(pairs: PairFeatures, story: Array, is_audited: Array, audited: pa.RecordBatch) -> Array:
    """Return for each `audited` row the pair of the best rival whose text differs from its own, or `_NO_PAIR`."""
    rivals = np.flatnonzero(~is_audited)
    ranked = rivals[find_top_indices(pairs.article[rivals], story[rivals], pairs.labels["id"].take(rivals), MAX_RIVALS)]
    by_article: dict[int, list[tuple[int, str]]] = {}
    texts = pairs.labels["headline"].take(ranked).to_pylist()
    for pair, article, text in zip(ranked.tolist(), pairs.article[ranked].tolist(), texts, strict=True):
        by_article.setdefault(article, []).append((pair, text))
    chosen = [
        next((pair for pair, text in by_article.get(article, ()) if text != headline), _NO_PAIR)
        for article, headline in zip(audited["article"].to_pylist(), audited["headline"].to_pylist(), strict=True)
    ]
    return np.array(chosen, np.int64)


def _check_rivals(
    pairs: PairFeatures,
    verdicts: Verdicts,
    headline_pair: Array,
    rival_pair: Array,
    models: AuditModels,
    settings: HeadlineSettings,
) -> Array:
    """Return a mask of the rows whose headline seems to be another story's, and whose rival passes the audit."""
    rows = np.flatnonzero((headline_pair != _NO_PAIR) & (rival_pair != _NO_PAIR))
    rows = rows[verdicts.fit[rival_pair[rows]] > np.maximum(verdicts.fit[headline_pair[rows]], MIN_BETTER_FIT)]
    kinds = ({finding.kind for finding in verdicts.reported[pair]} for pair in headline_pair[rows])
    rows = rows[np.array([STORY in each for each in kinds], np.bool_)]
    rivals = pairs.labels.take(rival_pair[rows])
    statements = list(map(Statement, rivals["article"].to_pylist(), rivals["headline"].to_pylist()))
    fits_better = np.zeros(len(headline_pair), np.bool_)
    fits_better[rows] = check_corrections(pairs, statements, models, settings)
    return fits_better
