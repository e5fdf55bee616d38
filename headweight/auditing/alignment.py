"""Aligns a span of the headline with spans of the body, by how many of the headline's other words are near each."""

import re
from collections.abc import Iterable
from heapq import nlargest
from math import log1p
from operator import attrgetter

from headweight.auditing.context import MAX_MATCHES, AuditContext, HeadlineTerm, Record, Span, memoize_per_context
from headweight.matching.hits import HINTED, SUBSTRING
from headweight.text.tagger import Kind
from headweight.text.vocabulary import get_listed_class, get_synonyms

_KATAKANA = re.compile("[ァ-ー]+")
_COMPOUND_BREAK = re.compile("[ぁ-ん、。]")
_MAX_COMPARED_SPANS = 16
# Added to the distance between two words: for each comma between them, and if the headline has them in reverse order.
_COMMA_DISTANCE, _REORDER_DISTANCE = 6, 4
_MEASURES = ("proximity", "coverage", "next_word", "previous_word", "shared_boundary", "earliness", "in_lead")
_get_measures = attrgetter(*_MEASURES)
_SUPPORT_FEATURES = tuple(f"support_{name}" for name in (*_MEASURES, "count"))
_CONFLICT_FEATURES = tuple(f"conflict_{name}" for name in (*_MEASURES, "count", "score", "repeats"))
_COMPARISON_FEATURES = ("same_sentence", "conflict_first", "conflict_wins", "margin", "coverage_gap", "adjacency_gap")
ALIGNMENT_FEATURES = " ".join(("absent", *_SUPPORT_FEATURES, *_CONFLICT_FEATURES, *_COMPARISON_FEATURES))


class Alignment(Record):
    """How well one span of the body corresponds to a span of the headline. Each measure is from 0 to 1."""

    span: Span
    score: float = 0.0
    proximity: float = 0.0  # the headline's neighboring words are near it
    coverage: float = 0.0  # its sentence has the rest of the headline
    next_word: float = 0.0  # the headline's next word is near it
    previous_word: float = 0.0
    shared_boundary: float = 0.0  # the characters around both spans are equal
    earliness: float = 0.0
    in_lead: bool = False

    @property
    def adjacency(self) -> float:
        return self.next_word + self.previous_word / 2 + self.proximity / 2


class Comparison(Record):
    """The best aligned of the spans that support a span of the headline, and of those that conflict with it."""

    support: Alignment
    conflict: Alignment
    features: dict[str, float]  # `ALIGNMENT_FEATURES`; those that are missing are 0

    @property
    def conflict_wins(self) -> bool:
        return self.conflict.score > self.support.score


_NO_ALIGNMENT = Alignment((0, 0))


@memoize_per_context
def get_word_spans(context: AuditContext) -> list[list[Span]]:
    """Return the spans in the body of each of `context.words`.

    A frequent word has its first `MAX_MATCHES`, and one more in each later sentence that has a less frequent word.
    """
    body = context.body
    word_spans = [find_word_spans(context, word) for word in context.words]
    for spans in [spans for spans in word_spans if len(spans) == MAX_MATCHES]:
        word, last = body.text[slice(*spans[0])], body.get_sentence_index(spans[-1][0])
        later = (
            start for others in word_spans if len(others) < MAX_MATCHES for start, _ in others if start > spans[-1][0]
        )
        for sentence in sorted(set(map(body.get_sentence_index, later)) - {last}):
            if (start := body.text.find(word, *body.get_sentence_span(sentence))) >= 0:
                spans.append((start, start + len(word)))
    return word_spans


