"""Measure the matcher, the audit and the summaries on a corpus."""
