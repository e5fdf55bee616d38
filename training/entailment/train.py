"""Train `tuning.safetensors`: a head, and a low-rank change to the upper layers of the default entailment model."""

import json
import random

from safetensors.numpy import save_file

from headweight.auditing.entailment.checkpoint import Checkpoint
from headweight.auditing.entailment.scorers import TUNING
from headweight.base.settings import ENTAILMENT_MODEL
from training.entailment.examples import build_groups
from training.entailment.tuning import encode_groups, train_adapter
from training.workspace import Workspace, describe_commit

PUBLISHED_COUNTS = {"wikinews": 550, "livedoor": 300}
EPOCH_COUNT = 2


def train_model(workspace: Workspace) -> None:
    """Train on the labelled pairs and on a sample of published headlines, without the development articles."""
    labels = [label for label in workspace.load_labels("headline_errors") if label["split"] == "train"]
    unsound_ids = {label["id"] for label in labels if not label.get("published_ok", True)}
    published = []
    for corpus, count in PUBLISHED_COUNTS.items():
        articles = workspace.load_articles(corpus).values()
        candidates = [row for row in articles if row["split"] == "train" and row["id"] not in unsound_ids]
        published += random.Random(workspace.seed).sample(candidates, count)
    checkpoint = Checkpoint(ENTAILMENT_MODEL)
    weights = train_adapter(checkpoint, encode_groups(checkpoint, build_groups(labels, published)), EPOCH_COUNT)
    provenance = {
        "data_hashes": workspace.data_hashes,
        "seed": workspace.seed,
        "commit": describe_commit(workspace.root),
    }
    save_file(weights, TUNING, {"fingerprint": checkpoint.fingerprint, "provenance": json.dumps(provenance)})
