"""Read the livedoor news corpus.

The committed labels hold offsets into this text, so it is read here and not by `headweight.readers`, which may change.
"""

import re
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_intdigest

_ARTICLE_FILE = re.compile(r"(?:^|/)([a-z-]+-\d+)\.txt$")


def read_livedoor(archive_path: Path) -> Iterator[dict[str, Any]]:
    """Yield `id`, `headline`, `body`, `published` and `split` for each article file in the archive.

    A file holds a URL, a timestamp and a title on one line each, and then the body. The split is the one that
    `headweight evaluate` assigns to a corpus without a `split` column.
    """
    with tarfile.open(archive_path) as archive:
        for member in archive:
            if (name := _ARTICLE_FILE.search(member.name)) and (file := archive.extractfile(member)):
                _, published, headline, body = file.read().decode().split("\n", 3)
                split = "test" if xxh3_64_intdigest(name[1].encode()) % 2 else "train"
                yield {"id": name[1], "headline": headline, "body": body, "published": published, "split": split}
