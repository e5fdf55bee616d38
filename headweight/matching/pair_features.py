"""Computes the features of `features.py` for pairs of a headline and a body."""

from typing import NamedTuple

import numpy as np

from headweight.base.arrays import Array
from headweight.base.jit import compile_kernel, register_jit_helper
from headweight.matching.body_index import (
    COUNT,
    LAST_SENTENCE,
    Bodies,
    BodyIndex,
    compute_earliness,
    compute_hiragana_share,
    encode_gram,
    find_slot,
    index_body,
)
from headweight.matching.features import (
    FEATURES,
    TERM_FEATURES,
    FoundFeatures,
    MissingFeatures,
    TextFeatures,
    WholeFeatures,
)
from headweight.matching.headline_arrays import Headlines, prefetch_headlines
from headweight.matching.hits import EXACT, VARIANT, Hit, compute_term_weight, find_terms
from headweight.matching.variants import Variants
from headweight.text.folding import HIRAGANA, KANJI, KATAKANA, LETTER, SYMBOL, get_script
from headweight.text.tagger import Kind

# A kernel cannot read the attributes of a class.
_PREDICATE = Kind.PREDICATE
_PLACE = Kind.PLACE
_NAME = Kind.NAME
_NUMBER = Kind.NUMBER
# A longer headline counts as one of this length with the same proportions.
_MAX_TERMS = 20
_MAX_CHARACTERS = 60
_FEATURES = len(FEATURES)
_MISSING = len(FoundFeatures._fields)
_WHOLE = len(FEATURES) - len(WholeFeatures._fields)


class BodyTotals(NamedTuple):
    """Sums over a body's terms, which normalize the features."""

    length: float
    lead: float
    top_weight: float
    weight_norm: float
    distinct_norm: float
    distinct_early_norm: float
    usual: float
    nearest_neighbor: float
    documents: float
    hiragana_share: float


class HeadlineTotals(NamedTuple):
    """Sums over a headline's terms, which normalize the features."""

    terms: int
    rarity: float
    norm: float
    best_sentence: int
    key_term: float
    distinct_term: float


@compile_kernel
def compute_pair_features(
    bodies: Bodies, headlines: Headlines, table: Variants, starts: Array, rows: Array, by_term: bool
) -> tuple[Array, Array, Array]:
    """Compare each `article` with the headlines `rows[starts[article]:starts[article + 1]]`.

    Returns:
        The features of each pair; the match type of each of their terms; and if `by_term`, each term's share of the
            first `TERM_FEATURES` features.
    """
    terms, term_starts = _gather_terms(headlines.term_starts, rows)
    features = np.zeros((len(rows), _FEATURES))
    match_types = np.zeros(len(terms), np.uint8)
    parts = np.zeros((len(terms) if by_term else 0, TERM_FEATURES))
    coverage = np.zeros(LAST_SENTENCE + 1)
    for article in range(len(starts) - 1):
        if starts[article] == starts[article + 1]:
            continue
        prefetch_headlines(headlines, rows[starts[article] : starts[article + 1]])
        index = index_body(bodies, article)
        weights, body = _compute_body_weights(bodies, article, index)
        base = term_starts[starts[article]]
        article_terms = terms[base : term_starts[starts[article + 1]]]
        hits = find_terms(bodies, article, index, weights, headlines, article_terms, table)
        for pair in range(starts[article], starts[article + 1]):
            first, last = term_starts[pair] - base, term_starts[pair + 1] - base
            totals = _compute_headline_totals(hits, first, last, coverage)
            for i in range(first, last):
                hit, term = hits[i], article_terms[i]
                match_types[base + i] = hit.match_type
                if hit.match_type >= VARIANT:
                    follows = i > first and hit.sentences & hits[i - 1].sentences != 0
                    found = _compute_found_features(hit, headlines.kind[term], follows, totals, body)
                    _add(features, pair, 0, found)
                    if by_term:
                        _add(parts, base + i, 0, found)
                else:
                    missing = _compute_missing_features(hit, headlines, term, totals)
                    _add(features, pair, _MISSING, missing)
                    if by_term:
                        _add(parts, base + i, _MISSING, missing)
            start, end = headlines.text_starts[rows[pair]], headlines.text_starts[rows[pair] + 1]
            _add(features, pair, TERM_FEATURES, _compute_text_features(index.grams, headlines.code, start, end))
            _add(features, pair, _WHOLE, _compute_whole_features(totals, body))
    return features, match_types, parts


