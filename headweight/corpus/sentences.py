"""A block's sentences as flat arrays."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array, flatten_values, get_list_offsets, get_parent_indices
from headweight.corpus.queries import Queries
from headweight.text.roles import BOILERPLATE, LEANING, QUOTE


class Sentences(NamedTuple):
    """Each array has a value for each sentence, apart from `starts`, `mention_starts` and `mentions`."""

    starts: Array  # where each article's sentences start
    article: Array
    start: Array
    end: Array
    role: Array
    prose: Array  # not boilerplate, unless the whole article is
    prose_before: Array  # how many prose sentences of the article come earlier
    mention_starts: Array  # where each sentence's mentions start
    mentions: Array  # the entry of each distinct term of each sentence

    @property
    def length(self) -> Array:
        return self.end - self.start

    @property
    def leaning(self) -> Array:
        """Whether each sentence needs the one before it, as a bare quotation needs its speaker."""
        return (self.role & (LEANING | QUOTE) != 0) & (self.prose_before > 0)  # type: ignore[no-any-return]


def get_query_sentences(queries: Queries) -> Sentences:
    """Return the sentences of `queries.block`."""
    return build_sentences(queries.block)


def build_sentences(block: pa.RecordBatch) -> Sentences:
    """Flatten the `sentences` of an `ANALYZED` block."""
    lists = block["sentences"]
    starts = get_list_offsets(lists)
    role = flatten_values(lists, "role")
    entries = lists.flatten().field("entries")
    article = get_parent_indices(starts)
    mention_starts = get_list_offsets(entries)
    prose = role & BOILERPLATE == 0
    prose |= (np.bincount(article, prose, len(block)) == 0)[article]
    running = np.append(0, np.cumsum(prose))
    mentions = flatten_values(entries) + np.repeat(get_list_offsets(block["keys"])[article], np.diff(mention_starts))
    return Sentences(
        starts,
        article,
        flatten_values(lists, "start"),
        flatten_values(lists, "end"),
        role,
        prose,
        running[:-1] - running[starts[article]],
        mention_starts,
        mentions,
    )
