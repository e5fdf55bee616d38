"""Fits the shipped compression model: first the parser, then the classifiers that use its trees."""

from collections.abc import Iterator

import click
import numpy as np

from headweight.base.arrays import concat_batches
from headweight.base.settings import Settings
from headweight.local.session import open_session
from headweight.retrieval.context import NeighborContext
from headweight.summaries.compression.dependencies import compute_phrase_features, parse_dependencies
from headweight.summaries.compression.model import COMPRESSION_MODEL_PATH, CompressionModel
from training.compression.examples import build_examples
from training.compression.parser import Examples, build_attachment_examples, load_gold_sentences
from training.compression.softmax import fit_classifier
from training.corpora import CORPORA, Row
from training.workspace import Workspace

_L2 = {"attachment": 6.0, "sentence": 12.0, "root": 6.0, "deletion": 12.0}
_WITHOUT_HEADLINE_PERIOD = 6  # one article in this many is seen without its headline


def fit_model(workspace: Workspace) -> None:
    """Fit `compression.json` on the training splits of `dependencies` and `compressions`."""
    parser = fit_parser(workspace)
    workspace.save_model(fit_compression(workspace, parser), COMPRESSION_MODEL_PATH)


def fit_parser(workspace: Workspace) -> CompressionModel:
    """Return a model with only the attachment classifier, and print its agreement with the held-out parses."""
    labels = workspace.load_labels("dependencies")
    train, test = (
        load_gold_sentences([label for label in labels if label["split"] == split]) for split in ("train", "test")
    )
    weights = fit_classifier("attachment", *build_attachment_examples(train), _L2["attachment"])
    parser = CompressionModel({"attachment": weights})
    expected = [phrase.parent for sentence in test for phrase in sentence.phrases[:-1]]
    parse_dependencies(test, compute_phrase_features(test), parser)
    predicted = [phrase.parent for sentence in test for phrase in sentence.phrases[:-1]]
    click.echo(f"The parser agrees with {np.equal(expected, predicted).mean():.1%} of {len(expected)} held-out parents")
    return parser


def fit_compression(workspace: Workspace, parser: CompressionModel) -> CompressionModel:
    """Return `parser` with the sentence, root and deletion classifiers added."""
    labels = {label["id"]: label for label in workspace.load_labels("compressions") if label["split"] == "train"}
    parts = [build_examples(context, labels, parser) for context in _iter_contexts(workspace, list(labels.values()))]
    weights = {
        name: fit_classifier(name, *_concat_examples([part[name] for part in parts]), _L2[name]) for name in parts[0]
    }
    return CompressionModel(parser.weights | weights)


def _iter_contexts(workspace: Workspace, labels: list[Row]) -> Iterator[NeighborContext]:
    """Yield the labelled articles of each corpus as one block."""
    headlines = {
        label["id"]: next((headline["text"] for headline in label["headlines"] if headline["faithful"]), None)
        for label in workspace.load_labels("headline_edits")
    }
    for corpus in CORPORA:
        headlines |= {key: article["headline"] for key, article in workspace.load_articles(corpus).items()}
    for corpus in sorted({label["corpus"] for label in labels}):
        articles = [
            {"id": label["id"], "body": label["body"]}
            | ({"headline": headlines.get(label["id"])} if index % _WITHOUT_HEADLINE_PERIOD else {})
            for index, label in enumerate(labels)
            if label["corpus"] == corpus
        ]
        session = open_session(articles, Settings())
        yield session.corpus.build_neighbor_context(concat_batches(session.blocks), session.settings.neighbors)


def _concat_examples(parts: list[Examples]) -> Examples:
    columns = {name: np.concatenate([part.columns[name] for part in parts]) for name in parts[0].columns}
    sizes = [part.sizes for part in parts if part.sizes is not None]
    return Examples(
        columns, np.concatenate([part.is_chosen for part in parts]), np.concatenate(sizes) if sizes else None
    )
