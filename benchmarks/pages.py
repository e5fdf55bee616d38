"""Compares the page reader with trafilatura, which must be installed: python benchmarks/pages.py PAGES ARTICLES

PAGES is a directory with one subdirectory for each site. A page's file name is the id of its article in ARTICLES.
"""

import argparse
import time
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import mean

import trafilatura

from headweight.base.errors import HeadweightError
from headweight.base.settings import InputSettings
from headweight.readers import load_articles, read_records

SETTINGS = InputSettings(max_reject_share=1)


def extract_with_headweight(path):
    try:
        (row,) = next(read_records([str(path)], SETTINGS)).to_pylist()
    except HeadweightError:
        return None, None, None
    return row["headline"], row["body"], row["published"] and f"{row['published']:%F}"


def extract_with_trafilatura(path):
    found = trafilatura.bare_extraction(path.read_text(encoding="utf-8"), include_comments=False, with_metadata=True)
    return (found.title, found.text, found.date) if found else (None, None, None)


def score_page(extract, path, article):
    """Return the body's precision and recall of character bigrams, and whether the headline and date are exact."""
    started = time.process_time()
    headline, body, date = extract(path)
    milliseconds = 1000 * (time.process_time() - started)
    found, expected = (Counter(pairwise("".join((text or "").split()))) for text in (body, article["body"]))
    shared_count = (found & expected).total()
    return {
        "precision": shared_count / max(found.total(), 1),
        "recall": shared_count / expected.total(),
        "exact body": found == expected,
        "headline": headline == article["headline"],
        "date": date == f"{article['published']:%F}",
        "ms": milliseconds,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path)
    parser.add_argument("articles")
    arguments = parser.parse_args()
    loaded = load_articles(read_records([arguments.articles], SETTINGS), SETTINGS)
    articles = {article["id"]: article for article in loaded.articles.to_pylist()}
    paths = [path for path in sorted(arguments.pages.glob("*/*.html")) if path.stem in articles and path.stat().st_size]
    for name, extract in (("headweight", extract_with_headweight), ("trafilatura", extract_with_trafilatura)):
        scores = defaultdict(list)
        for path in paths:
            scores[path.parent.name].append(score_page(extract, path, articles[path.stem]))
        scores["all"] = [score for site in scores.values() for score in site]
        for site, rows in scores.items():
            print(name, site, *(f"{key} {mean(row[key] for row in rows):.3f}" for key in rows[0]), sep="\t")


if __name__ == "__main__":
    main()
