"""The manual's generated tables. Each stands in one page, between `<!-- table: NAME -->` and `<!-- /table -->`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from headweight.base.errors import HeadweightError
from headweight.evaluation.bootstrap import Estimate

Table = dict[str, dict[str, str]]  # cells by row label and column heading

_NUMBER = r"(\d+(?:\.\d+)?)%?"
_ESTIMATE = re.compile(rf"{_NUMBER} \[{_NUMBER}, {_NUMBER}\]")


def format_estimate(estimate: Estimate | None, spec: str = ".3f") -> str:
    """Format a value with its interval, as in `0.951 [0.941, 0.962]`. `spec` is a format specification."""
    return f"{estimate.value:{spec}} [{estimate.low:{spec}}, {estimate.high:{spec}}]" if estimate else ""


def render_table(rows: Iterable[Sequence[object]]) -> str:
    """Return `rows`, of which the first holds the headings, as a Markdown table."""
    headings, *body = rows
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (headings, *body)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]]) + "\n"


def parse_table(markdown: str) -> Table:
    """Return the cells of a Markdown table by row label and column heading."""
    rows = [[cell.strip() for cell in line.strip()[1:-1].split("|")] for line in markdown.strip().splitlines()]
    return {row[0]: dict(zip(rows[0][1:], row[1:], strict=True)) for row in rows[2:]}


def read_table(root: Path, name: str) -> Table:
    """Return the table `name` as the manual of the repository at `root` has it now."""
    return parse_table(_find_table(root, name)[1][1])


def replace_table(root: Path, name: str, markdown: str) -> None:
    """Replace the table `name` in the manual of the repository at `root`."""
    page, match = _find_table(root, name)
    page.write_text(match.string[: match.start(1)] + markdown + match.string[match.end(1) :], encoding="utf-8")


def find_deviations(published: Table, measured: Table) -> Iterator[str]:
    """Describe each measured value that lies outside the interval of the same cell in the published table."""
    for label, cells in measured.items():
        for heading, cell in cells.items():
            before, after = _ESTIMATE.search(published.get(label, {}).get(heading, "")), _ESTIMATE.search(cell)
            if before and after and not float(before[2]) <= float(after[1]) <= float(before[3]):
                yield f"{label}, {heading}: measured {after[0]}, published {before[0]}"


def _find_table(root: Path, name: str) -> tuple[Path, re.Match[str]]:
    marker = f"<!-- table: {name} -->"
    pattern = re.compile(rf"{re.escape(marker)}\n(.*?)<!-- /table -->", re.DOTALL)
    for page in (root / "README.md", *sorted(root.glob("docs/*.md"))):
        if match := pattern.search(page.read_text(encoding="utf-8")):
            return page, match
    raise HeadweightError(f"no page of the manual has the lines {marker} and <!-- /table -->")
