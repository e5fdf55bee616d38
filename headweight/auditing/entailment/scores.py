"""A model's scores for the tokens of a headline, as findings and as a feature of the checks' findings."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from headweight.auditing.context import AuditContext, Span
from headweight.auditing.context_builder import MAX_HEADLINE_LENGTH
from headweight.auditing.finding import MEANING, Finding
from headweight.base.arrays import Array

ENTAILMENT = "entailment"
MIN_LOG_ODDS = -8.0
# A shorter part, such as a place or a byline, claims nothing alone.
_CLAIM = re.compile(r"\S.{5,}?(?:(?=\s+\S.{4})|$)|\S.*", re.DOTALL)
# Tokens beside the likeliest wrong one belong to its finding unless their log odds are this much lower.
_SAME_ERROR_MARGIN = 1.5


class TokenScores(NamedTuple):
    spans: Array  # in the headline, in order
    log_odds: Array  # that each is wrong
    sentences: Array  # the body's sentence that each was judged by

    @classmethod
    def make_empty(cls) -> "TokenScores":
        return cls(np.zeros((0, 2), np.int64), np.zeros(0), np.zeros(0, np.int64))

    def find_overlapping(self, start: int, end: int) -> Array:
        return np.flatnonzero((self.spans[:, 0] < end) & (self.spans[:, 1] > start))

    def sum_log_odds(self, start: int, end: int) -> float:
        return float(np.logaddexp.reduce(self.log_odds[self.find_overlapping(start, end)], initial=MIN_LOG_ODDS))


def split_claims(headline: str) -> list[Span]:
    """Return the spans of the claims of `headline`, which Japanese separates with spaces."""
    return [claim.span() for claim in _CLAIM.finditer(headline[:MAX_HEADLINE_LENGTH].rstrip())]


def attach_scores(
    score_tokens: Callable[[str, list[str]], TokenScores], context: AuditContext, findings: list[Finding]
) -> list[Finding]:
    """Return `findings`, each with the model's score for its span, and each claim's likeliest wrong words."""
    is_verbatim = context.line.replace(" ", "").replace("・", "") in context.body.text
    if is_verbatim or not len(context.body.original_sentences):
        return findings
    body = context.body.original
    scores = score_tokens(
        context.headline, [body[start:end] for start, end in context.body.original_sentences.tolist()]
    )
    found = [
        each._replace(features={**each.features, ENTAILMENT: scores.sum_log_odds(each.start, each.end)})
        for each in findings
    ]
    for claim in split_claims(context.headline):
        if len(inside := scores.find_overlapping(*claim)):
            worst = int(inside[scores.log_odds[inside].argmax()])
            start, end = _extend_to_words(context, _find_wrong_span(scores, inside, worst), claim)
            first, last = context.body.original_sentences[scores.sentences[worst]].tolist()
            found.append(Finding(MEANING, start, end, first, last, features={ENTAILMENT: scores.sum_log_odds(*claim)}))
    return found


def _find_wrong_span(scores: TokenScores, inside: Array, worst: int) -> Span:
    correct = inside[scores.log_odds[inside] < scores.log_odds[worst] - _SAME_ERROR_MARGIN]
    first = correct[correct < worst].max(initial=inside[0] - 1) + 1
    last = correct[correct > worst].min(initial=inside[-1] + 1) - 1
    return int(scores.spans[first, 0]), int(scores.spans[last, 1])


def _extend_to_words(context: AuditContext, span: Span, claim: Span) -> Span:
    """The model's tokens cut through words, and may hold the space before them."""
    words = [context.to_original_span((word.start, word.end)) for word in context.words]
    touched = [span, *((start, end) for start, end in words if start < span[1] and end > span[0])]
    return max(min(start for start, _ in touched), claim[0]), min(max(end for _, end in touched), claim[1])
