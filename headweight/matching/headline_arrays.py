"""Headlines as arrays: the span of each term, and the listed spelling variants that cover it."""

from typing import NamedTuple

import numpy as np

from headweight.base.arrays import Array
from headweight.base.jit import compile_kernel, find_lower_bound, prefetch, register_jit_helper
from headweight.matching.variants import Variants
from headweight.text.folding import DIGIT, HIRAGANA, FoldedTexts, get_script
from headweight.text.numbers import NUMERAL_CHARACTERS

_NUMERALS, _POINTS, _OPENERS, _CLOSERS, _QUOTES, _UNQUOTES = (
    np.array(list(map(ord, characters)))
    for characters in (NUMERAL_CHARACTERS + "数何", ".,", "【[", "】]", "「『“", "」』”")
)
_ZERO = ord("0")
# How far past the previous term the next is looked for, which keeps the search linear.
_SEARCH_WINDOW = 200
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D


class Headlines(NamedTuple):
    term_starts: Array
    key: Array
    kind: Array
    document_frequency: Array  # for each term, the prior's included
    headlinese: Array  # how much more a term belongs to headlines than to bodies
    burstiness: Array  # how much a term repeats where it occurs: topics do, turns of phrase do not
    span: Array  # each term's start and end in `code`
    labelled: Array  # whether a term is inside 【】
    quoted: Array
    variant: Array  # for each term, up to two spellings in `Variants` that cover it, or -1
    signature: Array  # terms that share it are found alike in any body
    text_starts: Array
    code: Array


@register_jit_helper
def prefetch_headlines(headlines: Headlines, rows: Array) -> None:
    """Load the arrays of `rows` into the CPU's cache. Candidates are far apart in memory, and this saves a fifth."""
    for row in rows:
        first, last = headlines.term_starts[row], headlines.term_starts[row + 1] - 1
        for term in (first, last):
            prefetch(headlines.signature, term)
            prefetch(headlines.key, term)
            prefetch(headlines.document_frequency, term)
            prefetch(headlines.headlinese, term)
            prefetch(headlines.burstiness, term)
            prefetch(headlines.span, 2 * term)
            prefetch(headlines.variant, 2 * term)
        prefetch(headlines.kind, first)
        prefetch(headlines.labelled, first)
        prefetch(headlines.quoted, first)
        prefetch(headlines.code, headlines.text_starts[row])
        prefetch(headlines.code, headlines.text_starts[row + 1] - 1)


@register_jit_helper
def _contains_code(codes: Array, code: int) -> bool:
    found = False
    for other in codes:
        found |= other == code
    return found


@register_jit_helper
def _measure_common_prefix(code: Array, start: int, end: int, words: Array, first: int, last: int) -> int:
    """Return the length of the common prefix of `code[start:end]` and `words[first:last]`."""
    length = 0
    while start + length < end and first + length < last and code[start + length] == words[first + length]:
        length += 1
    return length


@register_jit_helper
def _find_longest_prefix(code: Array, cursor: int, end: int, words: Array, first: int, last: int) -> tuple[int, int]:
    start, length = cursor, 0
    for i in range(cursor, min(end, cursor + _SEARCH_WINDOW)):
        shared = _measure_common_prefix(code, i, end, words, first, last)
        if shared > length:
            start, length = i, shared
        if length == last - first:
            break
    return start, length


@register_jit_helper
def _find_next_numeral(code: Array, cursor: int, end: int) -> tuple[int, int]:
    """Return the start and length of the next numeral, for a number that is spelled unlike its term, such as 1.2万."""
    for start in range(cursor, min(end, cursor + _SEARCH_WINDOW)):
        if _contains_code(_NUMERALS, code[start]):
            for i in range(start, end):
                joins = _contains_code(_POINTS, code[i]) and i + 1 < end and get_script(code[i + 1]) == DIGIT
                if not (joins or _contains_code(_NUMERALS, code[i])):
                    return start, i - start
            return start, end - start
    return cursor, 0


@compile_kernel
def locate_terms(
    text: FoldedTexts, term_starts: Array, words: FoldedTexts, is_number: Array
) -> tuple[Array, Array, Array]:
    """Return each term's span, and whether it is inside 【】 and inside quotes.

    Terms are in base form, so a term's span is the longest match of a prefix of it.
    """
    span = np.zeros((len(is_number), 2), np.int64)
    labelled = np.zeros(len(is_number), np.bool_)
    quoted = np.zeros(len(is_number), np.bool_)
    code = text.code
    for headline in range(len(term_starts) - 1):
        cursor = text.starts[headline]
        end = text.starts[headline + 1]
        in_label = False
        in_quotes = False
        for term in range(term_starts[headline], term_starts[headline + 1]):
            first, last = words.starts[term], words.starts[term + 1]
            start, length = _find_longest_prefix(code, cursor, end, words.code, first, last)
            if is_number[term]:
                whole = length == last - first
                while whole and start > cursor and code[start - 1] == _ZERO:  # as in '05年
                    start, length = start - 1, length + 1
                if not whole or (start > cursor and get_script(code[start - 1]) == DIGIT):
                    start, length = _find_next_numeral(code, cursor, end)
            for i in range(cursor, start):
                in_label = _contains_code(_OPENERS, code[i]) or (in_label and not _contains_code(_CLOSERS, code[i]))
                in_quotes = _contains_code(_QUOTES, code[i]) or (in_quotes and not _contains_code(_UNQUOTES, code[i]))
            span[term, 0] = start
            span[term, 1] = start + length
            labelled[term] = in_label
            quoted[term] = in_quotes
            cursor = start + length
    return span, labelled, quoted


@compile_kernel
def locate_variants(text: FoldedTexts, term_starts: Array, span: Array, table: Variants) -> Array:
    """Return up to two listed spellings for each term, which start at it or at an earlier term and cover it."""
    variant = np.full((len(span), 2), -1, np.int32)
    code = text.code
    for headline in range(len(term_starts) - 1):
        end = text.starts[headline + 1]
        for term in range(term_starts[headline], term_starts[headline + 1]):
            start = span[term, 0]
            if start == span[term, 1]:
                continue
            low = find_lower_bound(table.initials, 0, len(table.initials), code[start])
            while low < len(table.initials) and table.initials[low] == code[start]:
                spelling = table.by_initial[low]
                low += 1
                first, last = table.starts[spelling], table.starts[spelling + 1]
                if _measure_common_prefix(code, start, end, table.code, first, last) < last - first:
                    continue
                covered = term
                while covered < term_starts[headline + 1] and span[covered, 0] < start + last - first:
                    # A verb may run on past its stem, but ロ does not stand for ロシア in ロンドン.
                    if span[covered, 1] <= start + last - first + (get_script(table.code[last - 1]) == HIRAGANA):
                        variant[covered, int(variant[covered, 0] >= 0)] = spelling
                    covered += 1
    return variant


@compile_kernel
def hash_terms(key: Array, kind: Array, variant: Array, span: Array, code: Array) -> Array:
    """Return, for each term, a hash of everything that its lookup in a body depends on."""
    hashes = key.copy()
    for term in range(len(key)):
        for value in (np.int32(kind[term]), variant[term, 0], variant[term, 1]):
            hashes[term] = hashes[term] * _HASH_MULTIPLIER + value
        for value in code[span[term, 0] : span[term, 1]]:
            hashes[term] = hashes[term] * _HASH_MULTIPLIER + value
    return hashes
