"""Fit the shipped summary model on model-written three-line digests."""

from dataclasses import replace

import pyarrow as pa

from headweight.base.settings import Settings
from headweight.evaluation.dataset import Dataset
from headweight.fitting.summary import fit_summary_model
from headweight.summaries.salience import SUMMARY_MODEL_PATH
from training.corpora import CORPORA
from training.workspace import Workspace


def fit_model(workspace: Workspace) -> None:
    """Fit `summary.json` on the training digests of both corpora, which count equally."""
    datasets = list(load_digest_datasets(workspace).values())
    workspace.save_model(fit_summary_model(datasets, Settings(), workspace.seed), SUMMARY_MODEL_PATH)


def load_digest_datasets(workspace: Workspace) -> dict[str, Dataset]:
    """Return each corpus, by title, with digests as its only references.

    An article that has a digest is in the digest's split, which for livedoor can differ from the corpus's.
    """
    digests = {
        label["id"]: ("、".join(label["body"][start:end] for start, end in label["spans"]), label["split"])
        for label in workspace.load_labels("digest_terms")
    }
    digests |= {
        label["id"]: ("\n".join(label["lines"]), label["split"]) for label in workspace.load_labels("three_lines")
    }
    datasets = {}
    for corpus, source in CORPORA.items():
        dataset = workspace.load_dataset(corpus)
        references: list[list[str]] = [[] for _ in dataset.train]
        train = dataset.train.copy()
        for row, article_id in enumerate(dataset.articles["id"].to_pylist()):
            if article_id in digests:
                text, split = digests[article_id]
                references[row], train[row] = [text], split == "train"
        column = pa.array(references, pa.list_(pa.string()))
        articles = dataset.articles.drop_columns("references").append_column("references", column)
        datasets[source.title] = replace(dataset, articles=articles, train=train)
    return datasets
