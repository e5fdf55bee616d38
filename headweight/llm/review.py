"""The second opinion: the language model judges audited headlines, and its validated answers change their rows."""

from collections.abc import Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.auditing.audit import to_finding_row
from headweight.auditing.finding import MEANING, STORY, Finding, Span
from headweight.auditing.house import House
from headweight.auditing.newsroom import update_row
from headweight.base.arrays import Array
from headweight.llm.context import Article, LlmContext, Row, replace_rows, select_articles
from headweight.llm.prompts import Judgment, Prompt, ReviewAnswer, build_prompt
from headweight.llm.validation import (
    decode_answer,
    find_quotation,
    fold_text,
    is_plain_japanese,
    mask_instructions,
)
from headweight.text.sentences import split_sentences

# The model gives verdicts, not probabilities. These bounds keep `risk` in order with `flagged`.
ERROR_RISK = 0.95
SUPPORTED_RISK = 0.02
# Besides those that a check is sure of, a finding to which the rules alone give this risk cannot be cleared.
CERTAIN_RISK = 0.8
_MIN_QUOTE_LENGTH = 2
_MAX_REASON_LENGTH = 300
_MIN_ORIGINAL_TRIGRAMS = 4
_MIN_ORIGINAL_SHARE = 0.15


class _Verdict(NamedTuple):
    """A judgment whose span and quotation were found."""

    span: Span
    quote: Span
    evidence: Span  # the sentences around `quote`
    judgment: Judgment

    @property
    def is_error(self) -> bool:
        return self.judgment.verdict == "error"


def count_reviewed(headline_count: int, share: float) -> int:
    """Return how many of a batch's headlines are sent: `share` of them, rounded up."""
    return ceil(round(share * headline_count, 6))


def select_riskiest(rows: pa.Table, share: float) -> Array:
    """Return the indices of the riskiest `share` of the rows that have a headline. The lower id wins a tie."""
    order = pc.sort_indices(rows, [("risk", "descending"), ("id", "ascending")]).to_numpy().astype(np.int64)
    order = order[rows["fit"].is_valid().to_numpy()[order]]
    return np.sort(order[: count_reviewed(len(order), share)])


def review_headlines(context: LlmContext, rows: pa.Table, articles: pa.Table, indices: Array | None = None) -> pa.Table:
    """Return `rows` with the language model's second opinion applied.

    A row with a valid answer gets new `findings`, `flagged` and `risk`, and the `checker` `llm`. Others are unchanged.

    Args:
        context: The client and the audit's models.
        rows: The audit's result. An id may repeat.
        articles: `id`, `body`, `published` and `digest` of at least the reviewed rows.
        indices: The rows to review, as from `select_riskiest`. By default, all that have a headline.
    """
    indices = select_riskiest(rows, 1) if indices is None else indices
    selected = rows.take(indices).to_pylist()
    by_id = select_articles(articles, [row["id"] for row in selected])
    prompts = [build_review_prompt(row, by_id[row["id"]], context.models.house) for row in selected]

    def review_row(index: int, answer: str) -> Row | None:
        row = selected[index]
        article = by_id[row["id"]]
        if not (verdicts := _validate_answer(answer, row, article)):
            return None
        row = _apply_verdicts(context, row, article, verdicts)
        return update_row(row, article.digest, article.body, context.models.house, context.models.decisions)

    return replace_rows(rows, indices, context.client.request_answers("reviewing", prompts, review_row))


def build_review_prompt(row: Row, article: Article, house: House) -> Prompt:
    """Return the prompt for one audited row. It omits the risk, so that a small change of score reuses the answer."""
    headline = row["headline"]
    data = {
        "body": article.prompt_body,
        "published": article.published and f"{article.published:%Y-%m-%d}",
        "abbreviations": {short: full for short, full in house.abbreviations.items() if short in headline},
        "headline": headline,
        "findings": [{"span": finding["text"], "note": finding["reason"]} for finding in row["findings"]],
    }
    return build_prompt(article.id, "review", data)


def _validate_answer(answer: str, row: Row, article: Article) -> list[_Verdict] | None:
    """Return the answer's judgments with their offsets, or `None` if any of them is invalid."""
    if (decoded := decode_answer(answer, ReviewAnswer)) is None:
        return None
    verdicts = []
    for judgment in decoded.judgments:
        span = find_quotation(row["headline"], judgment.span)
        quote = find_quotation(article.trusted_body, judgment.quote)
        if not (span and quote and quote[1] - quote[0] >= _MIN_QUOTE_LENGTH and _is_reason(judgment, row, article)):
            return None
        sentences = [sentence for sentence in split_sentences(article.body) if _overlaps(sentence, quote)] or [quote]
        verdicts.append(_Verdict(span, quote, (sentences[0][0], sentences[-1][1]), judgment))
    return verdicts


