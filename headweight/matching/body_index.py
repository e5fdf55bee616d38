"""Hash tables over one body: where its terms and its character n-grams (n = 1 to 3) occur."""

from typing import NamedTuple

import numpy as np

from headweight.base.arrays import Array
from headweight.base.jit import compile_kernel, register_jit_helper
from headweight.text.folding import HIRAGANA, KANJI, KATAKANA, LETTER, get_script

# Columns of the table. SENTENCES has a bit for each sentence; FIRST is an offset in the text.
KEY, SENTENCES, FIRST, COUNT = range(4)
LAST_SENTENCE = 62
_MAX_GAP = 4
_GAPPED = 0x1FFFFF
# The hiragana share is measured over this many characters, and smoothed with some more of an ordinary share.
_STYLE_CHARACTERS = 1000
_PRIOR_CHARACTERS = 50
_USUAL_HIRAGANA = 0.35


class NeighborFeatures(NamedTuple):
    """Statistics of Ds: the first two fields have a value for each entry, and the last one for each article."""

    headline_echo: Array  # the weighted share of its headlines that have the term
    distinct: Array  # the `tf-ratio` weight in the `distinct` view
    closest: Array  # the similarity of the nearest independent neighbour


class Bodies(NamedTuple):
    """A block of bodies. An entry is one distinct term of one body, and a mention is an entry in one sentence."""

    entry_starts: Array
    key: Array
    frequency: Array
    rarity: Array
    neighbor_features: NeighborFeatures
    documents: Array  # for each article, the document count that its rarities are computed from
    sentence_starts: Array
    boilerplate: Array
    text_start: Array  # for each sentence
    text_end: Array
    code: Array
    mention_starts: Array
    mention: Array


class BodyIndex(NamedTuple):
    grams: Array
    terms: Array  # a term's FIRST is its entry
    sentences: Array  # for each entry
    offsets: Array  # where each entry's first sentence starts


@register_jit_helper
def compute_earliness(offset: int) -> float:
    """Return 1 at the start of a body, falling to 0.5 at an `offset` of 100 characters."""
    return 100 / (100 + offset)


@register_jit_helper
def encode_gram(first: int, second: int, third: int) -> int:
    return int(np.int64(first) << 42 | np.int64(second) << 21 | np.int64(third))


@register_jit_helper
def encode_gapped_pair(first: int, second: int) -> int:
    """Return the key of two non-adjacent characters of one compound, such as 東 and 電 in 東京電力."""
    return encode_gram(first, _GAPPED, second)


