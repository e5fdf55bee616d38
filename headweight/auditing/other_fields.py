"""The findings outside an article's headline: in its subheadlines, its captions and its body."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from headweight.auditing.checks import load_checks
from headweight.auditing.finding import STORY, Finding
from headweight.auditing.pairs import PairFeatures
from headweight.auditing.reaudit import Statement, audit_statements
from headweight.auditing.risk import compute_risk
from headweight.auditing.suggestions import verify_suggestions
from headweight.auditing.verdicts import AuditModels, get_threshold
from headweight.base.settings import HeadlineSettings
from headweight.text.captions import CAPTION_LABEL
from headweight.text.roles import BOILERPLATE, CAPTION

Field = Literal["subheadline", "caption", "body"]
_MAX_BODY_FINDINGS = 20
_LINE = re.compile(r"\S.*")


class FieldFinding(NamedTuple):
    """A finding whose offsets are in `text`, which is the whole subheadline column or the body."""

    field: Field
    text: str
    finding: Finding


class _Passage(NamedTuple):
    field: Field
    article: int
    text: str  # of the whole field
    start: int
    end: int

    @property
    def statement(self) -> Statement:
        return Statement(self.article, self.text[self.start : self.end])


def find_other_findings(
    pairs: PairFeatures, models: AuditModels, settings: HeadlineSettings
) -> dict[int, list[FieldFinding]]:
    """Return the reported findings outside the headline, for each article of the block of `pairs` that has any."""
    subheadlines, captions = list(_iter_subheadlines(pairs)), list(_iter_captions(pairs))
    # A subheadline adds to its headline, so it need not identify the story. A caption describes a picture, so only
    # the checks that find a contradiction apply to it.
    found = [
        [finding for finding in findings if finding.kind != STORY]
        for findings in audit_statements(pairs, [each.statement for each in subheadlines], models, settings)
    ]
    found += [
        [finding for finding in findings if load_checks()[finding.kind].in_captions(finding.features)]
        for findings in audit_statements(pairs, [each.statement for each in captions], models.rules_only, settings)
    ]
    passages = subheadlines + captions
    found = verify_suggestions(pairs, [passage.statement for passage in passages], found, models, settings)
    by_article: dict[int, list[FieldFinding]] = {}
    for (field, article, text, offset, _), findings in zip(passages, found, strict=True):
        for finding in findings:
            shifted = finding._replace(start=finding.start + offset, end=finding.end + offset)
            by_article.setdefault(article, []).append(FieldFinding(field, text, shifted))
    for article, finding in _iter_body_findings(pairs, models, settings):
        by_article.setdefault(article, []).append(FieldFinding("body", pairs.bodies.originals[article], finding))
    return by_article


def _iter_subheadlines(pairs: PairFeatures) -> Iterator[_Passage]:
    block = pairs.neighbor_context.queries.block
    for article, text in enumerate(block["subheadline"].to_pylist()):
        yield from (_Passage("subheadline", article, text, *line.span()) for line in _LINE.finditer(text or ""))


def _iter_captions(pairs: PairFeatures) -> Iterator[_Passage]:
    sentences = pairs.bodies.sentences
    rows = np.flatnonzero(sentences.role & BOILERPLATE)
    columns = (sentences.article, sentences.start, sentences.end, sentences.role)
    for article, start, end, role in zip(*(column[rows].tolist() for column in columns), strict=True):
        body = pairs.bodies.originals[article]
        label = CAPTION_LABEL.match(body, start, end)
        start = label.end() if label else start
        if (label or role & CAPTION) and start < end:
            yield _Passage("caption", article, body, start, end)


def _iter_body_findings(
    pairs: PairFeatures, models: AuditModels, settings: HeadlineSettings
) -> Iterator[tuple[int, Finding]]:
    for check in load_checks().values():
        risk = compute_risk(check.log_odds, models.risk.unseen)
        if check.find_in_body and risk >= get_threshold(models, settings):
            for article in range(len(pairs.bodies.originals)):
                findings = islice(check.find_in_body(pairs.bodies.get_body(article)), _MAX_BODY_FINDINGS)
                yield from ((article, finding._replace(risk=risk)) for finding in findings)
