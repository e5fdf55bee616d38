import pytest

from headweight.base.settings import InputSettings
from headweight.local.parallel import analyze_articles
from headweight.readers import convert_to_records, load_articles
from headweight.text.lexicon import Lexicon


@pytest.fixture(scope="session")
def analyzed():
    def analyze(rows):
        return analyze_articles(
            load_articles(convert_to_records(rows, InputSettings()), InputSettings()).articles, Lexicon(), 1
        )

    return analyze


@pytest.fixture(scope="session")
def block(analyzed, sample):
    """The sample, analysed."""
    (whole,) = analyzed(sample)
    return whole
