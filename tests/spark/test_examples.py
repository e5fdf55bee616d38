"""The Spark examples of the manual run as they are written."""

import json

import pytest

import headweight
from headweight.sample import SAMPLE
from tests.test_docs import ROOT, extract_examples

pytestmark = [pytest.mark.spark, pytest.mark.classic, pytest.mark.slow]


@pytest.fixture
def run_example(spark, tmp_path):
    """Runs code with its relative paths under `tmp_path`, since the JVM's working directory cannot be changed."""
    names = {"spark": spark}

    def run(code):
        for path in ("spark-store", "notebook-store", "news-model", "audits/", "incoming", 'checkpoint"'):
            code = code.replace(f'"{path}', f'"{tmp_path}/{path}')
        exec(code, names)
        return names

    return run


def test_the_dataframe_page(spark, run_example, sample, tmp_path):
    names = run_example("\n".join(extract_examples("docs/dataframes.md", "python")))
    assert set(names["findings"]["id"]) == {row["id"] for row in headweight.audit(SAMPLE) if row["findings"]}
    assert names["risks"].notna().all(axis=None)
    assert len(names["risks"]) == 5
    expected = headweight.audit(sample[:3], store=tmp_path / "spark-store")
    actual = spark.read.parquet(str(tmp_path / "audits")).select("id", "risk").collect()
    assert dict(actual) == {row["id"]: row["risk"] for row in expected}


def test_the_notebook_charts_the_flags_of_each_desk(run_example, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    cells = json.loads((ROOT / "docs/flags_by_desk.ipynb").read_text("utf-8"))["cells"]
    names = run_example("\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"))
    widths = [bar.get_width() for bar in names["chart"].patches]
    assert len(widths) == 4
    assert sum(widths) == sum(row["flagged"] for row in headweight.audit(SAMPLE)) > 0
