"""The training headlines of the risk model, and the findings of the checks in each."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from headweight.auditing.context import AuditContext
from headweight.auditing.finding import Finding
from headweight.auditing.pairs import build_original_pairs
from headweight.auditing.proposals import apply_proposals
from headweight.auditing.runner import iter_headline_features, run_checks
from headweight.auditing.unsupported import collect_unsupported
from headweight.evaluation.corruptions import corrupt_number
from headweight.local.session import Session
from headweight.retrieval.neighbors import build_neighbor_lists
from headweight.text.normalize import normalize
from training.corpora import CORPORA, Row
from training.risk.sessions import get_loaded_ids, open_label_sessions
from training.workspace import Workspace

Review = Callable[[AuditContext, list[Finding]], list[Finding]]
_SWAPPED_COUNT = 700
_MAX_ALTERED = 1700
_MAX_REFERENCES = 4


class Headline(NamedTuple):
    """A training headline for the article `id` of `corpus`.

    Its `origin` is one of:
        `faithful`: labelled as correct, or a harmless edit of such a headline.
        `wrong`: `label["faithful"]` with its first `label["old"]` replaced by `label["new"]`.
        `published`, `unsound`: the article's own; `unsound` if it is labelled as contradicting its body.
        `other outlet`: another outlet's, for the same news.
        `swapped`: that of the most similar article.
        `altered`: the article's own with one number changed; `label["faithful"]` is the original.
    """

    corpus: str
    id: str
    text: str
    origin: str
    label: Mapping[str, Any] = {}


class Example(NamedTuple):
    """A headline with all its findings, however unlikely, and the features of the headline as a whole."""

    headline: Headline
    findings: list[Finding]
    headline_features: dict[str, float]


def build_examples(
    workspace: Workspace, select: Callable[[list[Headline]], list[Headline]] = list, review: Review | None = None
) -> list[Example]:
    """Run the checks, and then `review`, on those training headlines of each corpus that `select` returns."""
    pairs = [label for label in workspace.load_labels("headline_errors") if label["split"] == "train"]
    edited = [label for label in workspace.load_labels("headline_edits") if label["split"] == "train"]
    unsound_ids = {row["id"] for row in pairs if not row.get("published_ok", True)}
    unsound_ids |= {row["id"] for row in edited for each in row["headlines"] if not each["faithful"]}
    labelled = [
        Headline(row["corpus"], row["id"], row[side], side, row) for row in pairs for side in ("faithful", "wrong")
    ]
    labelled += (headline for row in edited for headline in _iter_edited_headlines(row))
    articles = pairs + [row | {"faithful": row["headlines"][0]["text"]} for row in edited]
    examples = []
    for corpus, session in open_label_sessions(workspace, articles).items():
        headlines = [headline for headline in labelled if headline.corpus == corpus]
        if corpus in CORPORA:
            headlines += iter_unlabelled_headlines(workspace, corpus, session, unsound_ids)
        loaded_ids = get_loaded_ids(session)
        examples += check_headlines(session, select([row for row in headlines if row.id in loaded_ids]), review)
    return examples


def _iter_edited_headlines(article: Row) -> Iterator[Headline]:
    """Yield the faithful headlines of one `headline_edits` label, and each of their edits."""
    for headline in (each for each in article["headlines"] if each["faithful"]):
        text = headline["text"]
        if not headline["published"]:
            yield Headline(article["corpus"], article["id"], text, "faithful")
        for edit in headline["edits"]:
            origin = "faithful" if edit["kind"] == "harmless" else "wrong"
            edited = text.replace(edit["old"], edit["new"], 1)
            yield Headline(article["corpus"], article["id"], edited, origin, edit | {"faithful": text})


def iter_unlabelled_headlines(
    workspace: Workspace, corpus: str, session: Session, unsound_ids: set[str]
) -> Iterator[Headline]:
    """Yield the published headlines of the training split of `corpus`, and the wrong ones that are made from them."""
    articles = {key: row for key, row in workspace.load_articles(corpus).items() if row["split"] == "train"}
    published = {key: article["headline"].strip() for key, article in articles.items()}
    for key, article in articles.items():
        yield Headline(corpus, key, published[key], "unsound" if key in unsound_ids else "published")
        references = article.get("references", [])[:_MAX_REFERENCES]
        yield from (Headline(corpus, key, reference, "other outlet") for reference in references)
    generator = np.random.default_rng(workspace.seed)
    for key in list(articles)[:_MAX_ALTERED]:
        (original,) = normalize([published[key]])
        if altered := corrupt_number(original, generator):
            yield Headline(corpus, key, altered, "altered", {"faithful": original})
    nearest = session.map_neighbor_contexts(
        "searching", lambda context: build_neighbor_lists(context.queries.block, context.neighbors)
    )
    swaps = [
        Headline(corpus, row["id"], published[neighbor_id], "swapped")
        for row in nearest.to_pylist()
        if row["id"] in articles
        for neighbor_id in [neighbor["id"] for neighbor in row["neighbors"] if neighbor["id"] in articles][:1]
    ]
    yield from swaps[:: len(swaps) // _SWAPPED_COUNT]


def check_headlines(session: Session, headlines: list[Headline], review: Review | None = None) -> list[Example]:
    """Run every check on `headlines`, whose articles are in `session`."""
    if not headlines:
        return []
    proposals = pa.table({"id": [row.id for row in headlines], "headline": [row.text for row in headlines]})
    blocks, order = apply_proposals(session.blocks, proposals, session.lexicon)
    results: list[tuple[list[Finding], dict[str, float]]] = []
    for block in blocks:
        pairs = build_original_pairs(
            session.corpus.build_neighbor_context(block, session.settings.neighbors, rivals=True)
        )
        findings = run_checks(pairs, np.ones(len(pairs.article), np.bool_), review=review)
        results += zip(
            findings,
            iter_headline_features(pairs, np.arange(len(findings)), collect_unsupported(findings)),
            strict=True,
        )
    return [Example(headline, *results[index]) for headline, index in zip(headlines, order, strict=True)]
