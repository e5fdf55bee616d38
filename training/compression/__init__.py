"""The model `compression.json`, which selects and shortens the sentences of digests and alerts."""
