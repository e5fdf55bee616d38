"""The steps of `compression.json`."""

from training.graph import Step

STEPS = [
    Step("compression-model", "Fit compression.json", "training.compression.fit:fit_model", needs=("summary-model",)),
]
