from types import SimpleNamespace

import pytest

from headweight.spark.context import plan_parallelism

DYNAMIC = {"spark.dynamicAllocation.enabled": "true"}


@pytest.mark.parametrize(
    ("master", "conf", "block_count", "expected"),
    [
        ("local[2]", {}, 500, 2),
        ("yarn", {}, 50, 2),
        ("yarn", {}, 500, 16),
        ("yarn", DYNAMIC, 1, 2),
        ("yarn", DYNAMIC, 500, 125),
        ("yarn", DYNAMIC | {"spark.dynamicAllocation.maxExecutors": "5", "spark.executor.cores": "4"}, 500, 20),
    ],
)
def test_a_cluster_with_two_registered_cores_plans_by_the_data(master, conf, block_count, expected):
    context = SimpleNamespace(master=master, defaultParallelism=2)
    spark = SimpleNamespace(_jsparkSession=None, sparkContext=context, conf=conf)
    assert plan_parallelism(spark, block_count) == expected
