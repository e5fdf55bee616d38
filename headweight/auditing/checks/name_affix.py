"""A name with one part wrong or missing: 若葉市 for 若葉町, 大阪市 for 東大阪市, 小野氏 for 小野寺氏."""

import re
from collections.abc import Iterator

from headweight.auditing.alignment import ALIGNMENT_FEATURES, compare_alignments
from headweight.auditing.context import AuditContext, Span
from headweight.auditing.finding import SURE, Check, Finding
from headweight.matching.hits import SUBSTRING
from headweight.text.dictionary import lookup_word
from headweight.text.names import NAME_SUFFIX
from headweight.text.tagger import Kind

# Suffixes of one family are mistaken for one another.
_FAMILIES = [
    "(?:[都道府県市区町村郡])(?![場民街道内心])",
    "大学|高校|中学校?|小学校?|短大|高専",
    "銀行|信用金庫|信金|信用組合|信組|証券|生命|損保",
    "電機|電器|電気|電力|電鉄|電子|電工|製[鋼鉄薬紙菓糖粉]|化学|化成|建設|重工|商事|物産|食品|航空|ガス",
    "駅|空港|港",
]
_FAMILY_PATTERNS = [re.compile(family) for family in _FAMILIES]
_SUFFIX = re.compile("(?:" + "|".join(f"({family})" for family in _FAMILIES) + ")")
_STEM = re.compile("[一-鿿ァ-ーa-z]{2}")
_DIRECTION = re.compile("[東西南北](?=[一-鿿ァ-ー]{2})")
_FULL_FORMS = {"信金": "信用金庫", "信組": "信用組合"}
_PREFIX = re.compile("(?:(?<![一-鿿])|(?<=[都道府県市郡]))[東西南北上下新]")
_STATION_INFIX = re.compile("(?:[町市村東西南北前口]|中央|本町|公園|温泉)駅")


def find(context: AuditContext) -> Iterator[Finding]:
    for span, others, features in (
        *_compare_suffixes(context),
        *_compare_directions(context),
        *_find_cut_names(context),
    ):
        comparison = compare_alignments(context, span, [], others)
        start, (other_start, other_end) = span[0], comparison.conflict.span
        # Both spans are extended back to the start of the name, as far as the two texts agree.
        while min(start, other_start) > 0 and context.line[start - 1] == context.body.text[other_start - 1] >= "ァ":
            start -= 1
            other_start -= 1
        yield context.make_finding("place", (start, span[1]), (other_start, other_end), comparison.features | features)


Conflict = tuple[Span, list[Span], dict[str, float]]  # a span of the headline, those of the body, and features


def _compare_suffixes(context: AuditContext) -> Iterator[Conflict]:
    """Yield the names whose stem the body has with another suffix, or with more before the suffix 駅."""
    line, text = context.line, context.body.text
    for suffix in _SUFFIX.finditer(line, 2):
        start = suffix.start() - 2
        stem = line[start : suffix.start()]
        if (
            stem + suffix[0][:2] in text
            or stem + _FULL_FORMS.get(suffix[0], suffix[0]) in text
            or not _STEM.match(stem)
        ):
            continue
        spans = context.body.find_spans(stem)
        if suffix[0] == "駅" and (cut := [(s, m.end()) for s, end in spans if (m := _STATION_INFIX.match(text, end))]):
            yield (start, suffix.end()), cut, {SURE: 1}
            continue
        family = _FAMILY_PATTERNS[(suffix.lastindex or 1) - 1]
        others = [(s, other.end()) for s, end in spans if (other := family.match(text, end))]
        in_noun = any(word.start < suffix.start() < word.end and word.kind == Kind.NOUN for word in context.words)
        if others and not (in_noun and len(suffix[0]) == 1 and suffix[0] not in "市町村"):
            is_municipal = suffix[0] in "市町村" and all(text[end - 1] in "市町村" for _, end in others)
            yield (
                (start, suffix.end()),
                others,
                {"administrative": suffix.lastindex == 1, "in_noun": in_noun, SURE: is_municipal},
            )


def _compare_directions(context: AuditContext) -> Iterator[Conflict]:
    """Yield the names that the body starts with another point of the compass."""
    for direction in _DIRECTION.finditer(context.line):
        start, end = direction.start(), direction.start() + 3
        if context.line[start:end] not in context.body.text:
            spans = context.body.find_spans(context.line[start + 1 : end])
            if others := [(s - 1, e) for s, e in spans if s and _DIRECTION.match(context.body.text, s - 1)]:
                yield (start, end), others, {"direction": 1}


def _find_cut_names(context: AuditContext) -> Iterator[Conflict]:
    """Yield the names with a suffix that the body has only as a part of one longer name."""
    line, body = context.line, context.body
    for word in context.words:
        if word.kind not in (Kind.PLACE, Kind.NAME) or not (suffix := NAME_SUFFIX.match(line, word.end)):
            continue
        spans = body.find_spans(line[word.start : suffix.end()])
        if (
            spans
            and suffix[0] in "市町村駅"
            and all(start and _PREFIX.match(body.text, start - 1) for start, _ in spans)
        ):
            if line[word.start - 1 : word.start] != body.text[spans[0][0] - 1]:
                yield (word.start, suffix.end()), [(start - 1, end) for start, end in spans], {SURE: 1}
        elif word.match_type == SUBSTRING and "姓" in lookup_word(word.text).classes and not spans:
            longer = (
                term for term in body.get_terms("names") if term[:-1] == word.text and "姓" in lookup_word(term).classes
            )
            if others := [span for term in longer for span in body.find_spans(term)]:
                yield (word.start, word.end), others, {SURE: 1}


CHECK = Check(
    "place",
    find,
    label={"ja": "市町村・組織名", "en": "Place"},
    message={"ja": "「{text}」は本文の名前と一部が違います", "en": "the body gives this name otherwise: {text}"},
    log_odds=1.5,
    in_captions=lambda features: True,
    features=(f"{ALIGNMENT_FEATURES} administrative in_noun direction"),
)
