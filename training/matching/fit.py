"""Fit the shipped headline model, as `headweight fit --separate` would."""

from headweight.base.settings import Settings
from headweight.fitting.headlines import fit_headline_model
from headweight.matching.model import HEADLINE_MODEL
from training.corpora import CORPORA
from training.workspace import Workspace


def fit_model(workspace: Workspace) -> None:
    """Fit `headlines.json` on the training splits of both corpora, which count equally."""
    datasets = [workspace.load_dataset(corpus) for corpus in CORPORA]
    workspace.save_model(fit_headline_model(datasets, Settings(), workspace.seed), HEADLINE_MODEL)
