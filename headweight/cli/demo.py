"""`headweight demo`: the main job and the report, on the bundled sample."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import click

from headweight.base.settings import Settings
from headweight.cli import display
from headweight.cli.run import run_job
from headweight.cli.terminal import print_lines, print_table
from headweight.sample import SAMPLE
from headweight.store import Store

_SHOWN = ("flood-3", "rail-1", "hospital-1")


@click.command()
@click.option("-o", "--output", metavar="DIR", default="headweight-demo", show_default=True, help="Where to write.")
@click.pass_context
def demo(context: click.Context, output: str) -> None:
    """Run the Spark job on a fictional sample, show some results, and write the report."""
    from headweight.cli.report import report

    location = Path(output, "store")
    page = Path(output, "report.html")
    run_job([str(SAMPLE)], str(location), Settings().replace(summary={"sentences": 2}))
    headlines, summaries, neighbors = (
        {row["id"]: row for row in Store(location).table(name).to_pylist()}
        for name in ("headlines", "summaries", "neighbors")
    )
    bodies = {row["id"]: row["body"] for row in map(json.loads, SAMPLE.read_bytes().splitlines())}
    print_lines("", "Headlines to review", "")
    for row in sorted(headlines.values(), key=lambda row: -row["risk"]):
        if row["flagged"]:
            display.print_verdict(row, bodies[row["id"]])
    print_lines("", "Summaries, with the most similar articles")
    for article in _SHOWN:
        print_lines("", f"{headlines[article]['headline']}  [{article}]", f"  {summaries[article]['summary']}")
        nearest = neighbors[article]["neighbors"][:2]
        print_table(
            ["similarity", "headline"], [(n["similarity"], headlines[n["id"]]["headline"]) for n in nearest], "  "
        )
    print_lines("")
    context.invoke(report, store=str(location), output=str(page))
    print_lines(
        "",
        f"Open {page} in a browser. To work from the desk, run this and open the address that it prints:",
        f"  {shlex.join([_get_program_name(), 'serve', '--store', str(location)])}",
    )


def _get_program_name() -> str:
    """Return the command as the user must type it, since `make demo` runs it from outside the PATH."""
    beside_python = Path(sys.executable).with_name("headweight")
    if shutil.which("headweight") == str(beside_python) or not beside_python.exists():
        return "headweight"
    return str(beside_python.relative_to(Path.cwd()) if beside_python.is_relative_to(Path.cwd()) else beside_python)
