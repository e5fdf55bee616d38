"""Runs the stages of compression on a block, and decides each digest's `source` and `needs_review`."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.arrays import Array
from headweight.base.settings import SummarySettings
from headweight.clustering.novelty import mark_repeats_in_follow_ups
from headweight.corpus.sentences import Sentences
from headweight.retrieval.context import NeighborContext
from headweight.summaries.auditor import Auditor
from headweight.summaries.compression.constraints import list_roots
from headweight.summaries.compression.deletions import build_tree, compute_deletion_features
from headweight.summaries.compression.dependencies import compute_phrase_features, parse_dependencies
from headweight.summaries.compression.model import CompressionModel, compute_log_softmax, load_compression_model
from headweight.summaries.compression.phrases import Sentence, split_phrases
from headweight.summaries.compression.rendering import render_line
from headweight.summaries.compression.review import flag_lines, is_run_on_headline
from headweight.summaries.compression.selection import (
    MAX_SAFE_RISK,
    Digest,
    Option,
    compute_deleted_share,
    is_safe_first_line,
    select_lines,
)
from headweight.summaries.compression.sentence_scores import (
    FIRST_LINE,
    LATER_LINE,
    compute_sentence_features,
    get_sentence_texts,
)
from headweight.summaries.compression.subtrees import find_candidates
from headweight.summaries.compression.term_values import TermValues, compute_term_values
from headweight.summaries.leads import mark_full_sentences, mark_news_leads, sum_term_values
from headweight.text.lexicon import Lexicon
from headweight.text.normalize import PIECE_LIMIT

_DEFAULT_LINE_CHARS = 50
_DEFAULT_ALERT_CHARS = 60
_FIRST_LINE_SENTENCES = 3
_SENTENCES_PER_LATER_LINE = 4
_MAX_SENTENCE_SCORE_GAP = 3.0  # a first line comes from a sentence within this log probability of the best
_REPEATED_LEAD_COST = 4.0
_MAX_SAFE_DELETED_SHARE = 0.3
_MAX_SAFE_SENTENCE_GAP = 4  # between the sources of consecutive lines
# A first line retains this share of the headline's terms in its sentence; more if the headline can replace it.
_MIN_RETAINED_SHARE = 0.66
_MIN_RETAINED_SHARE_WITH_FALLBACK = 0.9
_TEASER = "[!?！？…]"
_ARTICLES_PER_BATCH = 50
_MIN_HEADLINE_COVERAGE = 0.35  # by the lead of hard news


class CompressedSummary(NamedTuple):
    """The result for one article."""

    lines: list[dict[str, Any]]  # elements of `LINES`
    sentences: list[int]  # that the lines come from
    source: str | None
    needs_review: bool


class _Inputs(NamedTuple):
    block: pa.RecordBatch
    bodies: list[str]
    sentences: Sentences
    values: TermValues
    lexicon: Lexicon
    model: CompressionModel


class _Headline(NamedTuple):
    text: str
    is_run_on: bool


class _SourceSentence(NamedTuple):
    sentence: int
    is_lead: bool  # whether it is a source of the first line
    score: float


def compress_articles(
    context: NeighborContext,
    sentences: Sentences,
    value: Array,
    mask: Array,
    settings: SummarySettings,
    lexicon: Lexicon,
    auditor: Auditor | None,
) -> dict[int, CompressedSummary]:
    """Return a digest for each article in `mask`, by its row in the block.

    Args:
        context: The block.
        sentences: Its sentences.
        value: The weight of each entry.
        mask: The articles to compress.
        settings: `lines`, `chars` and `line_chars` apply. Without `lines`, a digest has one.
        lexicon: The tokenizer's settings.
        auditor: Checks the lines. By default, the shipped rules do.
    """
    block = context.queries.block
    values = compute_term_values(context.queries, sentences, value)
    inputs = _Inputs(block, block["body"].to_pylist(), sentences, values, lexicon, load_compression_model())
    line_count, line_chars = settings.lines or 1, get_line_chars(settings)
    max_chars = settings.chars or line_count * (PIECE_LIMIT + 1)
    leads = mark_news_leads(inputs.bodies, sentences, sum_term_values(sentences, value))
    is_repeated = np.zeros_like(leads)
    if settings.lines and context.has_links:
        is_repeated = mark_repeats_in_follow_ups(context, sentences, leads)
    sources = _select_source_sentences(inputs, mask, is_repeated, line_count)

    flag = partial(flag_lines, context, lexicon=lexicon, auditor=auditor)
    # A summary by `chars` alone is meant to quote the body.
    headlines = _find_usable_headlines(block, mask, line_chars, flag) if settings.lines else {}
    run_on = {article for article, text in headlines.items() if is_run_on_headline(text, inputs.bodies[article])}
    # Hard news restates its headline in its lead.
    lead_coverage = np.bincount(sentences.article, leads * sum_term_values(sentences, values.headline), len(block))
    has_headline = np.bincount(context.queries.entry_article, values.headline, len(block)) > 0
    has_lead = np.bincount(sentences.article, leads, len(block)) > 0
    is_hard_news = np.where(has_headline, lead_coverage >= _MIN_HEADLINE_COVERAGE, has_lead)
    is_hard_news &= ~np.asarray(pc.match_substring_regex(block["headline"], _TEASER).fill_null(False))

    summaries = dict.fromkeys(np.flatnonzero(mask).tolist(), CompressedSummary([], [], None, True))
    # Where the user set no cap, the default one is lifted for an article that has no line within it.
    for cap in [line_chars] if settings.chars or settings.line_chars else [line_chars, PIECE_LIMIT]:
        pending = [article for article in sources if not summaries[article].lines]
        for start in range(0, len(pending), _ARTICLES_PER_BATCH):
            batch = pending[start : start + _ARTICLES_PER_BATCH]
            parsed, options = _list_options(inputs, [source for article in batch for source in sources[article]], cap)
            for article in batch:
                headline = _Headline(headlines[article], article in run_on) if article in headlines else None
                summary = _compose_digest(inputs, parsed, options[article], headline, line_count, max_chars)
                summaries[article] = summary._replace(needs_review=summary.needs_review or not is_hard_news[article])

    texts: list[list[str]] = [[] for _ in range(len(block))]
    for article, summary in summaries.items():
        texts[article] = [line["text"] for line in summary.lines if line["spans"]]
    for article in np.flatnonzero(list(map(any, flag(texts)))).tolist():
        summaries[article] = summaries[article]._replace(needs_review=True)
        if line_count == 1 and article in headlines:
            line = {"text": headlines[article], "spans": []}
            summaries[article] = CompressedSummary(
                [line], [], "headline", article in run_on or not is_hard_news[article]
            )
    return summaries


def get_line_chars(settings: SummarySettings) -> int:
    """Return the cap on each line: `line_chars`, or else `chars` over `lines` plus a quarter, and at most `chars`."""
    line_count = settings.lines or 1
    if not settings.chars:
        default = _DEFAULT_LINE_CHARS if line_count > 1 else _DEFAULT_ALERT_CHARS
        return min(settings.line_chars or default, PIECE_LIMIT)
    return min(settings.line_chars or max(1, 5 * settings.chars // (4 * line_count)), settings.chars, PIECE_LIMIT)


def _select_source_sentences(
    inputs: _Inputs, mask: Array, is_repeated: Array, line_count: int
) -> dict[int, list[_SourceSentence]]:
    """Return, by article, the sentences most likely to give its first line and its later lines."""
    sentences = inputs.sentences
    usable = np.flatnonzero(
        mark_full_sentences(sentences) & mask[sentences.article] & (sentences.length <= PIECE_LIMIT)
    )
    features = compute_sentence_features(inputs.bodies, sentences, inputs.values, usable)
    first_logits, later_logits = (
        inputs.model.compute_logits("sentence", features | {"role": np.full(len(usable), role)})
        for role in (FIRST_LINE, LATER_LINE)
    )
    first_logits -= _REPEATED_LEAD_COST * is_repeated[usable]
    sources = {}
    for rows in filter(len, np.split(np.arange(len(usable)), np.flatnonzero(np.diff(sentences.article[usable])) + 1)):
        first, later = compute_log_softmax(first_logits[rows]), compute_log_softmax(later_logits[rows])
        leading = np.argsort(-first, kind="stable")[:_FIRST_LINE_SENTENCES]
        leading = leading[first[leading] >= first.max() - _MAX_SENTENCE_SCORE_GAP]
        following = [row for row in np.argsort(-later, kind="stable") if row > leading.min()]
        following = [leading[0], *following[: _SENTENCES_PER_LATER_LINE * (line_count - 1)]] if line_count > 1 else []
        sources[int(sentences.article[usable[rows[0]]])] = [
            *(_SourceSentence(int(usable[rows[row]]), True, first[row]) for row in leading),
            *(_SourceSentence(int(usable[rows[row]]), False, later[row]) for row in dict.fromkeys(following)),
        ]
    return sources


def _list_options(
    inputs: _Inputs, sources: list[_SourceSentence], cap: int
) -> tuple[list[Sentence], dict[int, list[Option]]]:
    """Parse the `sources`, and return the parsed sentences and each article's lines of up to `cap` characters."""
    indices, parsed_index = np.unique([source.sentence for source in sources], return_inverse=True)
    texts = get_sentence_texts(inputs.bodies, inputs.sentences, indices)
    parsed = split_phrases(texts, inputs.lexicon, inputs.block, inputs.sentences.article[indices])
    phrase_features = compute_phrase_features(parsed)
    parse_dependencies(parsed, phrase_features, inputs.model)
    roots = [list_roots(sentence.phrases) if sentence.phrases else {} for sentence in parsed]
    trees_by_source = [
        [
            build_tree(parsed, index, root, block_sentence=source.sentence, is_lead=source.is_lead, max_chars=cap)
            for root in roots[index]
        ]
        for source, index in zip(sources, parsed_index.tolist(), strict=True)
    ]
    trees = [tree for trees in trees_by_source for tree in trees]
    features = compute_deletion_features(parsed, phrase_features, trees, inputs.values)
    keep_logits = inputs.model.compute_logits("deletion", features).tolist()
    root_logits = inputs.model.compute_logits("root", features)
    lead_indices = {source.sentence for source in sources if source.is_lead}
    options: dict[int, list[Option]] = defaultdict(list)
    offset = 0
    for source, trees in zip(sources, trees_by_source, strict=True):
        ends = offset + np.cumsum([tree.root + 1 for tree in trees], dtype=np.int64)
        for tree, end, root_score in zip(trees, ends, compute_log_softmax(root_logits[ends - 1]), strict=True):
            phrases, ending = parsed[tree.sentence].phrases, roots[tree.sentence][tree.root]
            logits = keep_logits[offset:end]
            if not tree.is_lead and source.sentence in lead_indices:
                # A clause that can end the first line may already be in the digest.
                logits = [min(logit, 0) if i in roots[tree.sentence] else logit for i, logit in enumerate(logits)]
            candidates = find_candidates(phrases, tree, ending, logits, inputs.values)
            article = int(inputs.sentences.article[source.sentence])
            options[article] += [Option(candidate, phrases, source.score, root_score) for candidate in candidates]
            offset = int(end)
    return parsed, options


