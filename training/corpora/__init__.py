"""The two public corpora, read from their source files and verified against the text that the labels refer to."""

import hashlib
import json
from collections.abc import Callable, Iterable
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from headweight.base.errors import HeadweightError
from training.corpora.livedoor import read_livedoor
from training.corpora.wikinews import read_wikinews

Row = dict[str, Any]


class CorpusSource(NamedTuple):
    """Where a corpus comes from, and what it must contain."""

    title: str  # as the manual's tables spell it
    file_name: str  # in the data directory
    read: Callable[[Path], Iterable[Row]]
    sha256: str  # of `encode_json_lines(articles)`, in id order


CORPORA = {
    "wikinews": CorpusSource(
        "Wikinews",
        "wikinews-source.tsv.gz",
        read_wikinews,
        "25de96ffb547743807c720047cd59e71f4464a3dfdb98b5baa82027d5a8c2a99",
    ),
    "livedoor": CorpusSource(
        "livedoor", "livedoor.tar.gz", read_livedoor, "9238b310687b899cfdbed9a9484e99a52c6903321fc3924a434f8846bdf220b0"
    ),
}


@cache
def load_articles(corpus: str, data_directory: Path) -> dict[str, Row]:
    """Return the articles of `corpus`, a key of `CORPORA`, by id and in id order. Callers must not modify them.

    Raises:
        HeadweightError: The source file is missing from `data_directory`, or holds other text than expected.
    """
    source = CORPORA[corpus]
    path = data_directory / source.file_name
    if not path.is_file():
        raise HeadweightError(f"{path} does not exist; docs/training.md says where to get it")
    articles = sorted(source.read(path), key=itemgetter("id"))
    if (sha256 := hashlib.sha256(encode_json_lines(articles)).hexdigest()) != source.sha256:
        raise HeadweightError(
            f"{path} is not the release that the labels refer to: its {len(articles)} articles have SHA-256 {sha256},"
            f" expected {source.sha256}; docs/training.md says where to get it"
        )
    return {article["id"]: article for article in articles}


def encode_json_lines(rows: Iterable[Row]) -> bytes:
    """Serialize `rows` as UTF-8 JSON Lines."""
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
