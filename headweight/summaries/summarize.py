"""Ranks each article's sentences, and builds its summary from whole or compressed ones."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from headweight.base.arrays import (
    Array,
    get_list_offsets,
    get_parent_indices,
    make_list_array,
    make_struct_array,
    make_struct_list_type,
)
from headweight.base.ranking import get_local_indices
from headweight.base.settings import SummarySettings
from headweight.corpus.sentences import Sentences, get_query_sentences
from headweight.retrieval.context import NeighborContext
from headweight.scoring.sentence_weights import compute_sentence_weights, sort_by_descending_score
from headweight.summaries.auditor import Auditor as Auditor
from headweight.summaries.leads import (
    compute_article_maximum,
    find_first_per_article,
    mark_full_sentences,
    mark_news_leads,
    sum_term_values,
)
from headweight.summaries.salience import (
    SummaryModel,
    adapt_model_to_sentence_count,
    predict_salience,
    rank_by_greedy_coverage,
)
from headweight.summaries.selection import LengthLimits, SentencePool, select_sentences
from headweight.summaries.term_features import compute_term_features
from headweight.text.lexicon import Lexicon
from headweight.text.roles import CAPTION, FRAGMENT

LINES = make_struct_list_type(text=pa.string(), spans=make_struct_list_type(start=pa.int32(), end=pa.int32()))
SUMMARIES = pa.schema(
    {
        "id": pa.string(),
        "summary": pa.string(),
        "sentences": make_struct_list_type(
            start=pa.int32(), end=pa.int32(), score=pa.float64(), rank=pa.int32(), selected=pa.bool_()
        ),
        "lines": LINES,
        "needs_review": pa.bool_(),
        "source": pa.string(),
    }
)
DEFAULT_RATIO = 0.3
_UNLIMITED = 2**62
# Under a cap, a sentence that adds less than this share of what the best one does is padding.
_MIN_ADDED_SHARE = 0.05
# Where no sentence that fits is worth this share of the lead, the lead is shortened instead.
_MIN_SHARE_OF_LEAD = 0.5


class SentenceRanking(NamedTuple):
    scores: Array
    order: Array  # each article's sentences, best first
    mention_weights: Array  # a sentence's score is shared among its mentions in proportion to these
    value: Array  # of each entry
    leads: Array  # marks the leads of hard news


def summarize_block(
    context: NeighborContext,
    model: SummaryModel,
    settings: SummarySettings,
    explain: bool = False,
    lexicon: Lexicon = Lexicon(),  # noqa: B008
    auditor: Auditor | None = None,
) -> pa.RecordBatch:
    """Summarize each article of a block.

    Args:
        context: The articles. With `links=True`, a digest avoids opening on a sentence that its story already had.
        model: The model of term values.
        settings: The method and the length.
        explain: Add the column `explanation`: the contribution of each term to each sentence's score.
        lexicon: The tokenizer's settings.
        auditor: Checks compressed lines. By default, the shipped rules do.

    Returns:
        `SUMMARIES`, with a row for each article.
    """
    block = context.queries.block
    bodies = block["body"].to_pylist()
    sentences = get_query_sentences(context.queries)
    if settings.fitted:
        value = predict_salience(compute_term_features(context, sentences), model)
        ranking = rank_by_coverage(
            context, bodies, sentences, value, adapt_model_to_sentence_count(model) if settings.sentences else model
        )
    else:
        ranking = rank_by_weights(sentences, context.compute_weights(*settings.theme_weight))
    rank = np.empty(len(ranking.order), np.int32)
    rank[ranking.order] = get_local_indices(sentences.starts) + 1
    if settings.lines:
        selected = np.zeros(len(rank), np.bool_)
    else:
        selected = select_sentences(
            sentences.starts,
            ranking.order,
            _build_sentence_pool(bodies, sentences, ranking, settings),
            _get_length_limits(settings),
        )
    columns: dict[str, Any] = {
        "id": block["id"],
        "summary": _join_selected_sentences(bodies, sentences, selected),
        "lines": [[]] * len(block),
        # Whole sentences cannot misquote, but without the lead of hard news they can miss the point.
        "needs_review": np.bincount(sentences.article, selected & ranking.leads, len(block)) == 0,
    }
    columns["source"] = ["sentences" if summary else None for summary in columns["summary"]]
    is_empty = np.bincount(sentences.article, selected, len(block)) == 0
    if (settings.lines or settings.fitted) and is_empty[sentences.article].any():
        from headweight.summaries.compression.digests import compress_articles

        compressed = compress_articles(context, sentences, ranking.value, is_empty, settings, lexicon, auditor)
        for article, summary in compressed.items():
            columns["summary"][article] = "\n".join(line["text"] for line in summary.lines)
            for name in ("lines", "needs_review", "source"):
                columns[name][article] = getattr(summary, name)
            selected[summary.sentences] = True
    rows = make_struct_array(
        start=sentences.start, end=sentences.end, score=ranking.scores, rank=rank, selected=selected
    )
    columns["sentences"] = make_list_array(sentences.starts, rows)
    batch = pa.RecordBatch.from_pydict(columns, SUMMARIES)
    return batch.append_column("explanation", _build_explanation(block, sentences, ranking)) if explain else batch


def rank_by_weights(sentences: Sentences, value: Array) -> SentenceRanking:
    """Rank sentences as the second paper does, by the sum of their terms' `value`."""
    weights = value[sentences.mentions]
    scores = compute_sentence_weights(sentences.mention_starts, weights)
    return SentenceRanking(
        scores, sort_by_descending_score(sentences.starts, scores), weights, value, np.zeros(len(scores), np.bool_)
    )


