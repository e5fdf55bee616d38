"""A record or a first that the body ranks lower: 過去最多 for 2番目に多い, 初優勝 for 2度目の優勝."""

import re
from collections.abc import Iterator

from headweight.auditing.alignment import ALIGNMENT_FEATURES, compare_alignments
from headweight.auditing.context import AuditContext
from headweight.auditing.finding import SURE, Check, Finding

_LATER = "(?<![0-9])(?:[2-9二三四五]|[1-9][0-9])"
# For each claim: its words in a headline, the words that rank it lower, and the words that support it in a body.
_CLAIMS = [
    tuple(map(re.compile, patterns))
    for patterns in (
        (
            "最[多少高低大小悪長短速](?![裁限手]|[0-9]|で[0-9]|気温|震度)",
            f"{_LATER}番目|に次[ぐいぎ]",
            "最[多少高低大小悪長短速も]|もっとも|一番|いちばん|更新",
        ),
        (
            "初(?<![当最年月]初)(?![日戦回期動旬公代心夏冬雪詣])",
            f"{_LATER}(?:[度回例]目|年(?:ぶり|連続)|連覇)",
            "初|はじめて",
        ),
    )
]


def find(context: AuditContext) -> Iterator[Finding]:
    body = context.body
    for written, lower, supporting in _CLAIMS:
        if not (claim := written.search(context.line)) or lower.search(context.line):
            continue
        if spans := [match.span() for match in lower.finditer(body.text)]:
            support = [match.span() for match in supporting.finditer(body.text)]
            comparison = compare_alignments(context, claim.span(), support, spans)
            features = comparison.features | {"first": claim[0] == "初", "word_absent": claim[0] not in body.text}
            features[SURE] = comparison.conflict.in_lead and not support
            yield context.make_finding("rank", claim.span(), comparison.conflict.span, features, suggest=False)


CHECK = Check(
    "rank",
    find,
    label={"ja": "最多・初", "en": "Record"},
    message={
        "ja": "「{text}」とありますが、本文では2番目以降です",
        "en": "the body ranks this second or later: {text}",
    },
    features=(f"{ALIGNMENT_FEATURES} first word_absent"),
)
