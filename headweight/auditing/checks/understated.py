"""Something uncertain in the headline that the body reports as done: 解雇を検討 for 解雇した."""

import re
from collections.abc import Iterator

from headweight.auditing.alignment import ALIGNMENT_FEATURES, compare_alignments, get_word_spans
from headweight.auditing.context import AuditContext
from headweight.auditing.finding import SURE, Check, Finding
from headweight.text.modality import match_hedge, match_negation

_PENDING = re.compile(
    "[をのはがも]?(?:検討|未定)|[をの](?:計画|協議|調整|準備|模索)|(?P<possible>[のに]?(?:可能性|おそれ|恐れ|王手))"
    "|[をの]?(?P<weak>へ(?![^ ])|予定|方針|見通し)"
)
_BODY_HEDGE = re.compile("検討|計画|協議|調整|準備|模索|未定|方向|視野|目指|構想|可能性|おそれ|恐れ")
_DONE = re.compile("[^、。]{0,6}?(?:した|された|しました|されました|を決め|が決ま|始ま|始め)")


def find(context: AuditContext) -> Iterator[Finding]:
    text = context.body.text
    if not _PENDING.search(context.line):
        return
    for word, spans in zip(context.words, get_word_spans(context), strict=True):
        if not spans or len(word.text) < 2 or not (pending := _PENDING.match(context.line, word.end)):
            continue
        hedged = [span for span in spans if match_hedge(text, span[1]) or match_negation(text, span[1])]
        plain = [span for span in spans if span not in hedged]
        done = [span for span in plain if _DONE.match(text, span[1])]
        if not (done if pending["weak"] else plain):
            continue
        comparison = compare_alignments(context, (word.start, word.end), hedged, done or plain)
        features = comparison.features | {
            "weak": bool(pending["weak"]),
            "possible": bool(pending["possible"]),
            "done": bool(done),
            "no_hedge_in_body": not _BODY_HEDGE.search(text),
            "word_absent": not pending["weak"] and pending[0][-2:] not in text,
        }
        features[SURE] = bool(done) and features["no_hedge_in_body"] and not (hedged or pending["weak"])
        span = (word.start, pending.end())
        yield context.make_finding("understated", span, comparison.conflict.span, features, suggest=False)


CHECK = Check(
    "understated",
    find,
    label={"ja": "決定済み", "en": "Understated"},
    message={
        "ja": "「{text}」とありますが、本文ではすでに決まっています",
        "en": "the body reports this as settled: {text}",
    },
    features=(f"{ALIGNMENT_FEATURES} weak possible done no_hedge_in_body word_absent"),
)