def rank_with_model(context: NeighborContext, sentences: Sentences, model: SummaryModel) -> SentenceRanking:
    """Rank sentences by the default method."""
    value = predict_salience(compute_term_features(context, sentences), model)
    return rank_by_coverage(context, context.queries.block["body"].to_pylist(), sentences, value, model)


def rank_by_coverage(
    context: NeighborContext, bodies: list[str], sentences: Sentences, value: Array, model: SummaryModel
) -> SentenceRanking:
    """Rank sentences by the `value` of the terms that they add, per character."""
    factor = np.where(sentences.role & FRAGMENT, model.fragment_factor, 1.0) * sentences.prose
    has_headline = np.diff(get_list_offsets(context.queries.block["headline_terms"])) > 0
    overhead = np.where(has_headline, model.sentence_overhead, model.overhead_without_headline)
    per_hundred_characters = 100 * factor / (sentences.length + overhead[sentences.article])
    leads = mark_news_leads(bodies, sentences, sum_term_values(sentences, value))
    ranks, scores, covered_by = rank_by_greedy_coverage(
        sentences.starts,
        sentences.mention_starts,
        sentences.mentions,
        value,
        per_hundred_characters,
        sentences.leaning,
        leads,
        model.leaning_factor,
    )
    coverer = covered_by[sentences.mentions]
    adds = (coverer < 0) | (coverer == get_parent_indices(sentences.mention_starts))
    return SentenceRanking(
        scores, np.lexsort((-scores, ranks, sentences.article)), value[sentences.mentions] * adds, value, leads
    )


def _build_sentence_pool(
    bodies: list[str], sentences: Sentences, ranking: SentenceRanking, settings: SummarySettings
) -> SentencePool:
    """Return which sentences are eligible under `settings`, with their lengths and scores."""
    all_false = np.zeros(len(sentences.start), np.bool_)
    needs_line_break = all_false
    if settings.chars:
        ends = zip(sentences.article.tolist(), (sentences.end - 1).tolist(), strict=True)
        needs_line_break = np.array([bodies[article][end].isalnum() for article, end in ends], np.bool_)
    if not settings.fitted or settings.ratio == 1:
        usable = sentences.prose if settings.fitted else sentences.role & CAPTION == 0
        return SentencePool(sentences.length, needs_line_break, usable, all_false, np.zeros(len(all_false)))
    usable = mark_full_sentences(sentences)
    leaning = sentences.leaning
    leaning[find_first_per_article(sentences, usable)] = False
    if settings.chars:
        adds = compute_sentence_weights(sentences.mention_starts, ranking.mention_weights) * usable
        usable &= adds >= _MIN_ADDED_SHARE * compute_article_maximum(sentences, adds)
        sentence_values = sum_term_values(sentences, ranking.value)
        best = compute_article_maximum(
            sentences, sentence_values * (usable & ~leaning & (sentences.length <= settings.chars))
        )
        usable &= best >= _MIN_SHARE_OF_LEAD * compute_article_maximum(sentences, sentence_values * ranking.leads)
    return SentencePool(sentences.length, needs_line_break, usable, leaning, ranking.scores)


def _get_length_limits(settings: SummarySettings) -> LengthLimits:
    ratio = settings.ratio or (np.inf if settings.sentences or settings.chars else DEFAULT_RATIO)
    return LengthLimits(float(ratio), settings.sentences or _UNLIMITED, settings.chars or _UNLIMITED)


def _join_selected_sentences(bodies: list[str], sentences: Sentences, selected: Array) -> list[str]:
    quotes: list[list[str]] = [[] for _ in bodies]
    chosen = (column[selected].tolist() for column in (sentences.article, sentences.start, sentences.end))
    for article, start, end in zip(*chosen, strict=True):
        quote = quotes[article]
        # A sentence with no closing mark would run into the next: 16勝3 and 5人 must not read as 35人.
        if quote and quote[-1][-1].isalnum():
            quote.append("\n")
        quote.append(bodies[article][start:end])
    return list(map("".join, quotes))


def _build_explanation(block: pa.RecordBatch, sentences: Sentences, ranking: SentenceRanking) -> pa.ListArray:
    sentence = get_parent_indices(sentences.mention_starts)
    totals = compute_sentence_weights(sentences.mention_starts, ranking.mention_weights)
    contribution = ranking.mention_weights * (ranking.scores / np.where(totals > 0, totals, 1))[sentence]
    order = np.lexsort((-contribution, sentence))
    terms = block["terms"].flatten().take(sentences.mentions[order]).dictionary_decode()
    return make_list_array(
        sentences.starts,
        make_list_array(sentences.mention_starts, make_struct_array(term=terms, contribution=contribution[order])),
    )
