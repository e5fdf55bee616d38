from tests.matching.conftest import analyzed, block  # noqa: F401
