"""A negation that only one side has: 合意 for 合意に至らず, or the reverse."""

import re
from collections.abc import Iterator

from headweight.auditing.alignment import ALIGNMENT_FEATURES, compare_alignments, get_word_spans
from headweight.auditing.context import AuditContext
from headweight.auditing.finding import SURE, Check, Finding
from headweight.text.modality import has_later_negation, is_hedged, match_negation
from headweight.text.tagger import Kind

_CLAUSE_END = re.compile("[ぁ-ん]{0,2}(?: |$)")
_AFFIRMED = re.compile("[をがにも]?(?:決定|決行|成功|達成|実施|あり|許可|確認|果た|する|へ|認め|表明|継続|続行|付き)")


def find(context: AuditContext) -> Iterator[Finding]:
    line, text = context.line, context.body.text
    for word, spans in zip(context.words, get_word_spans(context), strict=True):
        if word.kind > Kind.NOUN or not spans or (word.kind == Kind.NOUN and len(word.text) < 2):
            continue
        in_headline = match_negation(line, word.end)
        if spans[0][0] < context.body.lead_end and bool(match_negation(text, spans[0][1])) == bool(in_headline):
            continue
        in_body = {span: match_negation(text, span[1]) for span in spans}
        conflicting = [span for span in spans if bool(in_body[span]) != bool(in_headline)]
        if not conflicting or line.endswith(("不", "未", "非", "無"), 0, word.start):
            continue
        supporting = [span for span in spans if span not in conflicting]
        comparison = compare_alignments(context, (word.start, word.end), supporting, conflicting)
        if not comparison.conflict_wins:
            continue
        start, end = comparison.conflict.span
        negation = in_headline or in_body[start, end]
        assert negation is not None
        following = line[word.end : word.end + 4]
        features = comparison.features | {
            "negated": bool(in_headline),
            "abandoned": bool(negation["abandoned"]),
            "negation_length": min(len(negation[0]), 10) / 10,
            "predicate": word.kind == Kind.PREDICATE,
            "clause_end": bool(_CLAUSE_END.match(following)),
            "affirmed": bool(_AFFIRMED.match(following)),
            "hedged": is_hedged(line, word.end),
            "later_negation": has_later_negation(text, end) if in_headline else has_later_negation(line, 0),
            "rarity": word.rarity,
        }
        is_plain = features["clause_end"] and not (in_headline or features["hedged"] or features["later_negation"])
        is_direct = not supporting and len(negation[0]) <= 6 and comparison.conflict.previous_word >= 0.5
        features[SURE] = is_plain and is_direct
        span, body_span = (
            ((word.start, negation.end()), (start, end))
            if in_headline
            else ((word.start, word.end), (start, negation.end()))
        )
        yield context.make_finding("negation", span, body_span, features, suggest=False)


CHECK = Check(
    "negation",
    find,
    label={"ja": "否定の有無", "en": "Negation"},
    message={
        "ja": "「{text}」は本文と肯定・否定が逆です",
        "en": "the body and the headline disagree on whether this is so: {text}",
    },
    features=(
        f"{ALIGNMENT_FEATURES} "
        "negated abandoned negation_length predicate clause_end affirmed hedged later_negation rarity"
    ),
)
