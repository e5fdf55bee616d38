"""Reproduces the label set `dependencies`: GiNZA's bunsetsu and their heads, as offsets.

It is not a step of `make models`, because GiNZA takes 460 MB. Run it in an environment with `ginza` and `ja-ginza` 5.3:

    python -m training.labels DATA dependencies | python training/compression/label_dependencies.py > parses.jsonl

Each input row has a `body`, and `parses` with the offsets of a `sentence`. The output adds their `starts` and `heads`.
"""

import json
import re
import sys
import unicodedata
from importlib import import_module
from typing import Any

_PARENTHESES = re.compile("[（(][^（()）]*[)）]")


def parse_sentence(nlp: Any, text: str) -> dict[str, list[int]]:
    """Return the offset in `text` of each bunsetsu, and the index of its head. The root is its own head."""
    removed = {offset for match in _PARENTHESES.finditer(text) for offset in range(*match.span())}
    removed |= {i for i, character in enumerate(text) if character.isspace() and not (i and text[i - 1].isascii())}
    offsets = [offset for offset in range(len(text)) if offset not in removed]
    normalized = ((text[offset], unicodedata.normalize("NFKC", text[offset])) for offset in offsets)
    document = nlp.make_doc("".join(form if len(form) == 1 else character for character, form in normalized))
    for token in document:
        token.is_sent_start = token.i == 0
    spans = list(import_module("ginza").bunsetu_spans(nlp(document)))
    span_index = {token.i: index for index, span in enumerate(spans) for token in span}
    return {
        "starts": [offsets[span.start_char] for span in spans],
        "heads": [span_index.get(span.root.head.i, -1) for span in spans],
    }


def main() -> None:
    nlp = import_module("spacy").load("ja_ginza", exclude=["ner", "compound_splitter"])
    for label in map(json.loads, sys.stdin):
        for parse in label["parses"]:
            parse.update(parse_sentence(nlp, label["body"][slice(*parse["sentence"])]))
        sys.stdout.write(json.dumps(label, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
