"""Tunes the model of `--deep`, and weighs it against the checks."""
