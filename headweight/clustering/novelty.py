"""Detects sentences that repeat an earlier article of the same story."""

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array, flatten_values, get_list_offsets
from headweight.base.jit import compile_kernel
from headweight.base.ranking import find_candidate_offsets, get_local_indices
from headweight.clustering.link_features import compute_link_features
from headweight.clustering.links import MAX_STRENGTH, load_link_model, predict_strengths
from headweight.corpus.sentences import Sentences, get_query_sentences
from headweight.corpus.shard import UNDATED, get_published_micros
from headweight.retrieval.context import NeighborContext
from headweight.retrieval.filtering import filter_context
from headweight.text.tagger import Kind

# One earlier article must have this share of a sentence's terms, and all of its numbers.
REPEATED_SHARE = 0.8
_BITS = 63


def mark_repeats_of_neighbors(context: NeighborContext) -> Array:
    """Mark the sentences that an earlier report of the story in Ds has. `context` needs `links=True`."""
    queries = context.queries
    pairs = compute_link_features(context)
    article = context.neighbors["article"].to_numpy()[pairs.neighbor]
    article_time = get_published_micros(queries.block)[article]
    other_time = context.get_link_candidates()["published"].to_numpy()
    # An undated article, such as a draft, comes after all the dated ones.
    is_earlier = (other_time != UNDATED) & ((other_time < article_time) | (article_time == UNDATED))
    is_earlier_report = is_earlier & (predict_strengths(pairs, load_link_model()) >= MAX_STRENGTH // 2)
    bits = (
        is_earlier_report << get_local_indices(find_candidate_offsets(context.neighbors, len(queries)))[pairs.neighbor]
    )
    earlier = np.bincount(article, bits, len(queries)).astype(np.int64)
    return mark_repeated_sentences(
        get_query_sentences(queries), flatten_values(queries.block["kinds"]), context.neighbor_bitmasks, earlier
    )


def mark_repeats_in_follow_ups(context: NeighborContext, sentences: Sentences, leads: Array) -> Array:
    """As `mark_repeats_of_neighbors`, but only in articles whose lead is repeated, which is much cheaper."""
    in_leads = np.repeat(leads, np.diff(sentences.mention_starts))
    entries = sentences.mentions[in_leads]
    bitmasks = np.zeros(len(context.queries), np.int64)
    bitmasks[context.queries.entry_article[entries]] = -1
    np.bitwise_and.at(bitmasks, context.queries.entry_article[entries], context.neighbor_bitmasks[entries])
    is_repeated = np.zeros_like(leads)
    if (is_follow_up := bitmasks != 0).any():
        is_repeated[is_follow_up[sentences.article]] = mark_repeats_of_neighbors(filter_context(context, is_follow_up))
    return is_repeated & (np.bincount(sentences.article, is_repeated & leads, len(is_follow_up)) > 0)[sentences.article]


def mark_repeats_in_stories(articles: pa.RecordBatch, sentences: Sentences, position: Array) -> Array:
    """Mark the repeated sentences of whole stories. `articles` are sorted by story and then by `position`."""
    bitmasks = _compute_earlier_bitmasks(get_list_offsets(articles["keys"]), flatten_values(articles["keys"]), position)
    earlier = np.iinfo(np.int64).max >> np.maximum(0, _BITS + 1 - position.astype(np.int64))
    return mark_repeated_sentences(sentences, flatten_values(articles["kinds"]), bitmasks, earlier)


def mark_repeated_sentences(sentences: Sentences, kinds: Array, bitmasks: Array, earlier: Array) -> Array:
    """Mark the sentences whose terms one earlier article has.

    `bitmasks` has, for each entry, a bit for each other article with its term. `earlier` has, for each article,
    the bits of the articles to compare it with.
    """
    mentions = sentences.mentions
    # A follow-up's lead recalls the story at length and gives its news in a word or two, so there every term counts.
    in_lead = np.repeat(sentences.prose_before == 0, np.diff(sentences.mention_starts))
    essential = in_lead | (kinds[mentions] == Kind.NUMBER)
    return _mark_covered_sentences(sentences.mention_starts, bitmasks[mentions], essential, earlier[sentences.article])


@compile_kernel
def _mark_covered_sentences(starts: Array, bitmasks: Array, essential: Array, earlier: Array) -> Array:
    is_repeated = np.zeros(len(earlier), np.bool_)
    for sentence in range(len(is_repeated)):
        terms = bitmasks[starts[sentence] : starts[sentence + 1]]
        candidates = earlier[sentence]
        for mention in range(starts[sentence], starts[sentence + 1]):
            if essential[mention]:
                candidates &= bitmasks[mention]
        while candidates and not is_repeated[sentence]:
            bit = candidates & -candidates
            candidates ^= bit
            shared_count = 0
            for term in terms:
                shared_count += term & bit != 0
            is_repeated[sentence] = shared_count >= REPEATED_SHARE * len(terms)
    return is_repeated


@compile_kernel
def _compute_earlier_bitmasks(starts: Array, keys: Array, position: Array) -> Array:
    """Return, for each entry, a bit for each earlier article with its term. Bits are reused modulo `_BITS`."""
    bitmasks = np.zeros(len(keys), np.int64)
    seen = {0: 0}
    for article in range(len(position)):
        if position[article] == 1:
            seen = {0: 0}
        is_last = article + 1 == len(position) or position[article + 1] == 1
        if is_last and position[article] == 1:
            continue
        for entry in range(starts[article], starts[article + 1]):
            bitmasks[entry] = seen.get(keys[entry], 0)
            seen[keys[entry]] = bitmasks[entry] | 1 << (position[article] - 1) % _BITS
    return bitmasks
