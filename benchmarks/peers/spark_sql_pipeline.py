"""What a Spark user would assemble from a UDF and SQL joins: spark_sql_pipeline.py IN.jsonl OUT_DIR

It stops after the neighbour join and the theme frequencies, so it does less than the product.
Run it on a few thousand articles only: at 20,000 its shuffle fills tens of gigabytes.
"""

import sys
import unicodedata

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

TAGGERS = []  # A tagger cannot be pickled, so each worker makes its own.


def extract_words(text):
    if not TAGGERS:
        import fugashi

        TAGGERS.append(fugashi.Tagger())
    nodes = TAGGERS[0](unicodedata.normalize("NFKC", text))
    return [f.orthBase or w.surface for w in nodes if (f := w.feature).pos1 in ("名詞", "動詞", "形容詞", "形状詞")]


def select_top(pairs, n):
    order = Window.partitionBy("id").orderBy(F.desc("sim"))
    return pairs.withColumn("r", F.row_number().over(order)).where(F.col("r") <= n).select("id", "other")


spark = (
    SparkSession.builder.master("local[*]")
    .config("spark.driver.memory", "12g")
    .config("spark.sql.shuffle.partitions", 8)
    .getOrCreate()
)
tokenize = F.udf(extract_words, "array<string>")
docs = (
    spark.read.json(sys.argv[1])
    .repartition(4)
    .select("id", tokenize("headline").alias("h"), tokenize("body").alias("b"))
    .cache()
)
n = docs.count()
tf = docs.select("id", F.explode("b").alias("w")).groupBy("id", "w").count().cache()
idf = tf.groupBy("w").agg(F.log(n / F.count("*")).alias("idf")).cache()


def normalize_vectors(counts):
    x = counts.join(idf, "w").withColumn("x", F.col("count") * F.col("idf"))
    return x.select(
        "id", "w", (F.col("x") / F.sqrt(F.sum(F.col("x") ** 2).over(Window.partitionBy("id")))).alias("x")
    ).cache()


def rename_as_other(x):
    return x.toDF("other", "w", "y")


head = normalize_vectors(docs.select("id", F.explode("h").alias("w")).groupBy("id", "w").count())
body = normalize_vectors(tf)
dot = F.sum(F.col("x") * F.col("y")).alias("sim")
near = select_top(head.join(rename_as_other(head), "w").groupBy("id", "other").agg(dot), 1000)
theme = select_top(
    near.join(body, "id").join(rename_as_other(body), ["other", "w"]).groupBy("id", "other").agg(dot), 300
)
theme.join(tf, "id").join(rename_as_other(tf), ["other", "w"]).groupBy("id", "w").agg(
    F.sum("y").alias("theme_tf")
).write.mode("overwrite").parquet(sys.argv[2])
