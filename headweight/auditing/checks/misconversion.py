"""The right sound in the wrong kanji: 保証 for 補償, 広河 for 広川, 謝った for 誤った."""

from collections.abc import Iterator

from headweight.auditing.alignment import ALIGNMENT_FEATURES, compare_alignments
from headweight.auditing.context import AuditContext
from headweight.auditing.finding import SURE, Check, Finding
from headweight.auditing.near_matches import PAIR_FEATURES, compute_pair_features, get_near_matches
from headweight.text.dictionary import lookup_word


def find(context: AuditContext) -> Iterator[Finding]:
    for match in get_near_matches(context):
        if not match.is_homophone or not (spans := context.body.find_spans(match.other)):
            continue
        kanji, other_kanji = ({each for each in text if each >= "一"} for text in (match.text, match.other))
        if _is_partly_kana(match.text, kanji, other_kanji) or _is_partly_kana(match.other, other_kanji, kanji):
            continue
        ending = match.term.base_form.removeprefix(match.text) if match.term else ""
        written, stated = lookup_word(match.text + ending), lookup_word(match.other + ending)
        readings = written.readings & stated.readings
        comparison = compare_alignments(context, match.span, [], spans)
        features = (
            comparison.features
            | compute_pair_features(context, match)
            | {
                "same_reading": bool(readings),
                "reading_length": min(max(map(len, readings), default=0), 5) / 5,
                "both_common": "普通名詞" in written.classes and "普通名詞" in stated.classes and not readings,
                "same_lemma": not written.lemmas.isdisjoint(stated.lemmas) and "人名" not in written.classes,
                "same_kanji": kanji == other_kanji,
            }
        )
        is_other_word = features["same_reading"] and not features["same_lemma"]
        features[SURE] = is_other_word and (comparison.conflict.shared_boundary > 0 or max(map(len, readings)) >= 4)
        # Of related words such as 意思 and 意志, the body's is as likely to be wrong, unless it is repeated.
        is_ambiguous = kanji & other_kanji and "普通名詞" in written.classes and len(spans) == 1
        yield context.make_finding("misconversion", match.span, comparison.conflict.span, features, not is_ambiguous)


def _is_partly_kana(word: str, kanji: set[str], other_kanji: set[str]) -> bool:
    """Return whether `word` only writes some of the other word's kanji in kana, as 被ばく does 被曝."""
    return kanji < other_kanji and len(kanji) < len(word)


CHECK = Check(
    "misconversion",
    find,
    label={"ja": "誤変換", "en": "Misconversion"},
    message={
        "ja": "「{text}」は、本文では読みが同じ別の漢字です",
        "en": "the body writes this sound in other kanji: {text}",
    },
    in_captions=lambda features: True,
    features=(f"{ALIGNMENT_FEATURES} {PAIR_FEATURES} same_reading reading_length both_common same_lemma same_kanji"),
)
