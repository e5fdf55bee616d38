"""The commands that run in local mode and produce one table."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import headweight
from headweight.base.settings import MatchMethod
from headweight.cli import display, options, timelines
from headweight.cli.imports import block_pandas_import
from headweight.cli.main import ExitCode
from headweight.cli.output import make_file_option, print_json, write_table
from headweight.local.options import InputPath
from headweight.local.writing import validate_output_file

if TYPE_CHECKING:
    from headweight import Result

_local_options = options.combine_options(
    make_file_option("-o", "--output", help_text="Write a .parquet, .jsonl or .csv file instead of printing."),
    options.as_json,
    options.keep,
    options.against_store,
    options.reset_settings,
    make_file_option("--rejects", help_text="Write the rejected rows, with their raw text, to a file."),
    options.shared,
)
_local = options.combine_options(_local_options, options.inputs)


@click.command()
@options.summary
@options.llm_batch
@options.explain
@_local
def summarize(**arguments: Any) -> None:
    """Pick the sentences that sum each article up.

    \b
    Examples:
      headweight summarize news.jsonl --sentences 2
      headweight summarize draft.txt --store news-store --explain
      headweight summarize news.csv --method hgs --view distinct -o summaries.parquet
    """
    options.exit_if_llm_incomplete(_run_command("summarize", display.print_summaries, **arguments).llm_usage)


@click.command()
@click.option("--top", metavar="N", type=int, help="Headlines for each article, at most.  [default: 3]")
@click.option("--chars", metavar="N", type=int, help="The maximum length of a headline.  [default: 30]")
@options.llm_batch
@options.auditing
@_local
def suggest(**arguments: Any) -> None:
    """Have your language model propose headlines, and list those that pass the audit.

    \b
    Example:
      headweight suggest draft.txt --llm http://127.0.0.1:8080/v1 --llm-model my-model --chars 26
    """
    options.exit_if_llm_incomplete(_run_command("suggest", display.print_suggestions, **arguments).llm_usage)


@click.command()
@click.option("--top", metavar="N", type=int, default=10, show_default=True, help="Terms for each article; 0 for all.")
@options.weighting
@_local
def keywords(**arguments: Any) -> None:
    """List the terms that weigh most in each article.

    \b
    Examples:
      headweight keywords news.jsonl --top 5
      headweight keywords draft.txt --store news-store --view distinct --earlier-only
    """
    _run_command("keywords", display.print_keywords, **arguments)


@click.command()
@options.matching
@options.explain
@_local
def match(**arguments: Any) -> None:
    """Find the headline that fits each article best.

    \b
    Examples:
      headweight match bodies.csv --headlines candidates.csv --top 3
      headweight match news.jsonl --method expected-length -o matches.csv
    """
    _run_command("match", display.print_matches, **arguments)


@click.command()
@click.option("--fail-on-flag", is_flag=True, help="Exit with 3 unless every row was checked and passed.")
@click.option("--candidates", metavar="FILE", type=click.Path(), help="Check these headlines (id, headline) instead.")
@options.auditing
@options.llm_review
@click.option("--flag-below", metavar="FIT", type=float, help="Flag a fit under this, whatever the risk.")
@options.make_choice_option(
    "--published-score", MatchMethod, "The paper's method for that column.  [default: expected-length]"
)
@options.explain
@_local
def audit(fail_on_flag: bool, **arguments: Any) -> None:
    """Check that each headline says what its article does.

    \b
    Examples:
      headweight audit tonight.csv
      headweight audit draft.txt --candidates ideas.txt --house house.toml
      headweight audit tonight.xlsx --store news-store --fail-on-flag -o checked.csv
    """
    result = _run_command("audit", display.print_audits, **arguments)
    # --fail-on-flag must also fail for rows that were never checked.
    has_unchecked_rows = result.tally.rejected or result.table["fit"].null_count or not len(result)
    if fail_on_flag and (has_unchecked_rows or any(result.table["flagged"].to_pylist())):
        sys.stdout.flush()
        click.get_current_context().exit(ExitCode.FLAGGED)
    options.exit_if_llm_incomplete(result.llm_usage)


@click.command()
@click.option("--id", metavar="ID", help="Show only the timeline of this article's story.")
@click.option("--timeline", is_flag=True, help="Give whole stories, with dates, headlines and the new sentences.")
@_local_options
@options.optional_inputs
def stories(timeline: bool, **arguments: Any) -> None:
    """Group the articles of each running story, and find what each one adds.

    \b
    Examples:
      headweight stories news.jsonl -o stories.parquet
      headweight stories --store news-store --id flood-2
      headweight stories draft.txt --store news-store
    """
    if not (arguments["inputs"] or arguments["store"]):
        raise click.UsageError("give INPUT, --store DIR, or both")
    prints_timelines = timeline or arguments["id"] is not None or bool(arguments["inputs"] and arguments["store"])
    print_result = timelines.print_timelines if prints_timelines else timelines.print_story_overview
    _run_command(
        "stories", print_result, timeline=timeline or not (arguments["output"] or arguments.get("as_json")), **arguments
    )


def _run_command(
    command: str,
    print_result: Callable[["Result"], None],
    inputs: tuple[str, ...],
    output: str | None,
    rejects: str | None,
    as_json: bool,
    **arguments: Any,
) -> "Result":
    """Call the API function `command`, and write its result to `output`, as JSON, or with `print_result`."""
    for target in filter(None, (output, rejects)):
        validate_output_file(target, [*inputs, *filter(None, map(arguments.get, ("headlines", "candidates")))])
    if output and rejects and Path(output).resolve() == Path(rejects).resolve():
        raise click.UsageError("-o and --rejects name the same file")
    with block_pandas_import():
        result: Result = getattr(headweight, command)([InputPath(name) for name in inputs] or None, **arguments)
    if result.llm_usage and result.llm_usage.is_dry_run:
        return result
    if rejects:
        write_table(result.rejects, rejects, result.signature)
    if output:
        write_table(result.table, output, result.signature)
    if as_json:
        print_json(result)
    elif not output:
        print_result(result)
        display.print_kept_columns(result, arguments["keep"] or ())
    if inputs:
        display.print_input_counts(result.tally, result.rejects)
    return result
