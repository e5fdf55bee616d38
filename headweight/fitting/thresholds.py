"""Set the audit's thresholds so that they flag a given share of an archive's published headlines."""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.auditing.thresholds import Thresholds, get_checker_name
from headweight.base.arrays import Array
from headweight.base.errors import HeadweightError
from headweight.base.progress import log
from headweight.base.settings import Settings
from headweight.evaluation.dataset import Dataset, sample_rows
from headweight.local.corpus import build_corpus
from headweight.local.matching import audit_blocks
from headweight.local.parallel import analyze_articles
from headweight.readers import ARTICLES
from headweight.text.lexicon import load_lexicon

MAX_ARTICLES = 20_000
# The entailment model is slow, so it audits only enough headlines to see this many flags, and at most `MAX_ARTICLES`.
DEEP_FLAG_COUNT = 40
# With fewer flags in the sample, the flag rate on new headlines can be several times the budget.
MIN_FLAG_COUNT = 4
# An archive can hold more real errors than the budget allows. A headline this risky is flagged regardless.
MAX_THRESHOLD = 0.9
_DECIMALS = 4


def sample_published_articles(articles: pa.Table, dataset: Dataset, seed: int) -> pa.Table:
    """Return up to `MAX_ARTICLES` training articles of `dataset` that have a headline, in id order.

    They are taken from `articles`, the rows as read, because `audit` sees the link lists that `dataset` lacks.
    """
    is_training = pc.is_in(articles["id"], dataset.analyzed["id"].filter(dataset.train))
    has_headline = pc.not_equal(pc.utf8_trim_whitespace(articles["headline"]), "")
    rows = articles.select(ARTICLES.names).filter(pc.and_(is_training, has_headline)).sort_by("id")
    return rows.take(sample_rows(np.arange(len(rows)), MAX_ARTICLES, seed))


def fit_thresholds(samples: Sequence[pa.Table], settings: Settings, seed: int = 0) -> Thresholds:
    """Return a threshold for the rules and, if `settings` select one, for the entailment model.

    Each of `samples` is one corpus, and the threshold keeps every corpus within `settings.fitting.review_budget`.

    Raises:
        HeadweightError: A corpus has too few headlines to estimate so small a share.
    """
    budget = settings.fitting.review_budget
    if (size := min(map(len, samples))) < (min_size := math.ceil(round(MIN_FLAG_COUNT / budget, 6))):
        raise HeadweightError(
            f"a review budget of {100 * budget:g}% needs at least {min_size:,} training articles with headlines,"
            f" got {size:,}"
        )
    checkers = {
        get_checker_name(each.headlines): each for each in (settings.replace(headlines={"deep": False}), settings)
    }
    thresholds = {}
    for name, checker_settings in checkers.items():
        max_count = round(DEEP_FLAG_COUNT / budget) if checker_settings.headlines.entailment_model else MAX_ARTICLES
        risks = [_compute_risks(sample, max_count, checker_settings, seed) for sample in samples]
        thresholds[name] = threshold = max(compute_threshold(each, budget) for each in risks)
        all_risks = np.concatenate(risks)
        message = f"{name}: a threshold of {threshold:g} flags {np.mean(all_risks >= threshold):.1%}"
        message += f" of {len(all_risks):,} training headlines"
        if threshold == MAX_THRESHOLD:
            message += "; it is capped there, because such headlines are probably wrong"
        log.warning("%s", message)
    return Thresholds(budget, thresholds)


def compute_threshold(risks: Array, review_budget: float) -> float:
    """Return the lowest threshold, up to `MAX_THRESHOLD`, that a new headline reaches with probability `review_budget`.

    A new risk from the same distribution as `n` others exceeds their `k`-th largest with probability `k / (n + 1)`.
    The threshold is strictly above that risk, so ties are not flagged.
    """
    rank = max(1, math.floor(round(review_budget * (len(risks) + 1), 6)))
    step_count = math.floor(round(float(np.sort(risks)[-rank]) * 10**_DECIMALS, 6)) + 1
    return min(round(step_count * 0.1**_DECIMALS, _DECIMALS), MAX_THRESHOLD)


def _compute_risks(articles: pa.Table, max_count: int, settings: Settings, seed: int) -> Array:
    """Audit up to `max_count` of `articles`, with all of them as the corpus."""
    blocks = analyze_articles(articles, load_lexicon(settings.text), settings.workers)
    corpus = build_corpus(blocks)
    if max_count < len(articles):
        blocks = pa.Table.from_batches(blocks).take(sample_rows(np.arange(len(articles)), max_count, seed)).to_batches()
    return np.asarray(audit_blocks(corpus, blocks, settings)["risk"].drop_null())
