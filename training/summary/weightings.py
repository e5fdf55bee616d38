"""Reproduce the second paper's comparison of theme weights, with `headweight evaluate --only summaries`."""

from collections.abc import Iterable
from typing import get_args

from headweight.base.settings import View, Weighting
from headweight.evaluation.api import evaluate
from headweight.evaluation.bootstrap import Estimate
from training.corpora import CORPORA
from training.workspace import Workspace


def write_weighting_tables(workspace: Workspace) -> None:
    """Write ROUGE-1 for each weighting and view, for the baselines, and by the size of `Ds`."""
    baselines = [["Corpus", "Default", "Lead", "Random"]]
    sweeps = []
    for corpus, source in CORPORA.items():
        result = evaluate(list(workspace.load_articles(corpus).values()), only="summaries").summaries
        assert result is not None
        cells = {method: _format_scores(scores.values()) for method, scores in result.tables[0].scores.items()}
        rows = ([f"`{name}`", *(cells[f"{name} {view}"] for view in get_args(View))] for name in get_args(Weighting))
        workspace.write_table(f"weightings-{corpus}", [[source.title, *get_args(View)], *rows])
        # The split of livedoor's digests differs from the corpus's, so its test half is not held out for the model.
        fitted = "Fitted on some of these" if corpus == "livedoor" else cells["fitted"]
        baselines.append([source.title, fitted, cells["lead"], cells["random"]])
        by_size = result.sweep.scores["hgs common"]
        sweeps.append([source.title, *(_format_scores([score]) for score in by_size.values())])
    workspace.write_table("weighting-baselines", baselines)
    workspace.write_table(
        "weighting-sweep", [["`hgs common` at 10%, by the size of `Ds`", *map(str, by_size)], *sweeps]
    )


def _format_scores(scores: Iterable[Estimate]) -> str:
    return " / ".join(f"{score.value:.3f}".removeprefix("0") for score in scores)
