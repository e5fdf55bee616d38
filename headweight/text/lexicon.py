"""The tokenizer's configuration, as one small value that is sent to workers and recorded in a store."""

import csv
import hashlib
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import unidic_lite

from headweight.base.errors import HeadweightError
from headweight.base.settings import TextSettings
from headweight.text.normalize import normalize

# Raise this whenever a change to this package would give a stored article other terms or sentences.
RULES_VERSION = 1
DICTIONARY = Path(unidic_lite.DICDIR)
_PROPER_NOUN = "名詞,固有名詞,一般,*"
# Low enough that a listed word beats any split of it into dictionary words.
_USER_WORD_COST = -2000


@dataclass(frozen=True)
class Lexicon:
    compiled_user_dictionary: bytes = b""
    user_dictionary_digest: str = "none"
    stop_words: frozenset[str] = frozenset()

    @property
    def signature(self) -> str:
        """A string that identifies the tokenization: lexicons with equal signatures give equal terms."""
        stop_words = _hash_content("\n".join(sorted(self.stop_words)).encode()) if self.stop_words else "none"
        return (
            f"rules:{RULES_VERSION}|unidic-lite:{unidic_lite.VERSION}"
            f"|user:{self.user_dictionary_digest}|stop:{stop_words}"
        )


def load_lexicon(settings: TextSettings) -> Lexicon:
    """Return the lexicon of `settings`, compiling its user dictionary unless that is a `.dic` file.

    Raises:
        HeadweightError: The user dictionary cannot be read or compiled.
    """
    stop_words = frozenset(word.strip() for word in normalize(settings.stop_words))
    if settings.user_dictionary is None:
        return Lexicon(stop_words=stop_words)
    path = Path(settings.user_dictionary)
    try:
        if path.suffix == ".dic":
            compiled = path.read_bytes()
            return Lexicon(compiled, _hash_content(compiled), stop_words)
        rows = csv.reader(path.read_text(encoding="utf-8-sig").splitlines(), strict=True)
        words = sorted({word.strip() for word in normalize([row[0] for row in rows if row])} - {""})
    except (OSError, UnicodeError, csv.Error) as error:
        raise HeadweightError(f"cannot read the user dictionary {path} (UTF-8, a word a line): {error}") from error
    if not words:
        return Lexicon(stop_words=stop_words)
    return Lexicon(_compile(tuple(words)), _hash_content("\n".join(words).encode()), stop_words)


@cache
def load_context_features(side: str) -> list[str]:
    """Return the part of speech and inflection of each context id, for the `side` `left` or `right`."""
    lines = (DICTIONARY / f"{side}-id.def").read_text(encoding="utf-8").splitlines()
    return [line.partition(" ")[2] for line in lines]


@lru_cache(maxsize=4)
def _compile(words: tuple[str, ...]) -> bytes:
    left, right = (
        next(number for number, features in enumerate(load_context_features(side)) if features.startswith(_PROPER_NOUN))
        for side in ("left", "right")
    )
    with tempfile.TemporaryDirectory() as directory:
        with Path(directory, "words.csv").open("w", encoding="utf-8", newline="") as source:
            entries = ([word, left, right, _USER_WORD_COST, *_PROPER_NOUN.split(",")] for word in words)
            csv.writer(source, lineterminator="\n").writerows(entries)
        # MeCab's compiler prints to stdout and exits on an error, so it gets a process of its own.
        build = "import fugashi, sys; fugashi.build_dictionary(sys.argv[1])"
        arguments = f"mecab-dict-index -f utf8 -t utf8 -d {shlex.quote(str(DICTIONARY))} -u words.dic words.csv"
        done = subprocess.run([sys.executable, "-c", build, arguments], cwd=directory, capture_output=True, check=False)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise HeadweightError(f"MeCab cannot compile the user dictionary: {cause}")
        return Path(directory, "words.dic").read_bytes()


def _hash_content(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
