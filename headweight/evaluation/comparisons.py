"""Compare finished summaries with baselines that are truncated to the same length in each article."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from headweight.base.arrays import Array
from headweight.base.settings import SummarySettings
from headweight.evaluation.article_scores import ArticleScoreTable
from headweight.evaluation.bootstrap import Estimate, estimate_mean, estimate_paired_ratio
from headweight.evaluation.ranking_scorer import RankingScorer
from headweight.evaluation.references import strip_spaces
from headweight.evaluation.summary_task import SummaryTask
from headweight.retrieval.context import NeighborContext
from headweight.summaries.salience import SummaryModel
from headweight.summaries.summarize import rank_with_model, summarize_block

STANDARD_LENGTHS = {
    "--lines 3 --chars 120": SummarySettings(lines=3, chars=120),
    "--chars 200": SummarySettings(chars=200),
}
TEXT_MEASURES = ("character-bigrams", "rouge-1", "rouge-2")
Scores = dict[str, dict[str, Array]]  # by method, then measure: a score for each article, or NaN


@dataclass(frozen=True)
class Comparison:
    """The mean scores of one kind of summary and of its baselines."""

    name: str
    articles: int
    characters: float  # on average, without spaces and line breaks
    scores: dict[str, dict[str, Estimate]]  # by method, then measure
    over_lead: dict[str, Estimate]  # by measure; left out where lead scores 0


def compare_summaries(
    task: SummaryTask,
    context: NeighborContext,
    scorer: RankingScorer,
    model: SummaryModel,
    user_summaries: dict[str, list[str]],
    score_table: ArticleScoreTable,
    seed: int,
) -> list[Comparison]:
    """Score the built-in summaries at `STANDARD_LENGTHS`, and then `user_summaries`, and add them to `score_table`.

    The built-in ones are skipped if the headline is the reference.
    """
    if not len(task.references.keys):
        return []
    builtin_summaries = {
        name: summarize_block(context, model, settings, lexicon=task.references.lexicon)["summary"].to_pylist()
        for name, settings in ({} if task.headline_is_reference else STANDARD_LENGTHS).items()
    }
    lead = {"lead": np.arange(len(scorer.texts))}
    user_baselines = {"fitted": rank_with_model(context, scorer.sentences, model).order} | lead
    comparisons = []
    for name, summaries in (builtin_summaries | user_summaries).items():
        scores = score_at_equal_length(
            name, summaries, user_baselines if name in user_summaries else lead, scorer, task.reference_texts
        )
        comparisons.append(build_comparison(name, summaries, scores, seed))
        for method, measure in product(scores, TEXT_MEASURES):
            score_table.add(measure, task.shows_headlines, method, name, scores[method][measure])
    return comparisons


def score_at_equal_length(
    name: str, summaries: list[str], baselines: dict[str, Array], scorer: RankingScorer, references: list[list[str]]
) -> Scores:
    """Score `summaries` as the method `name`, and each of `baselines`, a ranking of the sentences, at their lengths."""
    lengths = np.array(list(map(len, strip_spaces(summaries))))
    texts = {name: summaries} | {
        baseline: _truncate_ranking(scorer, order, lengths) for baseline, order in baselines.items()
    }
    scores = {}
    for method, method_texts in texts.items():
        rouge = scorer.references.compute_recall(
            scorer.references.find_hits(method_texts, np.arange(len(method_texts))).gram
        )
        bigrams = np.array(list(map(compute_bigram_recall, method_texts, references)))
        scores[method] = dict(zip(TEXT_MEASURES, (bigrams, *rouge), strict=True))
    return scores


def build_comparison(name: str, summaries: list[str], scores: Scores, seed: int) -> Comparison:
    """Average `scores` over the articles that have references, and relate the method `name` to `lead`."""
    has_score = {measure: ~np.isnan(values) for measure, values in scores["lead"].items()}
    has_score = {measure: rows for measure, rows in has_score.items() if rows.any()}
    means = {
        method: {measure: estimate_mean(method_scores[measure][rows], seed) for measure, rows in has_score.items()}
        for method, method_scores in scores.items()
    }
    over_lead = {
        measure: estimate_paired_ratio(scores[name][measure][rows], scores["lead"][measure][rows], seed)
        for measure, rows in has_score.items()
        if scores["lead"][measure][rows].any()
    }
    rows = np.any(list(has_score.values()), axis=0)
    characters = float(np.array(list(map(len, strip_spaces(summaries))))[rows].mean())
    return Comparison(name, int(rows.sum()), characters, means, over_lead)


def compute_bigram_recall(summary: str, references: list[str]) -> float:
    """Return the mean, over `references`, of the clipped recall of their character bigrams; NaN if there are none."""
    found, *expected = (Counter(pairwise(text)) for text in strip_spaces([summary, *references]))
    shares = [(found & bigrams).total() / bigrams.total() for bigrams in expected if bigrams]
    return sum(shares) / len(shares) if shares else np.nan


def _truncate_ranking(scorer: RankingScorer, order: Array, lengths: Array) -> list[str]:
    """Return each article's sentences in the rank `order`, truncated to its entry in `lengths`."""
    texts = [""] * len(lengths)
    remaining = lengths.tolist()
    for sentence, article in zip(order.tolist(), scorer.sentences.article.tolist(), strict=True):
        if remaining[article] > 0:
            part = strip_spaces([scorer.texts[sentence]])[0][: remaining[article]]
            texts[article] += part + "\n"
            remaining[article] -= len(part)
    return texts
