"""The clauses of a body that a headline is about: all that the model reads of it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from itertools import pairwise
from typing import NamedTuple

# The model's cost grows with this. It holds the evidence for nine slips in ten.
PREMISE_CHARACTERS = 200
_MAX_CLAUSES = 200
_CLAUSE = re.compile(".{10,70}?(?:、(?=.{6})|$)|.{1,70}")
_READING_OR_COMMA = re.compile(r"\([ぁ-ん・ =ー]{4,}\)|(?<=\d),(?=\d{3})")
_CONTENT = re.compile(r"[^\W_ぁ-ん]+")
_KANJI_OR_NUMBER = re.compile(r"[一-鿿]|\d+")
# What a piece of the headline is still worth once a chosen clause has it.
_REPEATED = 0.25


class Clause(NamedTuple):
    sentence: int
    text: str


def normalize_input(text: str) -> str:
    return _READING_OR_COMMA.sub("", " ".join(unicodedata.normalize("NFKC", text).split()))


def select_premise(headline: str, sentences: Sequence[str]) -> list[Clause]:
    """Return the clauses that add most of `headline` for their length, in the order of the body."""
    clauses = [
        Clause(number, text)
        for number, sentence in enumerate(sentences)
        for text in _CLAUSE.findall(normalize_input(sentence))
    ]
    ngrams = _extract_ngrams(normalize_input(headline))
    if len(clauses) > _MAX_CLAUSES:  # The selection is quadratic, so it gets the whole body's best clauses.
        counts = [sum(ngram in text for ngram in ngrams) for text in (clause.text.lower() for clause in clauses)]
        clauses = [clauses[index] for index in sorted(nlargest(_MAX_CLAUSES, range(len(clauses)), counts.__getitem__))]
    covered = [sorted(_extract_ngrams(clause.text) & ngrams) for clause in clauses]
    rarity = {
        ngram: count**-0.3
        for ngram, count in Counter(ngram for clause_ngrams in covered for ngram in clause_ngrams).items()
    }
    total_weight = sum(rarity.values())
    weights = {ngram: value / total_weight for ngram, value in rarity.items()}
    in_sentence: dict[int, dict[str, float]] = {}
    for clause, clause_ngrams in zip(clauses, covered, strict=True):
        in_sentence.setdefault(clause.sentence, {}).update({ngram: weights[ngram] for ngram in clause_ngrams})
    priors = {number: 0.5 * sum(found.values()) + 0.4 / (1 + number) for number, found in in_sentence.items()}
    chosen: set[int] = set()

    def compute_gain(index: int) -> float:
        sentence, text = clauses[index]
        joins = any(other in chosen and clauses[other].sentence == sentence for other in (index - 1, index + 1))
        return (4 * sum(map(weights.__getitem__, covered[index])) + priors[sentence] + 0.15 * joins) / (len(text) + 50)

    remaining_length = PREMISE_CHARACTERS
    while fitting := [
        n for n, clause in enumerate(clauses) if n not in chosen and len(clause.text) <= remaining_length
    ]:
        best = max(fitting, key=compute_gain)
        chosen.add(best)
        remaining_length -= len(clauses[best].text)
        for ngram in covered[best]:
            weights[ngram] *= _REPEATED
    return [clauses[index] for index in sorted(chosen)]


def _extract_ngrams(text: str) -> set[str]:
    """Return character bigrams, single kanji and whole numbers. Hiragana is mostly grammar."""
    pairs = {first + second for run in _CONTENT.findall(text.lower()) for first, second in pairwise(run)}
    return pairs.union(_KANJI_OR_NUMBER.findall(text))
