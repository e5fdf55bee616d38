"""Term values, keywords, sentence selection, digests and alerts."""
