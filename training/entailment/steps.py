"""The steps of the model behind `--deep`."""

from training.graph import Step

STEPS = [
    Step(
        "deep-adapter",
        "Train tuning.safetensors; needs torch",
        "training.entailment.train:train_model",
        default=False,
    ),
    Step(
        "deep-combination",
        "Fit combination.json",
        "training.entailment.combination:fit_model",
        needs=("risk-model", "deep-adapter"),
    ),
]
