"""The term values of summaries: the model `summary.json`, and the tables of summaries."""
