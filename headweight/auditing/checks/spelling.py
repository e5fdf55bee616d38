"""A name that the story's other headlines spell with other kanji: 斉藤 for 斎藤. The body may be wrong too."""

import re
from collections.abc import Iterator

from headweight.auditing.context import AuditContext
from headweight.auditing.finding import Check, Finding
from headweight.text.dictionary import lookup_word
from headweight.text.tagger import Kind

_KANJI = re.compile("[一-鿿々]{2,4}")


def find(context: AuditContext) -> Iterator[Finding]:
    for word in context.words:
        if word.kind not in (Kind.PLACE, Kind.NAME) or not _KANJI.fullmatch(word.text):
            continue
        story = context.get_story_headlines()
        if not story or any(word.text in line for line in story):
            continue
        follows = context.line[word.end : word.end + 1]
        precedes = context.line[max(word.start - 1, 0) : word.start]
        for other in _find_homophones(word.text, story):
            # A body that has both spellings means two people.
            same_spot = any(other + follows in line or precedes + other in line for line in story)
            if same_spot and not (other in context.body.text and word.text in context.body.text):
                body_span = next(iter(context.body.find_spans(other) or context.body.find_spans(word.text)), None)
                yield context.make_finding("spelling", (word.start, word.end), body_span, {}, other)
                break


def _find_homophones(name: str, story: list[str]) -> Iterator[str]:
    """Yield the names in the `story` headlines that have the length and a reading of `name`, and one of its kanji."""
    name_entries = lookup_word(name)
    for line in story:
        for start in range(len(line) - len(name) + 1) if not set(name).isdisjoint(line) else ():
            other = line[start : start + len(name)]
            if any(map(str.__eq__, name, other)):
                other_entries = lookup_word(other)
                if "固有名詞" in other_entries.classes and not name_entries.readings.isdisjoint(other_entries.readings):
                    yield other


CHECK = Check(
    "spelling",
    find,
    label={"ja": "他の記事と違う表記", "en": "Spelling"},
    message={
        "ja": "「{text}」は、同じ話題の他の記事と漢字が違います",
        "en": "the story's other articles spell this name otherwise: {text}",
    },
)
