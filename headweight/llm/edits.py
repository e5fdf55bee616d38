"""Compares a written text's characters with its supporting sentences', to find a changed word, role or negation."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

_CONTENT = "[^ぁ-ん、。「」『』()\\s]"
_WORD = re.compile(f"{_CONTENT}+")
_ANAPHOR = re.compile("同|[こそ]の|彼|両")
_PREDICATE = re.compile("(?P<stem>[一-鿿]{1,2})(?P<ending>[ぁ-ん]{1,8})")
_NEGATION = re.compile("な[いくか]|ず|ません")
_COMPLETED = ("した", "された")
_PLANNED = re.compile("する|される|しよう|へ$")
_SUBJECT = "が|は"
_OBJECT = "を|に|から"
_MIN_ANCHOR_LENGTH = 3
_MAX_LENGTH_DIFFERENCE = 8


def find_substitution(text: str, sentences: Sequence[str]) -> tuple[str, str] | None:
    """Return a word of `text` and the different word that a sentence has between the same neighbors, if any.

    All strings are folded. Deleting words, and spelling out an anaphor such as 同社, are no substitutions.
    """
    source = "。".join(sentences)
    found = (pair for sentence in sentences for pair in _iter_substitutions(text, sentence))
    return next(((written, original) for written, original, context in found if context not in source), None)


def _iter_substitutions(text: str, sentence: str) -> Iterator[tuple[str, str, str]]:
    """Yield each written word, the original word, and the written word with the characters that follow it."""
    blocks = SequenceMatcher(None, text, sentence, autojunk=False).get_matching_blocks()
    anchors = [block for block in blocks if block.size >= _MIN_ANCHOR_LENGTH]
    for left, right in zip([None, *anchors], anchors, strict=False):
        written = text[left.a + left.size if left else 0 : right.a]
        original = sentence[left.b + left.size if left else 0 : right.b]
        if not left:
            original = re.split(f"(?<!{_CONTENT})(?={_CONTENT})", original)[-1]
        if not (_WORD.fullmatch(written) and _WORD.fullmatch(original)) or _ANAPHOR.match(original):
            continue
        is_related = set(written) <= set(original) or set(original) <= set(written)
        if not is_related and len(original) - len(written) <= _MAX_LENGTH_DIFFERENCE:
            yield written, original, written + text[right.a : right.a + _MIN_ANCHOR_LENGTH]


def find_changed_predicate(text: str, sentences: Sequence[str]) -> str | None:
    """Return a predicate of `text` whose negation differs from that in `sentences`, or that they only plan."""
    source = "。".join(sentences)
    for match in _PREDICATE.finditer(text):
        endings = re.findall(f"{match['stem']}([ぁ-ん]{{1,8}})", source)
        if endings and all(_is_negated(ending) != _is_negated(match["ending"]) for ending in endings):
            return match[0]
        if endings and match["ending"] in _COMPLETED and all(map(_PLANNED.match, endings)):
            return match[0]
    return None


def find_swapped_roles(text: str, sentences: Sequence[str]) -> tuple[str, str] | None:
    """Return a subject and an object of `text` that have each other's role in `sentences`."""
    source = "。".join(sentences)

    def list_changed(written: str, original: str) -> list[str]:
        words = re.findall(f"({_CONTENT}+)(?:{written})", text)
        changed = (word for word in words if not _has_particle(source, word, written))
        return [word for word in changed if _has_particle(source, word, original)]

    return next(zip(list_changed(_SUBJECT, _OBJECT), list_changed(_OBJECT, _SUBJECT), strict=False), None)


def _has_particle(source: str, word: str, particle: str) -> bool:
    return bool(re.search(rf"{re.escape(word)}(?:\([^)]*\))?(?:{particle})", source))


def _is_negated(ending: str) -> bool:
    return bool(_NEGATION.search(ending))
