"""The DataFrame functions take local mode's keywords, and give its rows."""

import pytest

import headweight
from headweight import HeadweightError
from headweight.spark import api
from headweight.spark.options import replace_options
from headweight.spark.shuffle import search
from tests.spark.support import SHARDED, collect_rows, index_by_key

pytestmark = pytest.mark.spark


@pytest.fixture(scope="module")
def articles(sample):
    return [
        {"id": row["id"], "headline": row["headline"], "原稿": row["body"], "desk.name": f"面{index}", "risk": "high"}
        for index, row in enumerate(sample)
    ]


@pytest.fixture(scope="module")
def drafts(sample):
    """A stored article, a stored id with another body, and a new article with a term that the store lacks."""
    rows = [sample[0], sample[1] | {"body": sample[2]["body"]}, sample[9] | {"id": "new"}]
    rows[2]["body"] += "新語Zzz。"
    return [{name: row[name] for name in ("id", "headline", "body", "published")} for row in rows]


def sort_rows(rows):
    return sorted(rows, key=lambda row: repr(sorted(row.items())))


def test_keywords_and_kept_columns_give_local_mode_s_rows(spark, articles):
    reading = {"columns": {"body": "原稿"}, "keep": ["desk.name", "risk", "body"], "neighbors": 5}
    with api.analyze(spark.createDataFrame(articles), **reading) as analysis:
        with api.score(analysis, tables=["findings", "summaries"], sentences=1, flag_above=0.2) as scores:
            assert not hasattr(scores, "neighbors")
            audited = headweight.audit(articles, flag_above=0.2, **reading).to_pylist()
            assert index_by_key(collect_rows(scores.headlines)) == index_by_key(audited)
            expected = headweight.summarize(articles, sentences=1, **reading)
            assert index_by_key(collect_rows(scores.summaries)) == index_by_key(expected)
            expected = [
                (row["id"], finding.get("field", "headline"), finding["text"], row["desk.name"])
                for row in audited
                for finding in row["findings"] + row["other_findings"]
            ]
            assert expected
            actual = scores.findings.select("id", "field", "text", "`desk.name`").collect()
            assert sorted(map(tuple, actual)) == sorted(expected)
        actual = collect_rows(api.keywords(analysis, top=3))
        assert sort_rows(actual) == sort_rows(headweight.keywords(articles, top=3, **reading))
        with pytest.raises(HeadweightError, match=r"did not keep 'url': give `analyze` keep="):
            api.score(analysis, keep=["url"])
        with pytest.raises(HeadweightError, match="the analysis has the tokenizer"):
            api.score(analysis, SHARDED.replace(text={"stop_words": ["する"]}))


@pytest.mark.slow
@pytest.mark.parametrize("max_block_rows", [60_000, 50], ids=["whole blocks", "split blocks"])
def test_drafts_against_several_shards_give_local_mode_s_rows(
    spark, sample, drafts, tmp_path, monkeypatch, max_block_rows
):
    from headweight.spark.refresh import refresh

    store = str(tmp_path / "store")
    refresh(spark, spark.createDataFrame(sample), store, SHARDED.replace(neighbors={"size": 5}))
    monkeypatch.setattr(search, "_MAX_BLOCK_ROWS", max_block_rows)
    with api.score(spark.createDataFrame(drafts), SHARDED, store=store) as scores:
        for table, function in ("neighbors", "neighbors"), ("headlines", "audit"), ("summaries", "summarize"):
            expected = getattr(headweight, function)(drafts, store=store)
            assert index_by_key(collect_rows(getattr(scores, table))) == index_by_key(expected)


def test_errors_name_keywords(spark, articles):
    with pytest.raises(HeadweightError, match=r'columns=\{"body": "NAME"\}'):
        api.score(spark.createDataFrame(articles))
    with pytest.raises(HeadweightError, match="foreachBatch"):
        api.score(spark.readStream.format("rate").load())
    with pytest.raises(HeadweightError, match="there is no table 'summary'"):
        api.score(spark.createDataFrame(articles), tables=["summary"])
    with pytest.raises(TypeError, match="unexpected keyword argument 'sentence'"):
        api.score(spark.createDataFrame(articles), sentence=1)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("raise --max-reject-share", "raise max_reject_share="),
        ("add --allow-empty, or --reset-settings", "add allow_empty=True, or reset_settings=True"),
        ("run `headweight run --store s --rescore`", "run `headweight run --store s --rescore`"),
        ("ship it with --archives", "ship it with --archives"),
    ],
)
def test_only_options_that_have_a_keyword_are_replaced(message, expected):
    assert replace_options(message) == expected
