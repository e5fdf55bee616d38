"""Runs `match` and `audit` over blocks in local mode."""

from collections.abc import Callable
from functools import partial, reduce

import pyarrow as pa
import pyarrow.compute as pc

from headweight.auditing.audit import audit
from headweight.auditing.explain import explain_audit
from headweight.auditing.verdicts import AuditModels, load_audit_models
from headweight.base.arrays import concat_batches
from headweight.base.progress import log
from headweight.base.settings import HeadlineSettings, Settings
from headweight.corpus.count import hash_frequency_terms, sum_frequencies
from headweight.local.corpus import Corpus
from headweight.local.parallel import map_blocks
from headweight.matching.candidates import HeadlineShard, build_headline_shard, has_headline
from headweight.matching.explain import explain_matches
from headweight.matching.model import HeadlineModel, load_headline_model
from headweight.matching.ranking import (
    build_final_steps,
    build_headline_vocabulary,
    build_shortlist,
    count_headline_terms,
    match_one_to_one,
    merge_shortlists,
)
from headweight.retrieval.context import NeighborContext

_DEEP_BATCH_SIZE = 32
_COLUMN_HINT = "name their column with --column headline=NAME"


def match_blocks(
    corpus: Corpus,
    blocks: list[pa.RecordBatch],
    headline_blocks: list[pa.RecordBatch] | None,
    settings: Settings,
    explain: bool = False,
    model: HeadlineModel | None = None,
) -> pa.Table:
    """Return `MATCHES` in input order. The candidates are `headline_blocks`, or else the corpus's own headlines."""
    model = model or load_headline_model(settings)
    headline_settings = settings.headlines
    if headline_blocks is None and corpus.is_stored:
        shard = corpus.get_or_build(
            f"{headline_settings.method}-headlines",
            lambda: build_candidate_shard(corpus, [corpus.shard.labels], headline_settings),
        )
    else:
        shard = build_candidate_shard(corpus, headline_blocks or blocks, headline_settings)
    if sum(map(len, blocks)) and not len(shard.labels):
        log.warning("there are no headlines to choose from; give --headlines, or %s", _COLUMN_HINT)
    pairs = map_blocks(
        "matching", partial(score_block_pairs, corpus, shard, model, headline_settings), blocks, settings.workers
    )
    matches = select_matches(pairs, model, headline_settings)
    table = pa.table(matches)
    if not explain:
        return table

    def explain_block(block: pa.RecordBatch) -> pa.ListArray:
        block_matches = matches.filter(pc.is_in(matches["id"], block["id"]))
        return explain_matches(corpus.build_queries(block), block_matches, shard, model, headline_settings)

    return table.append_column(
        "explanation", pa.chunked_array(map_blocks("explaining", explain_block, blocks, settings.workers))
    )


def select_matches(pairs: list[pa.RecordBatch], model: HeadlineModel, settings: HeadlineSettings) -> pa.RecordBatch:
    """Return the `MATCHES` among the scored `PAIRS` of all blocks."""
    if settings.one_to_one:
        return match_one_to_one(pairs)
    return reduce(lambda rows, step: step.run(rows), build_final_steps(model, settings), concat_batches(pairs))


def audit_blocks(
    corpus: Corpus,
    blocks: list[pa.RecordBatch],
    settings: Settings,
    explain: bool = False,
    model: AuditModels | None = None,
    links: Callable[[NeighborContext], pa.Array] | None = None,
) -> pa.Table:
    """Return `HEADLINES` in input order. `explain` adds the column `explanation`, and `links` the column `links`."""
    models = model or load_audit_models(settings)
    if sum(map(len, blocks)) and not any(has_headline(block).any() for block in blocks):
        log.warning("no article has a headline, so nothing is checked; %s", _COLUMN_HINT)
    corpus.get_postings(settings.neighbors)  # Built once, before the threads ask for it.

    if models.deep:
        blocks = [piece for block in blocks for piece in _split_for_entailment(block)]

    def audit_block(block: pa.RecordBatch) -> pa.RecordBatch:
        context = corpus.build_neighbor_context(block, settings.neighbors, rivals=True, links=bool(links))
        rows = audit(context, models, settings.headlines)
        rows = rows.append_column("links", links(context)) if links else rows
        return rows.append_column("explanation", explain_audit(context, models)) if explain else rows

    return pa.Table.from_batches(map_blocks("auditing", audit_block, blocks, settings.workers, forked=not models.deep))


def _split_for_entailment(block: pa.RecordBatch) -> list[pa.RecordBatch]:
    """Split `block` for the slow entailment model, so that small inputs use every core and respond to Ctrl-C."""
    starts = range(0, len(block), _DEEP_BATCH_SIZE)
    return [block.take(list(range(start, min(start + _DEEP_BATCH_SIZE, len(block))))) for start in starts] or [block]


def build_candidate_shard(corpus: Corpus, blocks: list[pa.RecordBatch], settings: HeadlineSettings) -> HeadlineShard:
    """Index the headlines of `blocks` as one shard."""
    vocabulary = build_headline_vocabulary(
        hash_frequency_terms(sum_frequencies([count_headline_terms(block) for block in blocks]))
    )
    return build_headline_shard(blocks, corpus.frequencies, vocabulary, settings.method)


def score_block_pairs(
    corpus: Corpus, shard: HeadlineShard, model: HeadlineModel, settings: HeadlineSettings, block: pa.RecordBatch
) -> pa.RecordBatch:
    """Return the `PAIRS` of each article in `block` with its shortlisted headlines from `shard`."""
    shortlist = build_shortlist(corpus.build_queries(block), shard, model, settings)
    return merge_shortlists(block, [shortlist], shard.vocabulary.documents, settings)
