"""The word lists that are derived from public dictionaries."""
