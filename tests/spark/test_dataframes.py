import gc
import time

import pyarrow as pa
import pytest

from headweight.spark.context import run_concurrently
from headweight.spark.dataframes import map_batches

pytestmark = pytest.mark.spark


def test_the_workers_of_a_user_s_session_are_left_as_they_are(spark):
    schema = pa.schema({"threshold": pa.int64(), "frozen": pa.int64()})

    def look(batches):
        return [pa.record_batch([[gc.get_threshold()[0]], [gc.get_freeze_count()]], schema) for _ in batches]

    (seen,) = map_batches(spark.range(1, numPartitions=1), look, schema).collect()
    assert seen["threshold"] < 10_000
    assert seen["frozen"] < 1000


def test_a_failed_write_cancels_the_others(spark, tmp_path):
    begun = tmp_path / "begun"

    def sleep_forever(batches):
        begun.touch()
        time.sleep(10**6)

    def fail():
        while not begun.exists():
            time.sleep(0.05)
        raise OSError("no space")

    endless = spark.range(1, numPartitions=1).mapInArrow(sleep_forever, "id long")
    with pytest.raises(OSError, match="no space"):
        run_concurrently(spark, [endless.collect, fail])
