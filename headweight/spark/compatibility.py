"""Rejects the combinations of Spark, Python and Java that can be installed together but fail inside a job."""

import re
from importlib.util import find_spec

from headweight.base.errors import HeadweightError

_OLDEST_JAVA = 11  # `HadoopFiles` calls methods that Java 8 lacks.
# Spark 3.5's Arrow cannot access direct memory on Java 21, and before Spark 4.2 Hadoop cannot log in on Java 23.
_FIRST_FAILING_JAVA = {"3.5": 21, "4.0": 23, "4.1": 23}


def require_compatible(spark: str, java: str) -> None:
    """Raise `HeadweightError` for versions, such as `3.5.1` and `17.0.9`, that fail together on this Python."""
    release = ".".join(spark.split(".")[:2])
    major = int(re.split(r"\D", java.removeprefix("1."))[0])
    if major < _OLDEST_JAVA or major >= _FIRST_FAILING_JAVA.get(release, major + 1):
        raise HeadweightError(f"the job cannot run on Spark {spark} with Java {major}: point JAVA_HOME at Java 17")
    if release == "3.5" and find_spec("distutils") is None:
        raise HeadweightError(
            f"Spark {spark} needs distutils, which Python has lacked since 3.12: "
            "use Python 3.11 or Spark 4, or install setuptools"
        )
