"""A name that the body has, but for something else: 新井が2千安打, where 金本 hit them and 新井 only comments."""

from collections.abc import Iterator

from headweight.auditing.alignment import ALIGNMENT_FEATURES, Aligner, compare_alignments
from headweight.auditing.context import AuditContext
from headweight.auditing.finding import SURE, Check, Finding
from headweight.auditing.names import SIMILARITY_FEATURES, compute_name_similarity, find_counterparts, get_names
from headweight.text.tagger import Kind

# A name that the body repeats more often, or has nearer to its neighbors in the headline, is not examined.
_MAX_MENTIONS, _MAX_PROXIMITY = 3, 0.3


def find(context: AuditContext) -> Iterator[Finding]:
    body = context.body
    for name in get_names(context):
        # The lead says what the article is about, so a name in it is seldom misplaced.
        if not name.body_spans or name.category == "given" or name.body_spans[0][0] < body.lead_end:
            continue
        word = name.word
        if len(name.body_spans) > _MAX_MENTIONS:
            continue
        support = Aligner(context, (word.start, word.end)).find_best(name.body_spans)
        if support.proximity >= _MAX_PROXIMITY or not (counterparts := find_counterparts(context, name)):
            continue
        comparison = compare_alignments(context, (word.start, word.end), name.body_spans, list(counterparts))
        span = comparison.conflict.span
        features = (
            comparison.features
            | compute_name_similarity(context, name, span, counterparts[span])
            | {
                f"category={name.category}": 1,
                "unknown_word": word.kind == Kind.UNKNOWN,
                "starts_headline": word.start < 2,
                "only_in_brackets": all(body.text[start - 1] == "(" for start, _ in name.body_spans),
                "quoted": word.quoted,
                "word_absent": word.text not in body.text,
                "rarity": word.rarity,
            }
        )
        is_aside = comparison.support.coverage < 0.15 and features["margin"] > 0.6
        features[SURE] = is_aside and features["same_suffix"] and comparison.conflict.in_lead
        yield context.make_finding("misplaced_name", (word.start, word.end), span, features)


CHECK = Check(
    "misplaced_name",
    find,
    label={"ja": "名前の取り違え", "en": "Misplaced name"},
    message={
        "ja": "「{text}」は、本文では別の事柄に出てくる名前です",
        "en": "in the body this name belongs to something else: {text}",
    },
    features=(
        f"{ALIGNMENT_FEATURES} {SIMILARITY_FEATURES} "
        "category= unknown_word starts_headline only_in_brackets quoted word_absent rarity"
    ),
)
