"""Each file in `cases/` gives the Spark job the result that `test_cases.py` asserts for local mode."""

from collections import Counter

import pytest
from pyspark.sql import functions as F

from headweight import HeadweightError
from headweight.base.settings import InputSettings, Settings
from headweight.corpus.blocks import BLOCKS, unpack_blocks
from headweight.readers import ReadCounts
from headweight.spark.dataframes import ROW_CONF, collect_arrow_table, override_spark_conf, union_dataframes
from headweight.spark.io.records import read_records
from headweight.spark.refresh import refresh
from headweight.spark.stages.tokenize import tokenize_records
from headweight.text.lexicon import load_lexicon
from tests.readers.support import CASES, load_files
from tests.readers.test_cases import EXPECTED, EXPECTED_ERRORS

pytestmark = pytest.mark.spark
COLUMNS = ["id", "headline", "subheadline", "body", "published", "digest"]


@pytest.mark.slow
def test_each_case_gives_the_local_articles_rejects_and_counts(spark, tmp_path):
    cases = [*EXPECTED, "linked-words.html", "aggregator.rss"]
    untested_names = {path.name for path in CASES.iterdir()} - {*" ".join(cases).split(), *EXPECTED_ERRORS}
    assert untested_names == {"no-id-first.csv", "no-id-corrected.csv"}  # See `test_into_store.py`.
    settings = Settings(input=InputSettings(max_reject_share=1))
    frames, expected_articles, expected_causes, expected_counts = [], {}, [], Counter()
    with override_spark_conf(spark, ROW_CONF):
        for index, case in enumerate(cases):
            paths = [str(CASES / name) for name in case.split()]
            # The cases share ids, so a prefix keeps them apart in one job.
            prefix = f"{case}/"
            loaded = load_files(*paths, max_reject_share=1)
            expected_articles |= {prefix + row.pop("id"): row for row in loaded.articles.select(COLUMNS).to_pylist()}
            expected_causes += loaded.rejects["cause"].to_pylist()
            expected_counts.update(vars(loaded.tally))
            records = read_records(spark, paths, settings.input, (tmp_path / str(index)).as_uri(), for_store=True)
            frames.append(records.withColumn("id", F.concat(F.lit(prefix), "id")))
        ingested = tokenize_records(union_dataframes(frames).coalesce(1), load_lexicon(settings.text), settings)
        blocks = unpack_blocks(collect_arrow_table(ingested.blocks.rows, BLOCKS))
        articles = {row.pop("id"): row for block in blocks for row in block.select(COLUMNS).to_pylist()}
        causes = ingested.collect_first_rejects(100)["cause"].to_pylist()
    ingested.rows.unpersist()
    assert articles == expected_articles
    assert causes == expected_causes
    assert ingested.tally == ReadCounts(**expected_counts)


@pytest.mark.parametrize(("name", "message"), EXPECTED_ERRORS.items())
def test_an_ambiguous_case_fails_the_refresh_with_its_cause(spark, tmp_path, name, message):
    with pytest.raises(HeadweightError, match=message):
        refresh(spark, [str(CASES / name)], str(tmp_path / "store"))
