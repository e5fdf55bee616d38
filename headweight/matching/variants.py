"""The spelling variants of `text/words/variants.txt`, such as 米 and アメリカ, as arrays for the kernels.

Abbreviations that only omit characters, such as 東電 for 東京電力, are found without this list.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from headweight.base.arrays import Array, compute_offsets, get_parent_indices
from headweight.text.folding import fold
from headweight.text.vocabulary import AMBIGUOUS_COUNTRY_KANJI, read_word_list


class Variants(NamedTuple):
    """Spellings, ordered by group, and an index to them by first character."""

    starts: Array
    code: Array
    is_distinctive: Array  # false for a spelling that is mostly a part of other words
    group: Array
    group_starts: Array
    initials: Array  # sorted
    by_initial: Array


@cache
def load_variants() -> Variants:
    groups = read_word_list("variants")
    spellings = fold([spelling for group in groups for spelling in group])
    group_starts = compute_offsets(np.array([len(group) for group in groups]))
    is_distinctive = np.array([spelling not in AMBIGUOUS_COUNTRY_KANJI for group in groups for spelling in group])
    initials = spellings.code[spellings.starts[:-1]]
    order = np.argsort(initials, kind="stable")
    return Variants(
        spellings.starts,
        spellings.code,
        is_distinctive,
        get_parent_indices(group_starts),
        group_starts,
        initials[order],
        order,
    )
