"""Digests and alerts that the language model rewrites from the extracted lines, each checked by the guard."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.settings import SummarySettings
from headweight.llm.context import Article, LlmContext, Row, replace_rows, select_articles
from headweight.llm.guard import check_written_texts
from headweight.llm.prompts import DigestAnswer, Prompt, build_prompt
from headweight.llm.validation import decode_answer
from headweight.summaries.compression.digests import get_line_chars

_ATTEMPTS = 2
_MIN_DRAFT_OVERLAP = 0.3  # of the character bigrams of a line or of its draft, whichever is shorter


@dataclass
class _Digest:
    """One article's lines, as they are being rewritten."""

    row: Row
    article: Article
    drafts: list[str]  # the text that each line is to be written from
    limits: list[int]  # each line's maximum length
    written: dict[int, Row] = field(default_factory=dict)  # the lines that passed, by index
    rejected: dict[int, Row] = field(default_factory=dict)  # the last failed attempt at each line

    @property
    def pending(self) -> list[int]:
        return [index for index in range(len(self.limits)) if index not in self.written]

    def build_prompt(self) -> Prompt:
        drafts = [
            {"text": self.drafts[index], "max_characters": self.limits[index]} | self.rejected.get(index, {})
            for index in self.pending
        ]
        return build_prompt(self.article.id, "digest", {"body": self.article.prompt_body, "drafts": drafts})

    def accept_answer(self, context: LlmContext, answer: str) -> bool | None:
        """Keep the answer's lines that pass the guard. Return `None` if it is malformed or none does."""
        pending = self.pending
        decoded = decode_answer(answer, DigestAnswer)
        if decoded is None or len(decoded.lines) != len(pending):
            self.rejected |= {index: {"problem": "linesの形式か行数が違う"} for index in pending}
            return None
        texts = [line.strip().removesuffix("。") for line in decoded.lines]
        checks = check_written_texts(context, self.article, texts, [self.limits[index] for index in pending])
        for index, text, check in zip(pending, texts, checks, strict=True):
            problem = check.problem or self._compare_with_draft(index, text)
            if problem:
                self.rejected[index] = {"rejected": text[: 2 * self.limits[index]], "problem": problem}
            else:
                self.written[index] = {"text": text, "spans": [{"start": s, "end": e} for s, e in check.evidence]}
        return self.pending != pending or None

    def _compare_with_draft(self, index: int, text: str) -> str | None:
        """Return a problem if `text` is not a rewrite of the extracted line `index`, or repeats another line."""
        draft = self.drafts[index]
        shared_count = sum(text[start : start + 2] in draft for start in range(len(text) - 1))
        if shared_count < _MIN_DRAFT_OVERLAP * min(len(draft), len(text)):
            return "draftsの行と内容が違う"
        return "ほかの行と同じ" if any(text == line["text"] for line in self.written.values()) else None

    def build_row(self) -> Row | None:
        if not self.written:
            return None
        lines = [self.written.get(index) or self.row["lines"][index] for index in range(len(self.drafts))]
        summary = "\n".join(line["text"] for line in lines)
        return self.row | {"summary": summary, "lines": lines, "source": "llm", "needs_review": True}


def rewrite_digests(context: LlmContext, rows: pa.Table, articles: pa.Table, settings: SummarySettings) -> pa.Table:
    """Return `rows` with their extracted lines rewritten by the language model.

    A line that fails the guard is requested once more. If it fails again, the extracted line stays.

    Args:
        context: The client and the audit's models.
        rows: The result of `summarize`. Rows that quote whole sentences are not sent.
        articles: `ARTICLE_COLUMNS` of these rows' articles.
        settings: The length limits that `rows` were computed with.
    """
    has_lines = pc.greater(pc.list_value_length(rows["lines"]), 0)
    indices = np.flatnonzero(pc.or_(has_lines, pc.equal(rows["summary"], "")))
    selected = rows.take(indices).to_pylist()
    by_id = select_articles(articles, [row["id"] for row in selected])
    digests = [_prepare_digest(row, by_id[row["id"]], settings) for row in selected]
    unfinished = [digest for digest in digests if digest.drafts]
    for _ in range(_ATTEMPTS):
        _request_lines(context, unfinished)
        unfinished = [digest for digest in unfinished if digest.pending and digest.rejected]
    return replace_rows(rows, indices, [digest.build_row() for digest in digests])


def _request_lines(context: LlmContext, digests: list[_Digest]) -> None:
    prompts = [digest.build_prompt() for digest in digests]
    context.client.request_answers(
        "writing", prompts, lambda index, answer: digests[index].accept_answer(context, answer)
    )


def _prepare_digest(row: Row, article: Article, settings: SummarySettings) -> _Digest:
    line_limit = get_line_chars(settings)
    if not any(line["spans"] for line in row["lines"]):
        # No sentence could be shortened enough, so one line is written from the best sentence.
        best = [article.trusted_body[each["start"] : each["end"]] for each in row["sentences"] if each["rank"] == 1]
        drafts = list(filter(str.strip, best))
        return _Digest(row, article, drafts, [line_limit] * len(drafts))
    drafts = [line["text"] for line in row["lines"]]
    # The lines share the unused characters, so that any mix of written and extracted lines fits `chars`.
    unused = (settings.chars - len(row["summary"])) // len(drafts) if settings.chars else line_limit
    return _Digest(row, article, drafts, [max(len(draft), min(len(draft) + unused, line_limit)) for draft in drafts])
