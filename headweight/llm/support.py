"""Compares the terms of a written text with those of the body: which are missing, which are out of their context."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from headweight.auditing.finding import Span
from headweight.text.folding import fold_word
from headweight.text.lexicon import Lexicon
from headweight.text.sentences import split_sentences
from headweight.text.tagger import Kind
from headweight.text.terms import find_terms

# Words that join clauses or report speech, and state no fact of their own.
_FUNCTION_WORD = re.compile(
    r"[ぁ-ん]{1,3}|[行受対向巡伴続含関際中間側氏計約分時人方者的出送求述語話果感][ぁ-ん]*"
    r"|以降|時点|一方|結果|現場|自身|同[書作社市県氏]|問題|説明"
)
_HIRAGANA = re.compile("[ぁ-ん]")
_KATAKANA = re.compile("[ァ-ヺ]")
_KANJI = re.compile("[一-鿿]")
_CONTEXT_TERMS = 3  # on each side of a name or number
_MARGIN_INSIDE_EVIDENCE = 0.9
_MARGIN_OUTSIDE_EVIDENCE = 0.1
_MAX_EVIDENCE_SENTENCES = 3


class Term(NamedTuple):
    text: str
    kind: int

    @property
    def category(self) -> str | None:
        """What could be written in its position by mistake: a number with its unit, another name, or nothing."""
        if self.kind == Kind.NUMBER:
            return "number:" + self.text.lstrip("0123456789.万億兆")
        return "name" if self.kind in (Kind.NAME, Kind.PLACE, Kind.UNKNOWN) else None


class BodyTerms:
    """The terms of each sentence of `body`."""

    def __init__(self, body: str, lexicon: Lexicon) -> None:
        self.text = body
        self._lexicon = lexicon
        self._folded = fold_word(body)
        self._spans = split_sentences(body)
        self._sentences = self._tokenize([body[start:end] for start, end in self._spans])
        self._vocabulary = {term.text for sentence in self._sentences for term in sentence}

    def tokenize_text(self, text: str) -> list[Term]:
        return self._tokenize([text])[0]

    def find_missing_term(self, terms: Sequence[Term], evidence: str) -> Term | None:
        """Return a content word that the body lacks. A common word passes if it is made of `evidence`'s characters."""
        for term in terms:
            folded = fold_word(term.text)
            if term.text in self._vocabulary or _FUNCTION_WORD.fullmatch(term.text):
                continue
            if term.kind == Kind.NUMBER:
                if not re.search(rf"(?<![\d.]){re.escape(folded)}", self._folded):
                    return term
            elif folded not in self._folded and folded not in evidence:
                letters = set(_HIRAGANA.sub("", folded))
                if term.kind == Kind.UNKNOWN or not (_KANJI.match(folded) and letters <= set(evidence)):
                    return term
        return None

    def find_misplaced_term(self, terms: Sequence[Term], evidence: str) -> Term | None:
        """Return a name or number whose neighbors in `terms` surround another name or number in the body.

        The other must fit clearly better if the term is in `evidence`, the folded supporting sentences.
        """
        for index, term in enumerate(terms):
            if term.category and term.text in self._vocabulary:
                scores = self._score_alternatives(terms, index)
                nearby = {other.text for other in terms[max(index - 1, 0) : index + 2]}
                best = max((score for text, score in scores.items() if text not in nearby), default=0)
                margin = _MARGIN_INSIDE_EVIDENCE if fold_word(term.text) in evidence else _MARGIN_OUTSIDE_EVIDENCE
                if best > scores.get(term.text, 0) + margin:
                    return term
        return None

    def find_distant_term(self, terms: Sequence[Term], evidence: Sequence[Span]) -> Term | None:
        """Return a name or number that the body has only after `evidence`, which so cannot refer back to it."""
        preceding = fold_word(self.text[: evidence[-1][1]])
        sentence_count = self._spans.index(evidence[-1]) + 1
        later = self._vocabulary - {term.text for sentence in self._sentences[:sentence_count] for term in sentence}
        for term in terms:
            folded = fold_word(term.text)
            is_specific = term.category or _KATAKANA.match(term.text) or f"「{folded}」" in self._folded
            if is_specific and term.text in later and folded not in preceding:
                return term
        return None

    def select_evidence(self, terms: Sequence[Term]) -> list[Span]:
        """Return the few sentences that cover the most of `terms`, in the body's order."""
        uncovered = {term.text for term in terms}
        selected: list[int] = []
        while len(selected) < _MAX_EVIDENCE_SENTENCES and self._sentences:
            covered = [uncovered.intersection(term.text for term in sentence) for sentence in self._sentences]
            best = max(range(len(covered)), key=lambda index: len(covered[index]))
            if len(covered[best]) < (3 if selected else 1):
                break
            selected.append(best)
            uncovered -= covered[best]
        return [self._spans[index] for index in sorted(selected)]

    def _score_alternatives(self, terms: Sequence[Term], index: int) -> dict[str, float]:
        """Return how well each of the body's terms of the same category matches the context of `terms[index]`."""
        scores: dict[str, float] = {}
        for sentence in self._sentences:
            for position, candidate in enumerate(sentence):
                if candidate.category == terms[index].category or candidate.text == terms[index].text:
                    score = _compare_contexts(terms[:index][::-1], sentence[:position][::-1])
                    score += _compare_contexts(terms[index + 1 :], sentence[position + 1 :])
                    scores[candidate.text] = max(score, scores.get(candidate.text, 0))
        return scores

    def _tokenize(self, texts: list[str]) -> list[list[Term]]:
        found = find_terms(texts, self._lexicon)
        sentences: list[list[Term]] = [[] for _ in texts]
        for term, kind, text in zip(found.term.tolist(), found.kind.tolist(), found.text.tolist(), strict=True):
            sentences[text].append(Term(found.vocabulary[term], kind))
        return sentences


def _compare_contexts(written: Sequence[Term], source: Sequence[Term]) -> float:
    """Return the similarity of two term sequences that lead away from a position. Nearer terms weigh more."""
    distances = {term.text: distance for distance, term in reversed(list(enumerate(source)))}
    return sum(
        1 / ((1 + distance) * (1 + 0.25 * abs(distances[term.text] - distance)))
        for distance, term in enumerate(written[:_CONTEXT_TERMS])
        if term.text in distances
    )
