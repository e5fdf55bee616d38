"""The committed, model-written labels. Each directory here is one label set; docs/training.md lists their fields.

Every label has an `id`, a `corpus` and a `split`. A label of a public corpus is stored packed (see `packing`). A label
of any other `corpus` is fictional, and is stored with its own `body`.
"""

import gzip
import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from headweight.base.errors import HeadweightError
from training.corpora import CORPORA, Row, encode_json_lines, load_articles
from training.labels.packing import join_text, pack_value, unpack_value

LABEL_DIRECTORY = Path(__file__).parent
_REQUIRED_FIELDS = ("id", "corpus", "split")


def load_labels(label_set: str, data_directory: Path) -> list[Row]:
    """Return every label of `label_set`, with its corpus text restored from the corpora in `data_directory`.

    Each has a `body`: the text that its offsets refer to, which may be the article's body without its link lists.
    """
    labels = []
    for label in read_packed_labels(label_set):
        if label["corpus"] in CORPORA:
            article = load_articles(label["corpus"], data_directory)[label["id"]]
            label = {"body": article["body"]} | unpack_value(label, join_text(article))
        labels.append(label)
    return labels


def save_labels(labels: Iterable[Row], label_set: str, part: str, data_directory: Path) -> None:
    """Pack `labels` and write them to the file `part` of `label_set`, replacing that file.

    Raises:
        HeadweightError: A label lacks a required field, or names an article that its corpus lacks.
    """
    packed = [_pack_label(label, number, data_directory) for number, label in enumerate(labels, 1)]
    path = LABEL_DIRECTORY / label_set / f"{part}.jsonl.gz"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(encode_json_lines(packed), mtime=0))


def read_packed_labels(label_set: str) -> list[Row]:
    """Return the labels of `label_set` as stored, which needs no corpus."""
    return [json.loads(line) for line in _read_bytes(label_set).splitlines()]


def hash_labels(label_set: str) -> str:
    """Return the SHA-256 of the uncompressed files of `label_set`."""
    return hashlib.sha256(_read_bytes(label_set)).hexdigest()


def _read_bytes(label_set: str) -> bytes:
    if not (paths := sorted((LABEL_DIRECTORY / label_set).glob("*.jsonl.gz"))):
        raise HeadweightError(f"there is no label set {label_set!r} in {LABEL_DIRECTORY}")
    return b"".join(gzip.decompress(path.read_bytes()) for path in paths)


def _pack_label(label: Row, number: int, data_directory: Path) -> Row:
    is_public = label.get("corpus") in CORPORA
    if missing := [field for field in (*_REQUIRED_FIELDS, *(() if is_public else ["body"])) if field not in label]:
        raise HeadweightError(f"label {number} lacks the field {missing[0]!r}")
    if not is_public:
        return label
    if not (article := load_articles(label["corpus"], data_directory).get(label["id"])):
        raise HeadweightError(f"label {number}: the corpus {label['corpus']} has no article {label['id']!r}")
    fields = {key: value for key, value in label.items() if (key, value) != ("body", article["body"])}
    return pack_value(fields, join_text(article))  # type: ignore[no-any-return]
