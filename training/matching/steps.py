"""The steps of `headlines.json`."""

from training.graph import Step

STEPS = [
    Step("headline-model", "Fit headlines.json", "training.matching.fit:fit_model", needs=("corpora",)),
    Step(
        "matching-tables",
        "Measure the matcher against its peers",
        "training.matching.evaluate:write_matching_tables",
        needs=("headline-model",),
    ),
    Step(
        "corruption-table",
        "Measure the audit on swapped and altered headlines",
        "training.matching.evaluate:write_corruption_table",
        needs=("headline-model", "risk-model"),
    ),
    Step(
        "matching-ablations",
        "Refit headlines.json without each group of features, and on each corpus alone",
        "training.matching.ablations:write_ablation_tables",
        needs=("headline-model", "risk-model"),
    ),
]