def find_word_spans(context: AuditContext, word: HeadlineTerm) -> list[Span]:
    """Return the first `MAX_MATCHES` spans in the body of `word`, of a synonym, or of what it abbreviates."""
    body, text = context.body, context.body.text
    if word.kind == Kind.PREDICATE and word.text < "ァ":
        return []
    if word.kind == Kind.NUMBER:
        return [(start, end) for start, end in body.find_spans(word.text) if not text[start - 1 : start].isdigit()]
    spans = body.find_spans(word.text) if word.match_type >= SUBSTRING else []
    if spans and word.kind != Kind.PLACE:
        return spans
    if word.match_type == SUBSTRING:
        spans = [span for span in spans if not _is_in_other_country(text, span)]
    if synonyms := get_synonyms(word.text):
        present = [synonym for synonym in synonyms if not (spans and word.text in synonym) and synonym in text]
        spans = sorted([*spans, *(span for synonym in present for span in body.find_spans(synonym))])
    if not spans and word.match_type == HINTED and len(word.text) < 6:
        return _find_full_form(body.text, word.text)
    return spans[:MAX_MATCHES]


def _find_full_form(text: str, abbreviation: str) -> list[Span]:
    """Return the first span that has the characters of `abbreviation` in order, within one compound."""
    start = text.find(abbreviation[0])
    while start >= 0:
        end = start + 1
        for character in abbreviation[1:]:
            index = text.find(character, end, end + 5)
            if index < 0 or _COMPOUND_BREAK.search(text, end, index):
                break
            end = index + 1
        else:
            return [(start, end)]
        start = text.find(abbreviation[0], start + 1)
    return []


def _is_in_other_country(text: str, span: Span) -> bool:
    """Return whether `span` is the start of another country's name, as インド is of インドネシア."""
    word, longer = text[slice(*span)], _KATAKANA.match(text, span[0])
    if longer is None or len(longer[0]) <= len(word) + 2:
        return False
    return get_listed_class(longer[0]) == "country" and longer[0] not in get_synonyms(word)


@memoize_per_context
def _group_spans_by_sentence(context: AuditContext) -> dict[int, list[tuple[int, int, int]]]:
    """Return, by sentence, the index in `context.words`, the start and the end of each headline word in it."""
    by_sentence: dict[int, list[tuple[int, int, int]]] = {}
    get_sentence_index = context.body.get_sentence_index
    for word_index, spans in enumerate(get_word_spans(context)):
        for start, end in spans:
            by_sentence.setdefault(get_sentence_index(start), []).append((word_index, start, end))
    return by_sentence


def find_closest_sentence(context: AuditContext) -> Span | None:
    """Return an empty span at the start of the sentence that has most of the headline, or None if none has any."""
    by_sentence = _group_spans_by_sentence(context)

    def sum_rarities(sentence: int) -> float:
        return sum(context.words[index].rarity for index in {index for index, _, _ in by_sentence[sentence]})

    if not by_sentence:
        return None
    start = context.body.sentence_starts[max(sorted(by_sentence), key=sum_rarities)]
    return start, start


