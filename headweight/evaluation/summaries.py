"""Measure sentence rankings as the second paper does, beside the default summary, lead and random."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import get_args

import msgspec
import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array
from headweight.base.errors import HeadweightError
from headweight.base.settings import NeighborSettings, View, Weighting
from headweight.evaluation.article_scores import ArticleScoreTable
from headweight.evaluation.bootstrap import Estimate, estimate_mean, estimate_paired_ratio
from headweight.evaluation.comparisons import Comparison, compare_summaries
from headweight.evaluation.ranking_scorer import RankingScorer
from headweight.evaluation.summary_task import SummaryTask
from headweight.evaluation.systems import UserSystems
from headweight.retrieval.context import NeighborContext
from headweight.summaries.salience import SummaryModel
from headweight.summaries.summarize import rank_by_weights, rank_with_model

RATIOS = {"10%": 0.1, "30%": 0.3, "50%": 0.5}
PUBLISHED_WEIGHTINGS = {
    f"{weighting} {view}": (weighting, view) for weighting in get_args(Weighting) for view in get_args(View)
}
BASELINE_METHODS = ("fitted", "lead", "random")
SWEPT_SIZES = (1, 3, 10, 30, 100, 300)
SWEPT_METHODS = ("fitted", "hgs common", "hgs distinct", "hgs mixed")
MIN_ARTICLES = 4

MEASURES: dict[str, Callable[[RankingScorer, Array, float], Array]] = {
    "sentence-f": lambda scorer, order, ratio: scorer.compute_sentence_f(scorer.count_kept_characters(order, ratio)),
    "rouge-1": lambda scorer, order, ratio: scorer.compute_rouge(scorer.count_kept_characters(order, ratio))[0],
    "rouge-1-reading-order": lambda scorer, order, ratio: scorer.compute_rouge(
        scorer.count_kept_characters(order, ratio, "reading")
    )[0],
    "rouge-2": lambda scorer, order, ratio: scorer.compute_rouge(scorer.count_kept_characters(order, ratio))[1],
}
# The measures for which every published weighting is scored.
MAIN_MEASURES = ("sentence-f", "rouge-1")


@dataclass(frozen=True)
class SummaryTable:
    """One measure for every method, at each of `RATIOS`."""

    measure: str
    headlines: bool  # whether the methods were given the headlines
    articles: int
    scores: dict[str, dict[str, Estimate]]  # by method, then length
    fitted_over_lead: dict[str, Estimate]  # by length; left out where lead scores 0


@dataclass(frozen=True)
class Sweep:
    """One measure at one length, by the size of `Ds`."""

    measure: str
    length: str
    scores: dict[str, dict[int, Estimate]]  # by method, then size of Ds


@dataclass(frozen=True)
class SummaryMetrics:
    """Every result of `evaluate_summaries`."""

    headline_is_reference: bool
    tables: list[SummaryTable]
    sweep: Sweep
    comparisons: list[Comparison]


def evaluate_summaries(
    task: SummaryTask, neighbors: NeighborSettings, model: SummaryModel, systems: UserSystems, seed: int = 0
) -> tuple[SummaryMetrics, pa.Table]:
    """Score the built-in methods and `systems` on `task`. Return the metrics, and the `ARTICLE_SCORES` behind them.

    Raises:
        HeadweightError: Fewer than `MIN_ARTICLES` articles have anything to score against.
    """
    context = task.build_context(neighbors, headlines=task.shows_headlines, smart=True, links=True)
    scorer = task.build_scorer(context)
    lead = np.arange(len(scorer.texts))
    has_score = {name: ~np.isnan(measure(scorer, lead, 1)) for name, measure in MEASURES.items()}
    has_score = {name: rows for name, rows in has_score.items() if rows.sum() >= MIN_ARTICLES}
    if not has_score:
        raise HeadweightError(
            f"evaluating summaries needs at least {MIN_ARTICLES} articles with `references` or `gold_sentences`,"
            " or, if none has either, with a headline"
        )
    contexts = {task.shows_headlines: context}
    if task.shows_headlines:
        contexts[False] = task.build_context(neighbors, headlines=False)
    tables = []
    score_table = ArticleScoreTable(task.block["id"])
    user_orders = {name: rank_by_weights(scorer.sentences, weights).order for name, weights in systems.weights.items()}
    for headlines, visible in contexts.items():
        get_order = cache(lambda method, visible=visible: rank_sentences(method, visible, scorer, model, seed))
        for measure, rows in has_score.items():
            methods = (
                (*BASELINE_METHODS, *PUBLISHED_WEIGHTINGS)
                if visible is context and measure in MAIN_MEASURES
                else BASELINE_METHODS
            )
            orders = {method: get_order(method) for method in methods} | user_orders
            values = {
                method: {length: MEASURES[measure](scorer, order, ratio) for length, ratio in RATIOS.items()}
                for method, order in orders.items()
            }
            tables.append(SummaryTable(measure, headlines, int(rows.sum()), *_estimate_scores(values, rows, seed)))
            for method, length in product(orders, RATIOS):
                score_table.add(measure, headlines, method, length, values[method][length])
    measure = tables[0].measure
    sweep = _sweep_neighbor_counts(task, neighbors, scorer, model, measure, has_score[measure], seed)
    comparisons = compare_summaries(task, context, scorer, model, systems.summaries, score_table, seed)
    return SummaryMetrics(task.headline_is_reference, tables, sweep, comparisons), score_table.to_arrow()


def rank_sentences(
    method: str, context: NeighborContext, scorer: RankingScorer, model: SummaryModel, seed: int = 0
) -> Array:
    """Return the sentence indices, grouped by article and best first under `method`."""
    sentences = scorer.sentences
    if method == "lead":
        return np.arange(len(sentences.start))
    if method == "random":
        return np.lexsort((np.random.default_rng(seed).random(len(sentences.start)), sentences.article))
    if method == "fitted":
        return rank_with_model(context, sentences, model).order
    return rank_by_weights(sentences, context.compute_weights(*PUBLISHED_WEIGHTINGS[method])).order


def _estimate_scores(
    values: dict[str, dict[str, Array]], rows: Array, seed: int
) -> tuple[dict[str, dict[str, Estimate]], dict[str, Estimate]]:
    """Return the means of `values` over `rows` by method and length, and the ratio of `fitted` to `lead` by length."""
    scores = {
        method: {length: estimate_mean(by_length[length][rows], seed) for length in RATIOS}
        for method, by_length in values.items()
    }
    over_lead = {
        length: estimate_paired_ratio(values["fitted"][length][rows], lead[rows], seed)
        for length, lead in values["lead"].items()
        if lead[rows].any()
    }
    return scores, over_lead


def _sweep_neighbor_counts(
    task: SummaryTask,
    neighbors: NeighborSettings,
    scorer: RankingScorer,
    model: SummaryModel,
    measure: str,
    rows: Array,
    seed: int,
) -> Sweep:
    """Score `SWEPT_METHODS` at the shortest length, for each of `SWEPT_SIZES`."""
    length, ratio = next(iter(RATIOS.items()))
    scores: dict[str, dict[int, Estimate]] = {method: {} for method in SWEPT_METHODS}
    for size in sorted({min(size, len(task.dataset.analyzed)) for size in SWEPT_SIZES}):
        context = task.build_context(msgspec.structs.replace(neighbors, size=size), headlines=task.shows_headlines)
        for method in SWEPT_METHODS:
            values = MEASURES[measure](scorer, rank_sentences(method, context, scorer, model), ratio)
            scores[method][size] = estimate_mean(values[rows], seed)
    return Sweep(measure, length, scores)