@register_jit_helper
def _gather_terms(term_starts: Array, rows: Array) -> tuple[Array, Array]:
    """Return the concatenated term indices of `rows`, and the offset of each row's."""
    starts = np.zeros(len(rows) + 1, np.int64)
    for i, row in enumerate(rows):
        starts[i + 1] = starts[i] + term_starts[row + 1] - term_starts[row]
    terms = np.empty(starts[-1], np.int64)
    for i, row in enumerate(rows):
        for position in range(starts[i + 1] - starts[i]):
            terms[starts[i] + position] = term_starts[row] + position
    return terms, starts


@register_jit_helper
def _add(sums: Array, row: int, first_column: int, values: tuple[float, ...]) -> None:
    for i, value in enumerate(values):
        sums[row, first_column + i] += value


@register_jit_helper
def _compute_whole_features(totals: HeadlineTotals, body: BodyTotals) -> WholeFeatures:
    return WholeFeatures(
        key_term=totals.key_term / body.top_weight,
        distinct_term=totals.distinct_term / body.distinct_norm,
        nearest_neighbor=body.nearest_neighbor,
        usual_words=body.usual,
        corpus_size=body.documents / (body.documents + 100),
        hiragana_share=body.hiragana_share,
    )


@register_jit_helper
def _compute_headline_totals(hits: list[Hit], first: int, last: int, coverage: Array) -> HeadlineTotals:
    """Sum `hits[first:last]`. `coverage` is a scratch array with a value for each sentence."""
    total = 0.1
    square = 0.01
    key_term = distinct_term = 0.0
    best = 0
    coverage[:] = 0.0
    for i in range(first, last):
        hit = hits[i]
        total += hit.rarity
        square += hit.rarity**2
        if hit.match_type == EXACT:
            key_term = max(key_term, hit.weight)
            distinct_term = max(distinct_term, hit.distinct)
        rest = hit.sentences & (1 << LAST_SENTENCE) - 1
        while rest:
            sentence = _find_lowest_bit(rest)
            rest &= rest - 1
            coverage[sentence] += hit.rarity
            best = sentence if coverage[sentence] > coverage[best] else best
    return HeadlineTotals(last - first, total, np.sqrt(square), best, key_term, distinct_term)


@register_jit_helper
def _find_lowest_bit(bits: int) -> int:
    """Return the index of the lowest set bit, which is its exponent as a float."""
    return int(np.float64(bits & -bits).view(np.int64) >> 52) - 1023


@register_jit_helper
def _compute_found_features(
    hit: Hit, kind: int, follows: bool, totals: HeadlineTotals, body: BodyTotals
) -> FoundFeatures:
    """`follows` says whether the term shares a sentence with the one before it."""
    dilution = min(1.0, _MAX_TERMS / totals.terms)
    found = hit.rarity * dilution
    share = hit.rarity / totals.rarity
    early = compute_earliness(hit.offset)
    return FoundFeatures(
        found_share=share,
        found_rarity=found,
        found_terms=dilution,
        found_name=found * (kind in (_PLACE, _NAME)),
        found_number=found * (kind == _NUMBER),
        variant=found * (hit.match_type == VARIANT),
        repeated=found * (1 - 1 / np.sqrt(max(hit.times, 1))),
        density_share=share * hit.times / (hit.times + body.length / 100),
        cosine=hit.weight * hit.rarity / body.weight_norm / totals.norm,
        early=found * early,
        early_share=share * early,
        early_number=found * early * (kind == _NUMBER),
        depth_share=share * min(hit.offset / (4 * body.length), 1.0),
        lead_share=share * (hit.sentences & 1),
        lead_recall=found * (hit.sentences & 1) / body.lead,
        best_sentence_share=share * (hit.sentences >> totals.best_sentence & 1),
        adjacent=follows / totals.terms,
        distinct_early=hit.distinct * found * hit.times * early / body.distinct_early_norm,
    )


