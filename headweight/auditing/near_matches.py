"""Pairs each headline word that the body lacks with the body's words that it may be a mistake for."""

import re
from collections.abc import Iterator

from headweight.auditing.alignment import get_word_spans
from headweight.auditing.context import AuditContext, Body, HeadlineTerm, Record, Span, memoize_per_context
from headweight.text.dictionary import lookup_word
from headweight.text.tagger import Kind
from headweight.text.vocabulary import get_kanji_by_initial, get_readings

PAIR_FEATURES = (
    "unknown_word conflict_unknown conflict_is_term person name predicate untokenized shared_characters "
    "characters_in_body rarity length in_story"
)
_KANJI = re.compile("[一-鿿々]+")
_KANJI_PAIR = re.compile("(?=([一-鿿]{2}))")
_AFFIXED = re.compile("[元前新初約計]|.[氏宅元前初]")
_KATAKANA_WORD = re.compile("[ァ-ヺー]{3,}")


class NearMatch(Record):
    """A span of the headline that the body lacks, and a text of the body that differs little from it."""

    span: Span
    text: str
    term: HeadlineTerm | None  # None if the span is not one term
    other: str
    is_homophone: bool


@memoize_per_context
def get_near_matches(context: AuditContext) -> list[NearMatch]:
    """Return the homophones of each absent word, and the words that are one edit away from it."""
    matches = []
    for span, term in _find_absent_words(context):
        text = context.line[slice(*span)]
        variants = set(_find_variants(context.body, text))
        homophones = set()
        if text >= "一":
            homophones = {*_find_homophones(context.body, text, term), *_find_homophones_in_compound(context, span)}
            homophones.update(other for other in variants if _has_homophone_kanji(text, other))
        matches += [
            NearMatch(span, text, term, other, other in homophones)
            for other in sorted(variants | homophones)
            if other not in context.line
        ]
    return matches


def compute_pair_features(context: AuditContext, match: NearMatch) -> dict[str, float]:
    """Return the `PAIR_FEATURES` of `match`."""
    text, other, term = match.text, match.other, match.term
    entries = lookup_word(other)
    return {
        "unknown_word": not lookup_word(text).readings,
        "conflict_unknown": not entries.readings,
        "conflict_is_term": other in _get_kanji_terms(context.body) or other in context.body.get_terms("names"),
        "person": "人名" in entries.classes,
        "name": term is not None and term.kind in (Kind.PLACE, Kind.NAME),
        "predicate": term is not None and term.kind == Kind.PREDICATE,
        "untokenized": term is None,
        "shared_characters": len(set(text) & set(other)) / len(set(text) | set(other)),
        "characters_in_body": sum(each in context.body.text for each in text if each not in other) / len(text),
        "rarity": term.rarity if term else 1.0,
        "length": min(len(text), 6) / 6,
        "in_story": any(text in line for line in context.get_story_headlines()),
    }


def _find_absent_words(context: AuditContext) -> Iterator[tuple[Span, HeadlineTerm | None]]:
    """Yield the words that the body lacks. A mistyped word often falls apart, so katakana runs and pairs count too."""
    line, text = context.line, context.body.text
    in_terms: set[int] = set()
    for term, spans in zip(context.words, get_word_spans(context), strict=True):
        if len(term.text) > 1 or term.kind == Kind.PREDICATE:
            in_terms.update(range(term.start, term.end))
            is_absent = not spans and term.kind != Kind.NUMBER and term.text >= "一" and term.text not in text
            # A misconverted verb has the ending of the right one.
            if is_absent and (len(term.text) > 1 or line[term.end : term.end + 3] in text):
                yield (term.start, term.end), term
    for run in _KATAKANA_WORD.finditer(line):
        if run[0] not in text:
            terms = [term for term in context.words if run.start() <= term.start < run.end()]
            absent = [term for term in terms if len(term.text) > 2 and term.text not in text]
            yield from (((term.start, term.end), term) for term in absent)
            if [term.text for term in absent] != [run[0]]:
                yield run.span(), None
    for pair in _KANJI_PAIR.finditer(line):
        start = pair.start()
        is_known = start in in_terms or start + 1 in in_terms or pair[1] in text or _AFFIXED.match(pair[1])
        if not (is_known or _is_abbreviation(pair[1], text)):
            yield (start, start + 2), None


