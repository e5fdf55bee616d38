"""The guard: decides whether the body supports a text that the language model wrote.

The prompts ask for the body's own words, so the guard can be much stricter than the audit of an editor's headline.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from headweight.auditing.finding import Span
from headweight.llm.context import Article, LlmContext
from headweight.llm.edits import find_changed_predicate, find_substitution, find_swapped_roles
from headweight.llm.support import BodyTerms
from headweight.llm.validation import is_plain_japanese
from headweight.text.folding import fold_word

MAX_RISK = 0.3
_MIN_LENGTH = 6


class GuardResult(NamedTuple):
    problem: str | None
    """Why the text fails, in Japanese for the next prompt; `None` if it passes."""
    evidence: list[Span]
    """The body's sentences that support it."""


def check_written_texts(
    context: LlmContext, article: Article, texts: Sequence[str], limits: Sequence[int], *, is_headline: bool = False
) -> list[GuardResult]:
    """Check the form, the words and the audit's risk of each text. `limits` are their maximum lengths."""
    body = BodyTerms(article.trusted_body, context.lexicon)
    house_words = [*(select_abbreviations(context, article) if is_headline else ())]
    house_words += [new for old, new in context.models.house.spellings.items() if old in article.trusted_body]
    results = [
        _check_text(body, text, limit, house_words, is_headline) for text, limit in zip(texts, limits, strict=True)
    ]
    passed = [index for index, result in enumerate(results) if not result.problem]
    rows = context.audit_texts(article, [texts[index] for index in passed], MAX_RISK) if passed else []
    for index, row in zip(passed, rows, strict=True):
        # The house file's length limit is for headlines. A dismissal is about the article's own headline.
        findings = [*row["findings"], *(row["dismissed"] or ())]
        if reasons := [finding["reason"] for finding in findings if is_headline or finding["kind"] != "house_length"]:
            results[index] = GuardResult(reasons[0], [])
    return results


def select_abbreviations(context: LlmContext, article: Article) -> dict[str, str | list[str]]:
    """Return the house file's abbreviations of the names in `article`."""
    body = fold_word(article.trusted_body)
    return {
        short: full
        for short, full in context.models.house.abbreviations.items()
        if any(fold_word(name) in body for name in ([full] if isinstance(full, str) else full))
    }


def _check_text(body: BodyTerms, text: str, limit: int, house_words: Collection[str], is_headline: bool) -> GuardResult:
    if len(text) > limit:
        return GuardResult(f"{len(text)}字あり、{limit}字を超えている", [])
    if len(text) < _MIN_LENGTH or not is_plain_japanese(text):
        return GuardResult("日本語の1行になっていない", [])
    terms = body.tokenize_text(text)
    if not (evidence := body.select_evidence(terms)):
        return GuardResult("本文に根拠がない", [])
    folded = fold_word(text)
    sentences = [fold_word(body.text[start:end]) for start, end in evidence]
    if missing := body.find_missing_term(terms, "".join([*sentences, *house_words])):
        return GuardResult(f"「{missing.text}」が本文にない", [])
    distant = None if is_headline else body.find_distant_term(terms, evidence)
    if misplaced := distant or body.find_misplaced_term(terms, "。".join(sentences)):
        return GuardResult(f"「{misplaced.text}」は、本文では別の事柄についての語", [])
    if predicate := find_changed_predicate(folded, sentences):
        return GuardResult(f"「{predicate}」は、本文と肯定・否定か時制が違う", [])
    if swapped := find_swapped_roles(folded, sentences):
        return GuardResult("「{}」と「{}」の関係が本文と逆".format(*swapped), [])
    if substitution := find_substitution(folded, sentences):
        return GuardResult("「{}」は、本文では「{}」".format(*substitution), [])
    return GuardResult(None, evidence)
