"""Reading input and tables, and writing tables, on Spark."""
