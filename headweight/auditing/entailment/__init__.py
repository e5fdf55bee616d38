"""The entailment model behind `--deep`."""
