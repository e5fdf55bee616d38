"""`headweight match-job`: `match` on Spark."""

import tempfile
from typing import Any

import click

from headweight.base.errors import HeadweightError
from headweight.base.progress import log
from headweight.base.resolver import resolve_settings
from headweight.cli import options
from headweight.cli.output import print_json
from headweight.cli.run import open_spark_session
from headweight.local.writing import validate_output_directory
from headweight.store.paths import is_local, normalize_location, to_hadoop_uri


@click.command("match-job")
@click.option("-o", "--output", metavar="DIR", help="A new folder for `matches` and `rejects`.")
@options.as_json
@options.keep
@options.matching
@options.against_store
@options.reset_settings
@options.cluster
@options.model
@options.reading
@options.inputs
def match_job(
    inputs: tuple[str, ...], output: str | None, as_json: bool, headlines: str | None, store: str | None, **given: Any
) -> None:
    """Do what `match` does, on Spark, and write Parquet.

    \b
    Example:
      headweight match-job bodies.parquet --headlines candidates.parquet --top 3 -o matched
    """
    if not (output or as_json):
        raise click.UsageError("give -o DIR or --json")
    reset = given.pop("reset_settings")
    settings = options.build_command_settings(given, headlines=options.MATCHING, spark=options.CLUSTER)
    if output and is_local(normalize_location(output)):
        validate_output_directory(normalize_location(output))
    with tempfile.TemporaryDirectory() as temporary, open_spark_session(settings) as spark:
        from headweight.spark.api import Files, analyze, match
        from headweight.spark.io.locations import open_store, resolve_location

        if store is not None:
            settings = resolve_settings(settings, open_store(spark, store).settings(), reset=reset)
        root, files = resolve_location(spark, output or temporary)
        scratch = f"{root}/scratch"
        if files.list_directory(root):
            raise HeadweightError(f"{output} is not empty: name a new folder")
        try:
            articles = analyze(Files(spark, inputs, to_hadoop_uri(f"{scratch}/articles")), settings)
            offered = None
            if headlines:
                offered = analyze(
                    Files(spark, [headlines], to_hadoop_uri(f"{scratch}/headlines")), settings, "headline"
                )
            matches = match(articles, offered, settings, store, reset_settings=reset)
            rejects = articles.rejects.unionByName(offered.rejects) if offered else articles.rejects
            if output:
                rejects.write.parquet(to_hadoop_uri(f"{root}/rejects"))
                matches.write.parquet(to_hadoop_uri(f"{root}/matches"))
            if as_json:
                print_json(row.asDict() for row in matches.toLocalIterator())
        finally:
            files.delete(scratch)
    log.warning("%s", articles.tally + offered.tally if offered else articles.tally)
