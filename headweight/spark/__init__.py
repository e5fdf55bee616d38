"""The Spark engine, and the only package that imports pyspark. `refresh` is the job, and `api` has the functions."""
