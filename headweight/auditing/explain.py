"""Splits the logit of a headline's fit into the contributions of its terms, features and unsupported details."""

import numpy as np
import pyarrow as pa

from headweight.auditing.pairs import build_original_pairs
from headweight.auditing.proposals import select_audited_headlines
from headweight.auditing.runner import find_unsupported
from headweight.auditing.verdicts import AuditModels
from headweight.matching.candidates import has_headline
from headweight.matching.explain import EXPLANATION, build_fitted_parts
from headweight.matching.model import compute_audit_weights, compute_story_logits
from headweight.retrieval.context import NeighborContext


def explain_audit(neighbor_context: NeighborContext, models: AuditModels) -> pa.ListArray:
    """Return an `EXPLANATION` for each row of the block's audit. It is empty for an article without a headline."""
    model = models.fit
    pairs = build_original_pairs(neighbor_context, by_term=True)
    weights = compute_audit_weights(pairs.features, model)
    parts = build_fitted_parts(pairs.labels["headline_terms"], pairs.features, pairs.parts, weights)
    for row_parts in parts:
        row_parts.append(("feature", "intercept", 1.0, model.audit_intercept))
    # A headline's unsupported details share their joint penalty in proportion to their odds.
    details = find_unsupported(pairs, models.house)
    story = compute_story_logits(pairs.features, model)
    penalty = details.compute_logits(story, model) - story
    odds = details.compute_odds(model)
    contributions = penalty[details.row] * odds / np.bincount(details.row, odds)[details.row]
    for row, finding, value, contribution in zip(details.row, details.findings, odds, contributions, strict=True):
        text = pairs.labels["headline"][row].as_py()[finding.start : finding.end]
        parts[row].append(("unsupported", text, value, contribution))
    remaining = iter(parts)
    is_present = has_headline(select_audited_headlines(neighbor_context.queries.block))
    return pa.array([next(remaining) if present else [] for present in is_present], EXPLANATION)
