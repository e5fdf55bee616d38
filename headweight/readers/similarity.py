"""Compares short texts by their character bigrams."""

import re
import unicodedata
from functools import lru_cache
from operator import add

_MAX_CHARS = 2_000
_NOT_A_LETTER = re.compile(r"[\W_]+")


@lru_cache(maxsize=4)  # A headline is compared with several lines in turn.
def normalize_letters(text: str) -> str:
    """Return the letters and digits at the start of `text`, in NFKC and lower case."""
    letters = _NOT_A_LETTER.sub("", text[:_MAX_CHARS])  # Without full-width punctuation, most text is NFKC already.
    return unicodedata.normalize("NFKC", letters).casefold()


def compare_bigrams(first: str, second: str) -> tuple[int, float]:
    """Return the number of distinct bigrams of `first` that occur in `second`, and their Dice coefficient."""
    shared_count = len(set(filter(second.__contains__, map(add, first, first[1:]))))
    return shared_count, 2 * shared_count / max(len(first) + len(second) - 2, 1)


def measure_similarity(first: str, second: str) -> float:
    """Return the similarity of two texts' letters, from 0 to 1."""
    first, second = normalize_letters(first), normalize_letters(second)
    return 1.0 if first and first == second else compare_bigrams(first, second)[1]
