"""Ds through the exchange between shards is Ds in one shard, however the corpus is cut."""

import numpy as np
import pytest

from headweight.base.arrays import concat_batches
from headweight.base.packing import pack_batch
from headweight.base.settings import NeighborSettings, Settings
from headweight.corpus.shard import build_shard
from headweight.local.session import open_session
from headweight.retrieval.context import aggregate_neighbors
from headweight.retrieval.exchange import (
    ShardIndex,
    build_shard_index,
    compute_per_shard_limit,
    merge_fetched_rows,
    plan_fetches,
)
from headweight.retrieval.neighbors import build_search_queries, compute_candidate_limit
from headweight.retrieval.requests import decode_requests, encode_requests
from tests import reference


@pytest.fixture(scope="module")
def session():
    articles = reference.generate_corpus(500, seed=5)
    copies = [articles[0] | {"id": f"copy{n}"} for n in range(150)]
    odd = [{"id": "empty", "body": "……"}, {"id": "long", "body": f"{articles[1]['body']}。" * 300}]
    return open_session([*articles, *copies, *odd], Settings(workers=1))


def run_exchange(session, settings, parts):
    """The theme, and how many rows were delivered and searches repeated."""
    frequencies = session.corpus.frequencies
    block = concat_batches(session.blocks)
    queries = session.corpus.build_queries(block)
    indexes = [ShardIndex(build_shard([block.take(rows)], frequencies), frequencies, settings) for rows in parts]
    limit = compute_candidate_limit(settings, len(block))
    requests = encode_requests(queries, settings)
    answers = [index.answer_requests(requests, compute_per_shard_limit(limit, len(parts))) for index in indexes]
    deliveries, repeated = [], 0
    for index, (fetches, again) in zip(indexes, plan_fetches(requests, answers, settings, limit), strict=True):
        found, outranked = index.search_exhaustively(again, limit)
        deliveries += [index.fetch_rows(fetches), index.fetch_rows(found), outranked]
        repeated += len(again)
    context = aggregate_neighbors(
        queries, *merge_fetched_rows(deliveries, frequencies, settings), smart=True, rivals=True, links=True
    )
    return context, sum(map(len, deliveries)), repeated


@pytest.mark.parametrize("shards", [2, 7, 30])
@pytest.mark.parametrize("shuffled", [True, False], ids=["at random", "copies together"])
@pytest.mark.parametrize(
    "changes", [{}, {"size": 1}, {"size": 4, "window_days": 3}, {"retrieval": "headline", "earlier_only": True}]
)
def test_any_cut_gives_the_theme_of_one_shard(session, shards, shuffled, changes):
    settings = NeighborSettings(**changes)
    block = concat_batches(session.blocks)
    rows = np.random.default_rng(shards).permutation(len(block)) if shuffled else np.arange(len(block))
    context, _, repeated = run_exchange(session, settings, np.array_split(rows, shards))
    whole = session.corpus.build_neighbor_context(block, settings, smart=True, rivals=True, links=True)
    assert context.neighbors.drop_columns("row") == whole.neighbors.drop_columns("row")
    assert context.aggregates.entries == whole.aggregates.entries
    assert np.array_equal(context.aggregates.lengths, whole.aggregates.lengths)
    assert (context.get_rivals(), context.get_link_candidates()) == (whole.get_rivals(), whole.get_link_candidates())
    if shards == 30 and not shuffled and not changes:
        assert repeated >= 150


@pytest.mark.parametrize("changes", [{}, {"window_days": 3}, {"earlier_only": True}, {"retrieval": "headline"}])
def test_an_index_for_a_few_visitors_is_smaller_and_finds_the_same(session, changes):
    settings = NeighborSettings(**changes)
    frequencies = session.corpus.frequencies
    block = concat_batches(session.blocks)
    known_queries = session.corpus.build_queries(block.take([0, 7, 300]))
    shuffled = block.take(np.random.default_rng(0).permutation(len(block)))
    few, whole = (
        build_shard_index([shuffled], frequencies, settings, queries_hint) for queries_hint in (known_queries, None)
    )
    found, expected = (
        index.fetch_rows(index.search_exhaustively(encode_requests(known_queries, settings), 20)[0])
        for index in (few, whole)
    )
    assert len(found)
    assert found == expected
    assert len(few.postings.row) < len(whole.postings.row)


@pytest.mark.parametrize("size", [1, 2, 4])
def test_a_search_in_full_delivers_only_the_rows_that_may_join_ds(session, size):
    settings = NeighborSettings(size=size)
    frequencies = session.corpus.frequencies
    block = concat_batches(session.blocks)
    requests = encode_requests(session.corpus.build_queries(block), settings)
    delivered, outranked = [], []
    for first in range(3):
        index = ShardIndex(
            build_shard([block.take(np.arange(first, len(block), 3))], frequencies), frequencies, settings
        )
        found, out = index.search_exhaustively(requests, compute_candidate_limit(settings, len(block)))
        delivered.append(index.fetch_rows(found))
        outranked.append(out)
    neighbors, _ = merge_fetched_rows(delivered + outranked, frequencies, settings)
    assert neighbors.drop_columns("row") == session.corpus.build_neighbor_context(
        block, settings
    ).neighbors.drop_columns("row")
    assert sum(map(len, outranked)) > sum(map(len, delivered)) / 2


@pytest.mark.parametrize("shards", [2, 16])
def test_the_rows_delivered_do_not_grow_with_the_shards(session, shards):
    articles = sum(map(len, session.blocks))
    parts = [np.arange(first, articles, shards) for first in range(shards)]
    assert run_exchange(session, NeighborSettings(), parts)[1] < 35 * articles


def test_a_request_holds_the_search_exactly_in_under_three_bytes_a_term(session):
    queries = session.corpus.build_queries(concat_batches(session.blocks))
    sent = encode_requests(queries, NeighborSettings())
    search, expected = decode_requests(sent, queries.frequencies), build_search_queries(queries, NeighborSettings())
    assert all(map(np.array_equal, search.probes, expected.probes))
    order = np.lexsort((expected.bodies.term, queries.entry_article))
    assert np.array_equal(search.bodies.term, expected.bodies.term[order])
    assert np.array_equal(search.bodies.value, expected.bodies.value[order])
    assert len(pack_batch(sent.select(["symbols", "bits", "counts"]), "zstd")) < 3 * len(order)


def test_the_search_widens_between_100_000_articles_and_a_million():
    limits = [
        compute_candidate_limit(NeighborSettings(), articles) for articles in (10, 100_000, 800_001, 10**6, 10**8)
    ]
    assert limits == [48, 48, 192, 222, 222]
