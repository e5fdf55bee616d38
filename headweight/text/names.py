"""Classifies proper names by the dictionary, the word lists and their suffixes. All text is folded."""

import re
from functools import lru_cache

from headweight.text.dictionary import lookup_word
from headweight.text.vocabulary import get_listed_class

NAME_SUFFIX = re.compile("[市町村県](?![場民街道内])|氏|さん|容疑者|被告|議員|知事|首相|大統領|選手|監督|社長|駅|空港")
LOCATION_CATEGORIES = ("country", "prefecture", "municipality", "place")
COUNTRY_KANJI = frozenset("米英仏独伊露豪韓")
_CATEGORY_SUFFIX = re.compile("(?P<municipality>[市町村](?![場民街道内況販]))|(?P<person>氏|さん|容疑者|被告)")
_SIMPLIFICATIONS = [
    *zip(("ヴァ", "ヴィ", "ヴェ", "ヴォ", *"ァィゥェォッヴ"), "バビベボアイウエオツブ", strict=True),
    ("ー", ""),
    ("=", ""),
]


@lru_cache(maxsize=1 << 17)
def classify_name(word: str) -> str:
    """Return one of `LOCATION_CATEGORIES`, `body` (an organization), `person`, `given` (a given name) or `other`."""
    classes = lookup_word(word).classes
    listed = get_listed_class(word)
    if word in COUNTRY_KANJI:
        return "country"
    if "国" in classes or listed in ("country", "prefecture"):
        return listed if listed == "prefecture" else "country"
    if listed in ("municipality", "body") and "姓" not in classes:
        return listed
    if "人名" in classes:
        return "given" if "名" in classes and "姓" not in classes else "person"
    return "place" if "地名" in classes else listed or "other"


def classify_by_suffix(text: str, end: int) -> str | None:
    """Return `municipality` or `person` if the suffix of the name that ends at `end` shows that category."""
    suffix = _CATEGORY_SUFFIX.match(text, end)
    return suffix.lastgroup if suffix else None


def simplify_katakana(text: str) -> str:
    """Return `text` without the differences between transliterations of one name, such as グァム and グアム."""
    for spelling, simplified in _SIMPLIFICATIONS:  # On a body, `translate` takes ten times as long.
        text = text.replace(spelling, simplified)
    return text
