"""The input of a check: one headline and its body.

Checks work on folded text (see `text/folding.py`), which is `AuditContext.line` and `Body.text`. A `Span` refers to
one of those two, and `AuditContext.make_finding` converts spans to offsets in the original texts.
"""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, Literal, TypeVar

import msgspec

from headweight.auditing.finding import Finding, Span
from headweight.base.arrays import Array

__all__ = ["MAX_MATCHES", "AuditContext", "Body", "HeadlineTerm", "Record", "Span", "memoize_per_context"]

T = TypeVar("T")
TermCategory = Literal["names", "kanji"]
MAX_MATCHES = 6


class Record(msgspec.Struct, gc=False):
    """A base class that is faster than a named tuple. An instance in a reference cycle is never freed."""


class HeadlineTerm(Record):
    """One of a headline's distinct terms, at its first occurrence in `AuditContext.line`."""

    text: str  # the longest prefix of the base form that the headline has
    start: int
    end: int
    kind: int  # a `Kind`
    match_type: int  # how the body contains it: see `matching/hits.py`
    rarity: float  # from 0 to 1
    labelled: bool  # inside 【】
    quoted: bool
    base_form: str = ""


class Body(Record):
    """An article's folded body. Captions and link lists are blanked out of `text`, and are not among its sentences."""

    text: str
    sentence_starts: list[int]  # in `text`
    source: Array  # for each character of `text`, its offset in `original` plus `origin`
    origin: int
    original: str
    original_sentences: Array  # the start and end of each sentence in `original`
    get_terms: Callable[[TermCategory], list[str]]  # folded and distinct, in the order of their first sentences
    published: date | None = None
    memo: dict[Any, Any] = {}

    @property
    def lead_end(self) -> int:
        """The end of the first sentence."""
        return self.sentence_starts[1] if len(self.sentence_starts) > 1 else len(self.text)

    def get_sentence_index(self, offset: int) -> int:
        return bisect_right(self.sentence_starts, offset, 1) - 1

    def get_sentence_span(self, index: int) -> Span:
        starts = self.sentence_starts
        return starts[index], starts[index + 1] if index + 1 < len(starts) else len(self.text)

    def find_spans(self, word: str) -> list[Span]:
        """Return the first `MAX_MATCHES` spans of `word` in the body."""
        text = self.text
        spans: list[Span] = []
        start = text.find(word)
        while start >= 0:
            end = start + len(word)
            spans.append((start, end))
            start = text.find(word, end) if len(spans) < MAX_MATCHES else -1
        return spans

    def to_original_span(self, span: Span) -> Span:
        return self.source.item(span[0]) - self.origin, self.source.item(span[1] - 1) + 1 - self.origin


class AuditContext(Record):
    """A headline, its terms and its body."""

    headline: str
    line: str  # the folded headline; unlike a body, it keeps spaces and middle dots
    source: Sequence[int]  # for each character of `line`, its offset in `headline`; then the length of `headline`
    words: list[HeadlineTerm]
    body: Body
    get_story_headlines: Callable[[], list[str]] = list  # folded headlines of the same story's closest articles
    for_fit: bool = False  # whether checks may skip the features that do not affect the fit
    memo: dict[Any, Any] = {}

    def to_original_span(self, span: Span) -> Span:
        start, end = self.source[span[0]], self.source[span[1]]
        return start, start + len(self.headline[start:end].rstrip())

    def swap_spans(self, first: Span, second: Span) -> str:
        """Return the original text from the start of `first` to the end of `second`, with the two exchanged."""
        start, middle = self.to_original_span(first)
        resume, end = self.to_original_span(second)
        return self.headline[resume:end] + self.headline[middle:resume] + self.headline[start:middle]

    def make_finding(
        self, kind: str, span: Span, body_span: Span | None, features: Mapping[str, float], suggest: bool | str = True
    ) -> Finding:
        """Return a finding about `span` of the line, whose evidence is the sentence that contains `body_span`.

        `suggest` is the replacement for `span`, or True for the text of `body_span`, or False for none. An empty
        `body_span` selects a sentence and marks nothing in it.
        """
        start, end = self.to_original_span(span)
        suggestion = suggest if isinstance(suggest, str) else None
        if body_span is None or self.for_fit:
            return Finding(kind, start, end, None, None, suggestion, features)
        body = self.body
        evidence = body.original_sentences[body.get_sentence_index(body_span[0])].tolist()
        mark = body.to_original_span(body_span) if body_span[0] < body_span[1] else None
        if mark and suggest is True:
            suggestion = body.original[mark[0] : mark[1]]
        return Finding(kind, start, end, evidence[0], evidence[1], suggestion, features, 0.0, mark)


def memoize_per_context(compute: Callable[[Any], T]) -> Callable[[AuditContext | Body], T]:
    """Decorate a function of one `AuditContext` or `Body`, so that the checks share its result."""

    def get_memoized(subject: AuditContext | Body) -> T:
        result: T | None = subject.memo.get(compute)
        if result is None:
            result = subject.memo[compute] = compute(subject)
        return result

    return get_memoized
