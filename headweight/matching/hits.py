"""Looks up a headline's terms in a body: as terms, as substrings, or as spelling variants."""

from typing import NamedTuple

import numpy as np

from headweight.base.arrays import Array
from headweight.base.jit import register_jit_helper
from headweight.matching.body_index import (
    COUNT,
    FIRST,
    Bodies,
    BodyIndex,
    compute_earliness,
    create_table,
    find_pieces,
    find_slot,
    find_text,
    record_occurrence,
)
from headweight.matching.headline_arrays import Headlines
from headweight.matching.model import compute_rarity
from headweight.matching.variants import Variants
from headweight.text.tagger import Kind

# The match type of a headline's term in a body. From VARIANT up it counts as found.
# A HINTED term is an abbreviation, or occurs only in a caption or link.
MISSING, HINTED, VARIANT, SUBSTRING, EXACT = range(5)
_NUMBER = Kind.NUMBER  # A kernel cannot read the attributes of a class.


class Hit(NamedTuple):
    """The result of looking up one headline term in a body."""

    match_type: int
    sentences: int  # a bit for each
    offset: int
    times: int
    rarity: float
    partial: float
    weight: float
    distinct: float


@register_jit_helper
def compute_term_weight(rarity: float, count: int, offset: int) -> float:
    return float(rarity * (1 + np.log(count)) * (0.3 + compute_earliness(offset)))


@register_jit_helper
def find_terms(
    bodies: Bodies, article: int, index: BodyIndex, weights: Array, headlines: Headlines, terms: Array, table: Variants
) -> list[Hit]:
    """Return a `Hit` for each of the headline `terms`. `weights` has the weight of each of the body's entries."""
    base = bodies.entry_starts[article]
    hits = [Hit(MISSING, 0, 0, 0, 0.0, 0.0, 0.0, 0.0)] * len(terms)
    # An article's candidates are alike, so half of their terms or more are repeats.
    seen = create_table(2 * len(terms) + 1)
    for i, term in enumerate(terms):
        slot = find_slot(seen, headlines.signature[term])
        if seen[slot, COUNT]:
            hits[i] = hits[seen[slot, FIRST]]
            continue
        record_occurrence(seen, headlines.signature[term], 0, i)
        slot = find_slot(index.terms, headlines.key[term])
        is_term = index.terms[slot, COUNT] > 0
        entry = index.terms[slot, FIRST]
        if is_term and index.sentences[entry]:
            sentences = index.sentences[entry]
            times = bodies.frequency[base + entry] + np.int64(0)  # Every `Hit` must have the same types.
            rarity = bodies.rarity[base + entry]
            distinct = bodies.neighbor_features.distinct[base + entry]
            hits[i] = Hit(EXACT, sentences, index.offsets[entry], times, rarity, 0.0, weights[entry], distinct)
            continue
        start, end = headlines.span[term, 0], headlines.span[term, 1]
        is_number = headlines.kind[term] == _NUMBER
        match_type, sentences, offset, times, partial = _find_inexactly(
            index.grams, headlines.code, start, end, is_number
        )
        if match_type < SUBSTRING and headlines.variant[term, 0] >= 0:
            sentences, offset, times = _find_variant(index.grams, headlines.variant[term], table)
            match_type = VARIANT if sentences else match_type
        match_type = max(match_type, HINTED) if is_term and not is_number else match_type
        rarity = compute_rarity(headlines.document_frequency[term], bodies.documents[article])
        weight = compute_term_weight(rarity, 1, offset) if sentences else 0.0
        hits[i] = Hit(match_type, sentences, offset, times, rarity, partial, weight, 0.0)
    return hits


@register_jit_helper
def _find_inexactly(
    grams: Array, code: Array, start: int, end: int, is_number: bool
) -> tuple[int, int, int, int, float]:
    """Look up a term as text. Return its match type, sentence bits, offset, count and share of pieces found."""
    if start < end and not is_number:  # 5人 is not in 15人
        sentences, offset, count = find_text(grams, code, start, end)
        if sentences:
            return SUBSTRING, sentences, offset, count, 0.0
    abbreviates, partial = find_pieces(grams, code, start, end)
    return HINTED if abbreviates and not is_number else MISSING, 0, 0, 0, partial


@register_jit_helper
def _find_variant(grams: Array, spellings: Array, table: Variants) -> tuple[int, int, int]:
    for spelling in spellings:
        if spelling >= 0:
            group = table.group[spelling]
            for other in range(table.group_starts[group], table.group_starts[group + 1]):
                sentences, offset, count = find_text(grams, table.code, table.starts[other], table.starts[other + 1])
                if sentences and table.is_distinctive[other]:
                    return sentences, offset, count
    return 0, 0, 0
