"""Turns a candidate's phrases into the text of a line, and into spans of the body."""

from typing import Any

from headweight.summaries.compression.endings import rewrite_inner
from headweight.summaries.compression.phrases import Sentence
from headweight.summaries.compression.subtrees import Candidate


def render_line(sentence: Sentence, line: Candidate, sentence_start: int) -> dict[str, Any]:
    """Return an element of `LINES`. `sentence_start` is the offset of `sentence` in its body."""
    text = ""
    spans: list[dict[str, int]] = []
    for index in line.kept:
        phrase = sentence.phrases[index]
        rewrite = line.ending if index == line.tree.root else rewrite_inner(phrase)
        end = phrase.end - rewrite.trim
        text += sentence.text[phrase.start : end] + rewrite.suffix
        for offset in (sentence.offsets[phrase.start : end] + sentence_start).tolist():
            if spans and spans[-1]["end"] == offset:
                spans[-1]["end"] += 1
            else:
                spans.append({"start": offset, "end": offset + 1})
    return {"text": text, "spans": spans}
