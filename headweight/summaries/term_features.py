"""The features from which the default method predicts the value of each term of an article."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.arrays import Array, flatten_values, get_list_offsets, get_parent_indices
from headweight.base.jit import compile_kernel
from headweight.corpus.analyze import hash_strings
from headweight.corpus.queries import Queries
from headweight.corpus.sentences import Sentences
from headweight.corpus.sparse_rows import find_entries
from headweight.retrieval.context import NeighborContext
from headweight.text.morphemes import Morphemes
from headweight.text.roles import FRAGMENT
from headweight.text.tagger import Kind

# Sizes and positions are capped near the largest seen in fitting, so that a huge input cannot mislead the model.
_LARGE_CORPUS = 1500
_LONG_ARTICLE = 1000
_MAX_COUNT = 50
_OFFSET_SMOOTHING = 30
_MAX_OFFSET = 2000
_HEADLINE_FACTOR = 3
_SPELLINGS = {"hiragana": "^[ぁ-ん]+$", "date": "^[0-9]+[年月日時分]$"}
TERM_FEATURES = (
    *("count", "centrality", "first_sentence", "last_sentence", "in_subhead", "predicate", *_SPELLINGS, "rarity"),
    *("burstiness", "theme_weight", "headline_echo", "in_headline", "has_headline", "article_size", "corpus_size"),
    *("number", "company", "lead_fit", "offset"),
)


class TermPositions(NamedTuple):
    """The position of each entry's term in the prose."""

    first: Array  # sentence
    offset: Array  # of that sentence, in characters
    last: Array  # as a share of the way through
    in_fragment: Array
    company: Array  # what its heaviest sentence weighs, as a share of the article's heaviest
    lead_share: Array  # the same for each article's first sentence


def compute_term_features(context: NeighborContext, sentences: Sentences) -> dict[str, Array]:
    """Return `TERM_FEATURES` for each entry. Ds enters only through its votes, which count duplicates once."""
    queries = context.queries
    corpus = queries.corpus
    entry_article = queries.entry_article
    kinds = flatten_values(queries.block["kinds"])
    in_headline = mark_headline_entries(queries)
    centrality = queries.unit_tfidf
    positions = TermPositions(
        *_compute_term_positions(sentences, centrality * np.where(in_headline, _HEADLINE_FACTOR, 1))
    )
    return {
        "count": _compute_capped_log(queries.counts.value, _MAX_COUNT),
        "centrality": centrality,
        "first_sentence": _compute_capped_log(positions.first + 1, _MAX_COUNT),
        "last_sentence": positions.last,
        "in_subhead": positions.in_fragment,
        "predicate": kinds == Kind.PREDICATE,
        **_match_spelling_patterns(queries.block["terms"].flatten()),
        "rarity": 1 - _compute_capped_log(corpus.document_frequency) / _compute_capped_log(corpus.documents + 1),
        "burstiness": _compute_capped_log(corpus.term_frequency / corpus.document_frequency, _MAX_COUNT),
        "theme_weight": context.compute_vote_share("votes"),
        "headline_echo": np.sqrt(context.compute_vote_share("headline_votes")),
        "in_headline": in_headline,
        "has_headline": (np.bincount(entry_article[in_headline], minlength=len(queries)) > 0)[entry_article],
        "article_size": _compute_capped_log(np.diff(queries.counts.starts) + 1, _LONG_ARTICLE)[entry_article],
        "corpus_size": _compute_capped_log(corpus.documents, _LARGE_CORPUS),
        "number": kinds == Kind.NUMBER,
        "company": positions.company,
        "lead_fit": positions.lead_share[entry_article],
        "offset": _compute_capped_log(positions.offset + _OFFSET_SMOOTHING, _MAX_OFFSET),
    }


def mark_headline_entries(queries: Queries) -> Array:
    """Mark the entries whose term is in their article's headline."""
    headlines = queries.block["headline_terms"]
    found = find_entries(
        queries.counts.starts,
        flatten_values(queries.block["keys"]),
        get_parent_indices(get_list_offsets(headlines)),
        flatten_values(headlines, "key"),
    )
    return np.bincount(found[found >= 0], minlength=len(queries.entry_article)) > 0


def find_word_entries(block: pa.RecordBatch, words: Morphemes, article_of_text: Array) -> Array:
    """Return the entry index of each of `words`, or -1. `article_of_text` maps their texts to rows of `block`."""
    entry = np.full(len(words.term), -1)
    terms = np.flatnonzero(words.term >= 0)
    keys = hash_strings(words.vocabulary)[words.term[terms]]
    entry[terms] = find_entries(
        get_list_offsets(block["keys"]), flatten_values(block["keys"]), article_of_text[words.text[terms]], keys
    )
    return entry


def _compute_capped_log(values: Array, cap: float = np.inf) -> Array:
    return np.log(np.minimum(values.astype(np.float32), cap))


def _match_spelling_patterns(terms: pa.DictionaryArray) -> dict[str, Array]:
    term = terms.indices.to_numpy()
    # A slice of a block keeps the whole block's dictionary.
    used = np.flatnonzero(np.bincount(term))
    words = terms.dictionary.take(used)
    is_match = np.zeros(len(terms.dictionary), np.bool_)
    spellings = {}
    for name, pattern in _SPELLINGS.items():
        is_match[used] = np.asarray(pc.match_substring_regex(words, pattern))
        spellings[name] = is_match[term]
    return spellings


@compile_kernel
def _compute_term_positions(sentences: Sentences, weight: Array) -> tuple[Array, Array, Array, Array, Array, Array]:
    """Return the fields of `TermPositions`. A sentence's weight is the sum of its entries' `weight`."""
    first, offset = np.full(len(weight), _MAX_COUNT, np.int32), np.full(len(weight), _MAX_OFFSET, np.int32)
    last, company = np.zeros(len(weight), np.float32), np.zeros(len(weight), np.float32)
    in_fragment = np.zeros(len(weight), np.bool_)
    lead_share = np.zeros(len(sentences.starts) - 1, np.float32)
    heaviest = np.full(len(lead_share), 1e-9)
    weights = np.zeros(len(sentences.start))
    for sentence, article in enumerate(sentences.article):
        for i in range(sentences.mention_starts[sentence], sentences.mention_starts[sentence + 1]):
            weights[sentence] += weight[sentences.mentions[i]] * sentences.prose[sentence]
        heaviest[article] = max(heaviest[article], weights[sentence])
    for sentence, article in enumerate(sentences.article):
        if sentences.prose[sentence]:
            final = sentences.starts[article + 1] - 1
            sentence_index = sentences.prose_before[sentence]
            total = sentences.prose_before[final] + sentences.prose[final]
            share = weights[sentence] / heaviest[article]
            if sentence_index == 0:
                lead_share[article] = share
            for i in range(sentences.mention_starts[sentence], sentences.mention_starts[sentence + 1]):
                entry = sentences.mentions[i]
                first[entry] = min(first[entry], sentence_index)
                offset[entry] = min(offset[entry], sentences.start[sentence])
                last[entry] = sentence_index / total
                company[entry] = max(company[entry], share)
                in_fragment[entry] |= sentences.role[sentence] & FRAGMENT != 0
    return first, offset, last, in_fragment, company, lead_share
