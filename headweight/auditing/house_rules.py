"""Findings for a house file's style rules: the length limit, banned words and preferred spellings."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import accumulate

from headweight.auditing.finding import Finding, Span
from headweight.auditing.house import House
from headweight.text.normalize import normalize

_CLUSTER = re.compile(".[\u0300-\u036f\u3099\u309aﾞﾟ\ufe00-\ufe0f\U000e0100-\U000e01ef]*", re.DOTALL)


def find_rule_violations(headline: str, house: House) -> Iterator[Finding]:
    """Yield a finding for each rule of `house` that `headline` breaks. Width and case of letters are ignored."""
    rules = house.rules
    clusters = list(_CLUSTER.finditer(headline))
    if rules.max_length:
        widths = (rules.half_width if _is_half_width(cluster[0][0]) else 1 for cluster in clusters)
        lengths = zip(clusters, accumulate(widths), strict=True)
        if excess := next((cluster for cluster, length in lengths if length > rules.max_length), None):
            yield Finding("house_length", excess.start(), len(headline))
    if not (rules.banned or house.spellings):
        return
    texts = [text.lower() for text in normalize([cluster[0] for cluster in clusters])]
    spans = [cluster.span() for cluster, text in zip(clusters, texts, strict=True) for _ in text]
    line = "".join(texts)

    def find_spans(word: str) -> list[Span]:
        pattern = house.word_patterns[word]
        return [(spans[match.start()][0], spans[match.end() - 1][1]) for match in pattern.finditer(line)]

    for word in rules.banned:
        yield from (Finding("house_banned", *span) for span in find_spans(word))
    for word, preferred in house.spellings.items():
        # The preferred spelling may contain the other one, as コンピューター contains コンピュータ.
        exempt = [match.span() for match in re.finditer(re.escape(preferred), headline)]
        if house.word_patterns[word].pattern != house.word_patterns[preferred].pattern:
            exempt += find_spans(preferred)
        for start, end in find_spans(word):
            if not any(first <= start and end <= last for first, last in exempt):
                yield Finding("house_spelling", start, end, suggestion=preferred)


def _is_half_width(character: str) -> bool:
    return unicodedata.east_asian_width(character) in ("Na", "H")