def _is_reason(judgment: Judgment, row: Row, article: Article) -> bool:
    """Return whether the reason is plain Japanese in words of its own. A model that cannot read Japanese copies."""
    reason = fold_text(judgment.reason)
    notes = [finding["reason"] for finding in row["findings"] if judgment.verdict == "supported"]
    given = fold_text("".join([row["headline"], article.body, *notes]))
    trigrams = {reason[start : start + 3] for start in range(len(reason) - 2)}
    original_count = sum(trigram not in given for trigram in trigrams)
    is_original = original_count >= max(_MIN_ORIGINAL_TRIGRAMS, _MIN_ORIGINAL_SHARE * len(reason))
    return is_original and len(reason) <= _MAX_REASON_LENGTH and is_plain_japanese(judgment.reason.strip())


def _apply_verdicts(context: LlmContext, row: Row, article: Article, verdicts: Sequence[_Verdict]) -> Row:
    headline = row["headline"]
    accepted = _find_accepted_spans(context.models.house, headline, article)
    errors = [verdict for verdict in verdicts if verdict.is_error and not _overlaps_any(verdict.span, accepted)]
    findings: list[Row] = []
    for error in errors:
        if not _overlaps_any(error.span, list(map(_get_span, findings))):
            findings.append(_build_finding(error, row, article))
    supported = [verdict.span for verdict in verdicts if not verdict.is_error]
    others = [finding for finding in row["findings"] if not _is_confirmed(finding, findings)]
    cleared = [finding for finding in others if _overlaps_any(_get_span(finding), supported)]
    if cleared:
        protected = _find_protected_spans(context, headline, article)
        cleared = [finding for finding in cleared if not _overlaps_any(_get_span(finding), protected)]
    findings += [finding for finding in others if finding not in cleared]
    flagged = bool(findings or row["other_findings"])
    risk = max(row["risk"], ERROR_RISK) if errors else row["risk"] if flagged else min(row["risk"], SUPPORTED_RISK)
    return row | {"findings": findings, "flagged": flagged, "risk": risk, "checker": "llm"}


def _build_finding(error: _Verdict, row: Row, article: Article) -> Row:
    """A confirmed finding keeps its kind and span, so that decisions and house files still match it."""
    matches = (finding for finding in row["findings"] if finding["kind"] != STORY)
    finding = next((finding for finding in matches if _overlaps(_get_span(finding), error.span)), None)
    kind, span, suggestion = MEANING, error.span, None
    if finding:
        kind, span, suggestion = finding["kind"], _get_span(finding), finding["suggestion"]
    if span == error.span and find_quotation(article.trusted_body, error.judgment.suggestion):
        suggestion = error.judgment.suggestion.strip()
    confirmed = Finding(kind, *span, *error.evidence, suggestion, mark=error.quote)
    return to_finding_row(confirmed, row["headline"], article.body) | {"reason": error.judgment.reason.strip()}


def _is_confirmed(finding: Row, confirmed: list[Row]) -> bool:
    return any((finding["kind"], finding["start"]) == (other["kind"], other["start"]) for other in confirmed)


def _find_protected_spans(context: LlmContext, headline: str, article: Article) -> list[Span]:
    """Return the spans that cannot be cleared: all if the text addresses a model, else the rules' certain findings."""
    if article.trusted_body != article.body or mask_instructions(headline) != headline:
        return [(0, len(headline))]
    rules = context._replace(models=context.models.rules_only)
    [row] = rules.audit_texts(article, [headline], CERTAIN_RISK)
    return [*map(_get_span, row["findings"]), *context.find_certain_spans(article, headline)]


def _find_accepted_spans(house: House, headline: str, article: Article) -> list[Span]:
    entries = (entry for entry in house.accepted if entry.id in (None, article.id) and not entry.is_dismissal)
    texts = {entry.text for entry in entries if entry.kind != STORY and entry.digest in (None, article.digest)}
    return [(start, start + len(text)) for text in texts if (start := headline.find(text)) >= 0]


def _get_span(finding: dict[str, Any]) -> Span:
    return finding["start"], finding["end"]


def _overlaps(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def _overlaps_any(span: Span, others: Sequence[Span]) -> bool:
    return any(_overlaps(span, other) for other in others)
