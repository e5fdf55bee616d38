import pytest
from pyspark.ml import Pipeline, PipelineModel

import headweight
from headweight import HeadweightError
from headweight.spark.ml import ArticleScorer, ArticleScorerModel
from tests.spark.support import collect_rows, index_by_key

pytestmark = [pytest.mark.spark, pytest.mark.classic]


def drop_id(row):
    return {name: value for name, value in row.items() if name != "id"}


def test_a_store_s_model_scores_drafts_as_local_mode_does(spark, sample, released_store):
    drafts = [{name: row[name] for name in ("id", "headline", "body")} for row in sample[:12]]
    drafts[1]["body"] += "新語Zzz。"
    model = ArticleScorerModel.from_store(spark, str(released_store), tables=["headlines"])
    frame = spark.createDataFrame([*drafts, {"id": "empty", "headline": "本文なし", "body": ""}])
    actual = {row["id"]: row["headlines"] for row in collect_rows(model.transform(frame))}
    expected = {row["id"]: drop_id(row) for row in headweight.audit(drafts, store=released_store)}
    assert actual == expected | {"empty": None}
    with pytest.raises(HeadweightError, match="needs an id of its own, but 2 have"):
        model.transform(frame.union(frame))


@pytest.mark.slow
def test_a_pipeline_is_fitted_saved_and_loaded_without_the_files_that_its_settings_name(spark, sample, tmp_path):
    house = tmp_path / "house.toml"
    house.write_text('[[accepted]]\nkind = "number"\ntext = "5人"', encoding="utf-8")
    rows = [{"key": index, "headline": row["headline"], "原稿": row["body"]} for index, row in enumerate(sample)]
    options = {"columns": {"body": "原稿"}, "sentences": 1, "house": str(house)}
    scorer = ArticleScorer(idCol="key", tables=["headlines", "summaries", "keywords"], options=options)
    Pipeline(stages=[scorer]).save(str(tmp_path / "pipeline"))
    frame = spark.createDataFrame(rows)
    fitted = Pipeline.load(str(tmp_path / "pipeline")).fit(frame)
    # An article that is in the corpus takes its own place there, so it is scored as within the corpus.
    reading = {"columns": {"id": "key", "body": "原稿"}}
    summaries = index_by_key(headweight.summarize(rows, sentences=1, **reading))
    flagged = {row["id"] for row in headweight.audit(rows, house=house, **reading) if row["flagged"]}
    assert flagged < {row["id"] for row in headweight.audit(rows, **reading) if row["flagged"]}
    keywords = headweight.keywords(rows, **reading).to_pylist()
    fitted.save(str(tmp_path / "model"))
    house.unlink()
    actual = collect_rows(PipelineModel.load(str(tmp_path / "model")).transform(frame))
    assert list(actual[0]) == [*frame.columns, "headlines", "summaries", "keywords"]
    assert {str(row["key"]) for row in actual if row["headlines"]["flagged"]} == flagged
    for row in actual:
        assert row["summaries"]["summary"] == summaries[str(row["key"])]["summary"]
        assert {each["term"] for each in row["keywords"]} == {
            each["term"] for each in keywords if each["id"] == str(row["key"])
        }
        assert row["keywords"] == sorted(row["keywords"], key=lambda each: -each["weight"])