def _find_usable_headlines(
    block: pa.RecordBatch, mask: Array, line_chars: int, flag: Callable[[list[list[str]]], list[list[bool]]]
) -> dict[int, str]:
    """Return, by article, the headlines in `mask` that fit a line and that the audit passes."""
    headlines = [" ".join((headline or "").splitlines()).strip() for headline in block["headline"].to_pylist()]
    texts = [
        [headline] * bool(is_selected and 0 < len(headline) <= line_chars and not headline.endswith(("…", "...")))
        for headline, is_selected in zip(headlines, mask, strict=True)
    ]
    return {article: headlines[article] for article, flags in enumerate(flag(texts)) if flags == [False]}


def _compose_digest(
    inputs: _Inputs,
    parsed: list[Sentence],
    options: list[Option],
    headline: _Headline | None,
    line_count: int,
    max_chars: int,
) -> CompressedSummary:
    """Select and render one article's lines. `headline` replaces a first line that is missing or unsafe."""
    values = inputs.values
    min_share = _MIN_RETAINED_SHARE_WITH_FALLBACK if headline and not headline.is_run_on else _MIN_RETAINED_SHARE
    safe_options = [
        option
        for option in options
        if not option.candidate.tree.is_lead or is_safe_first_line(option, values, min_share)
    ]
    lead = min((option.candidate.tree.block_sentence for option in options), default=0)
    digest = select_lines(safe_options, values, line_count, max_chars, Digest())
    is_safe = bool(digest.lines)
    lines: list[dict[str, Any]] = []
    if headline and not is_safe:
        entries = (entry for option in options for entry in option.candidate.entries if values.headline[entry] > 0)
        start = Digest(length=len(headline.text), entries=frozenset(entries), last_sentence=lead - 1)
        digest, is_safe = select_lines(options, values, line_count - 1, max_chars, start), not headline.is_run_on
        lines.append({"text": headline.text, "spans": []})
    elif not is_safe:
        digest = select_lines(options, values, line_count, max_chars, Digest())
    source = "headline" if lines else "compressed" if digest.lines else None
    candidates = [option.candidate for option in digest.lines]
    indices = [line.tree.block_sentence for line in candidates]
    for line, index in zip(candidates, indices, strict=True):
        lines.append(render_line(parsed[line.tree.sentence], line, int(inputs.sentences.start[index])))
    is_safe = is_safe and not digest.unresolved_count and all(line.risk <= MAX_SAFE_RISK for line in candidates)
    is_safe &= all(compute_deleted_share(option) <= _MAX_SAFE_DELETED_SHARE for option in digest.lines)
    is_safe &= all(right - left <= _MAX_SAFE_SENTENCE_GAP for left, right in pairwise([lead, *indices]))
    return CompressedSummary(lines, indices, source, not is_safe)