def _is_abbreviation(pair: str, text: str) -> bool:
    """Return whether `text` has the two kanji a little apart in a compound, as 教育基本法 has the 基法 of 教基法."""
    start = text.find(pair[0])
    while start >= 0:
        if pair[1] in text[start + 2 : start + 4] and _KANJI.match(text, start + 1):
            return True
        start = text.find(pair[0], start + 1)
    return False


def _find_variants(body: Body, word: str) -> Iterator[str]:
    """Yield the body's texts that differ from `word` by one substitution, or in katakana by any one edit."""
    is_katakana = word < "一"
    script = _KATAKANA_WORD if is_katakana else _KANJI
    if len(word) < 2 or not script.fullmatch(word):
        return
    # One edit leaves one end of the word unchanged.
    size = max((len(word) - 1) // 2, 1)
    lengths = (len(word), len(word) + 1, len(word) - 1) if is_katakana else (len(word),)
    windows = [[(start, start + length) for length in lengths] for start, _ in body.find_spans(word[:size])]
    windows += [[(max(end - length, 0), end) for length in lengths] for _, end in body.find_spans(word[-size:])]
    for spans in windows:
        texts = (body.text[start:end] for start, end in spans)
        if variants := [text for text in texts if script.fullmatch(text) and _is_one_edit_away(word, text)]:
            yield max(variants, key=lambda text: (bool(lookup_word(text).readings), len(text)))


def _is_one_edit_away(word: str, other: str) -> bool:
    """Return whether an insertion, a deletion, a substitution or a transposition turns `word` into `other`."""
    if word in other or (other in word and word[-1] != word[-2]):
        return False
    index = next((i for i, (a, b) in enumerate(zip(word, other, strict=False)) if a != b), min(len(word), len(other)))
    rest, other_rest = word[index:], other[index:]
    is_transposed = len(word) > 2 and rest[1::-1] + rest[2:] == other_rest
    return is_transposed or other_rest[1:] in (rest, rest[1:]) or rest[1:] == other_rest


def _has_homophone_kanji(word: str, other: str) -> bool:
    """Return whether the kanji in which two equally long words differ share a reading."""
    return all(a == b or not get_readings(a).isdisjoint(get_readings(b)) for a, b in zip(word, other, strict=False))


def _find_homophones(body: Body, text: str, term: HeadlineTerm | None) -> list[str]:
    """Return the body's terms that sound like `text`. A verb is compared in base form, and returned as a stem."""
    base_form = term.base_form if term and term.kind == Kind.PREDICATE else text
    readings = get_readings(base_form)
    initials = [get_kanji_by_initial(kana) for kana in {reading[:1] for reading in readings}]
    terms = [other for kanji in initials for other in _get_kanji_terms(body) if other[0] in kanji]
    ending = base_form.removeprefix(text)
    homophones = (other for other in terms if not readings.isdisjoint(get_readings(other)))
    return [other.removesuffix(ending) for other in homophones if other.endswith(ending)]


@memoize_per_context
def _get_kanji_terms(body: Body) -> list[str]:
    return body.get_terms("kanji")


def _find_homophones_in_compound(context: AuditContext, span: Span) -> Iterator[str]:
    """Yield the homophones that the body has beside the same kanji, though in one term with it: 北挑戦 for 北朝鮮."""
    line, body = context.line, context.body
    start, end = span
    starts = [after for _, after in body.find_spans(line[start - 1])] if start and line[start - 1] >= "一" else []
    if line[end : end + 1] >= "一":
        starts += [before - (end - start) for before, _ in body.find_spans(line[end]) if before >= end - start]
    readings = get_readings(line[start:end])
    for other in {body.text[index : index + end - start] for index in starts} if end - start > 1 else ():
        if _KANJI.fullmatch(other) and not readings.isdisjoint(get_readings(other)):
            yield other
