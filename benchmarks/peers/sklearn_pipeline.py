"""The pipeline a competent user would assemble on one machine: sklearn_pipeline.py IN.jsonl OUT.parquet

fugashi on every core, scikit-learn, sparse_dot_topn. It does less than the product: the
headline stage keeps 1,000 candidates, the body stage 300, then one tf-idf theme weight, a
30% summary and one cosine headline score.
"""

import json
import os
import re
import sys
import unicodedata
from multiprocessing import Pool
from pathlib import Path

import fugashi
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sparse_dot_topn import sp_matmul_topn

TAGGER = fugashi.Tagger()
CONTENT = {"名詞", "動詞", "形容詞", "形状詞"}
CORES = len(os.sched_getaffinity(0))


def tokenize(text):
    nodes = TAGGER(unicodedata.normalize("NFKC", text))
    return [f.orthBase or w.surface for w in nodes if (f := w.feature).pos1 in CONTENT]


def analyze(row):
    sentences = re.findall(r"[^。\n]+。?", row["body"])
    return sentences, [tokenize(s) for s in sentences], tokenize(row["headline"])


def summarize(i):
    candidates = near[i].indices
    similarity = bodies[candidates] @ bodies[i].toarray().ravel()
    theme = candidates[np.argsort(-similarity)[:300]]
    terms = counts[i].indices
    weight = dict(zip(terms, np.asarray(counts[theme].sum(0)).ravel()[terms] * tfidf.idf_[terms], strict=True))
    sentences, tokens, _ = docs[i]
    scores = [sum(weight[vocabulary[w]] for w in t) for t in tokens]
    chosen, room = [], 0.3 * sum(map(len, sentences))
    for j in np.argsort(scores)[::-1]:
        chosen.append(j)
        room -= len(sentences[j])
        if room <= 0:
            break
    return "".join(sentences[j] for j in sorted(chosen))


if __name__ == "__main__":
    with Path(sys.argv[1]).open(encoding="utf-8") as f:
        rows = [json.loads(line) for line in f]
    with Pool(CORES) as pool:
        docs = pool.map(analyze, rows, chunksize=200)
    vectorizer = CountVectorizer(analyzer=lambda t: t, dtype=np.float32)
    counts = vectorizer.fit_transform([w for s in d[1] for w in s] for d in docs)
    vocabulary = vectorizer.vocabulary_
    tfidf = TfidfTransformer().fit(counts)
    bodies = tfidf.transform(counts)
    headlines = tfidf.transform(vectorizer.transform(d[2] for d in docs))
    near = sp_matmul_topn(headlines, headlines.T.tocsr(), top_n=1000, n_threads=CORES)
    with Pool(CORES) as pool:
        summaries = pool.map(summarize, range(len(rows)), chunksize=200)
    fit = np.asarray(bodies.multiply(headlines).sum(1)).ravel()
    pq.write_table(pa.table({"id": [r["id"] for r in rows], "summary": summaries, "fit": fit}), sys.argv[2])
