"""Spark and local mode give the same rows."""

import random

import pytest

import headweight
from headweight.base.settings import Settings
from headweight.spark import api
from headweight.spark.shuffle import search
from headweight.spark.shuffle.join import get_shard_bytes, plan_shards
from headweight.spark.stages import score
from headweight.spark.stages.count import build_corpus
from headweight.tables import load_models
from tests import reference
from tests.entailment import write_tiny_model
from tests.spark.support import SHARDED, collect_rows, compute_local_tables, index_by_key

pytestmark = pytest.mark.spark
FIELDS = ("id", "headline", "body", "published")


def create_article_dataframe(spark, articles, partitions=3):
    rows = [tuple(article.get(field) for field in FIELDS) for article in articles]
    random.Random(partitions).shuffle(rows)
    return spark.createDataFrame(rows, ", ".join(f"{field} string" for field in FIELDS)).repartition(partitions)


@pytest.fixture(scope="module")
def articles(sample):
    copies = [sample[0] | {"id": f"copy-{n}"} for n in range(3)]
    return [*sample, *copies, {"id": "bare", "body": "雨が降った。"}, {"id": "empty", "headline": "！", "body": "……"}]


@pytest.fixture(scope="module")
def analysis(spark, articles):
    return api.analyze(create_article_dataframe(spark, articles), SHARDED)


def test_the_sharded_settings_do_make_several_shards(analysis):
    catalog = analysis.ingested.blocks.catalog
    assert len(plan_shards(catalog, get_shard_bytes(SHARDED.spark.task_memory_mb))) >= 3


@pytest.mark.parametrize(
    "changes",
    [
        {"spark": {"task_memory_mb": 1024}},
        {"neighbors": {"size": 5}, "summary": {"lines": 3, "chars": 100}},
        {"neighbors": {"size": 4, "retrieval": "headline", "earlier_only": True}, "summary": {"method": "smart"}},
    ],
    ids=["one shard", "several shards", "published methods"],
)
def test_scores(analysis, articles, changes):
    settings = SHARDED.replace(**changes)
    scores = api.score(analysis, settings)
    expected = compute_local_tables(articles, settings) | {
        "stories": index_by_key(headweight.stories(articles, conf=settings))
    }
    assert {name: index_by_key(collect_rows(getattr(scores, name))) for name in expected} == expected


@pytest.mark.slow
def test_blocks_are_cut_when_many_rows_would_come_to_them(analysis, articles, monkeypatch):
    monkeypatch.setattr(search, "_MAX_BLOCK_ROWS", 600)
    found = api.score(analysis, SHARDED).neighbors
    assert index_by_key(collect_rows(found)) == index_by_key(headweight.neighbors(articles))


def test_a_few_articles_meet_the_shards_in_one_pass(spark):
    articles = reference.generate_corpus(150, seed=2)
    settings = SHARDED.replace(neighbors={"size": 3})
    corpus = build_corpus(api.analyze(create_article_dataframe(spark, articles), settings).ingested.blocks)
    few = api.analyze(create_article_dataframe(spark, articles[:3], 1), settings).ingested.blocks
    shards = plan_shards(corpus.blocks.catalog, get_shard_bytes(settings.spark.task_memory_mb))
    assert len(shards) > 1
    assert search.ShardedSearch(corpus, shards, settings.neighbors)._is_small_query_set(few)
    found = index_by_key(
        collect_rows(
            score.score_articles(corpus, few, load_models(settings), settings, ["summaries"]).tables["summaries"]
        )
    )
    expected = index_by_key(headweight.summarize(articles, conf=settings))
    assert found == {article["id"]: expected[article["id"]] for article in articles[:3]}


@pytest.mark.slow
def test_the_entailment_model_judges_alike(analysis, articles, tmp_path):
    settings = SHARDED.replace(
        headlines={"deep_model": write_tiny_model(tmp_path, leaning=4)}, spark={"task_memory_mb": 1024}
    )
    rows = index_by_key(collect_rows(api.score(analysis, settings).headlines))
    assert rows == compute_local_tables(articles, settings)["headlines"]
    assert "'meaning'" in str(rows)


def sort_rows(rows):
    return sorted(rows, key=lambda row: (row["id"], row["rank"]))


@pytest.mark.parametrize("changes", [{"top": 3}, {"method": "expected-length-vocab", "top": 2}, {"one_to_one": True}])
def test_matches(analysis, articles, changes):
    settings = SHARDED.replace(headlines=changes)
    assert sort_rows(collect_rows(api.match(analysis, settings=settings))) == sort_rows(
        headweight.match(articles, conf=settings)
    )


@pytest.mark.slow
def test_matches_carry_kept_columns(spark, sample):
    settings = Settings().replace(input={"keep": ["body", "headline", "desk"]})
    rows = [(row["id"], row["headline"], row["body"], f"面{n}") for n, row in enumerate(sample[:4])]
    articles = spark.createDataFrame(rows, "id string, headline string, body string, desk string")
    found = collect_rows(api.match(api.analyze(articles, settings), settings=settings))
    assert sorted((row["id"], row["input_headline"], row["body"], row["desk"]) for row in found) == sorted(rows)


@pytest.mark.slow
def test_drafts_match_against_a_store(spark, sample, released_store):
    drafts = [
        sample[0],
        sample[1] | {"body": sample[2]["body"]},
        {"id": "new", "body": sample[9]["body"] + "新語Zzz。"},
    ]
    candidates = [{"id": f"h{n}", "headline": article["headline"]} for n, article in enumerate(sample)]
    settings = SHARDED.replace(headlines={"method": "expected-length", "top": 2})
    offered = api.analyze(create_article_dataframe(spark, candidates, 1), settings, "headline")
    found = api.match(
        api.analyze(create_article_dataframe(spark, drafts, 2), settings), offered, settings, str(released_store)
    )
    assert sort_rows(collect_rows(found)) == sort_rows(
        headweight.match(drafts, candidates, conf=settings, store=released_store)
    )


def test_the_caller_s_session_is_left_as_it_was(spark, analysis):
    assert analysis.tally.read == 43
    assert spark.conf.get("spark.sql.execution.arrow.maxRecordsPerBatch") == "10000"
