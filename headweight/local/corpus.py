"""The whole corpus as one shard in this process."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, cast

import pyarrow as pa

from headweight.base.settings import NeighborSettings
from headweight.corpus.count import build_frequencies, count_terms, sum_frequencies
from headweight.corpus.frequencies import Frequencies
from headweight.corpus.postings import Postings
from headweight.corpus.queries import Queries, build_corpus_queries, build_draft_queries
from headweight.corpus.shard import Shard, build_shard
from headweight.retrieval.context import NeighborContext, build_neighbor_context
from headweight.retrieval.neighbors import get_searched_field


def _create_memory_cache() -> Callable[[str, Callable[[], Any]], Any]:
    built: dict[str, Any] = {}
    return lambda name, build: built[name] if name in built else built.setdefault(name, build())


@dataclass(frozen=True)
class Corpus:
    """The term frequencies and the single shard that local mode searches."""

    frequencies: Frequencies
    load_shard: Callable[[], Shard]
    # Memoizes an index by name.
    get_or_build: Callable[[str, Callable[[], Any]], Any] = field(default_factory=_create_memory_cache)
    is_stored: bool = False  # whether it is a store's, so that the scored articles are not part of it

    @property
    def shard(self) -> Shard:
        """The shard, which is built on first use because `match` does not need it."""
        return self.load_shard()

    def get_postings(self, settings: NeighborSettings) -> Postings:
        """Return the inverted index for `settings.retrieval`, building it on first use."""
        searched = get_searched_field(self.shard, settings)
        name = f"{settings.retrieval}-postings"
        return cast("Postings", self.get_or_build(name, lambda: searched.build_postings(self.frequencies)))

    def build_queries(self, block: pa.RecordBatch) -> Queries:
        """Return an analyzed block with its corpus statistics. Against a store, each article counts as a draft."""
        return (
            build_draft_queries(block, self.frequencies, self.shard)
            if self.is_stored
            else build_corpus_queries(block, self.frequencies)
        )

    def build_neighbor_context(
        self,
        block: pa.RecordBatch,
        settings: NeighborSettings,
        *,
        smart: bool = False,
        rivals: bool = False,
        links: bool = False,
    ) -> NeighborContext:
        """Find the Ds of each article in `block`. The flags request the optional sums over it."""
        return build_neighbor_context(
            self.build_queries(block),
            self.shard,
            self.get_postings(settings),
            settings,
            smart=smart,
            rivals=rivals,
            links=links,
        )


def build_corpus(blocks: list[pa.RecordBatch]) -> Corpus:
    """Return the corpus that consists of these analyzed blocks."""
    frequencies = build_frequencies(sum_frequencies([count_terms(block) for block in blocks]), sum(map(len, blocks)))
    return Corpus(frequencies, cache(lambda: build_shard(blocks, frequencies)))
