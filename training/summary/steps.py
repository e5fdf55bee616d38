"""The steps of `summary.json`."""

from training.graph import Step

STEPS = [
    Step("summary-model", "Fit summary.json", "training.summary.fit:fit_model", needs=("corpora",)),
    Step(
        "summary-table",
        "Measure summaries and digests against lead and sumy",
        "training.summary.evaluate:write_summary_table",
        needs=("compression-model", "link-model"),
    ),
    Step(
        "summary-ablations",
        "Refit summary.json without each group of features",
        "training.summary.evaluate:write_ablation_table",
        needs=("compression-model", "link-model"),
    ),
    Step(
        "weighting-tables",
        "Reproduce the second paper's table of theme weights",
        "training.summary.weightings:write_weighting_tables",
        needs=("summary-model",),
    ),
]
