"""The steps of `risk.json`, and the held-out evaluation of the audit."""

from training.graph import Step

STEPS = [
    Step("risk-model", "Fit risk.json", "training.risk.fit:fit_model", needs=("headline-model",)),
    Step(
        "audit-tables",
        "Measure the default audit on held-out headlines",
        "training.risk.evaluate:write_default_columns",
        needs=("risk-model",),
    ),
    Step(
        "deep-tables",
        "Measure `audit --deep` on the same headlines",
        "training.risk.evaluate:write_deep_columns",
        needs=("deep-combination",),
    ),
    Step(
        "audit-peer-tables",
        "Measure a stock entailment model on the same slips; needs torch and transformers",
        "training.risk.peer:write_peer_columns",
        default=False,
    ),
]
