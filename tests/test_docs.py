"""The manual's examples run as they are written."""

import csv
import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import headweight
from headweight.sample import SAMPLE

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "benchmarks/README.md", *sorted(ROOT.glob("docs/*.md"))]


def extract_examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def run_command(line):
    command = f'"{sys.executable}" -m {line}'
    return subprocess.run(command, shell=True, check=True, capture_output=True, encoding="utf-8").stdout


@pytest.fixture
def example_directory(tmp_path, monkeypatch, sample):
    """The working directory, with the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE, "archive.jsonl")
    Path("draft.txt").write_text(sample[0]["body"], encoding="utf-8")
    with Path("tonight.csv").open("w", encoding="cp932", newline="") as file:
        csv.writer(file).writerows([["見出し", "本文"], *([row["headline"], row["body"]] for row in sample[:4])])


@pytest.mark.parametrize("page", ["README.md", "docs/stories.md"])
def test_the_page_shows_real_output(monkeypatch, page):
    monkeypatch.chdir(ROOT)
    command, *shown, _ = extract_examples(page, "console")[0].splitlines()
    assert run_command(command.removeprefix("$ ")).splitlines()[: len(shown)] == shown


@pytest.mark.spark
@pytest.mark.usefixtures("example_directory")
def test_the_readme_s_commands_and_program(capsys, sample):
    printed = [run_command(line) for line in extract_examples("README.md", "sh")[1].splitlines()]
    assert "0 of 4 flagged" in printed[0]
    assert "published version 1" in printed[2]
    assert sample[0]["body"].partition("。")[0] in printed[3]
    exec(extract_examples("README.md", "python")[0], {})
    assert len(capsys.readouterr().out.splitlines()) == 4


@pytest.mark.spark
@pytest.mark.usefixtures("example_directory")
def test_the_python_page(spark, released_store):
    shutil.copytree(released_store, "news-store")
    names = {"spark": spark}
    for program in extract_examples("docs/python.md", "python"):
        exec(program, names)
    assert len(names["flagged"]) == 3
    assert names["stored"].count() == names["matches"].count() == len(names["summaries"]) == 38


@pytest.mark.spark
@pytest.mark.usefixtures("example_directory")
def test_the_demo_prints_results_and_writes_the_report(monkeypatch):
    monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")  # As in a notebook that has a Connect session.
    printed = run_command("headweight demo")
    assert "not in the body: 5人" in printed
    assert printed.endswith("headweight serve --store headweight-demo/store\n")
    assert "樫ノ浦" in Path("headweight-demo/report.html").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#:]+)#?([^)]*)\)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", (page.parent / target).read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.slow
def test_the_python_reference_has_every_public_name(tmp_path):
    subprocess.run([sys.executable, ROOT / "docs/build_reference.py", tmp_path], check=True)
    page = (tmp_path / "headweight.html").read_text("utf-8")
    assert [name for name in headweight.__all__ if f'id="{name}"' not in page] == []
    assert "<strong>flag_above:</strong>" in page


@pytest.mark.parametrize(
    "name", ["audit", "keywords", "load_settings", "match", "neighbors", "stories", "suggest", "summarize"]
)
def test_a_public_function_documents_each_parameter(name):
    function = getattr(headweight, name)
    documented = re.findall(r"^    \**(\w+): ", inspect.getdoc(function).partition("Raises:")[0], re.MULTILINE)
    assert sorted(documented) == sorted(inspect.signature(function).parameters)
