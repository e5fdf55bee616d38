"""A word that differs by one character from the body's: ベナトム for ベトナム, 材上 for 村上, 謝罪 for 謝意."""

from collections.abc import Iterator

from headweight.auditing.alignment import ALIGNMENT_FEATURES, compare_alignments
from headweight.auditing.context import AuditContext
from headweight.auditing.finding import Check, Finding
from headweight.auditing.near_matches import PAIR_FEATURES, NearMatch, compute_pair_features, get_near_matches
from headweight.text.dictionary import lookup_word
from headweight.text.names import simplify_katakana


def find(context: AuditContext) -> Iterator[Finding]:
    for match in get_near_matches(context):
        if match.is_homophone or not (spans := context.body.find_spans(match.other)):
            continue
        text, other = match.text, match.other
        # Many unrelated words share one kanji, so such a pair must have an adjacent character in common too.
        if len(text) == 2 and lookup_word(text).readings and not _has_same_neighbor(context, match):
            continue
        comparison = compare_alignments(context, match.span, [], spans)
        features = (
            comparison.features
            | compute_pair_features(context, match)
            | {
                "katakana": text < "一",
                "transposed": sorted(text) == sorted(other),
                "transliteration": simplify_katakana(text) == simplify_katakana(other),
                "same_lemma": not lookup_word(text).lemmas.isdisjoint(lookup_word(other).lemmas),
                "same_start": text[0] == other[0],
            }
        )
        yield context.make_finding("near_word", match.span, comparison.conflict.span, features)


def _has_same_neighbor(context: AuditContext, match: NearMatch) -> bool:
    start, end = match.span
    before, after = context.line[start - 1 : start], context.line[end : end + 1]
    text = context.body.text
    return bool((before and before + match.other in text) or (after and match.other + after in text))


CHECK = Check(
    "near_word",
    find,
    label={"ja": "一字違い", "en": "One character off"},
    message={"ja": "「{text}」は本文の語と一字違います", "en": "one character differs from the body's word: {text}"},
    in_captions=lambda features: features["unknown_word"],
    features=(f"{ALIGNMENT_FEATURES} {PAIR_FEATURES} katakana transposed transliteration same_lemma same_start"),
)
