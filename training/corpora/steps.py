"""The step that exports the prepared corpora."""

from training.corpora import CORPORA, encode_json_lines
from training.graph import Step
from training.workspace import Workspace

STEPS = [Step("corpora", "Verify both corpora, and write them as JSON Lines", "training.corpora.steps:export_corpora")]


def export_corpora(workspace: Workspace) -> None:
    """Write `wikinews.jsonl` and `livedoor.jsonl` to the work directory, as input for any command."""
    for corpus in CORPORA:
        articles = workspace.load_articles(corpus).values()
        (workspace.work_directory / f"{corpus}.jsonl").write_bytes(encode_json_lines(articles))
