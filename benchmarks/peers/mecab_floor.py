"""The physical floor: MeCab's own segmentation of every article on every core, nothing kept."""

import json
import os
import sys
from multiprocessing import Pool
from pathlib import Path

import fugashi

TAGGER = fugashi.Tagger("-Owakati")


def tokenize(line):
    row = json.loads(line)
    return len(TAGGER.parse(row["headline"])) + len(TAGGER.parse(row["body"]))


if __name__ == "__main__":
    with Path(sys.argv[1]).open(encoding="utf-8") as f, Pool(len(os.sched_getaffinity(0))) as pool:
        print(sum(pool.imap_unordered(tokenize, f, chunksize=500)))
