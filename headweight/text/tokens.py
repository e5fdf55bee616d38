"""Tokens as fixed-size records. The rules run once for each distinct dictionary entry, and their result is cached."""

import struct
from functools import cache
from threading import Lock

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array
from headweight.text.lexicon import Lexicon
from headweight.text.numbers import make_number_term
from headweight.text.tagger import NumberPart, get_tagger

NO_TERM = -1
# `term` and `surface` are indices into `Tokenizer.words`. Only what can be part of a number keeps its surface.
_TOKEN = np.dtype(
    [("term", "<i4"), ("surface", "<i4"), ("kind", "u1"), ("part", "u1"), ("follows_space", "?")], align=True
)
_pack_token = struct.Struct("<iiBB?x").pack
_UNIT_MARK = "\t"
_NUMBER_MARK = "\n"
_MAX_CACHE_SIZE = 1 << 19


class Tokenizer:
    """Converts texts to token records and interns their words in `words`. Threads can share it."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.words: list[str] = []
        self._tagger = get_tagger(lexicon)
        self._stop_words = lexicon.stop_words
        self._index_word = cache(self._add_word)
        self._records = cache(self._pack_record)
        self._numbers = cache(self._index_number)
        self._lock = Lock()  # held while those are called, or a word could get two indices
        self._number_mark = self._add_word(_NUMBER_MARK)

    @property
    def is_full(self) -> bool:
        return self._records.cache_info().currsize + self._numbers.cache_info().currsize > _MAX_CACHE_SIZE

    def tokenize(self, texts: list[str]) -> Array:
        """Return the records of the normalized `texts`, each text followed by a token whose part is `END_OF_TEXT`."""
        return self.build_records(*self.parse_distinct_lines(texts))

    def parse_distinct_lines(self, texts: list[str]) -> tuple[list[str], Array]:
        """Return the tagger's distinct lines for `texts`, and each token's index among them."""
        # UTF-16 is how Python holds Japanese, so this is little more than a copy.
        output = self._tagger.parse_texts(texts).encode("utf-16-le")
        ends = np.flatnonzero(np.frombuffer(output, "<u2") == ord("\n"))
        buffers = [None, pa.py_buffer(2 * np.append(0, ends + 1)), pa.py_buffer(output)]
        lines = pa.Array.from_buffers(pa.large_binary(), len(ends), buffers).dictionary_encode()
        distinct = b"".join(lines.dictionary.to_pylist()).decode("utf-16-le")
        return distinct.split("\n")[:-1], lines.indices.to_numpy()

    def build_records(self, lines: list[str], entry: Array) -> Array:
        with self._lock:
            records = b"".join(map(self._records, lines))
        return np.frombuffer(records, _TOKEN).take(entry)

    def get_number_terms(self, surfaces: Array, opens: Array) -> list[int]:
        """Return the term of each number, given all their tokens' `surfaces` and a mask of those that start one."""
        marked = np.insert(surfaces, opens.nonzero()[0], self._number_mark)
        written = "".join(map(self.words.__getitem__, marked.tolist()))
        with self._lock:
            return list(map(self._numbers, written.split(_NUMBER_MARK)[1:]))

    def _pack_record(self, line: str) -> bytes:
        surface, term, kind, part, follows_space = self._tagger.parse_line(line)
        word_index = (
            NO_TERM
            if part == NumberPart.NONE
            else self._index_word(_UNIT_MARK + surface if part == NumberPart.UNIT else surface)
        )
        return _pack_token(self._index_term(term), word_index, kind, part, follows_space)

    def _index_number(self, phrase: str) -> int:
        numeral, _, unit = phrase.partition(_UNIT_MARK)
        return self._index_term(make_number_term(numeral, unit))

    def _index_term(self, word: str | None) -> int:
        return NO_TERM if word is None or word in self._stop_words else self._index_word(word)

    def _add_word(self, word: str) -> int:
        self.words.append(word)
        return len(self.words) - 1


_tokenizers: dict[Lexicon, Tokenizer] = {}


def get_tokenizer(lexicon: Lexicon) -> Tokenizer:
    """Return the process's tokenizer for `lexicon`. One whose cache is full is replaced, which bounds memory."""
    if lexicon not in _tokenizers or _tokenizers[lexicon].is_full:
        _tokenizers[lexicon] = Tokenizer(lexicon)
    return _tokenizers[lexicon]
