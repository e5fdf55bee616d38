"""A hiragana that is dropped, doubled or transposed: 親んで for 親しんで, 飛び込みみ, 許さなれい."""

import re
from collections.abc import Iterator

from headweight.auditing.context import AuditContext, Span
from headweight.auditing.finding import Check, Finding
from headweight.text.dictionary import lookup_word

_HIRAGANA_RUN = re.compile("[ぁ-ん]{2,}")
_PARTICLES = "がのはをにへとでも"


def find(context: AuditContext) -> Iterator[Finding]:
    line, text = context.line, context.body.text
    for run in _HIRAGANA_RUN.finditer(line):
        if line[max(run.start() - 1, 0) : run.end()] in text:
            continue
        for (start, end), corrected in (
            *_iter_omission_corrections(context, run),
            *_iter_keystroke_corrections(line, run),
        ):
            if (found := text.find(corrected)) >= 0 and line[start:end] not in text:
                # Nothing shows whether the headline or the body has transposed its kana.
                is_transposed = len(corrected) == end - start
                yield context.make_finding("typo", (start, end), (found, found + len(corrected)), {}, not is_transposed)
                break


def _iter_keystroke_corrections(line: str, run: re.Match[str]) -> Iterator[tuple[Span, str]]:
    """Yield each span around two kana of `run`, with the two exchanged, or with one removed if they are equal."""
    for index in range(run.start(), run.end() - 1):
        first, second = line[index], line[index + 1]
        start, end = max(index - 2, 0), min(index + 3, len(line))
        if first == second:
            # Without the character after it, a doubled kana may be a word's end and a particle: 子どもも.
            if first not in _PARTICLES + "い" and index > start and not lookup_word(line[index + 1 : end]).readings:
                yield (start, index + 2), line[start : index + 1]
            elif end > index + 2 and first in "がを":
                yield (start, end), line[start:index] + line[index + 1 : end]
        elif end - start == 5:
            yield (start, end), line[start:index] + second + first + line[index + 2 : end]


def _iter_omission_corrections(context: AuditContext, run: re.Match[str]) -> Iterator[tuple[Span, str]]:
    """Yield the kanji before `run` with its kana, if those make no word but do with one more kana from the body."""
    start = run.start() - 1
    kanji = context.line[start] if run.start() else ""
    if kanji < "一" or run[0][0] in _PARTICLES + "ら":
        return
    for index in range(min(len(run[0]) - 1, 2)):
        head, tail = kanji + run[0][:index], run[0][index : index + 2]
        for _, end in context.body.find_spans(head):
            kana = context.body.text[end : end + 1]
            if "ぁ" <= kana <= "ん" and context.body.text.startswith(tail, end + 1):
                is_written_word = any(lookup_word(head + tail[:size]).readings for size in (1, 2))
                if lookup_word(head + kana + tail[0]).readings and not is_written_word:
                    yield (start, start + len(head + tail)), head + kana + tail


CHECK = Check(
    "typo",
    find,
    label={"ja": "脱字・衍字", "en": "Typo"},
    message={
        "ja": "「{text}」は、かなの抜け・重複・入れ違いのようです",
        "en": "a kana is dropped, doubled or transposed: {text}",
    },
    log_odds=2.5,
    in_captions=lambda features: True,
)
