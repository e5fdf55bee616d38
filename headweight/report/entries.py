"""An article with its audit row, prepared for display: each finding with its evidence and its suggestion."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from headweight.auditing.decisions import HEADLINE_FIELD, HOUSE_KIND_PREFIX, FindingKey, compute_text_digest
from headweight.auditing.house import Accepted
from headweight.auditing.newsroom import FINDING_COLUMNS, mask_rows_with_findings
from headweight.auditing.rivals import has_better_rival
from headweight.report.articles import Article
from headweight.report.text import MAX_BODY_CHARS, Span, TextSegment, extract_snippet, split_by_marks, truncate


class FindingView(NamedTuple):
    key: FindingKey
    finding: dict[str, Any]
    evidence: list[TextSegment]  # empty if no sentence bears on it
    corrected: list[TextSegment]  # the text with the suggestion applied; empty if there is none
    is_dismissed: bool  # whether the row lists it under `dismissed`


@dataclass(frozen=True)
class AuditedArticle:
    article: Article
    verdict: dict[str, Any]  # its row of `HEADLINES`

    @cached_property
    def findings(self) -> list[FindingView]:
        """The findings in the headline, then those in other fields, then the dismissed ones."""
        return [
            self._build_view(finding, column == "dismissed")
            for column in FINDING_COLUMNS
            for finding in self.verdict[column] or ()
        ]

    @cached_property
    def text_digest(self) -> str:
        return compute_text_digest(self.article.headline, self.article.body)

    @property
    def risk(self) -> float | None:
        """The row's risk before any finding was dismissed, or None if the article was not checked."""
        risks = [self.verdict["risk"], *(finding["risk"] for finding in self.verdict["dismissed"] or ())]
        return max((risk for risk in risks if risk is not None), default=None)

    @property
    def has_better_rival(self) -> bool:
        return has_better_rival(self.verdict)

    @property
    def has_only_house_findings(self) -> bool:
        return all(view.key.kind.startswith(HOUSE_KIND_PREFIX) for view in self.findings)

    def mark_headline(self, matches: Iterable[Span] = ()) -> list[TextSegment]:
        """Mark the findings and the search `matches`. A finding about the whole headline would hide the others."""
        text = self.article.headline or ""
        spans = [span for span in self._list_spans(HEADLINE_FIELD) if span != (0, len(text))]
        return split_by_marks(truncate(text), wrong=spans, match=matches)

    def mark_body(self, summary: Iterable[Span], added: Iterable[Span]) -> list[TextSegment]:
        """Mark the `summary`, the sentences `added` to the story, the evidence, and the findings in the body."""
        spans = [(view.finding["evidence_start"], view.finding["evidence_end"]) for view in self.findings]
        evidence = [span for span in spans if span[0] is not None]
        wrong = self._list_spans("body", "caption")
        body = self.article.body[:MAX_BODY_CHARS]
        return split_by_marks(body, summary=summary, added=added, evidence=evidence, wrong=wrong)

    def build_house_entry(self, view: FindingView) -> Accepted:
        """Return the house file entry that dismisses a finding in this article and in copies of its text."""
        return Accepted(view.key.kind, view.finding["text"], view.key.id, view.key.digest, self.text_digest)

    def _list_spans(self, *fields: str) -> list[Span]:
        return [(view.key.start, view.key.end) for view in self.findings if view.key.field in fields]

    def _build_view(self, finding: dict[str, Any], is_dismissed: bool) -> FindingView:
        article = self.article
        field = finding.get("field") or HEADLINE_FIELD
        key = FindingKey(article.id, article.digest, finding["kind"], finding["start"], finding["end"], field)
        headline = article.headline or ""
        corrected = []
        if (suggestion := finding["suggestion"]) is not None:
            before, after = (headline[: key.start], headline[key.end :]) if field == HEADLINE_FIELD else ("", "")
            corrected = split_by_marks(before + suggestion + after, right=[(len(before), len(before + suggestion))])
        finding = finding | {"text": finding.get("text") or headline[key.start : key.end]}
        return FindingView(key, finding, self._mark_evidence(finding), corrected, is_dismissed)

    def _mark_evidence(self, finding: dict[str, Any]) -> list[TextSegment]:
        if (offset := finding["evidence_start"]) is None:
            return []
        sentence = self.article.body[offset : finding["evidence_end"]]
        spans = []
        if finding.get("mark_start") is not None:
            spans = [(finding["mark_start"] - offset, finding["mark_end"] - offset)]
        elif finding["suggestion"]:
            spans = [match.span() for match in re.finditer(rf"(?<![\d.,]){re.escape(finding['suggestion'])}", sentence)]
        return extract_snippet(sentence, spans[:1], "right")


def sort_by_risk(verdicts: pa.Table) -> pa.Array:
    """Return row indices: flagged rows, then those with dismissed findings, then the rest, each by falling risk."""
    keys = verdicts.select(["flagged", "risk", "id"]).append_column("any", pa.array(mask_rows_with_findings(verdicts)))
    return pc.sort_indices(keys, [*((name, "descending") for name in ("flagged", "any", "risk")), ("id", "ascending")])
