"""Rising terms: those in significantly more of the new bodies than of the rest of the corpus."""

from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.arrays import Array, flatten_values
from headweight.corpus.schemas import TIME
from headweight.corpus.shard import UNDATED
from headweight.local.corpus import Corpus
from headweight.report.text import select_informative_terms
from headweight.scoring.hypergeometric import compute_tail_surprisal

_TERM_COUNT = 12
_LATEST_SHARE = 0.1
_MIN_LATEST_COUNT = 5
_MIN_SURPRISAL = -np.log(0.05)


class RisingTerm(NamedTuple):
    term: str
    new: int  # articles that have it
    rest: int


class RisingTerms(NamedTuple):
    terms: list[RisingTerm]
    new: int
    rest: int
    since: date | None = None


def find_rising_in_rows(corpus: Corpus, rows: Array) -> RisingTerms | None:
    """Compare these `rows` of the corpus's shard with its other rows. Returns None if either group is empty."""
    terms = _select_candidates(corpus.shard.labels["headline_terms"].take(rows))
    term_ids = corpus.frequencies.lookup_term_ids(terms["key"].to_numpy())
    new = _count_documents(corpus, rows)[term_ids]
    rest = corpus.frequencies.document_frequency[term_ids] - new
    return _rank_terms(terms, new, rest, len(rows), corpus.frequencies.documents - len(rows))


def find_rising_in_recent(corpus: Corpus) -> RisingTerms | None:
    """Compare the latest tenth of the dated articles, rounded up to whole days, with the others."""
    published = corpus.shard.published
    dated = published[published != UNDATED]
    latest = max(_MIN_LATEST_COUNT, int(len(dated) * _LATEST_SHARE))
    if len(dated) <= latest:
        return None
    midnight = pc.floor_temporal(pa.scalar(int(dated[-latest]), TIME), unit="day")
    start = midnight.value
    rising = find_rising_in_rows(corpus, np.flatnonzero(published >= start)) if dated[0] < start else None
    return rising and rising._replace(since=midnight.as_py().date())


def find_rising_in_drafts(corpus: Corpus, blocks: list[pa.RecordBatch]) -> RisingTerms | None:
    """Compare the drafts in `blocks` with the stored articles, except those that the drafts would replace."""
    terms = _select_candidates(pa.concat_arrays([block["headline_terms"] for block in blocks]))
    term_indices = np.concatenate(
        [pc.index_in(flatten_values(block["keys"]), terms["key"]).drop_null() for block in blocks]
    )
    replaced_rows = corpus.shard.find_rows(np.concatenate([block["id_key"] for block in blocks]))
    replaced_rows = replaced_rows[replaced_rows >= 0]
    others = corpus.frequencies.document_frequency - _count_documents(corpus, replaced_rows)
    new = np.bincount(term_indices, minlength=len(terms))
    rest = others[corpus.frequencies.lookup_term_ids(terms["key"].to_numpy())]
    return _rank_terms(terms, new, rest, sum(map(len, blocks)), corpus.frequencies.documents - len(replaced_rows))


def _select_candidates(headline_terms: pa.ListArray) -> pa.RecordBatch:
    """Return the distinct informative terms of the new headlines. Using headlines excludes bylines and boilerplate."""
    terms = pa.RecordBatch.from_struct_array(headline_terms.flatten())
    terms = terms.filter(select_informative_terms(terms["term"], terms["kind"].to_numpy()))
    return terms.take(np.unique(terms["key"].to_numpy(), return_index=True)[1])


def _count_documents(corpus: Corpus, rows: Array) -> Array:
    """Return, by term id, how many bodies among `rows` have the term."""
    starts, term, _ = corpus.shard.bodies.counts
    mask = np.zeros(len(starts) - 1, np.bool_)
    mask[rows] = True
    return np.bincount(term[np.repeat(mask, np.diff(starts))], minlength=corpus.frequencies.distinct_terms + 1)


def _rank_terms(terms: pa.RecordBatch, new: Array, rest: Array, new_count: int, others: int) -> RisingTerms | None:
    if not new_count or not others:
        return None
    counts = np.broadcast_arrays(new, new_count, new + rest, new_count + others)
    surprisal = compute_tail_surprisal(*(np.array(values, np.int64) for values in counts))
    significant = np.flatnonzero((new > 1) & (surprisal > _MIN_SURPRISAL))
    best = sorted(zip(-surprisal[significant], terms["term"].take(significant).to_pylist(), significant, strict=True))[
        :_TERM_COUNT
    ]
    return RisingTerms([RisingTerm(term, int(new[row]), int(rest[row])) for _, term, row in best], new_count, others)
