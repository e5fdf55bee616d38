import pytest

from headweight import HeadweightError
from headweight.spark.compatibility import require_compatible


@pytest.mark.parametrize(
    ("spark", "java", "major"),
    [("3.5.1", "21.0.2", 21), ("3.5.2-amzn-1", "1.8", 8), ("4.0.1", "25", 25), ("4.1.0", "23-ea", 23)],
)
def test_a_java_that_would_fail_is_named(spark, java, major):
    with pytest.raises(HeadweightError, match=f"^the job cannot run on Spark {spark} with Java {major}: .* Java 17$"):
        require_compatible(spark, java)


def test_spark_3_needs_a_python_with_distutils(monkeypatch):
    monkeypatch.setattr("headweight.spark.compatibility.find_spec", lambda name: None)
    require_compatible("4.0.1", "21")
    require_compatible("4.2.0", "25.0.3")
    with pytest.raises(HeadweightError, match=r"use Python 3\.11 or Spark 4"):
        require_compatible("3.5.1", "17")
