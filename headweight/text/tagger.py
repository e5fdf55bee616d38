"""A wrapper of MeCab with minimal output, and the rules that classify each dictionary entry."""

import csv
import re
import shlex
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import fugashi

from headweight.base.errors import HeadweightError
from headweight.text.lexicon import DICTIONARY, Lexicon, load_context_features
from headweight.text.normalize import PIECE_LIMIT, split_into_pieces
from headweight.text.numbers import NUMERAL_CHARACTERS, UNITS, make_number_term
from headweight.text.pruning import write_pruned


# Plain integers: numpy is several times slower to compare an array with an enum.
class Kind:
    """The class of a term. The values are stored."""

    PREDICATE = 0
    NOUN = 1
    UNKNOWN = 2
    PLACE = 3
    NAME = 4
    NUMBER = 5


class NumberPart:
    """The role that a token can have in a number. From NUMERAL to THREE_DIGITS, each is a subset of the one before."""

    NONE = 0
    UNIT = 1
    POINT = 2
    COMMA = 3
    KANJI_POINT = 4
    END_OF_TEXT = 5
    NUMERAL = 6
    DIGITS = 7
    THREE_DIGITS = 8


class _WordClass(NamedTuple):
    """The properties shared by all entries with one context id."""

    known: bool
    kind: int | None
    part: int  # NUMERAL, UNIT or NONE


TaggedToken = tuple[str, str | None, int, int, bool]  # surface, term, kind, part, and whether it follows a space

_END_OF_TEXT = "EOS"  # as in MeCab's default output
_UNKNOWN = "?"
# A surface and a context id identify an entry. Printing a feature instead would slow MeCab by a third.
_FORMAT = ("-F", r"%M\t%phl\n", "-U", rf"%M\t{_UNKNOWN}%phl\n", "-E", _END_OF_TEXT)
_ORTH_BASE = 10
_NUMERALS = NUMERAL_CHARACTERS + "数何"
_PUNCTUATION = {".": NumberPart.POINT, ",": NumberPart.COMMA, "・": NumberPart.KANJI_POINT}
# Dictionary nouns that are a numeral and its unit in one.
_COUNTED_NOUN = re.compile("([一二三四五六七八九十]+)([人日月年歳回位円])")
# Only inflection and sound changes (どおり for とおり, はっ for はち) make a base form differ from its surface.
_CHANGED_SOUND = re.compile(
    ".*[っッ]$|[がぎぐげござじずぜぞだぢづでどばびぶべぼぱぴぷぺぽガギグゲゴザジズゼゾダヂヅデドバビブベボパピプペポ]"
)


class Tagger:
    """Converts texts to one line for each token. It returns only strings, so threads can share it."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._is_pruned = False
        self._parse = self._parse_unspaced = create_mecab(lexicon, *_FORMAT).parse
        self._readings = create_mecab(
            lexicon, "--all-morphs", "--partial", "-F", r"%m\t%phl\t%c\t%H\n", "-U", r"\n", "-E", ""
        )

    def prune(self) -> None:
        """Switch to a pruned dictionary, which is faster and gives the same lines, but takes a moment to write."""
        if self._is_pruned or sys.platform == "win32":  # It cannot delete a file that is mapped.
            return
        self._is_pruned = True
        with suppress(OSError), tempfile.TemporaryDirectory() as directory:  # A full disk only costs the gain.
            write_pruned(Path(directory), _UNKNOWN)
            self._parse = self._parse_unspaced = create_mecab(self._lexicon, *_FORMAT, dictionary=Path(directory)).parse
            # The default output is the quickest, but it drops spaces, and would show the features of a user's word.
            if not self._lexicon.compiled_user_dictionary:
                self._parse_unspaced = create_mecab(self._lexicon, dictionary=Path(directory)).parse

    def parse_texts(self, texts: list[str]) -> str:
        """Return one line for each token of the normalized `texts`, and the line `_END_OF_TEXT` after each text."""
        unspaced = self._parse_unspaced
        parsed = [
            self._parse_in_pieces(text) if " " in text or len(text) > PIECE_LIMIT else unspaced(text) for text in texts
        ]
        return "\n".join([*parsed, ""])

    def _parse_in_pieces(self, text: str) -> str:
        return (
            "".join([self._parse(piece).removesuffix(_END_OF_TEXT) for piece in split_into_pieces(text)]) + _END_OF_TEXT
        )

    def parse_line(self, line: str) -> TaggedToken:
        """Classify one line of `parse_texts`."""
        spaced, _, context = line.partition("\t")
        if not context:
            return "", None, Kind.NOUN, NumberPart.END_OF_TEXT, False
        surface = spaced.lstrip(" ")
        known, kind, part = _get_word_class(context)
        term: str | None = surface
        if kind is None or not (surface.isalnum() or any(map(str.isalnum, surface))):
            term, kind = None, 0
        elif kind == Kind.PREDICATE or (known and _CHANGED_SOUND.match(surface)):
            term = self._get_base_form(surface, context)
        elif kind == Kind.NOUN and (counted := _COUNTED_NOUN.fullmatch(surface)):
            term = make_number_term(*counted.groups())
            kind = Kind.NUMBER
        return surface, term, kind, _classify_number_part(surface, part), spaced != surface

    def _get_base_form(self, surface: str, context: str) -> str:
        """Return the entry's orthBase. Of entries that share a surface and a context id, MeCab picks the cheapest."""
        # Given as one token of any kind, so that MeCab does not list the entries of its parts too.
        lines: list[str] = self._readings.parse(f"{surface}\t*\nEOS\n").split("\n")
        readings = [line.split("\t", 3)[2:] for line in lines if line.startswith(f"{surface}\t{context}\t")]
        _, features = min(readings, key=lambda reading: int(reading[0]), default=("", ""))
        # A user's word has no such field, and MeCab would crash if it were asked to print one.
        base = "".join(next(csv.reader([features]))[_ORTH_BASE : _ORTH_BASE + 1])
        return surface if base in ("", "*") else base


