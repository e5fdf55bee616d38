import ast

import pytest

from headweight import HeadweightError
from training.graph import Step, discover_steps, select_steps, sort_steps
from training.readme.steps import write_readme_table
from training.runner import run_steps
from training.workspace import REPOSITORY, Workspace

PAGE = """Before.
<!-- table: recall -->
| Kind | Rules | Peer |
|---|---|---|
| typo | 40% [30%, 50%] | 20% |
| name | 0.60 [0.50, 0.70] | 0.1 |
<!-- /table -->
After.
"""
STEP_MODULE = """
def append_line(workspace):
    with (workspace.work_directory / "log").open("a") as log:
        log.write("x")
"""


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "README.md").write_text(PAGE)
    return Workspace(tmp_path, tmp_path / "work", root=tmp_path)


def test_steps_run_after_their_dependencies_and_optional_ones_only_when_named():
    steps = sort_steps([Step("table", "", "", ("model",)), Step("model", "", ""), Step("peer", "", "", default=False)])
    assert [step.name for step in select_steps(steps, [])] == ["model", "table"]
    assert [step.name for step in select_steps(steps, ["table", "peer"])] == ["peer", "table"]
    with pytest.raises(HeadweightError, match="no step 'tabel'"):
        select_steps(steps, ["tabel"])
    with pytest.raises(HeadweightError, match="'table' needs the unknown step 'model'"):
        sort_steps([steps["table"]])


def test_every_step_names_a_function_that_exists():
    # Parsed and not imported, because the peers' libraries need not be installed.
    for step in discover_steps().values():
        module, function = step.function.split(":")
        tree = ast.parse((REPOSITORY / f"{module.replace('.', '/')}.py").read_text(encoding="utf-8"))
        assert function in {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}


@pytest.mark.slow
def test_a_finished_step_is_skipped_until_its_sources_or_dependencies_change(workspace, monkeypatch):
    (workspace.root / "fake_steps.py").write_text(STEP_MODULE)
    monkeypatch.syspath_prepend(workspace.root)
    model, table = Step("model", "", "fake_steps:append_line"), Step("table", "", "fake_steps:append_line", ("model",))

    def count_runs(steps, resume=True):
        run_steps(steps, workspace, resume=resume)
        return len((workspace.work_directory / "log").read_text())

    assert [count_runs([model, table]), count_runs([model, table])] == [2, 2]
    assert [count_runs([model], resume=False), count_runs([model, table])] == [3, 4]
    (workspace.root / "training").mkdir()
    (workspace.root / "training" / "fit.py").write_text("changed = True")
    assert count_runs([model]) == 5


def test_a_table_is_replaced_in_place_and_figures_outside_their_intervals_are_reported(workspace):
    rows = [["Kind", "Rules"], ["typo", "51% [41%, 61%]"], ["name", "0.50 [0.40, 0.60]"], ["role", "9% [1%, 20%]"]]
    workspace.write_table("recall", rows, keep_other_columns=True)
    assert (workspace.root / "README.md").read_text().splitlines()[2:] == [
        "| Kind | Rules | Peer |",
        "|---|---|---|",
        "| typo | 51% [41%, 61%] | 20% |",
        "| name | 0.50 [0.40, 0.60] | 0.1 |",
        "| role | 9% [1%, 20%] |  |",
        "<!-- /table -->",
        "After.",
    ]
    assert workspace.deviations == ["recall: typo, Rules: measured 51% [41%, 61%], published 40% [30%, 50%]"]
    with pytest.raises(HeadweightError, match="<!-- table: precision -->"):
        workspace.write_table("precision", rows)


def test_the_readme_has_the_figures_of_the_results_page(workspace):
    (workspace.root / "docs").symlink_to(REPOSITORY / "docs")
    (readme := workspace.root / "README.md").write_bytes(expected := (REPOSITORY / "README.md").read_bytes())
    write_readme_table(workspace)
    assert readme.read_bytes() == expected, "run `make models DATA=DIR STEPS=readme-table`"
