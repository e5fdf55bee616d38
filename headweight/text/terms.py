"""Extracts terms from texts: content words in base form, and numbers joined to their units."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array
from headweight.text.lexicon import Lexicon
from headweight.text.normalize import normalize
from headweight.text.tagger import Kind, NumberPart
from headweight.text.tokens import NO_TERM, Tokenizer, get_tokenizer


class TermOccurrences(NamedTuple):
    """The terms of many texts, in reading order."""

    vocabulary: list[str]
    term: Array  # indices into the vocabulary
    kind: Array
    text: Array  # which text each term is in


def find_terms(texts: list[str], lexicon: Lexicon) -> TermOccurrences:
    """Return every occurrence of a term in `texts`."""
    tokenizer = get_tokenizer(lexicon)
    tokens = tokenizer.tokenize(normalize(texts))
    term, kind, part = get_token_terms(tokens, tokenizer)
    kept = np.flatnonzero(term != NO_TERM)
    used = pa.array(term[kept]).dictionary_encode()
    vocabulary = list(map(tokenizer.words.__getitem__, used.dictionary.to_numpy().tolist()))
    return TermOccurrences(
        vocabulary, used.indices.to_numpy(), kind[kept], (part == NumberPart.END_OF_TEXT).cumsum()[kept]
    )


def get_token_terms(tokens: Array, tokenizer: Tokenizer) -> tuple[Array, Array, Array]:
    """Return each token's term, kind and number part. A number's term goes to its first token."""
    term, kind, part, follows_space = (tokens[name].copy() for name in ("term", "kind", "part", "follows_space"))
    members, opens = _find_number_tokens(part, follows_space)
    term[members] = NO_TERM
    term[members[opens]] = tokenizer.get_number_terms(tokens["surface"][members], opens)
    kind[members[opens]] = Kind.NUMBER
    return term, kind, part


def terms_of(text: str, lexicon: Lexicon = Lexicon()) -> list[str]:  # noqa: B008
    """Return the terms of one sentence or headline, in reading order.

    Args:
        text: Any string. It is normalized first.
        lexicon: The user dictionary and stop words; by default none.
    """
    found = find_terms([text], lexicon)
    return [found.vocabulary[term] for term in found.term]


def _find_number_tokens(part: Array, follows_space: Array) -> tuple[Array, Array]:
    """Return the indices of the tokens that belong to numbers, and a mask of those that start one."""
    numeral = part >= NumberPart.NUMERAL
    before = part[:-2]
    here = part[1:-1]
    after = part[2:]
    decimal = (before >= NumberPart.DIGITS) & (here == NumberPart.POINT) & (after >= NumberPart.DIGITS)
    kanji_decimal = (before == NumberPart.NUMERAL) & (here == NumberPart.KANJI_POINT) & (after == NumberPart.NUMERAL)
    thousands = (before >= NumberPart.DIGITS) & (here == NumberPart.COMMA) & (after == NumberPart.THREE_DIGITS)
    numeral[1:-1] |= (decimal | kanji_decimal | thousands) & ~follows_space[1:-1] & ~follows_space[2:]
    continues = np.zeros_like(numeral)
    continues[1:] = numeral[:-1] & ((numeral[1:] & ~follows_space[1:]) | (part[1:] == NumberPart.UNIT))
    members = np.flatnonzero(numeral | continues)
    return members, ~continues[members]