@cache
def get_tagger(lexicon: Lexicon) -> Tagger:
    """Return the process's tagger for `lexicon`. Each maps the dictionary, and MeCab never frees it."""
    return Tagger(lexicon)


@cache
def _get_word_class(context: str) -> _WordClass:
    known = not context.startswith(_UNKNOWN)
    major, minor, detail, _ = load_context_features("left")[int(context.lstrip(_UNKNOWN))].split(",", 3)
    is_unit = detail.startswith("助数詞") or (major, minor) == ("接尾辞", "名詞的")
    part = NumberPart.NUMERAL if minor == "数詞" else NumberPart.UNIT if is_unit else NumberPart.NONE
    return _WordClass(known, _classify_term(major, minor, detail, known=known), part)


def _classify_term(major: str, minor: str, detail: str, *, known: bool) -> int | None:
    if minor == "助動詞語幹":
        return None
    if major == "名詞" and minor == "固有名詞":
        return Kind.PLACE if detail == "地名" else Kind.NAME
    if not known:
        return Kind.UNKNOWN
    if major in ("動詞", "形容詞"):
        return Kind.PREDICATE
    return Kind.NOUN if major in ("名詞", "形状詞") else None


def _classify_number_part(surface: str, of_class: int) -> int:
    if surface.isascii() and surface.isdigit():
        return NumberPart.THREE_DIGITS if len(surface) == 3 else NumberPart.DIGITS
    if (of_class == NumberPart.NUMERAL and not surface.strip(_NUMERALS)) or surface == "〇":
        return NumberPart.NUMERAL
    return (
        NumberPart.UNIT
        if of_class == NumberPart.UNIT or surface in UNITS
        else _PUNCTUATION.get(surface, NumberPart.NONE)
    )


def create_mecab(lexicon: Lexicon, *options: str, dictionary: Path = DICTIONARY) -> fugashi.GenericTagger:
    """Return a MeCab instance with the user dictionary of `lexicon` and the command-line `options`.

    Raises:
        HeadweightError: MeCab cannot load the system or the user dictionary.
    """
    # Naming the dictionary keeps an installed `unidic` package or a system mecabrc from replacing it.
    arguments = ["-d", str(dictionary), "-r", str(DICTIONARY / "mecabrc"), "-O", "", *options]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        if lexicon.compiled_user_dictionary:
            user_dictionary = Path(directory, "user.dic")
            user_dictionary.write_bytes(lexicon.compiled_user_dictionary)
            arguments += ["-u", str(user_dictionary)]
        try:
            return fugashi.GenericTagger(shlex.join(arguments))
        except RuntimeError as error:
            raise HeadweightError(
                "MeCab cannot load its dictionaries: reinstall unidic-lite, and compile any user .dic against it"
            ) from error