@register_jit_helper
def _compute_missing_features(hit: Hit, headlines: Headlines, term: int, totals: HeadlineTotals) -> MissingFeatures:
    kind = headlines.kind[term]
    start, end = headlines.span[term, 0], headlines.span[term, 1]
    share = hit.rarity / totals.rarity
    return MissingFeatures(
        partial_share=share * hit.partial,
        missing_name_share=share * (kind in (_PLACE, _NAME)),
        missing_number_share=share * (kind == _NUMBER),
        missing_predicate_share=share * (kind == _PREDICATE),
        missing_latin_share=share * (start < end and get_script(headlines.code[start]) == LETTER),
        missing_topic_share=share * headlines.burstiness[term],
        missing_quoted_share=share * headlines.quoted[term],
        missing_label_share=share * headlines.labelled[term],
        missing_headlinese=headlines.headlinese[term] / totals.terms,
    )


@register_jit_helper
def _compute_body_weights(bodies: Bodies, article: int, index: BodyIndex) -> tuple[Array, BodyTotals]:
    _, _, sentences, offsets = index
    weights = np.zeros(len(offsets))
    neighbor_features = bodies.neighbor_features
    length = 1.0
    lead = 1.0
    top = 1e-9
    square = 1e-9
    distinct = 1.0
    distinct_early = 0.1
    usual = 0.0
    for i, entry in enumerate(range(bodies.entry_starts[article], bodies.entry_starts[article + 1])):
        rarity = bodies.rarity[entry]
        count = int(bodies.frequency[entry])
        if not sentences[i]:
            continue
        weights[i] = compute_term_weight(rarity, count, offsets[i])
        length = length + count
        lead = lead + rarity * (sentences[i] & 1)
        top = max(top, weights[i])
        square = square + weights[i] ** 2
        distinct += neighbor_features.distinct[entry] ** 2
        distinct_early += (neighbor_features.distinct[entry] * rarity * count * compute_earliness(offsets[i])) ** 2
        usual += neighbor_features.headline_echo[entry] * rarity
    norms = np.sqrt(square), np.sqrt(distinct), np.sqrt(distinct_early)
    return weights, BodyTotals(
        length,
        lead,
        top,
        norms[0],
        norms[1],
        norms[2],
        np.log1p(usual),
        neighbor_features.closest[article],
        bodies.documents[article],
        compute_hiragana_share(bodies, article),
    )


@register_jit_helper
def _compute_text_features(grams: Array, code: Array, start: int, end: int) -> TextFeatures:
    """Compare `code[start:end]` by n-grams. One of katakana or letters counts half, since such words are long."""
    missing_kanji = bigrams = found_bigrams = trigrams = found_trigrams = kana = 0.0
    before = SYMBOL
    for i in range(start, end):
        kind = get_script(code[i])
        if kind == KANJI:
            missing_kanji += grams[find_slot(grams, encode_gram(0, 0, code[i])), COUNT] == 0
        if kind > HIRAGANA and before > HIRAGANA:
            weight = 1.0 if KANJI in (kind, before) else 0.5
            bigrams += weight
            found_bigrams += weight * (grams[find_slot(grams, encode_gram(0, code[i - 1], code[i])), COUNT] > 0)
        if i > start + 1:
            hit = grams[find_slot(grams, encode_gram(code[i - 2], code[i - 1], code[i])), COUNT] > 0
            weight = 0.5 if kind == before and kind in (KATAKANA, LETTER) else 1.0
            trigrams += weight
            found_trigrams += weight * hit
            kana += hit and HIRAGANA in (kind, before)
        before = kind
    dilution = min(1.0, _MAX_CHARACTERS / max(end - start, 1))
    return TextFeatures(
        missing_kanji=np.log1p(missing_kanji * dilution),
        bigram_share=found_bigrams / (bigrams + 1),
        missing_bigrams=np.log1p((bigrams - found_bigrams) * dilution),
        trigram_share=found_trigrams / (trigrams + 1),
        trigrams=np.log1p(found_trigrams * dilution),
        kana_trigrams=np.log1p(kana * dilution),
        headline_length=np.log1p((end - start) * dilution),
    )
