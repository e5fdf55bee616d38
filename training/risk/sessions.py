"""The corpus in which each labelled headline is audited."""

from collections.abc import Iterable

from headweight.base.settings import Settings
from headweight.local.session import Session, open_session
from training.corpora import CORPORA, Row
from training.workspace import Workspace


def open_label_sessions(workspace: Workspace, labels: list[Row]) -> dict[str, Session]:
    """Return a session for both public corpora, and for each fictional corpus of `labels`, by corpus name.

    A fictional corpus consists of the labels' own bodies, under their `faithful` headlines.
    """
    sessions = {corpus: workspace.open_session(corpus) for corpus in CORPORA}
    for corpus, rows in group_by_corpus(label for label in labels if label["corpus"] not in CORPORA).items():
        articles = {
            row["id"]: {"headline": row["faithful"]} | {key: row.get(key) for key in ("id", "body", "published")}
            for row in rows
        }
        sessions[corpus] = open_session(list(articles.values()), Settings())
    return sessions


def get_loaded_ids(session: Session) -> set[str]:
    """Return the ids of the articles that the readers accepted. They reject a body that only repeats its headline."""
    return {key for block in session.blocks for key in block["id"].to_pylist()}


def group_by_corpus(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """Return `rows` by their `corpus`, in their order."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row["corpus"], []).append(row)
    return groups
