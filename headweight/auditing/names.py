"""The names in a headline, and the body's names that could replace them."""

import re

from msgspec.structs import replace

from headweight.auditing.alignment import find_closest_sentence, find_word_spans, get_word_spans
from headweight.auditing.context import AuditContext, Body, HeadlineTerm, Record, Span, memoize_per_context
from headweight.matching.hits import EXACT, MISSING
from headweight.text.dictionary import lookup_word
from headweight.text.names import (
    COUNTRY_KANJI,
    LOCATION_CATEGORIES,
    classify_by_suffix,
    classify_name,
    simplify_katakana,
)
from headweight.text.tagger import Kind
from headweight.text.vocabulary import (
    get_listed_class,
    get_listed_words,
    get_subregions,
    get_synonyms,
    is_same_prefecture,
)

SIMILARITY_FEATURES = (
    "same_category same_suffix same_script shared_characters conflict_in_story conflict_opens_lead same_prefecture "
    "same_prefix conflict_is_location"
)
_NOT_NAME = re.compile(r"vol|utc|jst|明治|大正|昭和|平成|令和|[0-9a-z]|[ぁ-ん]+")
# Common nouns that can precede a title, as in 次期知事 and 周辺市.
_MODIFIERS = frozenset(("次期", "現職", "新人", "歴代", "周辺", "沿線", "近隣", "被災", "政令", "同一"))
_KANJI = re.compile("[一-鿿]")
_FOREIGN = re.compile("[ァ-ー]{3,}|[a-z]{2,}")
_CITED = re.compile("[^、。はがを]{0,8}?(?:によ(?:ると|れば)|が[伝報])|新聞|通信|スポーツ|[ァ-ー]*ニュース")
_MAX_BODY_NAMES = 40
_MAX_SENTENCE_LENGTH = 300


class Name(Record):
    """A name in the headline."""

    word: HeadlineTerm
    category: str  # see `classify_name`
    body_spans: list[Span]


@memoize_per_context
def get_names(context: AuditContext) -> list[Name]:
    """Return the headline's names. With `context.for_fit`, return only those that the body may lack."""
    names = []
    line, listed = context.line, get_listed_words()
    for index, word in enumerate(context.words):
        if word.labelled or not Kind.NOUN <= word.kind <= Kind.NAME:
            continue
        is_prefix = line[word.start : word.end + 1] in listed or line[word.start : word.end + 2] in listed
        if context.for_fit and word.match_type == EXACT and not is_prefix:
            continue
        spans = find_word_spans(context, word) if context.for_fit else get_word_spans(context)[index]
        if word.kind != Kind.NOUN:
            name: Name | None = Name(word, _classify_in_context(line, word.text, word.end), spans)
        else:
            name = _extend_listed_name(context, word) if is_prefix else None
            name = name or _classify_noun(line, word, spans)
        if name and not _NOT_NAME.fullmatch(word.text):
            names.append(name)
    return names


def _extend_listed_name(context: AuditContext, word: HeadlineTerm) -> Name | None:
    """Return the listed name that starts with `word`, where the tokenizer split one: 小学 and 館."""
    for end in (word.end + 2, word.end + 1):
        text = context.line[word.start : end]
        if end <= len(context.line) and len(text) > 2 and get_listed_class(text) in ("body", "municipality"):
            spans = [span for spelling in (text, *get_synonyms(text)) for span in context.body.find_spans(spelling)]
            extended = replace(word, text=text, end=end, match_type=word.match_type if spans else MISSING)
            return Name(extended, classify_name(text), sorted(spans))
    return None


def _classify_noun(line: str, word: HeadlineTerm, spans: list[Span]) -> Name | None:
    """Return `word` as a name if the tokenizer mistook a name for a common noun: 巨人, フェニックス."""
    text = word.text
    if len(text) == 1:
        is_country = text in COUNTRY_KANJI and not (word.start and _KANJI.match(line, word.start - 1))
        return Name(word, "country", spans) if is_country else None
    if not spans and "副詞可能" not in lookup_word(text).classes and text not in _MODIFIERS:
        if category := classify_by_suffix(line, word.end):
            return Name(word, category, spans)
        # The tokenizer may have taken the suffix into the word: 紅葉|谷町.
        has_suffix = text[-1] in "市町村" and text[-2] not in "都下門農漁山"
        if has_suffix and word.match_type == MISSING and word.start and _KANJI.match(line, word.start - 1):
            return Name(word, "municipality", spans)
    category = classify_name(text)
    is_name = category in ("country", "body") or (not spans and _FOREIGN.fullmatch(text))
    return Name(word, category, spans) if is_name else None


def _classify_in_context(text: str, word: str, end: int) -> str:
    category = classify_name(word)
    return category if category == "given" else classify_by_suffix(text, end) or category


