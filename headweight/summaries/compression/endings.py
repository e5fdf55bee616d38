"""Rewrites the end of a phrase: into plain form within a line, and into a final form at the end of a line."""

import re
from typing import NamedTuple

from headweight.summaries.compression.phrases import Phrase, is_inflected
from headweight.text.conjugation import conjugate_verb, join_surfaces, to_plain_form

_NOT_A_STATEMENT = re.compile("(?:[?…]|ください|下さい|[ほ欲]しい|たい|だろうか|いかが)$")
_STATE = re.compile("([てで])(おり|いて|おらず)$")
_HEARSAY = re.compile("という$")
_ADVERSATIVE = re.compile("(?<=た)(?:が|ほか|ため|ことから)$|(?<=[てで]いる)(?:が|ほか|ため|ことから)$")


class Rewrite(NamedTuple):
    """Removes `trim` characters from the end of a phrase, then appends `suffix`."""

    trim: int
    suffix: str

    @property
    def growth(self) -> int:
        return len(self.suffix) - self.trim


def rewrite_inner(phrase: Phrase) -> Rewrite:
    """Return the rewrite that makes a polite ending plain, for a phrase that does not end the line."""
    plain = to_plain_form(phrase.words) if phrase.is_predicate else None
    return _compute_rewrite(phrase, (plain or phrase.text) + phrase.punctuation)


def rewrite_final(phrase: Phrase) -> Rewrite | None:
    """Return the rewrite that ends a line on a sentence's last phrase, or None unless that makes a statement."""
    plain, last = to_plain_form(phrase.words), phrase.words[-1]
    if plain is None or _NOT_A_STATEMENT.search(plain):
        return None
    if is_inflected(last):
        is_statement = last.form.startswith(("終止形", "連体形")) or plain.endswith("だろう")
    else:
        is_statement = last.major in ("名詞", "接尾辞", "形状詞") or plain.endswith(
            ("」", "』", "まで", "初めて", "に", "へ")
        )
    return _compute_rewrite(phrase, plain) if is_statement else None


def rewrite_clause_end(phrase: Phrase, final: Phrase) -> Rewrite | None:
    """Return the rewrite that ends a line on a non-final clause, or None if its tense cannot be determined.

    A continuative clause has no tense, so it takes the tense of the sentence's `final` phrase, and its hearsay ending.
    """
    text, words = to_plain_form(phrase.words), phrase.words
    ending = to_plain_form(final.words) or ""
    if text is None or not phrase.has_comma:
        return None
    hearsay = "という" if _HEARSAY.search(ending) else ""
    ending = ending.removesuffix(hearsay)
    is_past = ending.endswith(("た", "んだ", "いだ"))
    closed = None
    if tensed := _ADVERSATIVE.search(text):
        closed = None if tensed[0] == "が" else text[: tensed.start()]
    elif state := _STATE.search(text):
        forms = ("いない", "いなかった") if state[2] == "おらず" else ("いる", "いた")
        closed = text[: state.end(1)] + forms[ending.endswith(("ていた", "でいた", "なかった"))]
    elif text.endswith("であり"):
        closed = text[:-1] + ("った" if is_past else "る")
    elif phrase.tail == "で" and words[-1].major == "助動詞":
        closed = text[:-1] + ("だった" if is_past else "だ" * bool(hearsay))
    elif not is_inflected(words[-1]):
        closed = text + "した" if is_past and words[-1].detail == "サ変可能" else None
    elif forms_of_verb := conjugate_verb(words[-1]):
        if is_past:
            closed = join_surfaces(words[:-1]) + forms_of_verb.past
        elif phrase.tail == "し" and phrase.head.detail == "サ変可能" and not hearsay:
            closed = text[:-1]  # A verbal noun has no tense.
    return _compute_rewrite(phrase, closed + hearsay) if closed else None


def _compute_rewrite(phrase: Phrase, replacement: str) -> Rewrite:
    original = phrase.text + phrase.punctuation
    shared = max(size for size in range(len(original) + 1) if replacement.startswith(original[:size]))
    return Rewrite(len(original) - shared, replacement[shared:])
