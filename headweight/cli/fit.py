"""`headweight fit`."""

import unicodedata
from typing import Any

import click

import headweight
from headweight.base.progress import log
from headweight.cli import options
from headweight.cli.terminal import print_lines
from headweight.local.options import InputPath


def _parse_share(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    """Parse a share written as `0.02` or as `2%`."""
    if text is None:
        return None
    text = unicodedata.normalize("NFKC", text).strip()
    return float(click.FLOAT(text.removesuffix("%"), option, context)) / (100 if text.endswith("%") else 1)


@click.command()
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=click.Path(file_okay=False),
    required=True,
    help="The directory for the models.",
)
@click.option(
    "--review-budget",
    metavar="SHARE",
    callback=_parse_share,
    help="The share of published headlines that the audit may flag, such as 2% or 0.02.  [default: 2%]",
)
@click.option("--only", type=click.Choice(["threshold", "headlines", "summaries"]), help="Fit just this part.")
@options.house
@options.deep
@click.option("--separate", is_flag=True, help="Take each INPUT as a corpus of its own; they count equally.")
@click.option("--seed", metavar="N", type=int, default=0, show_default=True, help="Seeds samples and training.")
@options.shared
@options.inputs
def fit(inputs: tuple[str, ...], output: str, separate: bool, **given: Any) -> None:
    """Fit the audit's threshold, the matcher and the summary to your own archive.

    Half of the articles, or those whose `split` is `test`, are left out for `headweight evaluate`.

    \b
    Examples:
      headweight fit archive.jsonl.gz -o my-models
      headweight fit archive.jsonl.gz --only threshold --review-budget 1% -o my-models
      headweight fit news.jsonl features.csv --separate -o my-models
    """
    notes = headweight.fit([InputPath(name) for name in inputs], output, separate=separate, **given)
    for note in notes:
        log.warning("%s", note)
    print_lines(f"wrote the models to {output}; use them with --model")
