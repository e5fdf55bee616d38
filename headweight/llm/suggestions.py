"""Headlines that the language model proposes, kept only if they pass the guard and the audit."""

from collections.abc import Callable

import pyarrow as pa

from headweight.base.settings import SuggestionSettings
from headweight.llm.context import Article, LlmContext, Row, select_articles
from headweight.llm.guard import check_written_texts, select_abbreviations
from headweight.llm.prompts import HeadlinesAnswer, Prompt, build_prompt
from headweight.llm.validation import decode_answer

SUGGESTIONS = pa.schema({"id": pa.string(), "rank": pa.int32(), "headline": pa.string(), "risk": pa.float64()})
# Audits a table of `id` and `headline` against the caller's corpus, and returns the audit's rows in the same order.
CandidateAuditor = Callable[[pa.Table], pa.Table]
_ATTEMPTS = 2
_EXTRA_CANDIDATES = 2  # requested beyond `top`, since some will fail


def suggest_headlines(
    context: LlmContext, articles: pa.Table, settings: SuggestionSettings, audit_candidates: CandidateAuditor
) -> pa.Table:
    """Return `SUGGESTIONS`: up to `settings.top` headlines for each article, in the model's order of preference.

    An article whose proposals all fail is requested once more, with the reasons. If those fail too, it has no row.
    `articles` has `ARTICLE_COLUMNS`.
    """
    by_id = select_articles(articles, articles["id"].to_pylist())
    passed: dict[str, list[Row]] = {article_id: [] for article_id in by_id}
    rejected: dict[str, list[Row]] = {article_id: [] for article_id in by_id}
    pending = list(by_id.values())
    for _ in range(_ATTEMPTS):
        candidates = _request_candidates(context, pending, settings, rejected)
        for row in audit_candidates(pa.Table.from_pylist(candidates)).to_pylist() if candidates else ():
            if row["findings"]:
                rejected[row["id"]].append({"text": row["headline"], "problem": row["findings"][0]["reason"]})
            else:
                passed[row["id"]].append(row)
        pending = [article for article in pending if rejected[article.id] and not passed[article.id]]
    rows = [row | {"rank": rank} for kept in passed.values() for rank, row in enumerate(kept[: settings.top], 1)]
    return pa.Table.from_pylist(rows, SUGGESTIONS)


def _request_candidates(
    context: LlmContext, articles: list[Article], settings: SuggestionSettings, rejected: dict[str, list[Row]]
) -> list[Row]:
    """Return the `id` and `headline` of the proposals that pass the guard. The others are added to `rejected`."""
    count = settings.top + _EXTRA_CANDIDATES
    house = context.models.house
    max_characters = min(settings.chars, int(house.rules.max_length or settings.chars))

    def build_article_prompt(article: Article) -> Prompt:
        abbreviations = select_abbreviations(context, article)
        data = {"body": article.prompt_body, "abbreviations": abbreviations, "rejected": rejected[article.id]}
        spellings = {old: new for old, new in house.spellings.items() if old in article.trusted_body}
        rules = {"banned": house.rules.banned, "spellings": spellings, "max_characters": max_characters}
        return build_prompt(article.id, "headlines", data | rules | {"count": count})

    def check_answer(index: int, answer: str) -> list[Row] | None:
        article = articles[index]
        decoded = decode_answer(answer, HeadlinesAnswer)
        if not (texts := list(dict.fromkeys(text.strip() for text in decoded.headlines))[:count] if decoded else []):
            rejected[article.id].append({"problem": "headlinesの形式が違う"})
            return None
        checks = check_written_texts(context, article, texts, [settings.chars] * len(texts), is_headline=True)
        results = list(zip(texts, checks, strict=True))
        failures = ((text[: 2 * settings.chars], check.problem) for text, check in results if check.problem)
        rejected[article.id] += [{"text": text, "problem": problem} for text, problem in failures]
        return [{"id": article.id, "headline": text} for text, check in results if not check.problem] or None

    answers = context.client.request_answers("suggesting", list(map(build_article_prompt, articles)), check_answer)
    return [candidate for candidates in answers for candidate in candidates or ()]
