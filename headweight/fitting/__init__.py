"""Refit the models to a corpus."""
