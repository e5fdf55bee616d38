"""The commands `status`, `rollback` and `clean`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

import click
import msgspec

from headweight.base.errors import HeadweightError
from headweight.base.settings import Settings, SparkSettings
from headweight.cli import options
from headweight.cli.language import translate
from headweight.cli.terminal import print_lines, print_table
from headweight.store import Store
from headweight.store.exports import verify_exports
from headweight.store.filesystems.base import wrap_os_errors
from headweight.store.filesystems.remote import is_readable_without_spark
from headweight.store.paths import is_local, normalize_location


@click.command()
@options.store
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with the Parquet paths of each table.")
@click.option("--verify", is_flag=True, help="Check every byte of the current version, not only its files' sizes.")
@click.option(
    "--since",
    metavar="TIME",
    type=click.DateTime(["%Y-%m-%dT%H:%M:%S%z"]),
    help="Fail unless the current version is newer than this, as in 2026-04-01T03:30:00+0900.",
)
def status(store: str, as_json: bool, verify: bool, since: datetime | None) -> None:
    """Show a store's current version, and the versions it keeps.

    Fails if a file is missing or truncated, or if `current/` or a Delta table shows an older version.

    \b
    Example:
      headweight status --store news-store --json
    """
    with _open_store(store, writable=False) as opened:
        summary = opened.status(verify)
        if since and datetime.fromisoformat(summary["created"]) <= since:
            raise HeadweightError(
                f"nothing was published in {store} after {since.isoformat()}: "
                f"version {summary['version']} is from {summary['created']}"
            )
        if since:  # The run has ended, so it has had its chance to update the exports.
            verify_exports(opened, opened.current(), verify_checksums=False, require_updated=True)
        if as_json:
            return click.echo(msgspec.json.format(msgspec.json.encode(summary)))
        manifest = opened.current()
        print_lines(
            translate("version {}: {:,} articles, tokenizer {}").format(
                manifest.version, manifest.counts["articles"], manifest.tokenizer
            )
        )
        if "flagged" in manifest.counts:
            print_lines(
                translate("{:,} flagged among the {:,} articles that its run scored").format(
                    manifest.counts["flagged"], manifest.counts["scored"]
                )
            )
        if open_count := summary["open_rejects"]:
            print_lines(
                translate("{:,} open rejects: feed their articles again, or give `run` --clear-rejects").format(
                    open_count
                )
            )
        print_lines(*[translate("every file matches its checksum")] * verify, "")
        files = [(name, manifest.get_files(name)) for name in summary["tables"]]
        sizes = [(name, len(table), sum(file.bytes for file in table) / 1e6) for name, table in files]
        print_table(["table", "files", "MB"], sizes)
        print_lines("")
        counts = ["articles", "added", "replaced", "deleted", "held_back", "rejected", "flagged"]
        print_table(
            ["version", "created", *counts, "restores"],
            [
                (old.version, f"{old.created:%Y-%m-%d %H:%M} UTC", *map(old.counts.get, counts), old.restores)
                for old in opened.list_manifests()
            ],
        )
    return None


@click.command()
@options.store
@click.option("--to", "version", metavar="VERSION", type=int, help="The version to restore.  [default: the last one]")
@click.option("--restore-deleted", is_flag=True, help="Also bring back the articles deleted since that version.")
def rollback(store: str, version: int | None, restore_deleted: bool) -> None:
    """Make an earlier version current again. Articles deleted since then stay deleted.

    \b
    Example:
      headweight rollback --store news-store --to 41
    """
    with _open_store(store) as opened:
        restored = opened.rollback(version, restore_deleted)
    print_lines(
        translate("version {} restores version {}: {:,} articles").format(
            restored.version, restored.restores, restored.counts["articles"]
        )
    )
    if kept_count := restored.counts.get("deletions_kept"):
        print_lines(f"{kept_count:,} deleted since then stay deleted: --to VERSION --restore-deleted brings them back")


@click.command()
@options.store
@click.option("--keep", metavar="N", type=int, help="Versions to keep.  [default: as many as the last run kept]")
def clean(store: str, keep: int | None) -> None:
    """Remove old versions and crashed runs' files. Every run does this too.

    \b
    Example:
      headweight clean --store news-store --keep 1
    """
    from headweight.local.cache import delete_cached_indexes

    with _open_store(store) as opened:
        if keep is None:
            keep = opened.current().settings["spark"]["keep_versions"]
        delete_cached_indexes(opened.root)
        with wrap_os_errors(f"clean {opened.root}"):
            expected = opened.layout.list_versions()[:-keep]
            removed = opened.clean(keep)
            remaining = sorted(set(expected).intersection(opened.layout.list_versions()))
    if remaining:  # They may hold the deleted articles that this command was to erase.
        raise HeadweightError(
            f"a running job still needs versions {', '.join(map(str, remaining))} of {store}: "
            "run `headweight clean` again when it has ended"
        )
    print_lines(translate("removed versions: {}").format(", ".join(map(str, removed)) or translate("none")))


@contextmanager
def _open_store(location: str, writable: bool = True) -> Iterator[Store]:
    """Yield the store: through Hadoop if it is remote and is to be changed, or if only Hadoop reaches it."""
    root = normalize_location(location)
    is_submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    if is_local(root) or (is_readable_without_spark(root) and not (writable or is_submitted)):
        yield Store(location)
        return
    from headweight.cli.run import open_spark_session

    with open_spark_session(Settings(spark=SparkSettings(master="local[1]"))) as spark:
        from headweight.spark.io.locations import open_store

        yield open_store(spark, location)
