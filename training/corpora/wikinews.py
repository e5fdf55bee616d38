"""Prepare Japanese Wikinews from `raw/cleaned-data.tsv.gz` of jawikinews-headline-dataset.

The source is tokenized with spaces, and each body ends with a list of citations, `『title』。outlet、date。`.
The committed labels hold offsets into the prepared text, so a change to these patterns invalidates them.
"""

import csv
import gzip
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_MIN_BODY_LENGTH = 100
_MIN_REFERENCE_LENGTH = 10
_MIN_JAPANESE_CHARACTERS = 5
_SENTENCE = re.compile("[^。]*。")
_DATED_CITATION = re.compile(r"』。[^。]{0,50}\d{4}年")
_CITED_TITLE = re.compile("『(.+?)』。")
_DATE = re.compile(r"(\d{4})年(\d{1,2})月(\d{1,2})日")
# A pointer to a sister project, or a citation with a title in Latin letters.
_NOT_PROSE = re.compile('ウィキ.*あります|"[A-Za-z][^"]{15,}"')
_JAPANESE_CHARACTER = re.compile("[ぁ-んァ-ヶ一-龥]")


def read_wikinews(source_path: Path) -> Iterator[dict[str, Any]]:
    """Yield the usable articles of the gzipped TSV file at `source_path`, in file order."""
    with gzip.open(source_path, "rt", encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if article := prepare_article(int(row["id"]), row["headline"], row["article"]):
                yield article


def prepare_article(row_number: int, tokenized_headline: str, tokenized_text: str) -> dict[str, Any] | None:
    """Split one source row into its body and its citations.

    Returns:
        `id`, `headline`, `body`, `published` (the latest cited date), `split` and `references` (the cited Japanese
        headlines). None if the row has no dated citation, has a short body, or has its headline in its body.
    """
    headline, text = tokenized_headline.replace(" ", ""), tokenized_text.replace(" ", "")
    if not (first_citation := _DATED_CITATION.search(text)):
        return None
    body_end = text.rfind("。", 0, first_citation.start()) + 1
    body = "".join(sentence for sentence in _SENTENCE.findall(text[:body_end]) if not _NOT_PROSE.search(sentence))
    dates = [f"{year}-{int(month):02}-{int(day):02}" for year, month, day in _DATE.findall(text, body_end)]
    if not dates or len(body) < _MIN_BODY_LENGTH or headline in body:
        return None
    return {
        "id": f"wn{row_number:04}",
        "headline": headline,
        "body": body,
        "published": max(dates),
        "split": "test" if hashlib.sha1(str(row_number).encode()).digest()[0] % 2 else "train",
        "references": list(filter(_is_japanese_headline, _CITED_TITLE.findall(text, body_end))),
    }


def _is_japanese_headline(title: str) -> bool:
    return len(title) >= _MIN_REFERENCE_LENGTH and len(_JAPANESE_CHARACTER.findall(title)) >= _MIN_JAPANESE_CHARACTERS
