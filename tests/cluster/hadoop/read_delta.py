"""read_delta.py STORE OUTPUT TABLE...: copies the tables with Delta's Spark connector, and tries to change one."""

import sys

from pyspark.sql import SparkSession

spark = (
    SparkSession.builder.config("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension")
    .config("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
    .config("spark.databricks.delta.snapshotPartitions", "1")
    .config("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
    .config("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED")
    .getOrCreate()
)
store, output, *names = sys.argv[1:]
for name in names:
    spark.read.format("delta").load(f"{store}/delta/{name}").write.parquet(f"file://{output}/{name}")

table = f"delta.`{store}/delta/summaries`"
spark.conf.set("spark.databricks.delta.retentionDurationCheck.enabled", "false")
for statement in f"DELETE FROM {table}", f"INSERT INTO {table} SELECT * FROM {table}", f"VACUUM {table} RETAIN 0 HOURS":
    try:
        spark.sql(statement).collect()
    except Exception as error:
        if "headweightReadOnly" not in str(error):
            raise
    else:
        sys.exit(f"not refused: {statement}")
