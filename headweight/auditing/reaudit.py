"""Audits further texts against the bodies of a block: corrected headlines, rivals, subheadlines and captions."""

from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from headweight.auditing.finding import Finding
from headweight.auditing.pairs import PairFeatures
from headweight.auditing.proposals import tokenize_headlines
from headweight.auditing.verdicts import AuditModels, compute_verdicts
from headweight.base.settings import HeadlineSettings
from headweight.matching.model import compute_story_logits


class Statement(NamedTuple):
    """A text to audit against the body of `article`, which is an index into the block."""

    article: int
    text: str


def audit_statements(
    pairs: PairFeatures, statements: list[Statement], models: AuditModels, settings: HeadlineSettings
) -> list[list[Finding]]:
    """Return the reported findings of each of `statements`, as if it were a headline. `pairs` supplies the bodies."""
    if not statements:
        return []
    article = np.array([statement.article for statement in statements])
    order = article.argsort(kind="stable")
    labels = tokenize_headlines(pa.array([statements[index].text for index in order]), models.lexicon)
    labels = labels.append_column("article", pa.array(article[order]))
    new_pairs = PairFeatures(pairs.neighbor_context, labels, bodies=pairs.bodies)
    story = compute_story_logits(new_pairs.features, models.fit)
    reported = compute_verdicts(new_pairs, story, models, settings, np.ones(len(order), np.bool_)).reported
    return [reported[row] for row in order.argsort()]


def check_corrections(
    pairs: PairFeatures, corrections: list[Statement], models: AuditModels, settings: HeadlineSettings
) -> list[bool]:
    """Return whether each of `corrections` passes every checker at its shipped threshold, whatever the user's is."""
    shipped = msgspec.structs.replace(settings, flag_above=None, flag_below=None)
    findings = audit_statements(pairs, corrections, models._replace(fitted_threshold=None), shipped)
    return [not each for each in findings]
