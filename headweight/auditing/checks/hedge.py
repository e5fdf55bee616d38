"""A fact in the headline that the body leaves uncertain: 廃止 for 廃止を検討, or a dropped 疑い."""

import re
from collections.abc import Iterator

from headweight.auditing.alignment import ALIGNMENT_FEATURES, compare_alignments, get_word_spans
from headweight.auditing.context import AuditContext
from headweight.auditing.finding import SURE, Check, Finding
from headweight.text.modality import is_hedged, match_hedge, match_negation
from headweight.text.tagger import Kind

_ASSERTED = re.compile(
    "[をがにとで]?(?:(?P<firm>正式|決定|決ま|決め|断定|確定|確認|確実|判明|完了|成功|達成|合意|発動|実施|強行|済|開始)"
    "|(?P<past>され|した|して)|(?<=と)(?:発表|公表|認定)|[ぁ-ん]?(?: |、|$))"
)
_DIRECT_HEDGE = re.compile("(?:する|される|[のをも])?(?:検討|可能性|恐れ|おそれ)")
_FUTURE = re.compile("にも|あす|明日|来[週月年春夏]|めど|近く")
_SUSPECTED = re.compile("疑|逮捕|送検|起訴|被告|判決|捜査|手配|捜索|告[訴発]|か(?: |$)")


def find(context: AuditContext) -> Iterator[Finding]:
    line, text = context.line, context.body.text
    for word, spans in zip(context.words, get_word_spans(context), strict=True):
        if (
            word.kind > Kind.NOUN
            or not spans
            or len(word.text) < 2
            or not (asserted := _ASSERTED.match(line, word.end))
        ):
            continue
        # A lead that states it plainly decides the matter.
        if spans[0][0] < context.body.lead_end and not match_hedge(text, spans[0][1]):
            continue
        hedges = {span: hedge for span in spans if (hedge := match_hedge(text, span[1]))}
        if (
            not hedges
            or is_hedged(line, word.start)
            or _FUTURE.search(line, 0, word.start)
            or match_negation(line, word.end)
        ):
            continue
        plain = [span for span in spans if span not in hedges]
        comparison = compare_alignments(context, (word.start, word.end), plain, list(hedges))
        hedge = hedges[comparison.conflict.span]
        if hedge["alleged"] and _SUSPECTED.search(line):
            continue
        features = comparison.features | {
            f"hedge={hedge.lastgroup}": 1,
            "firm": bool(asserted["firm"]),
            "firm_word_absent": bool(asserted["firm"]) and asserted["firm"] not in text,
            "past": bool(asserted["past"]),
            "hedge_length": len(hedge[0]) / 10,
            "hedged_elsewhere": any(is_hedged(clause, 0) for clause in line.split()),
            "comma": asserted[0].endswith("、"),
            "headline_end": asserted.end() == len(line),
            "rarity": word.rarity,
        }
        is_direct = _DIRECT_HEDGE.fullmatch(hedge[0]) and not (
            plain or features["hedged_elsewhere"] or features["comma"]
        )
        features[SURE] = bool(is_direct) and comparison.conflict.in_lead and comparison.conflict.coverage > 0.7
        span = (word.start, asserted.end() if asserted["firm"] else word.end)
        yield context.make_finding("hedge", span, (comparison.conflict.span[0], hedge.end()), features)


CHECK = Check(
    "hedge",
    find,
    label={"ja": "言い切り", "en": "Overstated"},
    message={
        "ja": "「{text}」と言い切っていますが、本文では確定していません",
        "en": "stated as fact, but the body leaves it open: {text}",
    },
    features=(
        f"{ALIGNMENT_FEATURES} "
        "hedge= firm firm_word_absent past hedge_length hedged_elsewhere comma headline_end rarity"
    ),
)
