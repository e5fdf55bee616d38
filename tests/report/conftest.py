import pytest

from headweight.report import report
from tests.report.support import parse_file


@pytest.fixture
def page_of(tmp_path):
    def write(*articles, **options):
        return parse_file(report(*articles, output=tmp_path / "report.html", **{"lang": "en"} | options).path)

    return write
