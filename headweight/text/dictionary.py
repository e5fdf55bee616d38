"""Looks up a word in UniDic without context: its readings, lemmas and word classes."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

from headweight.text.lexicon import Lexicon
from headweight.text.tagger import create_mecab

_MAX_WORD_LENGTH = 12


class DictionaryEntries(NamedTuple):
    readings: frozenset[str]
    lemmas: frozenset[str]
    classes: frozenset[str]  # such as 普通名詞, 地名, 国, 人名, 姓 and 名


@lru_cache(maxsize=1 << 18)
def lookup_word(word: str) -> DictionaryEntries:
    """Return the union of the entries whose surface is `word`. The sets are empty if there is none."""
    rows = []
    if len(word) <= _MAX_WORD_LENGTH and word.isalpha():
        # Given as one token of any kind, so that MeCab does not list the entries of its parts too.
        lines = _get_lookup_tagger().parse(f"{word}\t*\nEOS\n").split("\n")
        rows = [line.split("\t")[1:] for line in lines if line.startswith(f"{word}\t")]
    return DictionaryEntries(
        frozenset(row[0] for row in rows),
        frozenset(row[1] for row in rows),
        frozenset(name for row in rows for name in row[2:] if name),
    )


@cache
def _get_lookup_tagger() -> Any:
    fields = r"%m\t%f[9]\t%f[7]\t%f[1]\t%f[2]\t%f[3]\n"
    return create_mecab(Lexicon(), "--all-morphs", "--partial", "-F", fields, "-U", r"\n", "-E", "")
