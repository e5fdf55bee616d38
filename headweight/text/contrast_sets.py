"""Contrast sets: groups of words that exclude one another, such as 可決 and 否決, or 軽傷, 重傷 and 死亡.

They are listed in `words/opposites.txt`, `words/stages.txt` and `words/titles.txt`. A blank line ends a set. Each line
is one step of the set, and lists that step's words without their inflecting ends. Marks on a word:

- `word$` must end a compound, and `^word` must start one.
- `~word` is vague: it counts in a body, but not in a headline.
- A line that starts with `not:` lists longer words that contain a word of the set but do not belong to it.
"""

import re
from functools import cache
from itertools import groupby

import msgspec
from ahocorasick_rs import AhoCorasick

from headweight.text.vocabulary import read_lines

LIST_NAMES = ("opposites", "stages", "titles")
EXCLUDED = -1  # the step of a word on a `not:` line
_COMPOUND_CHARACTER = re.compile("[一-鿿ァ-ーa-z]")
Occurrence = tuple[int, int, int]  # a word's index in the automaton, and its start and end in a text


class ContrastWord(msgspec.Struct, gc=False):
    text: str
    step: int
    is_vague: bool
    starts_compound: bool
    ends_compound: bool


class ContrastMatch(msgspec.Struct, gc=False):
    word: ContrastWord
    span: tuple[int, int]


class ContrastSet:
    """One set of the list `list_name`. `word_indices` numbers the words of all sets, and gains this set's."""

    def __init__(self, list_name: str, lines: list[str], word_indices: dict[str, int]) -> None:
        self.list_name = list_name
        self.name = "/".join(line.split()[0].strip("~^$") for line in lines[:2])
        self.step_count = sum(not line.startswith("not:") for line in lines)
        self.words: dict[int, ContrastWord] = {}
        for number, line in enumerate(lines):
            step = EXCLUDED if line.startswith("not:") else number
            for entry in line.removeprefix("not:").split():
                word = ContrastWord(entry.strip("~^$"), step, "~" in entry, "^" in entry, "$" in entry)
                self.words[word_indices.setdefault(word.text, len(word_indices))] = word

    def select_matches(self, text: str, occurrences: list[Occurrence]) -> list[ContrastMatch]:
        """Return this set's words among the `occurrences` in `text`, in order, by the leftmost longest match."""
        words = self.words
        matches = []
        covered = 0
        for start, negated_end, index in sorted(
            [(each[1], -each[2], each[0]) for each in occurrences if each[0] in words]
        ):
            word = words[index]
            if (
                start < covered
                or (word.starts_compound and start and _COMPOUND_CHARACTER.match(text, start - 1))
                or (word.ends_compound and _COMPOUND_CHARACTER.match(text, -negated_end))
            ):
                continue
            covered = -negated_end
            if word.step != EXCLUDED:
                matches.append(ContrastMatch(word, (start, covered)))
        return matches


class ContrastIndex:
    """All contrast sets, with an Aho-Corasick automaton over their words."""

    def __init__(self) -> None:
        word_indices: dict[str, int] = {}
        self.sets = [
            ContrastSet(name, list(lines), word_indices)
            for name in LIST_NAMES
            for is_filled, lines in groupby(read_lines(name), bool)
            if is_filled
        ]
        self._automaton = AhoCorasick(list(word_indices))
        self._set_indices: list[list[int]] = [[] for _ in word_indices]
        for set_index, contrast_set in enumerate(self.sets):
            for word_index, word in contrast_set.words.items():
                if word.step != EXCLUDED and not word.is_vague:
                    self._set_indices[word_index].append(set_index)

    def find_occurrences(self, text: str) -> list[Occurrence]:
        """Return every occurrence of a listed word in the folded `text`, overlapping ones included."""
        return self._automaton.find_matches_as_indexes(text, overlapping=True)

    def get_sets(self, occurrences: list[Occurrence]) -> list[ContrastSet]:
        """Return, in list order, the sets that have a word among `occurrences` which is not vague."""
        indices = {set_index for word_index, _, _ in occurrences for set_index in self._set_indices[word_index]}
        return [self.sets[index] for index in sorted(indices)]


load_contrast_index = cache(ContrastIndex)
