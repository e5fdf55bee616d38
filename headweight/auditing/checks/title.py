"""Another title or relation than the body gives: 知事 for 市長, 妹 for 妻. The words are in `text/words/titles.txt`."""

import re
from collections.abc import Iterator

from headweight.auditing.alignment import get_word_spans
from headweight.auditing.context import AuditContext
from headweight.auditing.contrasts import CONTRAST_FEATURES, find_contrasts, get_body_occurrences, get_comparisons
from headweight.auditing.finding import SURE, Check, Finding
from headweight.text.contrast_sets import load_contrast_index
from headweight.text.names import classify_name

_GIVEN_NAME = re.compile("[一-鿿々ァ-ー]{0,3}")


def find(context: AuditContext) -> Iterator[Finding]:
    yield from find_contrasts(context, "title", "titles")
    yield from _find_titles_of_other_fields(context)


def _find_titles_of_other_fields(context: AuditContext) -> Iterator[Finding]:
    """Yield each title that the body lacks, if it gives that person one of another set: 森川首相, 森川達也監督."""
    index, text = load_contrast_index(), context.body.text
    for comparison in get_comparisons(context):
        span = comparison.match.span
        if comparison.contrast_set.list_name != "titles" or comparison.supporting or comparison.match.word.text in text:
            continue
        for word, name_spans in zip(context.words, get_word_spans(context), strict=True):
            if word.end != span[0] or len(word.text) < 2 or classify_name(word.text) != "person":
                continue
            for _, end in name_spans[:1]:
                nearby = [each for each in get_body_occurrences(context.body) if end <= each[1] <= end + 3]
                sets = (each for each in index.get_sets(nearby) if each.list_name == "titles")
                titles = [match.span for each in sets for match in each.select_matches(text, nearby)]
                if titles and _GIVEN_NAME.fullmatch(text, end, (title := min(titles))[0]):
                    yield context.make_finding("title", span, title, {SURE: 1})


CHECK = Check(
    "title",
    find,
    label={"ja": "肩書き・続柄", "en": "Title"},
    message={"ja": "「{text}」は本文の肩書きや名称と違います", "en": "the body gives another title than {text}"},
    in_captions=lambda features: features.get(SURE) or features.get("conflict_previous_word", 0) >= 0.5,
    features=CONTRAST_FEATURES,
)
