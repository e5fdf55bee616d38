"""A name that the body lacks: 大阪で地震, where the body says 仙台."""

import re
from collections.abc import Iterator

from headweight.auditing.alignment import ALIGNMENT_FEATURES, compare_alignments, find_closest_sentence
from headweight.auditing.context import AuditContext, Span
from headweight.auditing.finding import SURE, Check, Finding
from headweight.auditing.names import (
    SIMILARITY_FEATURES,
    Name,
    compute_name_similarity,
    find_counterparts,
    get_names,
    is_implied,
)
from headweight.matching.hits import HINTED, MISSING, SUBSTRING
from headweight.text.dictionary import lookup_word
from headweight.text.names import NAME_SUFFIX
from headweight.text.tagger import Kind
from headweight.text.vocabulary import get_subregions

_COMPOUND_CHARACTER = re.compile("[^\\Wぁ-ん]")


def find(context: AuditContext) -> Iterator[Finding]:
    line = context.line
    end = 0
    for name in get_names(context):
        word = name.word
        is_found = word.match_type > HINTED and not (word.match_type == SUBSTRING and name.category == "country")
        is_too_short = len(word.text) == 1 and name.category != "country"
        if name.body_spans or is_found or is_too_short or word.start < end or is_implied(context, name):
            continue
        start, end = _extend_name_span(context, name)
        suffix = NAME_SUFFIX.match(line, end)
        span = (start, suffix.end() if suffix else end)
        if word.kind <= Kind.UNKNOWN and name.category == "other" and not suffix:
            features = {"unknown_word": 1.0}
        else:
            is_alone = not _COMPOUND_CHARACTER.search(line[max(start - 1, 0) : start] + line[end : end + 1])
            features = {"name": 1, "certain_name": bool(suffix) or is_alone}
        if context.for_fit:
            yield context.make_finding("name", span, None, features)
            continue
        counterparts = find_counterparts(context, name)
        comparison = compare_alignments(context, (start, end), [], list(counterparts))
        features |= comparison.features | _compute_features(context, name, start, bool(suffix))
        if not counterparts:
            yield context.make_finding("name", span, find_closest_sentence(context), features)
            continue
        other = comparison.conflict.span
        features |= compute_name_similarity(context, name, other, counterparts[other])
        other_suffix = NAME_SUFFIX.match(context.body.text, other[1]) if suffix else None
        yield context.make_finding("name", span, (other[0], other_suffix.end() if other_suffix else other[1]), features)


def _extend_name_span(context: AuditContext, name: Name) -> Span:
    """Return the span of `name` with the adjacent missing words that are names too, or that lead up to a suffix."""
    start, end = name.word.start, name.word.end
    missing = [word for word in context.words if word.match_type == MISSING and Kind.NOUN <= word.kind <= Kind.NAME]
    for word in missing:
        is_next = word.start == end and not NAME_SUFFIX.match(context.line, end)
        if is_next and (word.kind != Kind.NOUN or NAME_SUFFIX.match(context.line, word.end)):
            end = word.end
    for word in reversed(missing):
        if word.end == start and name.word.kind == Kind.NOUN and name.category in ("municipality", "person"):
            start = word.start
    return start, end


def _compute_features(context: AuditContext, name: Name, start: int, has_suffix: bool) -> dict[str, float]:
    word, text = name.word, context.body.text
    return {
        f"category={name.category}": 1,
        "has_suffix": has_suffix,
        "quoted": word.quoted,
        "latin": word.text.isascii(),
        "common_word": "普通名詞" in lookup_word(word.text).classes and not has_suffix,
        SURE: name.category == "municipality" and (has_suffix or word.text[-1] in "市町村"),
        "japan": word.text in ("日本", "日"),
        "noun": word.kind == Kind.NOUN,
        "region": bool(get_subregions(word.text)) and name.category not in ("prefecture", "country"),
        "prefix_in_body": len(word.text) > 2 and word.text[:2] in text,
        "starts_clause": context.line[start - 1 : start] in ("", " ", "、", "・"),
        "other_names_missing": sum(not other.body_spans for other in get_names(context)) > 1,
        "nickname": name.category == "person" and "ァ" <= word.text < "一" and len(word.text) <= 4,
        "in_story": any(word.text in line for line in context.get_story_headlines()),
        "characters_in_body": (word.text >= "一") * sum(each in text for each in word.text) / len(word.text),
        "follows_found_name": any(other.word.end == start and other.body_spans for other in get_names(context)),
        "hinted": word.match_type == HINTED,
        "rarity": word.rarity,
    }


CHECK = Check(
    "name",
    find,
    label={"ja": "名前", "en": "Name"},
    message={"ja": "「{text}」は本文にない名前です", "en": "not in the body: {text}"},
    log_odds=1.0,
    unsupported=True,
    message_if_in_body={"ja": "「{text}」は本文の名前と合いません", "en": "does not agree with the body: {text}"},
    in_captions=lambda features: features.get("same_suffix") and features.get("category=person"),
    features=(
        f"{ALIGNMENT_FEATURES} {SIMILARITY_FEATURES} "
        "name certain_name category= has_suffix quoted latin common_word japan noun region prefix_in_body "
        "starts_clause other_names_missing nickname in_story characters_in_body follows_found_name hinted rarity "
        "unknown_word"
    ),
)
