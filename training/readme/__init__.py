"""The figures of the README, which are copied from the tables of docs/results.md."""
