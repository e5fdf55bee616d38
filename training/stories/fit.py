"""Fit the link model: a logistic regression over pairs of articles, with each feature multiplied by each cue."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.linear_model import LogisticRegression

from headweight.base.arrays import Array, concat_batches, flatten_values
from headweight.clustering.link_features import LinkFeatures, compute_link_features
from headweight.clustering.links import LINK_MODEL_PATH, LinkModel
from headweight.text.tagger import Kind
from training.corpora import Row
from training.stories.dataset import (
    HIDDEN_COLUMNS,
    StoryLabels,
    analyze_articles,
    build_neighbor_context,
    hide_columns,
    load_story_labels,
    sample_small_corpora,
)
from training.workspace import Workspace

SMALL_CORPUS_COUNTS = {2: 150, 5: 100, 12: 40, 40: 12, 150: 2}  # by the number of stories in each
SAMPLE_WEIGHTS = {"hidden": 0.3, "small": 0.08, "decoys": 0.3, "revisions": 0.005, "livedoor": 4.0}
INVERSE_PENALTY = 0.5
NAME_KINDS = (Kind.UNKNOWN, Kind.PLACE, Kind.NAME)


class ArticlePairs(NamedTuple):
    """The rows of each article and each of its linkable neighbours, with the features of the pair."""

    first: Array
    second: Array
    features: LinkFeatures
    weight: float


class PairExamples(NamedTuple):
    """The pairs that are marked in `is_labelled` are training examples."""

    pairs: ArticlePairs
    is_labelled: Array
    is_same_story: Array
    weight: float


def fit_model(workspace: Workspace) -> None:
    """Fit `links.json` on the training stories of Wikinews and the labelled pairs of livedoor."""
    wikinews, livedoor = (concat_batches(workspace.open_session(corpus).blocks) for corpus in ("wikinews", "livedoor"))
    labels = load_story_labels(workspace, wikinews)
    examples = [
        *_iter_story_examples(wikinews, labels),
        *_iter_decoy_examples(wikinews, labels, workspace.seed),
        *_iter_revision_examples(wikinews, labels, workspace.seed),
        *_iter_livedoor_examples(livedoor, workspace.load_labels("story_pairs")),
    ]
    regression = LogisticRegression(C=INVERSE_PENALTY, fit_intercept=False, solver="newton-cholesky")
    regression.fit(*map(np.concatenate, zip(*map(_build_design_matrix, examples), strict=True)))
    coefficients = iter(regression.coef_[0].tolist())
    _, features, cues = examples[0].pairs.features
    weights = {feature: {cue: round(next(coefficients), 3) for cue in cues} for feature in features}
    workspace.save_model(LinkModel(weights), LINK_MODEL_PATH)


def _iter_pairs(articles: pa.RecordBatch) -> Iterator[ArticlePairs]:
    """Yield the pairs of `articles` as they are, and without their dates, their headlines or both."""
    for hidden in (*HIDDEN_COLUMNS.values(), ("published", "headline_terms")):
        context = build_neighbor_context(hide_columns(articles, hidden))
        features = compute_link_features(context)
        neighbors = context.neighbors.take(features.neighbor)
        second = pc.index_in(neighbors["id"], articles["id"]).to_numpy()
        yield ArticlePairs(neighbors["article"].to_numpy(), second, features, SAMPLE_WEIGHTS["hidden"] if hidden else 1)


def _iter_story_examples(articles: pa.RecordBatch, labels: StoryLabels) -> Iterator[PairExamples]:
    """Yield the pairs of the whole corpus. A pair is in the split of its later article."""
    for pairs in _iter_pairs(articles):
        first, second = pairs.first, pairs.second
        later = np.where(labels.time_rank[first] > labels.time_rank[second], first, second)
        is_labelled = labels.is_judged[first] & labels.is_judged[second] & labels.is_train[later]
        is_labelled &= labels.is_misdated[first] == labels.is_misdated[second]
        yield PairExamples(pairs, is_labelled, labels.story[first] == labels.story[second], 1)


def _iter_decoy_examples(articles: pa.RecordBatch, labels: StoryLabels, seed: int) -> Iterator[PairExamples]:
    """Yield the pairs of the whole corpus and of small ones, in which some stories have a decoy."""
    generator = np.random.default_rng(seed)
    usable = labels.is_usable_for_training
    originals = np.flatnonzero(usable)
    decoys = _generate_decoys(articles.take(originals), labels.story[originals], generator)
    size = len(articles)
    story = np.append(labels.story, size + labels.story[originals])
    full_length = concat_batches([articles, decoys])
    truncated = concat_batches([_truncate_bodies(articles), _truncate_bodies(decoys)])
    for rows in (np.arange(size), *sample_small_corpora(articles, labels, SMALL_CORPUS_COUNTS, seed)):
        is_whole = len(rows) == size
        drawn = np.unique(labels.story[rows[usable[rows]]])
        with_decoy = drawn[generator.random(len(drawn)) < (0.15 if is_whole else 0.3)]
        rows = np.append(rows, np.flatnonzero(np.isin(story, size + with_decoy)))
        for pairs in _iter_pairs((full_length if is_whole or generator.random() < 0.5 else truncated).take(rows)):
            first, second = story[rows[pairs.first]], story[rows[pairs.second]]
            if is_whole:
                is_labelled = np.isin(first % size, with_decoy) & (first % size == second % size)
                yield PairExamples(pairs, is_labelled, first == second, SAMPLE_WEIGHTS["decoys"])
            else:
                yield PairExamples(pairs, np.ones(len(first), bool), first == second, SAMPLE_WEIGHTS["small"])


def _generate_decoys(articles: pa.RecordBatch, story: Array, generator: np.random.Generator) -> pa.RecordBatch:
    """Return hard negatives: each story with other names and numbers, and dated up to a month away."""
    terms = np.array(articles["terms"].flatten().to_pylist())
    kinds = flatten_values(articles["kinds"])
    terms_by_kind = {kind: terms[kinds == kind] for kind in (*NAME_KINDS, Kind.NOUN)}
    replacements: dict[tuple[int, str], str] = {}
    shifts = {number: timedelta(int(generator.integers(-30, 31) * generator.random())) for number in np.unique(story)}
    decoys = []
    for row, number in zip(articles.to_pylist(), story, strict=True):
        names = {term: kind for term, kind in zip(row["terms"], row["kinds"], strict=True) if kind in NAME_KINDS}
        # A company's name often consists of common nouns.
        names |= {term["term"]: Kind.NOUN for term in row["headline_terms"][:2] if term["kind"] == Kind.NOUN}

        def replace_match(match: re.Match[str], names: dict[str, int] = names, number: int = number) -> str:
            old = match[0]
            if old in names:
                new = generator.choice(terms_by_kind[names[old]])
            else:
                new = generator.integers(1, 10 ** min(len(old), 9))
            return replacements.setdefault((number, old), str(new) if generator.random() < 0.8 else old)

        pattern = "|".join([*map(re.escape, sorted(names, key=len, reverse=True)), "[0-9]+"])
        text = {name: re.sub(pattern, replace_match, row[name]) for name in ("headline", "body")}
        decoys.append(text | {"id": f"twin-{row['id']}", "published": row["published"] + shifts[number]})
    return analyze_articles(decoys)


def _truncate_bodies(articles: pa.RecordBatch) -> pa.RecordBatch:
    """Keep the first three sentences of each body, as in a wire brief."""
    rows = articles.select(["id", "headline", "published", "body"]).to_pylist()
    return analyze_articles([row | {"body": "。".join(row["body"].split("。")[:3]) + "。"} for row in rows])


def _iter_revision_examples(articles: pa.RecordBatch, labels: StoryLabels, seed: int) -> Iterator[PairExamples]:
    """Yield positives in which an article is resent until it fills `Ds`. Wires do that, and Wikinews does not."""
    generator = np.random.default_rng(seed)
    usable = np.flatnonzero(labels.is_usable_for_training)
    for corpus_size, original_count in ((len(usable), 100), (300, 20), (30, 5), (10, 5)):
        rows = generator.choice(usable, corpus_size, False)
        resent = np.repeat(rows[:original_count], generator.choice([1, 5, 40], original_count))
        revisions = []
        for number, row in enumerate(articles.select(["headline", "published", "body"]).take(resent).to_pylist()):
            sentences = row["body"].split("。")
            omitted = generator.integers(1, 2 * len(sentences))
            body = "。".join(sentence for index, sentence in enumerate(sentences) if index != omitted)
            published = row["published"] + timedelta(int(generator.integers(3)))
            revisions.append(row | {"id": f"revision-{number}", "body": body, "published": published})
        story = labels.story[np.append(rows, resent)]
        for pairs in _iter_pairs(concat_batches([articles.take(rows), analyze_articles(revisions)])):
            is_same = story[pairs.first] == story[pairs.second]
            yield PairExamples(pairs, is_same & (pairs.first >= corpus_size), is_same, SAMPLE_WEIGHTS["revisions"])


def _iter_livedoor_examples(articles: pa.RecordBatch, labels: list[Row]) -> Iterator[PairExamples]:
    """Yield the labelled pairs of features and columns, whose link lists are left in."""
    row_by_id = {article_id: row for row, article_id in enumerate(articles["id"].to_pylist())}
    keys: dict[bool, list[int]] = {True: [], False: []}
    for label in labels:
        if not {label["id"], label["other_id"]} <= row_by_id.keys():
            continue  # The readers reject an article whose body only repeats its headline.
        first, second = row_by_id[label["id"]], row_by_id[label["other_id"]]
        keys[label["same_story"]] += [first << 32 | second, second << 32 | first]
    for pairs in _iter_pairs(articles):
        key = pairs.first.astype(np.int64) << 32 | pairs.second
        is_same = np.isin(key, keys[True])
        yield PairExamples(pairs, is_same | np.isin(key, keys[False]), is_same, SAMPLE_WEIGHTS["livedoor"])


def _build_design_matrix(examples: PairExamples) -> tuple[Array, Array, Array]:
    """Return the features, the targets and the sample weights of the labelled pairs."""
    (_, features, cues), rows = examples.pairs.features, examples.is_labelled
    products = [value[rows] * cue[rows] for value in features.values() for cue in cues.values()]
    weights = np.full(rows.sum(), examples.pairs.weight * examples.weight)
    return np.column_stack(products).astype(np.float32), examples.is_same_story[rows], weights
