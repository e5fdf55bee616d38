"""Refit the shipped models and rewrite the manual's accuracy tables, in the source tree.

DATA holds the two public corpora. With no STEP, every default step runs, except those that have finished since the
code and the labels last changed. A named STEP always runs, and reads the models that are in the source tree.
"""

from pathlib import Path

import click

from headweight.base.errors import HeadweightError
from training.graph import discover_steps, select_steps
from training.runner import run_steps
from training.workspace import REPOSITORY, Workspace


def format_steps() -> str:
    """Return the list of steps for `--help`."""
    steps = discover_steps().values()
    lines = (f"  {step.name:22}{step.description}{'' if step.default else ' (only when named)'}" for step in steps)
    return "\n".join(["\b", "Steps:", *lines])


@click.command(help=__doc__, epilog=format_steps())
@click.argument("data_directory", metavar="DATA", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", metavar="[STEP]...", nargs=-1)
@click.option(
    "--work",
    "work_directory",
    type=click.Path(file_okay=False, path_type=Path),
    default=REPOSITORY / "build" / "training",
    help="The directory for checkpoints and other intermediate files.  [default: build/training]",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Seeds samples and training.")
@click.option("--check", is_flag=True, help="Exit with 1 if a figure falls outside its published interval.")
def main(data_directory: Path, names: tuple[str, ...], work_directory: Path, seed: int, check: bool) -> None:
    try:
        steps = select_steps(discover_steps(), names)
        deviations = run_steps(steps, Workspace(data_directory, work_directory, seed), resume=not names)
    except HeadweightError as error:
        raise click.ClickException(str(error)) from error
    for deviation in deviations:
        click.echo(f"outside the published interval: {deviation}", err=True)
    raise SystemExit(int(check and bool(deviations)))


if __name__ == "__main__":
    main()
