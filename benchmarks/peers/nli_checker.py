"""A multilingual entailment model as a headline checker.

    python benchmarks/peers/nli_checker.py ARTICLES.jsonl OUT.jsonl [--premise body|sentences]

Reads `id`, `headline` and `body`; writes `id` and the model's three log-probabilities. Needs torch, transformers and
sentencepiece, and downloads the model (MIT licence, 560 MB) from Hugging Face.
"""

import argparse
import json
import re
import sys
import time
from itertools import pairwise
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
BATCH = 8


def select_premise(headline: str, body: str) -> str:
    """The lead, and the other sentence that shares most character pairs with the headline."""
    lead, *rest = re.findall(r"[^。]+。?", body)
    pairs = set(pairwise(headline))
    return lead + max(rest, key=lambda s: len(pairs & set(pairwise(s))), default="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--premise", choices=["body", "sentences"], default="body")
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], default="float32")
    args = parser.parse_args()

    with args.articles.open(encoding="utf-8") as f:
        rows = [json.loads(line) for line in f]
    for row in rows:
        row["premise"] = row["body"] if args.premise == "body" else select_premise(row["headline"], row["body"])
    rows.sort(key=lambda row: len(row["premise"]))

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForSequenceClassification.from_pretrained(MODEL, dtype=getattr(torch, args.dtype)).eval()
    started = time.process_time()
    with args.output.open("w", encoding="utf-8") as out, torch.inference_mode():
        for first in range(0, len(rows), BATCH):
            batch = rows[first : first + BATCH]
            inputs = tokenizer(
                [row["premise"] for row in batch],
                [row["headline"] for row in batch],
                truncation="only_first",
                max_length=512,
                padding=True,
                return_tensors="pt",
            )
            for row, scores in zip(batch, model(**inputs).logits.float().log_softmax(-1).tolist(), strict=True):
                named = {model.config.id2label[i]: score for i, score in enumerate(scores)}
                out.write(json.dumps({"id": row["id"], **named}) + "\n")
    print(f"{(time.process_time() - started) / len(rows):.3f} CPU seconds a headline", file=sys.stderr)


if __name__ == "__main__":
    main()
