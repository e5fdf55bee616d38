"""Conjugation of verbs, and conversion of polite endings to plain ones."""

from collections.abc import Sequence
from typing import NamedTuple

from headweight.text.morphemes import Morpheme

# For each row of the five-step verbs: the endings of the present, the past and the negative.
_FIVE_STEPS = {
    "カ": ("く", "いた", "かない"),
    "ガ": ("ぐ", "いだ", "がない"),
    "サ": ("す", "した", "さない"),
    "タ": ("つ", "った", "たない"),
    "ナ": ("ぬ", "んだ", "なない"),
    "バ": ("ぶ", "んだ", "ばない"),
    "マ": ("む", "んだ", "まない"),
    "ラ": ("る", "った", "らない"),
    "ワ": ("う", "った", "わない"),
}
_HONORIFIC = ("ござい", "ください", "下さい", "なさい", "いらっしゃい", "おっしゃい", "申し上げ")
_COPULAS = {"でしょう": "だろう", "でした": "だった", "でして": "で", "ですので": "なので", "です": "だ"}


class Forms(NamedTuple):
    present: str
    past: str
    negative: str


_IRREGULAR = {
    "あり": Forms("ある", "あった", "ない"),
    "あっ": Forms("ある", "あった", "ない"),
    "おり": Forms("いる", "いた", "いない"),
    "問い": Forms("問う", "問うた", "問わない"),
    "いたし": Forms("する", "した", "しない"),
    "致し": Forms("する", "した", "しない"),
}


def conjugate_verb(verb: Morpheme) -> Forms | None:
    """Return the plain forms of a `verb` in its continuative form, or None for any other word or an honorific."""
    stem = verb.surface
    if not verb.form.startswith("連用形") or stem in _HONORIFIC:
        return None
    if verb.conjugation.startswith("五段"):
        present, past, negative = _FIVE_STEPS[verb.conjugation[3]]
        if present == "く" and stem[:-1] in ("行", "い", "逝"):
            past = "った"
        regular = Forms(stem[:-1] + present, stem[:-1] + past, stem[:-1] + negative)
        return _IRREGULAR.get(stem, regular) if "ぁ" <= stem[-1] <= "ん" else None
    if verb.conjugation == "サ行変格" and stem.endswith("し"):
        return Forms(stem[:-1] + "する", stem + "た", stem + "ない")
    if verb.conjugation == "カ行変格" and stem.endswith("き"):
        return Forms(stem[:-1] + "くる", stem + "た", stem[:-1] + "こない")
    if verb.conjugation.startswith(("上一段", "下一段", "助動詞-レル", "サ行変格", "カ行変格")):
        return Forms(stem + "る", stem + "た", stem + "ない")
    return None


def to_plain_form(words: Sequence[Morpheme]) -> str | None:
    """Return the text of `words` without です and ます, or None if conjugation cannot do that, as with ましょう."""
    polite = next((i for i, word in enumerate(words) if word.conjugation in ("助動詞-マス", "助動詞-デス")), None)
    if polite is None:
        return join_surfaces(words)
    before = words[:polite]
    rest = join_surfaces(words[polite:])
    if not before:
        return None
    if words[polite].conjugation == "助動詞-デス":
        return _remove_desu(before, rest)
    forms = conjugate_verb(before[-1])
    if forms is None:
        return None
    endings = {
        "ませんでした": forms.negative[:-1] + "かった",
        "ません": forms.negative,
        "ました": forms.past,
        "まして": forms.past[:-1] + ("て" if forms.past[-1] == "た" else "で"),
        "ます": forms.present,
    }
    return _replace_ending(join_surfaces(before[:-1]), rest, endings)


def join_surfaces(words: Sequence[Morpheme]) -> str:
    return "".join([word.surface for word in words])


def _remove_desu(before: Sequence[Morpheme], rest: str) -> str | None:
    opening = join_surfaces(before)
    if opening.endswith("ということ") and rest.startswith("です"):
        return opening.removesuffix("こと") + rest.removeprefix("です")
    if before[-1].form.startswith(("終止形", "連体形")):
        return _replace_ending(opening, rest, {"でしょう": "だろう", "です": ""})
    return _replace_ending(opening, rest, _COPULAS)


def _replace_ending(opening: str, rest: str, endings: dict[str, str]) -> str | None:
    for polite, plain in endings.items():
        if rest.startswith(polite):
            return opening + plain + rest.removeprefix(polite)
    return None
