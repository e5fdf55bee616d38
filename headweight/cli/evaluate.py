"""`headweight evaluate`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from headweight.base.errors import HeadweightError
from headweight.base.progress import log
from headweight.cli import options
from headweight.cli.output import make_file_option, write_table
from headweight.local.options import InputPath
from headweight.local.writing import replace_atomically, validate_output_directory, validate_output_file


@click.command()
@click.option("-o", "--output", metavar="FILE", type=click.Path(), help="Also write the metrics to a .json file.")
@make_file_option("--scores", help_text="Also write each article's scores to a .parquet, .jsonl or .csv file.")
@click.option("--compare", metavar="COLUMN", multiple=True, help="Also measure these summaries or term weights.")
@click.option("--plots", metavar="DIR", type=click.Path(file_okay=False), help="Also draw them, as PNG files.")
@click.option(
    "--labels", metavar="FILE", type=click.Path(), help="Labelled slips: id, wrong, faithful, kind, evidence."
)
@options.deep
@options.llm_review
@click.option("--only", type=click.Choice(["headlines", "slips", "summaries"]), help="Measure just this part.")
@click.option("--seed", metavar="N", type=int, default=0, show_default=True, help="Seeds samples and intervals.")
@options.shared
@options.inputs
def evaluate(inputs: tuple[str, ...], output: str | None, scores: str | None, plots: str | None, **given: Any) -> None:
    """Measure the methods on your own articles.

    Summaries are compared with the columns `references` and `gold_sentences`, or else with the hidden headline.

    \b
    Examples:
      headweight evaluate news.jsonl
      headweight evaluate news.jsonl --only summaries -o result.json --plots plots
      headweight evaluate news.jsonl --labels slips.jsonl --only slips
      headweight evaluate news.jsonl --model my-models
      headweight evaluate news.jsonl --compare my_summary --scores scores.csv
    """
    if output is not None:
        if Path(output).suffix.lower() != ".json":
            raise HeadweightError(f"cannot write {output}: the file name must end in .json")
        validate_output_file(output, list(inputs))
    if scores is not None:
        validate_output_file(scores, list(inputs))
    if plots is not None and find_spec("matplotlib") is None:
        raise HeadweightError(
            '--plots needs matplotlib: install headweight with its extra, as in pip install ".[plot]"'
        )
    if plots is not None:
        validate_output_directory(plots)
    from headweight.cli.evaluation_tables import show_evaluation
    from headweight.evaluation import api

    result = api.evaluate([InputPath(name) for name in inputs], **given)
    usage = result.slips.llm_usage if result.slips else None
    if usage and usage.is_dry_run:
        return
    if output is not None:
        with replace_atomically(output) as path:
            path.write_bytes(result.to_json())
    if scores is not None:
        write_table(result.scores, scores, result.tokenizer)
    show_evaluation(result)
    if plots is not None:
        from headweight.evaluation.plots import save_plots

        save_plots(result, Path(plots))
    log.warning("%s", result.tally)
    options.exit_if_llm_incomplete(usage)
