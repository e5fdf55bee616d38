"""`headweight run`: the command line of `headweight.spark.refresh`."""

from contextlib import AbstractContextManager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from headweight.base.errors import HeadweightError
from headweight.base.progress import log
from headweight.base.settings import RefreshSettings, Settings
from headweight.base.uris import is_remote
from headweight.cli import display, options
from headweight.cli.language import translate
from headweight.cli.terminal import print_lines

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


@click.command()
@options.store
@click.option("--delete", metavar="IDS_FILE", type=click.Path(), help="Remove these ids, given one a line.")
@click.option("--rescore", is_flag=True, help="Score every article again, without tokenizing.")
@click.option("--restore", is_flag=True, default=None, help="Take INPUT even where it undoes a correction or deletion.")
@click.option("--allow-empty", is_flag=True, default=None, help="A feed with no rows is no error.")
@click.option("--allow-no-headlines", is_flag=True, default=None, help="A feed with no headlines is no error.")
@click.option(
    "--allow-no-ids", is_flag=True, default=None, help="Store rows with no id or url, which cannot be corrected."
)
@click.option("--drop-lost", is_flag=True, default=None, help="Repair a damaged store without its lost articles.")
@click.option("--clear-rejects", is_flag=True, default=None, help="Drop the open rejects of earlier runs.")
@click.option(
    "--tables",
    metavar="NAME,...",
    callback=lambda context, option, names: names and [name.strip() for name in names.split(",") if name.strip()],
    help="Compute only these of neighbors, headlines, findings, summaries, keywords and stories.  [default: all]",
)
@click.option("--decisions", metavar="FILE", type=click.Path(exists=True), help="The desk's, if not in the store.")
@click.option("--webhook", metavar="URL", help="Post new flags or a failure.  [default: $HEADWEIGHT_WEBHOOK]")
@options.reset_settings
@options.keep
@options.cluster
@options.summary
@options.auditing
@options.llm_review
@options.searching
@options.reading
@options.optional_inputs
def run(
    inputs: tuple[str, ...], store: str, delete: str | None, rescore: bool, reset_settings: bool, **given: Any
) -> None:
    """Build a store on Spark, or refresh it with new, changed and deleted articles.

    A store keeps its scoring settings, its model, --keep and --tables until a run gives others.

    \b
    Examples:
      headweight run archive.jsonl.gz --store news-store --keep url
      headweight run tonight.csv --store news-store --delete withdrawn.txt
      headweight run --store news-store --rescore
    """
    from headweight.store.stored_settings import DESK_DECISIONS_PATH

    has_task = any(given[name] for name in ("drop_lost", "clear_rejects", "tables", "decisions", "house"))
    if not (inputs or delete or rescore or has_task or Path(store, DESK_DECISIONS_PATH).exists()):
        raise click.UsageError("give INPUT, --delete, --rescore, --tables, --decisions or --clear-rejects")
    settings = options.build_command_settings(
        given,
        summary=options.SUMMARY,
        headlines=options.AUDITING,
        spark=(*options.CLUSTER, "tables"),
        server=("decisions",),
        refresh=RefreshSettings.__struct_fields__,
    )
    run_job(list(inputs), store, settings, delete, rescore, reset_settings)


def run_job(
    inputs: list[str],
    store: str,
    settings: Settings,
    delete: str | None = None,
    rescore: bool = False,
    reset_settings: bool = False,
) -> None:
    """Refresh `store` in a Spark session of its own, and print the outcome."""
    from headweight.readers import read_ids
    from headweight.spark.webhook import notify_on_failure

    with notify_on_failure(store, settings):
        ids = read_ids(delete, settings.input) if delete and not is_remote(delete) else []
    with notify_on_failure(store, settings), open_spark_session(settings) as spark:
        from headweight.spark.io.sources import InputFiles
        from headweight.spark.refresh import refresh
        from headweight.spark.stages.llm import DryRunError

        if delete and is_remote(delete):
            ids = InputFiles(spark).read_ids(delete, settings.input)
        try:
            outcome = refresh(
                spark, inputs, store, settings, delete=ids, rescore=rescore, reset_settings=reset_settings
            )
        except DryRunError as estimate:
            log.warning("%s", estimate)
            return
    version = outcome.manifest.version
    counts = outcome.manifest.counts
    held = translate("{:,} held back").format(len(outcome.held_back)) if len(outcome.held_back) else ""
    if outcome.published:
        names = ["added", "replaced", "unchanged", "deleted", *(["recovered"] if counts["recovered"] else [])]
        changes = ", ".join(filter(None, [*(f"{counts[name]:,} {translate(name)}" for name in names), held]))
        template = translate("published version {} of {}: {:,} articles ({})")
        print_lines(template.format(version, store, counts["articles"], changes))
    else:
        template = translate("nothing changed: {} stays at version {}, with {:,} articles")
        line = template.format(store, version, counts["articles"])
        print_lines(f"{line} ({held})" if held else line)
    _log_held_back(outcome.held_back.to_pylist())
    display.print_input_counts(outcome.tally, outcome.first_rejects)
    options.exit_if_llm_incomplete(outcome.llm_usage)


def _log_held_back(rows: list[dict[str, str]]) -> None:
    from headweight.spark.progress import log_ids

    for cause in sorted({row["cause"] for row in rows}):
        ids = [row["id"] for row in rows if row["cause"] == cause]
        log_ids(f"held back {len(ids):,}, as {cause}", ids)
    if rows:
        log.warning("to store an article that was held back, feed it alone with --restore")


def open_spark_session(settings: Settings) -> AbstractContextManager["SparkSession"]:
    if missing := [name for name in ("pyspark", "pandas") if find_spec(name) is None]:
        raise HeadweightError(
            f"this needs Spark, and {missing[0]} is not installed: install headweight's [spark] extra "
            '(pip install "pyspark>=3.5,<5" "pandas>=2.2,<3") and Java 17 or later'
        )
    from headweight.spark.session import open_session

    return open_session(settings.spark)
