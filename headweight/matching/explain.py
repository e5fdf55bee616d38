"""Splits the score of a match into the contributions of the headline's terms and of the other features."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.arrays import Array, flatten_values, get_list_offsets, get_parent_indices
from headweight.base.settings import HeadlineSettings
from headweight.corpus.queries import Queries
from headweight.corpus.sparse_rows import find_entries
from headweight.matching.candidates import HeadlineShard, build_body_arrays
from headweight.matching.features import FEATURES, TERM_FEATURES
from headweight.matching.model import HeadlineModel, compute_weighted_sums, get_coefficients
from headweight.matching.pair_features import compute_pair_features
from headweight.matching.ranking import compute_published_weights
from headweight.matching.variants import load_variants

# `kind` is `term`, `feature` or `unsupported`. A term's `value` is 1 if the body has it in some spelling and 0 if not;
# under a published method it is the term's weight.
EXPLANATION = pa.list_(
    pa.struct({"kind": pa.string(), "label": pa.string(), "value": pa.float64(), "contribution": pa.float64()})
)
Part = tuple[str, str, float, float]  # one element of an `EXPLANATION`


def explain_matches(
    queries: Queries, matches: pa.RecordBatch, shard: HeadlineShard, model: HeadlineModel, settings: HeadlineSettings
) -> pa.ListArray:
    """Return an `EXPLANATION` for each of a block's `matches`, which must be in the order of its articles.

    It is empty for a match whose headline is not in `shard`.
    """
    row = pc.index_in(matches["headline_id"], shard.labels["id"])
    in_shard = np.flatnonzero(np.asarray(row.is_valid()))
    row = row.take(in_shard).to_numpy()
    article = pc.index_in(matches["id"].take(in_shard), queries.block["id"]).to_numpy()
    terms = shard.labels["headline_terms"].take(row)
    if shard.headlines is None:
        parts = _build_published_parts(queries, article, terms, settings.method)
    else:
        bodies = build_body_arrays(queries, shard.vocabulary)
        starts = np.searchsorted(article, np.arange(len(queries) + 1))
        features, _, by_term = compute_pair_features(bodies, shard.headlines, load_variants(), starts, row, True)
        weights = get_coefficients(model.match, FEATURES)
        parts = build_fitted_parts(terms, features, by_term, np.broadcast_to(weights, features.shape))
        penalties = matches["score"].take(in_shard).to_numpy() - compute_weighted_sums(features, weights)
        for row_parts, penalty in zip(parts, penalties.tolist(), strict=True):
            row_parts.append(("feature", "other_articles", penalty, penalty))
    by_match = dict(zip(in_shard.tolist(), parts, strict=True))
    return pa.array([by_match.get(match, []) for match in range(len(matches))], EXPLANATION)


def build_fitted_parts(terms: pa.ListArray, features: Array, by_term: Array, weights: Array) -> list[list[Part]]:
    """Return each headline's parts under a fitted model: its terms, then the features that belong to no term.

    `features` and `weights` have a row for each headline, and `by_term` has one for each term.
    """
    is_found = np.sign(by_term[:, FEATURES.index("found_terms")])
    weighted = by_term * weights[get_parent_indices(get_list_offsets(terms)), :TERM_FEATURES]
    parts = _build_term_parts(terms, is_found, compute_weighted_sums(weighted, np.ones(TERM_FEATURES)))
    for row_parts, values, row in zip(parts, features.tolist(), weights.tolist(), strict=True):
        columns = (column for column in range(TERM_FEATURES, len(FEATURES)) if row[column])
        row_parts += [("feature", FEATURES[column], values[column], values[column] * row[column]) for column in columns]
    return parts


def _build_published_parts(queries: Queries, article: Array, terms: pa.ListArray, method: str) -> list[list[Part]]:
    starts = get_list_offsets(terms)
    row = get_parent_indices(starts)
    body_keys = flatten_values(queries.block["keys"])
    entry = find_entries(queries.counts.starts, body_keys, article[row].astype(np.int64), flatten_values(terms, "key"))
    weights = np.append(compute_published_weights(queries, method), 0.0)[entry]
    return _build_term_parts(terms, weights, weights / np.diff(starts)[row])


def _build_term_parts(terms: pa.ListArray, values: Array, contributions: Array) -> list[list[Part]]:
    columns = zip(terms.flatten().field("term").to_pylist(), values.tolist(), contributions.tolist(), strict=True)
    parts: list[Part] = [("term", *column) for column in columns]
    return [parts[start:end] for start, end in pairwise(get_list_offsets(terms))]