@register_jit_helper
def find_slot(table: Array, key: int) -> np.uint64:
    """Return the slot of `table` that holds `key`, or else the empty slot where it would be inserted."""
    last = np.uint64(len(table) - 1)
    slot = (np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(36) & last
    while table[slot, KEY] != key and table[slot, COUNT] != 0:
        slot = (slot + np.uint64(1)) & last
    return slot


@register_jit_helper
def record_occurrence(table: Array, key: int, sentences: int, offset: int) -> None:
    slot = find_slot(table, key)
    table[slot, KEY] = key
    table[slot, FIRST] = table[slot, FIRST] if table[slot, COUNT] else offset
    table[slot, SENTENCES] |= sentences
    table[slot, COUNT] += 1


@register_jit_helper
def create_table(items: int) -> Array:
    size = 16
    while size < items:
        size *= 2
    return np.zeros((size, 4), np.int64)


@register_jit_helper
def index_body(bodies: Bodies, article: int) -> BodyIndex:
    """Return the hash tables of one article's prose."""
    first, last = bodies.sentence_starts[article], bodies.sentence_starts[article + 1]
    base = bodies.entry_starts[article]
    entries = bodies.entry_starts[article + 1] - bodies.entry_starts[article]
    length = bodies.text_end[last - 1] - bodies.text_start[first] if last > first else 0
    grams = create_table((2 + _MAX_GAP) * length)
    terms = create_table(2 * entries + 1)
    sentences = np.zeros(entries, np.int64)
    offsets = np.zeros(entries, np.int64)
    for entry in range(entries):
        record_occurrence(terms, bodies.key[base + entry], 0, entry)
    code = bodies.code
    prose = offset = 0
    has_prose = False
    for sentence in range(first, last):
        has_prose |= not bodies.boilerplate[sentence]
    for sentence in range(first, last):
        # Link lists quote other articles' headlines, so they are no evidence for one.
        if bodies.boilerplate[sentence] and has_prose:
            continue
        bit = 1 << min(prose, LAST_SENTENCE)
        prose += 1
        for entry in bodies.mention[bodies.mention_starts[sentence] : bodies.mention_starts[sentence + 1]]:
            offsets[entry] = offsets[entry] if sentences[entry] else offset
            sentences[entry] |= bit
        start, end = bodies.text_start[sentence], bodies.text_end[sentence]
        compound = 0
        for i in range(start, end):
            kind = get_script(code[i])
            compound = compound + 1 if kind in (KANJI, KATAKANA) else 0
            if kind == KANJI:
                record_occurrence(grams, encode_gram(0, 0, code[i]), bit, offset + i - start)
                for gap in range(2, min(compound, _MAX_GAP + 1)):
                    record_occurrence(grams, encode_gapped_pair(code[i - gap], code[i]), bit, offset + i - start)
            if i > start:
                record_occurrence(grams, encode_gram(0, code[i - 1], code[i]), bit, offset + i - start)
            if i > start + 1:
                record_occurrence(grams, encode_gram(code[i - 2], code[i - 1], code[i]), bit, offset + i - start)
        offset += end - start
    return BodyIndex(grams, terms, sentences, offsets)


@register_jit_helper
def compute_hiragana_share(bodies: Bodies, article: int) -> float:
    """Return the smoothed share of hiragana in the first `_STYLE_CHARACTERS` of the article's prose."""
    characters = hiragana = 0
    for sentence in range(bodies.sentence_starts[article], bodies.sentence_starts[article + 1]):
        if not bodies.boilerplate[sentence]:
            start = bodies.text_start[sentence]
            for i in range(start, min(bodies.text_end[sentence], start + _STYLE_CHARACTERS - characters)):
                characters += 1
                hiragana += get_script(bodies.code[i]) == HIRAGANA
    return (hiragana + _USUAL_HIRAGANA * _PRIOR_CHARACTERS) / (characters + _PRIOR_CHARACTERS)


@register_jit_helper
def find_text(grams: Array, code: Array, start: int, end: int) -> tuple[int, int, int]:
    """Look up `code[start:end]`. Return the bits of the sentences that hold all its n-grams, its offset and its count.

    The offset and the count are estimates from the n-grams.
    """
    width = min(end - start, 3)
    sentences = -1
    offset = 0
    count = len(grams)
    for i in range(start + width - 1, end):
        slot = find_slot(grams, encode_gram(code[i - 2] if width > 2 else 0, code[i - 1] if width > 1 else 0, code[i]))
        sentences &= grams[slot, SENTENCES]
        if not sentences:
            break
        offset = max(offset, grams[slot, FIRST])
        count = min(count, grams[slot, COUNT])
    return sentences, offset, count


@register_jit_helper
def find_pieces(grams: Array, code: Array, start: int, end: int) -> tuple[bool, float]:
    """Return whether a word may abbreviate one of the body's, and the share of its kanji and kana bigrams found."""
    sentences = -1 if end - start > 1 else 0
    pieces = 0
    found = 0
    for i in range(start, end):
        pair = grams[find_slot(grams, encode_gram(0, code[i - 1], code[i])), SENTENCES] if i > start else 0
        if i > start and sentences:
            sentences &= pair | grams[find_slot(grams, encode_gapped_pair(code[i - 1], code[i])), SENTENCES]
        if get_script(code[i]) == KANJI:
            pieces += 1
            found += grams[find_slot(grams, encode_gram(0, 0, code[i])), COUNT] > 0
        elif i > start:
            pieces += 1
            found += pair != 0
    # A long name in kana or letters is often clipped or spelled a little otherwise.
    resembles = pieces >= 3 and 3 * found >= 2 * pieces and get_script(code[start]) in (KATAKANA, LETTER)
    return sentences != 0 or resembles, found / max(pieces, 1)


@compile_kernel
def compute_entry_earliness(bodies: Bodies) -> Array:
    """Return the earliness of the first sentence that holds each entry."""
    values = np.zeros(len(bodies.key))
    for article in range(len(bodies.documents)):
        first = bodies.sentence_starts[article]
        base = bodies.entry_starts[article]
        for sentence in range(bodies.sentence_starts[article + 1] - 1, first - 1, -1):
            for mention in range(bodies.mention_starts[sentence], bodies.mention_starts[sentence + 1]):
                values[base + bodies.mention[mention]] = compute_earliness(
                    bodies.text_start[sentence] - bodies.text_start[first]
                )
    return values