def is_implied(context: AuditContext, name: Name) -> bool:
    """Return whether the body has a subregion of `name`, another transliteration, or a synonym of a longer name."""
    line, text, word = context.line, context.body.text, name.word
    if any(region in text for region in get_subregions(word.text)):
        return True
    is_foreign = _FOREIGN.fullmatch(word.text) and word.text not in text
    if is_foreign and simplify_katakana(word.text) in _get_simplified_text(context.body):
        return True
    # The tokenizer may have split a longer name wrongly: 崇|晴氏.
    if word.start > 1 and word.text[1:] in ("氏", "元", "前") and line[word.start - 2 : word.start + 1] in text:
        return True
    starts = [other.start for other in context.words if word.start - 8 <= other.start <= word.start]
    ends = [other.end + extra for other in context.words if word.end <= other.end <= word.end + 8 for extra in (0, 1)]
    longer_names = get_listed_words().intersection([line[start:end] for start in starts for end in ends])
    return any(synonym in text for longer in longer_names for synonym in get_synonyms(longer))


@memoize_per_context
def _get_simplified_text(body: Body) -> str:
    return simplify_katakana(body.text)


def find_counterparts(context: AuditContext, name: Name) -> dict[Span, str]:
    """Return the span and category of the body's names that the headline lacks and that resemble `name` in category."""
    text = context.body.text
    suffix = context.line[name.word.end : name.word.end + 1]
    is_location = name.category in LOCATION_CATEGORIES
    similar, same = {}, {}
    for category, spans in _get_unused_names(context):
        if (category == "given") == (name.category == "given"):
            is_alike = (category in LOCATION_CATEGORIES) == is_location or "person" in (category, name.category)
            for span in spans:
                has_suffix = text[span[1] : span[1] + 1] == suffix
                if is_alike or has_suffix:
                    similar[span] = category
                    if category == name.category or (has_suffix and suffix > "ァ"):
                        same[span] = category
    return dict(sorted((same or similar).items()))


def compute_name_similarity(context: AuditContext, name: Name, span: Span, category: str) -> dict[str, float]:
    """Return the `SIMILARITY_FEATURES` of `name` and its counterpart of `category` at `span` of the body."""
    text = context.body.text
    written, other = name.word.text, text[slice(*span)]
    other_suffixes = {text[end : end + 1] for _, end in context.body.find_spans(other)}
    suffixes = {context.line[name.word.end : name.word.end + 1], *(text[end : end + 1] for _, end in name.body_spans)}
    return {
        "same_category": category == name.category,
        "same_suffix": any(suffix >= "ァ" for suffix in other_suffixes & suffixes),
        "same_script": (written < "ぁ", written < "一") == (other < "ぁ", other < "一"),
        "shared_characters": len(set(written) & set(other)) / len(set(written) | set(other)),
        "conflict_in_story": any(other in line for line in context.get_story_headlines()),
        "conflict_opens_lead": span[0] < 60,
        "same_prefecture": is_same_prefecture(written, other),
        "same_prefix": written[:2] == other[:2],
        "conflict_is_location": category in LOCATION_CATEGORIES,
    }


@memoize_per_context
def _get_unused_names(context: AuditContext) -> list[tuple[str, list[Span]]]:
    """Return the category and spans of the body's names that the headline lacks.

    They are the body's first `_MAX_BODY_NAMES` names, and those of the sentence that is closest to the headline.
    """
    body = context.body
    names = _get_first_names(body)
    if len(names) == _MAX_BODY_NAMES and (closest := find_closest_sentence(context)):
        sentence = body.text[closest[0] : closest[0] + _MAX_SENTENCE_LENGTH].partition("。")[0]
        later = (term for term in body.get_terms("names")[_MAX_BODY_NAMES:] if len(term) > 1 and term in sentence)
        names = names + [_locate_name(body, term) for term in later]
    # What touches a name of the headline is the rest of that name, or of its address.
    used = {i for name in get_names(context) for start, end in name.body_spans for i in range(start - 1, end + 2)}
    return [
        (category, spans)
        for term, first, category, spans in names
        if term not in context.line and used.isdisjoint(first)
    ]


@memoize_per_context
def _get_first_names(body: Body) -> list[tuple[str, Span, str, list[Span]]]:
    terms = [term for term in body.get_terms("names") if len(term) > 1 and not _NOT_NAME.fullmatch(term)]
    return [_locate_name(body, term) for term in terms[:_MAX_BODY_NAMES]]


def _locate_name(body: Body, term: str) -> tuple[str, Span, str, list[Span]]:
    """Return `term`, its first span, its category, and its first three spans that do not cite a source."""
    spans = body.find_spans(term)[:3]
    first = spans[0] if spans else (0, 0)
    uncited = [span for span in spans if not _CITED.match(body.text, span[1])]
    return term, first, _classify_in_context(body.text, term, first[1]), uncited
