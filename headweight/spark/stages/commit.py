"""The last stage: publish the written tables as the store's next version."""

from collections.abc import Mapping
from functools import partial

from headweight.base.progress import log
from headweight.spark.io.tables import Tables
from headweight.spark.stages.plan import RefreshPlan
from headweight.spark.stages.repair import BaseVersion
from headweight.store import Manifest, Run
from headweight.store.parquet import describe_schema
from headweight.store.run_history import add_run_history


def commit_version(
    run: Run,
    base: BaseVersion,
    tables: Tables,
    plan: RefreshPlan,
    counts: Mapping[str, int],
    timings: Mapping[str, float],
) -> Manifest:
    """Back up the ledger, commit `tables` with a new row in `runs`, and log the repairs and changed settings."""
    files = {name: list(table.files) for name, table in tables.items()}
    files["spare_ledger"] = run.back_up_ledger(files["ledger"], base.files.get("spare_ledger", []))
    manifest = run.commit(
        tokenizer=plan.lexicon.signature,
        settings=plan.manifest_settings,
        counts=counts,
        timings=timings,
        tables=files | plan.setting_files,
        finalize=partial(add_run_history, tables["runs"].store, run),
        columns={name: describe_schema(table.schema) for name, table in tables.items()},
    )
    for damage in base.damage:
        log.warning("repaired: %s %s", damage.file.path, damage.cause)
    for key, change in plan.setting_changes.items():
        log.warning("the store's setting %s changes from %s", key, change)
    if not plan.rescore and any(not key.startswith(("input.", "spark.")) for key in plan.setting_changes):
        log.warning("older articles keep their scores until a run with --rescore")
    return manifest
