"""A corpus prepared for evaluation and fitting: tokenized, split, and without headlines leaking into bodies."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.arrays import Array, concat_batches
from headweight.base.errors import HeadweightError
from headweight.base.settings import Settings
from headweight.corpus.analyze import BLOCK_ARTICLES, hash_strings
from headweight.corpus.frequencies import Frequencies
from headweight.corpus.schemas import HEADLINE_TERMS
from headweight.corpus.shard import FieldCounts
from headweight.corpus.sparse_rows import compute_inverse_norms, take_rows
from headweight.evaluation.leaks import remove_leaks
from headweight.local.corpus import Corpus, build_corpus
from headweight.local.parallel import analyze_articles
from headweight.readers import ARTICLES
from headweight.text.lexicon import load_lexicon

MIN_TRAINING_ARTICLES = 200
# The corpus becomes one Arrow batch, whose offsets have 31 bits.
MAX_BODY_BYTES = 2e9


@dataclass(frozen=True)
class Dataset:
    """The analyzed articles as one batch. `articles` holds the same rows as they were read, with any extra columns."""

    articles: pa.Table
    analyzed: pa.RecordBatch
    train: Array
    has_declared_split: bool  # whether the split comes from the input's `split` column

    @property
    def test(self) -> Array:
        return ~self.train

    @cached_property
    def corpus(self) -> Corpus:
        return build_corpus(self.get_blocks())

    def exclude_from_corpus(self, rows: Array) -> Corpus:
        """Return the corpus as if it lacked `rows`.

        Rebuilding the shard is slow, so the rows stay in it, with no counts in the frequencies and a weight of 0.
        """
        full, shard = self.corpus.frequencies, self.corpus.shard
        excluded = shard.find_rows(self.analyzed["id_key"].to_numpy()[rows])
        _, term, count = take_rows(shard.bodies.counts, excluded)
        term_frequency = full.term_frequency - np.bincount(term, count, len(full.idf)).astype(np.int64)
        document_frequency = full.document_frequency - np.bincount(term, minlength=len(full.idf))
        documents = full.documents - len(rows)
        idf = np.log(documents / np.where(document_frequency > 0, document_frequency, documents))
        totals = np.array([documents, term_frequency.sum()])
        frequencies = Frequencies(full.keys, full.slots, term_frequency, document_frequency, idf, totals)
        is_included = ~np.isin(np.arange(len(shard.rank)), excluded)
        bodies, headlines = (
            FieldCounts(counts, compute_inverse_norms(counts, idf) * is_included)
            for counts, _ in (shard.bodies, shard.headlines)
        )
        return Corpus(frequencies, lambda: shard._replace(bodies=bodies, headlines=headlines))

    def get_blocks(self, rows: Array | None = None) -> list[pa.RecordBatch]:
        """Return the analyzed `rows`, or all rows, as at least one block."""
        is_all = rows is None or np.array_equal(rows, np.arange(len(self.analyzed)))
        selected = self.analyzed if is_all else self.analyzed.take(rows)
        return [selected.slice(start, BLOCK_ARTICLES) for start in range(0, max(len(selected), 1), BLOCK_ARTICLES)]

    def hash_training_split(self) -> str:
        """Return a SHA-256 over the ids, the content digests and the references of the training articles."""
        rows = self.articles.select(["id", "digest", "references"]).filter(self.train).to_pydict()
        return hashlib.sha256(json.dumps(rows).encode()).hexdigest()

    def select_rows(self, rows: Array) -> "Dataset":
        """Return a dataset of only `rows`, which is a corpus of its own."""
        return Dataset(self.articles.take(rows), self.analyzed.take(rows), self.train[rows], self.has_declared_split)


def build_dataset(articles: pa.Table, settings: Settings) -> Dataset:
    """Remove leaks from, tokenize and split `articles`, which has the schema `ARTICLES` and any extra columns.

    Rows are sorted by id, so that the order of the input changes no result.
    """
    if (size := articles["body"].nbytes) > MAX_BODY_BYTES:
        raise HeadweightError(
            f"the bodies total {size / 1e9:.1f} GB, over the limit of {MAX_BODY_BYTES / 1e9:g} GB: give a sample"
        )
    body = articles.schema.get_field_index("body")
    articles = articles.set_column(body, "body", remove_leaks(articles))
    articles = articles.filter(pc.not_equal(pc.utf8_trim_whitespace(articles["body"]), "")).sort_by("id")
    analyzed = concat_batches(
        analyze_articles(articles.select(ARTICLES.names), load_lexicon(settings.text), settings.workers)
    )
    return Dataset(articles.set_column(body, "body", analyzed["body"]), analyzed, *_assign_splits(articles))


def remove_headlines(block: pa.RecordBatch) -> pa.RecordBatch:
    """Return the analyzed `block` with null headlines and no headline terms."""
    no_terms = pa.array([[]] * len(block), HEADLINE_TERMS)
    for name, column in (("headline", pa.nulls(len(block), pa.string())), ("headline_terms", no_terms)):
        block = block.set_column(block.schema.get_field_index(name), name, column)
    return block


def sample_rows(rows: Array, max_count: int, seed: int) -> Array:
    """Return a sorted random sample of at most `max_count` of `rows`."""
    return np.sort(np.random.default_rng(seed).permutation(rows)[:max_count])


def _assign_splits(articles: pa.Table) -> tuple[Array, bool]:
    """Return the mask of training rows, and whether it comes from the `split` column or from a hash of the id."""
    if "split" in articles.column_names:
        names = [str(json.loads(name or "null")).strip().lower() for name in articles["split"].to_pylist()]
        if "test" in names:
            return np.array(names) != "test", True
    return hash_strings(articles["id"].to_pylist()) % 2 == 0, False
