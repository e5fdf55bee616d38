"""Fit the summary model, `summary.json`."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from math import log
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array, flatten_values, get_list_offsets, get_parent_indices
from headweight.base.errors import HeadweightError
from headweight.base.settings import NeighborSettings, Settings
from headweight.corpus.sentences import get_query_sentences
from headweight.evaluation.dataset import MIN_TRAINING_ARTICLES, Dataset, remove_headlines
from headweight.evaluation.summary_task import build_summary_task
from headweight.fitting.network import Layers, fit_network
from headweight.local.corpus import build_corpus
from headweight.retrieval.context import NeighborContext
from headweight.summaries.salience import SummaryModel
from headweight.summaries.term_features import compute_term_features
from headweight.text.lexicon import load_lexicon

MAX_ARTICLES = 4000
_TERMS_PER_CORPUS = 800_000
_HIDDEN_UNITS = 12
# The corpus sizes of runs without a store, in which one article or a few are summarized.
_SMALL_CORPORA = (1,) * 40 + (3,) * 10 + (10,) * 5 + (100,)
# Chosen on folds of the training splits, and by reading summaries.
_SELECTION = {
    "sentence_overhead": 12.0,
    "overhead_without_headline": 35.0,
    "leaning_factor": 0.7,
    "fragment_factor": 0.3,
}
_ASSUMED_HEADLINE_FACTOR = 3


class TermExamples(NamedTuple):
    """The features of terms in bodies, and what each term would add to its article's ROUGE-1."""

    names: list[str]
    features: Array
    gains: Array


def fit_summary_model(datasets: Sequence[Dataset], settings: Settings, seed: int = 0) -> SummaryModel:
    """Fit the term values on the training splits of `datasets`, which count equally.

    Raises:
        HeadweightError: A training split has too few references, or none that shares a term with its body.
    """
    return fit_examples([build_training_examples(dataset, settings, seed) for dataset in datasets], seed)


def build_training_examples(dataset: Dataset, settings: Settings, seed: int = 0) -> TermExamples:
    """Sample terms from each training article: in the whole split and in a small corpus, with and without headlines."""
    split = dataset.select_rows(np.flatnonzero(dataset.train))
    task = build_summary_task(split, split.train, MAX_ARTICLES, load_lexicon(settings.text), seed, gold=False)
    if len(task.rows) < MIN_TRAINING_ARTICLES:
        raise HeadweightError(
            f"fitting summaries needs at least {MIN_TRAINING_ARTICLES} training articles with references,"
            f" or else with headlines, got {len(task.rows)}"
        )
    keys = task.block["keys"]
    gains = task.references.compute_term_gains(get_parent_indices(get_list_offsets(keys)), flatten_values(keys))
    if not gains.any():
        raise HeadweightError("cannot fit summaries: no reference or headline shares a term with its body")
    neighbors = settings.neighbors
    without_headlines = remove_headlines(task.block)
    contexts = [
        task.build_context(neighbors, headlines=False),
        task.dataset.corpus.build_neighbor_context(without_headlines, neighbors),
    ]
    contexts += _iter_small_corpus_contexts(without_headlines, neighbors)
    if task.shows_headlines:
        contexts += [task.build_context(neighbors, headlines=True), *_iter_small_corpus_contexts(task.block, neighbors)]
    tables = []
    for context in contexts:
        features = compute_term_features(context, get_query_sentences(context.queries))
        tables.append(np.array(list(features.values()), np.float32).T)
    table = np.concatenate(tables)
    sample = np.resize(np.random.default_rng(seed).permutation(len(table)), _TERMS_PER_CORPUS)
    return TermExamples(list(features), table[sample], gains[sample % len(gains)])


def fit_examples(
    examples: Sequence[TermExamples], seed: int = 0, excluded_features: Sequence[str] = ()
) -> SummaryModel:
    """Fit a model on the `examples` of each corpus, without `excluded_features`."""
    used = ~np.isin(examples[0].names, excluded_features)
    names = [name for name in examples[0].names if name not in excluded_features]
    features = np.concatenate([each.features[:, used] for each in examples])
    gains = np.concatenate([each.gains for each in examples])
    layers = fit_network(features, gains, _HIDDEN_UNITS, np.random.default_rng(seed))
    if "in_headline" in names and not features[:, names.index("in_headline")].any():
        layers = _add_headline_unit(layers, names)
    return SummaryModel(names, layers.hidden, layers.output, **_SELECTION)


def _iter_small_corpus_contexts(block: pa.RecordBatch, settings: NeighborSettings) -> Iterator[NeighborContext]:
    """Split `block` into corpora of the sizes `_SMALL_CORPORA`, and yield the context of each."""
    start = 0
    sizes = cycle(_SMALL_CORPORA)
    while start < len(block):
        group = block.slice(start, next(sizes))
        yield build_corpus([group]).build_neighbor_context(group, settings)
        start += len(group)


def _add_headline_unit(layers: Layers, names: list[str]) -> Layers:
    """Add a unit that multiplies the value of a headline term by a constant.

    If headlines are the references, they are hidden in training, so their effect cannot be fitted.
    """
    unit = [float(name == "in_headline") for name in names] + [0.0]
    *weights, bias = layers.output
    return Layers([*layers.hidden, unit], [*weights, round(log(_ASSUMED_HEADLINE_FACTOR), 4), bias])
