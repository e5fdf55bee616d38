"""Lookups in the word lists of `words/`: synonyms, classes of names, regions and readings. All words are folded."""

from functools import cache, lru_cache
from itertools import product
from pathlib import Path

from headweight.text.dictionary import lookup_word
from headweight.text.folding import fold_word

WORD_LIST_DIRECTORY = Path(__file__).with_name("words")
_UNVOICED = str.maketrans(
    "ガギグゲゴザジズゼゾダヂヅデドバビブベボパピプペポ", "カキクケコサシスセソタシステトハヒフヘホハヒフヘホ"
)
# These name a country in a headline, but in a body they are mostly parts of other words, as 加 is of 参加.
AMBIGUOUS_COUNTRY_KANJI = frozenset("加比印越独伊露蘭")


def read_lines(name: str) -> list[str]:
    """Return the lines of `words/<name>.txt`, without comments."""
    return [
        line
        for line in (WORD_LIST_DIRECTORY / f"{name}.txt").read_text("utf-8").splitlines()
        if not line.startswith("#")
    ]


def read_word_list(name: str) -> list[list[str]]:
    return [line.split() for line in read_lines(name)]


@lru_cache(maxsize=1 << 17)
def get_synonyms(word: str) -> tuple[str, ...]:
    """Return the synonyms of `word`, except single characters that are too ambiguous to search a body for."""
    others = (other for line in _load_synonym_groups().get(word, "").splitlines() for other in line.split()[1:])
    return tuple(other for other in others if other != word and (len(other) > 1 or other in "米英仏豪"))


@lru_cache(maxsize=1 << 17)
def get_listed_class(word: str) -> str | None:
    """Return `prefecture`, `municipality`, `country`, `place`, `body` (an organization) or None."""
    if word in load_prefectures():
        return "prefecture"
    classes = {line.partition(" ")[0] for line in _load_synonym_groups().get(word, "").splitlines()}
    if "country" not in classes and word in _load_municipalities():
        return "municipality"
    return next((name for name in ("country", "place", "body") if name in classes), None)


@cache
def get_listed_words() -> frozenset[str]:
    """Return every word that `get_listed_class` may know."""
    return frozenset({*load_prefectures(), *_load_municipalities(), *_load_synonym_groups()})


def is_same_prefecture(one: str, other: str) -> bool:
    """Return whether some prefecture has both municipalities, which are given without their 市, 町 or 村."""
    return not _load_municipalities().get(one, set()).isdisjoint(_load_municipalities().get(other, ()))


def get_subregions(region: str) -> list[str]:
    """Return the municipalities of a prefecture, or the members of a larger region."""
    return load_prefectures().get(region, []) + _load_regions().get(region, [])


@lru_cache(maxsize=1 << 16)
def get_readings(word: str) -> frozenset[str]:
    """Return the readings of `word` without voicing marks, which compounds add and drop.

    A short word that the dictionary lacks gets every combination of the readings of its kanji.
    """
    listed = frozenset(reading.translate(_UNVOICED) for reading in lookup_word(word).readings)
    if len(word) == 1:
        return listed.union(_load_kanji_readings().get(word, "").split())
    return listed if listed or len(word) > 3 else frozenset(map("".join, product(*map(get_readings, word))))


@cache
def get_kanji_by_initial(kana: str) -> frozenset[str]:
    """Return the kanji that have a reading which starts with the unvoiced katakana `kana`."""
    return frozenset(kanji for kanji, readings in _load_kanji_readings().items() if f" {kana}" in readings)


@cache
def _load_kanji_readings() -> dict[str, str]:
    return {line[0]: line[1:] for line in read_lines("readings")}


@cache
def load_prefectures() -> dict[str, list[str]]:
    return {name: list(map(fold_word, members)) for name, *members in read_word_list("municipalities")}


@cache
def _load_municipalities() -> dict[str, set[str]]:
    """Return, for each municipality's name without its suffix, the prefectures that have one."""
    homes: dict[str, set[str]] = {}
    for prefecture, members in load_prefectures().items():
        for name in members:
            homes.setdefault(name[:-1], set()).add(prefecture)
    return homes


@cache
def _load_regions() -> dict[str, list[str]]:
    return {name: list(map(fold_word, members)) for name, *members in read_word_list("regions")}


@cache
def _load_synonym_groups() -> dict[str, str]:
    """Return each word's lines of the synonym lists. They stay unparsed, since few are ever looked up."""
    groups: dict[str, str] = {}
    for line in [
        *(f"word {fold_word(line.replace(' ', '|')).replace('|', ' ')}" for line in read_lines("variants")),
        *read_lines("synonyms"),
    ]:
        for word in line.split()[1:]:
            groups[word] = f"{groups[word]}\n{line}" if word in groups else line
    return groups
