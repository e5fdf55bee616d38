"""Fit the matcher's coefficients: those of a pair's score, and those of the competition between articles."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from headweight.base.arrays import Array, compute_offsets, concat_batches, get_parent_indices
from headweight.base.settings import HeadlineSettings
from headweight.evaluation.dataset import Dataset, sample_rows
from headweight.fitting.regression import (
    MAX_ARTICLES,
    MIN_SCALE,
    SMALL_CORPUS_WEIGHT,
    make_coefficients,
    minimize_ridge,
)
from headweight.local.corpus import Corpus, build_corpus
from headweight.local.matching import build_candidate_shard, score_block_pairs
from headweight.matching.candidates import build_body_arrays
from headweight.matching.features import COMPETITION
from headweight.matching.model import HeadlineModel
from headweight.matching.pair_features import compute_pair_features
from headweight.matching.ranking import SHORTLIST, compute_competition_features, search_candidates
from headweight.matching.variants import load_variants

_SHORT_FILE_COUNT = 20


class CandidateLists(NamedTuple):
    """The candidate headlines of several articles, each list with at least one correct candidate."""

    starts: Array
    features: Array
    is_correct: Array
    weight: Array


def generate_match_lists(split: Dataset, seed: int) -> Iterator[CandidateLists]:
    """Yield candidate lists for the ways in which `match` is used.

    These are: all headlines with the whole corpus's frequencies; all headlines with a corpus of five articles; and
    short files of headlines with that corpus.
    """
    all_rows = np.arange(len(split.analyzed))
    rows = sample_rows(all_rows, MAX_ARTICLES, seed)
    yield build_candidate_lists(split, build_corpus(split.get_blocks()), rows, all_rows, 1.0)
    tiny_corpus = replace(build_corpus(split.get_blocks(sample_rows(all_rows, 5, seed))), is_stored=True)
    yield build_candidate_lists(split, tiny_corpus, rows, all_rows, SMALL_CORPUS_WEIGHT)
    for short in np.array_split(
        np.random.default_rng(seed).permutation(rows)[: _SHORT_FILE_COUNT * SHORTLIST], _SHORT_FILE_COUNT
    ):
        yield build_candidate_lists(split, tiny_corpus, short, short, SMALL_CORPUS_WEIGHT / _SHORT_FILE_COUNT)


def build_candidate_lists(
    split: Dataset, corpus: Corpus, rows: Array, candidates: Array, weight: float
) -> CandidateLists:
    """Shortlist the headlines of `candidates` for the articles in `rows`. The lists share `weight` equally."""
    shard = build_candidate_shard(corpus, split.get_blocks(candidates), HeadlineSettings())
    block = split.analyzed.take(rows)
    assert shard.headlines is not None
    bodies = build_body_arrays(corpus.build_queries(block), shard.vocabulary)
    pairs, _ = search_candidates(bodies, shard, SHORTLIST)
    features, _, _ = compute_pair_features(bodies, shard.headlines, load_variants(), *pairs, False)
    article = get_parent_indices(pairs.starts)
    is_correct = np.asarray(shard.labels["headline"])[pairs.row] == np.asarray(block["headline"])[article]
    return _select_answerable(article, features, is_correct, weight)


def fit_competition(model: HeadlineModel, splits: Sequence[Dataset], seed: int) -> HeadlineModel:
    """Return `model` with the coefficients by which articles compete for a headline.

    They are fitted on all articles, and on a third of them, where most headlines have no article that claims them.
    """
    samples = []
    settings = HeadlineSettings()
    for full_split in splits:
        split = full_split.select_rows(sample_rows(np.arange(len(full_split.analyzed)), 4 * MAX_ARTICLES, seed))
        corpus = build_corpus(split.get_blocks())
        size = len(split.analyzed)
        shard = build_candidate_shard(corpus, split.get_blocks(), settings)
        pairs = concat_batches(
            [score_block_pairs(corpus, shard, model, settings, block) for block in split.get_blocks()]
        )
        article = pairs["id"].dictionary_encode().indices.to_numpy()
        is_correct = np.asarray(pairs["headline"]) == np.asarray(split.analyzed["headline"])[article]
        for rows in (np.arange(size), sample_rows(np.arange(size), size // 3, seed)):
            kept = np.isin(article, rows)
            features = np.column_stack(
                [pairs["pair_score"].to_numpy()[kept], compute_competition_features(pairs.filter(kept))]
            )
            samples.append(_select_answerable(article[kept], features, is_correct[kept], 1.0))
    fitted = fit_softmax(samples, ("pair_score", *COMPETITION))
    competition = {name: round(fitted[name] / fitted["pair_score"], 4) for name in COMPETITION}
    return msgspec.structs.replace(model, competition=competition)


def fit_softmax(
    samples: Sequence[CandidateLists], names: Sequence[str], excluded_features: Sequence[str] = ()
) -> dict[str, float]:
    """Return the softmax coefficients, by `names`, that maximize the likelihood of the correct candidates."""
    starts = compute_offsets(np.concatenate([np.diff(sample.starts) for sample in samples]))
    features, is_correct, weight = (np.concatenate([sample[field] for sample in samples]) for field in (1, 2, 3))
    list_index = get_parent_indices(starts)
    weight = weight / weight.sum()
    features = (features - features[starts[list_index]]) * ~np.isin(names, excluded_features)
    scale = np.maximum(features.std(axis=0), MIN_SCALE)
    features = (features / scale).astype(np.float32)

    def compute_loss(values: Array) -> tuple[float, Array]:
        scores = (features @ values.astype(np.float32)).astype(np.float64)
        odds = np.exp(scores - np.maximum.reduceat(scores, starts[:-1])[list_index]) + 1e-30
        total = np.add.reduceat(odds, starts[:-1])
        hit = np.add.reduceat(odds * is_correct, starts[:-1])
        slope = weight[list_index] * odds * (1 / total[list_index] - is_correct / hit[list_index])
        return weight @ np.log(total / hit), slope.astype(np.float32) @ features

    return make_coefficients(names, minimize_ridge(compute_loss, np.ones(len(names))) / scale)


def _select_answerable(article: Array, features: Array, is_correct: Array, weight: float) -> CandidateLists:
    """Group candidates by `article`, and drop the lists that have no correct candidate."""
    kept = np.isin(article, article[is_correct])
    _, sizes = np.unique(article[kept], return_counts=True)
    return CandidateLists(
        compute_offsets(sizes), features[kept], is_correct[kept], np.full(len(sizes), weight / max(len(sizes), 1))
    )
