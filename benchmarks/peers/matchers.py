"""The best headline for every article, as a user would assemble it: matchers.py bm25s|sklearn IN.jsonl OUT.parquet

Both tokenize with fugashi on every core, in the same way as sklearn_pipeline.py.
"""

import json
import os
import sys
import unicodedata
from multiprocessing import Pool
from pathlib import Path

import fugashi
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

TAGGER = fugashi.Tagger()
CONTENT = {"名詞", "動詞", "形容詞", "形状詞"}
CORES = len(os.sched_getaffinity(0))


def tokenize(text: str) -> list[str]:
    nodes = TAGGER(unicodedata.normalize("NFKC", text))
    return [feature.orthBase or node.surface for node in nodes if (feature := node.feature).pos1 in CONTENT]


def match_with_bm25s(bodies: list[list[str]], headlines: list[list[str]]) -> np.ndarray:
    import bm25s

    index = bm25s.BM25(backend="numba")
    index.index(headlines, show_progress=False)
    queries = [list(dict.fromkeys(body)) for body in bodies]
    return index.retrieve(queries, k=1, n_threads=CORES, show_progress=False).documents[:, 0]


def match_with_sklearn(bodies: list[list[str]], headlines: list[list[str]]) -> np.ndarray:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sparse_dot_topn import sp_matmul_topn

    vectorizer = TfidfVectorizer(analyzer=list, sublinear_tf=True, dtype=np.float32)
    articles = vectorizer.fit_transform(bodies)
    best = sp_matmul_topn(articles, vectorizer.transform(headlines).T.tocsr(), top_n=1, n_threads=CORES)
    return np.asarray(best.argmax(axis=1)).ravel()


if __name__ == "__main__":
    peer, source, target = sys.argv[1:]
    with Path(source).open(encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    with Pool(CORES) as pool:
        tokens = [pool.map(tokenize, [row[field] for row in rows], chunksize=200) for field in ("body", "headline")]
    chosen = {"bm25s": match_with_bm25s, "sklearn": match_with_sklearn}[peer](*tokens)
    pq.write_table(
        pa.table({"id": [row["id"] for row in rows], "headline_id": [rows[n]["id"] for n in chosen]}), target
    )
