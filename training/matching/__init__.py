"""The matcher and the audit's `fit` score: the model `headlines.json`, and their tables."""