class Aligner:
    """Scores spans of the body against `span` of the headline. The headline's words in `ignored` do not count."""

    def __init__(self, context: AuditContext, span: Span, ignored: Span = (0, 0)) -> None:
        self._context = context
        self._by_sentence = _group_spans_by_sentence(context)
        self._start, self._end = start, end = span
        self._word_weights = weights = [0.0] * len(context.words)
        self._next = self._previous = -1
        rarity = 0.1
        line = context.line
        for index, (word, spans) in enumerate(zip(context.words, get_word_spans(context), strict=True)):
            if not spans or (word.start < end and word.end > start) or ignored[0] <= word.start < ignored[1]:
                continue
            between = line[word.end : start] if word.end <= start else line[end : word.start]
            in_other_clause = " " in between
            weights[index] = (0.3 + word.rarity) / (1 + len(between) / 2 + 3 * in_other_clause + ("、" in between))
            rarity += word.rarity
            if word.start < start and not in_other_clause and " " not in word.text:
                self._previous = index
            elif end <= word.start < end + 5 and not in_other_clause and self._next < 0:
                self._next = index
        self._total_weight = sum(weights) + 0.1
        self._total_rarity = rarity

    def find_best(self, body_spans: list[Span]) -> Alignment:
        """Return the best alignment among `body_spans`. Of many, only those near most headline words are scored."""
        candidates: Iterable[Span] = body_spans
        if len(body_spans) > _MAX_COMPARED_SPANS:
            candidates = nlargest(_MAX_COMPARED_SPANS, body_spans, key=self._count_words_in_sentence)
        best = _NO_ALIGNMENT
        for span in candidates:
            if (alignment := self._align(span)).score > best.score:
                best = alignment
        return best

    def _count_words_in_sentence(self, span: Span) -> int:
        return len(self._by_sentence.get(self._context.body.get_sentence_index(span[0]), ()))

    def _align(self, span: Span) -> Alignment:
        context, weights = self._context, self._word_weights
        text, words = context.body.text, context.words
        start, end = span
        sentence = context.body.get_sentence_index(start)
        distances: dict[int, int] = {}
        for index, word_start, word_end in self._by_sentence.get(sentence, ()):
            if not weights[index] or (word_start < end and word_end > start):
                continue
            if precedes := word_end <= start:
                distance = start - word_end + _COMMA_DISTANCE * text.count("、", word_end, start)
            else:
                distance = word_start - end + _COMMA_DISTANCE * text.count("、", end, word_start)
            if precedes != (words[index].start < self._start):
                distance += _REORDER_DISTANCE
            if index not in distances or distance < distances[index]:
                distances[index] = distance
        proximity = coverage = next_word = previous_word = 0.0
        for index, distance in distances.items():
            proximity += weights[index] / (1 + distance / 10)
            coverage += words[index].rarity
            if index == self._next:
                next_word = 3 / (3 + distance)
            elif index == self._previous:
                previous_word = 3 / (3 + distance)
        proximity /= self._total_weight
        coverage /= self._total_rarity
        boundary = self._score_shared_boundary(text, start, end)
        earliness = 100 / (100 + start)
        score = proximity + 0.3 * (coverage + next_word) + 0.2 * (boundary + previous_word) + 0.15 * earliness
        return Alignment(span, score, proximity, coverage, next_word, previous_word, boundary, earliness, not sentence)

    def _score_shared_boundary(self, text: str, start: int, end: int) -> float:
        """Return the share of the two characters on each side of the spans that are equal."""
        line = self._context.line
        shared = 0
        if start and self._start and text[start - 1] == line[self._start - 1] != "、":
            shared += 1 + (text[start - 2 : start] == line[self._start - 2 : self._start])
        if text[end : end + 1] == line[self._end : self._end + 1] != "、":
            shared += 1 + (text[end : end + 2] == line[self._end : self._end + 2])
        return shared / 4


def compare_alignments(
    context: AuditContext, span: Span, supporting: list[Span], conflicting: list[Span]
) -> Comparison:
    """Align `span` of the headline with the body's spans that support it, and with those that conflict with it."""
    body = context.body
    if not conflicting:
        return Comparison(_NO_ALIGNMENT, _NO_ALIGNMENT, {"absent": not supporting})
    aligner = Aligner(context, span)
    support, conflict = aligner.find_best(supporting), aligner.find_best(conflicting)
    repeats = min(body.text.count(body.text[slice(*conflict.span)]), MAX_MATCHES)
    values = (*_get_measures(conflict), log1p(len(conflicting)), conflict.score, log1p(repeats))
    features = dict(zip(_CONFLICT_FEATURES, values, strict=True), absent=not supporting)
    if supporting:
        first = min(supporting)[0]
        # Earliness is that of the first support, wherever the best aligned one is.
        values = (*_get_measures(support)[:-2], 100 / (100 + first), first < body.lead_end, log1p(len(supporting)))
        features.update(zip(_SUPPORT_FEATURES, values, strict=True))
        features |= {
            "same_sentence": body.get_sentence_index(support.span[0]) == body.get_sentence_index(conflict.span[0]),
            "conflict_first": min(conflicting)[0] < first,
            "conflict_wins": conflict.score > support.score,
            "margin": conflict.score - support.score,
            "coverage_gap": max(conflict.coverage - support.coverage, 0.0),
            "adjacency_gap": max(conflict.adjacency - support.adjacency, 0.0),
        }
    return Comparison(support, conflict, features)
