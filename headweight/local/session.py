"""The first steps of every local command: read the articles, tokenize them, and select the corpus."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from headweight.base.options import Location
from headweight.base.settings import Settings
from headweight.local.corpus import Corpus, build_corpus
from headweight.local.options import Articles, InputPath
from headweight.local.parallel import analyze_articles, map_blocks
from headweight.readers import LoadedArticles, convert_to_records, load_articles, read_records
from headweight.readers.repeated_headlines import remove_draft_headlines
from headweight.readers.schema import RequiredField
from headweight.retrieval.context import NeighborContext
from headweight.text.lexicon import Lexicon, load_lexicon


@dataclass(frozen=True)
class Session:
    """One call's input, as it was read (`loaded`) and tokenized (`blocks`), and the corpus to score it against."""

    settings: Settings
    lexicon: Lexicon
    loaded: LoadedArticles
    blocks: list[pa.RecordBatch]
    corpus: Corpus

    def map_neighbor_contexts(
        self,
        label: str,
        stage: Callable[[NeighborContext], pa.RecordBatch],
        *,
        smart: bool = False,
        rivals: bool = False,
        links: bool = False,
        tokenizes: bool = False,
    ) -> pa.Table:
        """Return the rows that `stage` computes from each block and its Ds. Set `tokenizes` if it holds the GIL."""
        neighbors = self.settings.neighbors
        self.corpus.get_postings(neighbors)  # Once, before the threads start.

        def run_stage(block: pa.RecordBatch) -> pa.RecordBatch:
            return stage(self.corpus.build_neighbor_context(block, neighbors, smart=smart, rivals=rivals, links=links))

        return pa.Table.from_batches(map_blocks(label, run_stage, self.blocks, self.settings.workers, forked=tokenizes))


def open_session(
    articles: Articles, settings: Settings, store: Location | None = None, *, has_candidates: bool = False
) -> Session:
    """Read and tokenize `articles`. The corpus is the current version of `store`, or else the articles themselves.

    Set `has_candidates` if other headlines will be audited, so that a whole draft's first line is no evidence for them.
    """
    lexicon = load_lexicon(settings.text)
    stored_corpus = None
    records = read_input_records(articles, settings, "body", ())
    if store is not None:
        from headweight.local.stored import assign_stored_ids, load_stored_corpus
        from headweight.store import Store

        reader = Store(store)
        manifest = reader.current()
        manifest.require_tokenizer(lexicon.signature)
        stored_corpus = load_stored_corpus(reader, manifest)
        records = assign_stored_ids(records, reader, manifest)
    loaded = load_articles(remove_draft_headlines(records) if has_candidates else records, settings.input)
    blocks = analyze_articles(loaded.articles, lexicon, settings.workers)
    return Session(settings, lexicon, loaded, blocks, stored_corpus or build_corpus(blocks))


def load_input(
    articles: Articles, settings: Settings, required: RequiredField = "body", extras: Sequence[str] = ()
) -> LoadedArticles:
    """Read, validate and deduplicate `articles`. A row without the field `required` is rejected."""
    return load_articles(read_input_records(articles, settings, required, extras), settings.input)


def read_input_records(
    articles: Articles, settings: Settings, required: RequiredField, extras: Sequence[str]
) -> Iterable[pa.RecordBatch]:
    """Return `articles` as `RECORDS` batches. A string or a path names files; strings in a list are the texts."""
    if isinstance(articles, str | os.PathLike):
        articles = [InputPath(os.fspath(articles))]
    if isinstance(articles, list | tuple) and articles and all(isinstance(item, os.PathLike) for item in articles):
        return read_records([os.fspath(path) for path in articles], settings.input, required, extras)
    return convert_to_records(articles, settings.input, required, extras)
