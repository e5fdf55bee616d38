"""The table `findings`, which is derived from `headlines` so that the two always agree."""

from collections.abc import Mapping

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from headweight.auditing.finding_rows import AUDIT_COLUMNS, FINDING_ROWS
from headweight.spark.dataframes import quote_column
from headweight.spark.io.tables import StoredTable, Tables
from headweight.spark.stages.repair import BaseVersion
from headweight.tables import VERSION_COLUMN

_FINDING = "_headweight_finding"
# Few headlines have a finding, so this many files of `headlines` make about one file of `findings`.
_SOURCE_FILES_PER_TASK = 50


def select_findings(headlines: DataFrame, extra_columns: Mapping[str, str] | None = None) -> DataFrame:
    """Select `FINDING_ROWS` from rows of `headlines`. `extra_columns` maps further names to columns of `headlines`."""
    extra_columns = extra_columns or {}
    in_headline = F.transform("findings", lambda finding: finding.withField("field", F.lit("headline")))
    findings = F.flatten(F.array_compact(F.array(in_headline, F.col("other_findings"))))
    columns = [F.col(name if name in AUDIT_COLUMNS else f"{_FINDING}.{name}") for name in FINDING_ROWS.names]
    columns += [quote_column(source).alias(name) for name, source in extra_columns.items()]
    return headlines.withColumn(_FINDING, F.explode(findings)).select(*columns)


def update_findings(tables: Tables, base: BaseVersion) -> dict[str, StoredTable]:
    """Return `findings` for the final `headlines` of `tables`, by name, unless it is omitted.

    Only the files of `headlines` that `base` does not share are read. The table is small, and is written whole.
    """
    if (table := tables.get("findings")) is None:
        return {}
    headlines = tables["headlines"]
    kept_names = {source: name for name, source in headlines.kept_columns.items()}
    extra_columns = {name: kept_names[source] for name, source in table.kept_columns.items()}
    extra_columns[VERSION_COLUMN] = VERSION_COLUMN
    base_files = set(base.files.get("headlines", ()))
    if table.is_outdated or base.damage or base_files.isdisjoint(headlines.files):
        rows = select_findings(headlines.rows, extra_columns)
    elif base_files == set(headlines.files):
        return {}
    else:
        removed = headlines.with_files(sorted(base_files.difference(headlines.files), key=str))
        added = headlines.with_files(file for file in headlines.files if file not in base_files)
        rows = table.rows.join(removed.rows, "id", "left_anti").unionByName(select_findings(added.rows, extra_columns))
    return {table.name: table.overwrite(rows.repartition(1 + len(headlines.files) // _SOURCE_FILES_PER_TASK))}
