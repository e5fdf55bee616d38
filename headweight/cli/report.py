"""`headweight report`: one HTML page for editors."""

from typing import Any

import click

from headweight.base.progress import log
from headweight.base.settings import Language
from headweight.cli import options
from headweight.cli.imports import block_pandas_import
from headweight.local.options import InputPath
from headweight.report import report as write_report


@click.command()
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(),
    default="report.html",
    show_default=True,
    help="The page to write.",
)
@click.option("--store", metavar="DIR", type=click.Path(), help="Report its latest run, or check INPUT against it.")
@options.make_choice_option("--lang", Language, "The page's language.  [default: ja]")
@click.option("--top", metavar="N", type=int, help="List only the N riskiest articles.  [default: all, up to 20,000]")
@click.option("--desk-url", metavar="URL", help="The desk's address, for links to articles that the report lacks.")
@options.auditing
@options.llm_review
@options.keep
@options.reset_settings
@options.shared
@options.optional_inputs
def report(inputs: tuple[str, ...], store: str | None, output: str, **given: Any) -> None:
    """Write a page that shows which headlines to review, and why.

    \b
    Examples:
      headweight report tonight.csv -o report.html
      headweight report --store news-store
      headweight report drafts.xlsx --store news-store --lang en
    """
    if not inputs and store is None:
        raise click.UsageError("give INPUT files, or --store DIR, or both")
    articles = [InputPath(name) for name in inputs] if inputs else None
    with block_pandas_import():
        written = write_report(articles, store=store, output=output, **given)
    if given["dry_run"]:
        return
    if written.rejected:
        log.warning("rows rejected, and so not checked: %s; the report gives the causes", f"{written.rejected:,}")
    log.info("wrote %s: %s of %s articles flagged", output, f"{written.flagged:,}", f"{written.articles:,}")
    if written.tally:
        log.warning("%s", written.tally)
    options.exit_if_llm_incomplete(written.llm_usage)
