"""Measure stories on the test labels of Wikinews, against clustering by tf-idf cosine."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.text import TfidfVectorizer

from headweight.base.arrays import Array, concat_batches
from headweight.clustering.linkage import PREVIOUS_MEMBERS, group_stories
from headweight.clustering.links import compute_links, load_link_model
from headweight.evaluation.bootstrap import estimate_statistic
from training.stories.dataset import (
    HIDDEN_COLUMNS,
    StoryLabels,
    build_neighbor_context,
    hide_columns,
    load_story_labels,
)
from training.tables import format_estimate
from training.workspace import Workspace


def write_story_table(workspace: Workspace) -> None:
    """Write pairwise F1 for three sets of articles. Each peer gets its best setting and threshold for each set."""
    articles = concat_batches(workspace.open_session("wikinews").blocks)
    labels = load_story_labels(workspace, articles)
    scopes = {
        "Articles of stories": labels.in_story & ~labels.is_misdated,
        "With the misdated stories": labels.in_story,
        "With the lone articles": labels.is_judged & ~labels.is_misdated,
    }
    variants = ((name, _predict_pairs(hide_columns(articles, hidden))) for name, hidden in HIDDEN_COLUMNS.items())
    best: dict[str, dict[str, Array]] = {}
    for name, predicted in chain(variants, _iter_peer_predictions(articles)):
        by_scope = best.setdefault(name, {})
        for scope, in_scope in scopes.items():
            counts = count_pairs(predicted, labels, in_scope)
            by_scope[scope] = max(by_scope.get(scope, counts), counts, key=compute_f1)
    stories = {scope: labels.story[in_scope & ~labels.is_train] for scope, in_scope in scopes.items()}
    rows = (
        [name, *(_format_cell(by_scope[scope], stories[scope]) for scope in scopes)] for name, by_scope in best.items()
    )
    workspace.write_table("stories", [["Pairwise F1 (wrong and missed pairs)", *scopes], *rows])


def count_pairs(predicted: Array, labels: StoryLabels, in_scope: Array) -> Array:
    """Return true positives, false positives and false negatives among the earlier articles, for each test article.

    `predicted` is the boolean matrix of the pairs of articles that a method puts in one story.
    """
    later = np.flatnonzero(in_scope & ~labels.is_train)
    counted = (labels.time_rank[later, None] > labels.time_rank) & in_scope
    expected = labels.story[later, None] == labels.story
    found = predicted[later]
    return np.column_stack(
        [(counted & cell).sum(1) for cell in (found & expected, found & ~expected, ~found & expected)]
    )


def compute_f1(counts: Array) -> float:
    """Return the F1 of the summed rows of `count_pairs`."""
    true_positives, false_positives, false_negatives = counts.sum(0)
    return float(2 * true_positives / (2 * true_positives + false_positives + false_negatives))


def _predict_pairs(articles: pa.RecordBatch) -> Array:
    members = group_stories(
        pa.table(compute_links(build_neighbor_context(articles), load_link_model())), PREVIOUS_MEMBERS.empty_table()
    )
    story = members["story"].take(pc.index_in(articles["id"], members["id"].combine_chunks()))
    return _to_pair_matrix(story.combine_chunks().dictionary_encode().indices.to_numpy())


def _iter_peer_predictions(articles: pa.RecordBatch) -> Iterator[tuple[str, Array]]:
    """Yield each peer's name and pair matrix, under each setting and threshold."""
    headlines = [[term["term"] for term in terms] for terms in articles["headline_terms"].to_pylist()]
    bodies = map(np.repeat, articles["terms"].to_pylist(), articles["counts"].to_pylist())
    texts = [[*body, *headline] for body, headline in zip(bodies, headlines, strict=True)]
    for sublinear in (False, True):
        vectors = TfidfVectorizer(analyzer=list, sublinear_tf=sublinear).fit_transform(texts)
        cosine = (vectors @ vectors.T).toarray()
        for threshold in np.arange(0.16, 0.62, 0.02):
            yield "Cosine: pairs over a threshold", cosine >= threshold
            yield "Cosine: connected components", _to_pair_matrix(connected_components(cosine >= threshold)[1])
            linkage = AgglomerativeClustering(
                None, metric="precomputed", linkage="average", distance_threshold=1 - threshold
            )
            yield "Cosine: average linkage", _to_pair_matrix(linkage.fit_predict(np.maximum(0, 1 - cosine)))


def _to_pair_matrix(story: Array) -> Array:
    return np.asarray(story[:, None] == story)


def _format_cell(counts: Array, story: Array) -> str:
    """Format F1 with an interval that resamples whole stories, and the number of wrong and missed pairs."""
    by_story = np.array([counts[story == number].sum(0) for number in np.unique(story)])
    estimate = estimate_statistic(lambda rows: compute_f1(by_story[rows]), len(by_story))
    return f"{format_estimate(estimate)} ({counts[:, 1:].sum()})"
