"""Features of an article and a near neighbor that distinguish the same story from a similar but separate event."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array, compute_offsets, flatten_values, get_list_offsets, get_parent_indices
from headweight.base.jit import compile_kernel
from headweight.base.ranking import get_local_indices
from headweight.corpus.queries import Queries
from headweight.corpus.sentences import get_query_sentences
from headweight.corpus.shard import UNDATED, get_published_micros
from headweight.corpus.sparse_rows import find_entries
from headweight.retrieval.context import NeighborContext
from headweight.text.tagger import Kind

# The keys of `LinkFeatures.features` and `LinkFeatures.cues`.
LINK_FEATURES = (
    *("constant", "similarity", "predicates", "own_boilerplate", "days", "months", "body", "names", "numbers"),
    *("common_words", "scarce_terms", "boilerplate", "repeated_terms", "lead", "lead_names", "headline"),
    *("scarce_headline_terms", "lacks_lead_names", "lacks_repeated_names", "lacks_headline_names", "lacks_subject"),
    *("lacks_key_terms", "lacks_lead_numbers", "lacks_headline_numbers", "log_lead", "other_headline"),
    *("other_headline_in_lead", "lacks_other_names", "lacks_other_subject", "lacks_other_numbers"),
)
LINK_CUES = ("always", "undated", "no_headline", "teaser", "small_corpus")
_DAY = 86_400_000_000
# Added to the corpus size, because in a tiny corpus of one story its names occur in every article.
_PRIOR_ARTICLES = 50
_LARGE_CORPUS = 1000
_LOG_SMOOTHING = 0.03
_SUBJECT_TERMS = 2


class LinkFeatures(NamedTuple):
    """A value for each pair. A feature's coefficient is a linear function of the `cues`."""

    neighbor: Array  # the pair's row in the context's `neighbors`
    features: dict[str, Array]
    cues: dict[str, Array]


class _TermZones(NamedTuple):
    """Masks of the entries whose term occurs in each zone of the article."""

    prose: Array  # outside link lists and other boilerplate
    lead: Array
    headline: Array
    subject: Array  # opens the headline, which is where a firm or a place is named


def compute_link_features(context: NeighborContext) -> LinkFeatures:
    """Return the features of every link candidate. `context` must have been built with `links=True`."""
    queries = context.queries
    others = context.get_link_candidates()
    neighbor = others["neighbor"].to_numpy()
    article = context.neighbors["article"].to_numpy()[neighbor].astype(np.int64)
    similarity = context.neighbors["similarity"].to_numpy()[neighbor].astype(np.float64)
    zones = _find_term_zones(queries)
    article_time = get_published_micros(queries.block)[article]
    other_time = others["published"].to_numpy()
    dated = (article_time != UNDATED) & (other_time != UNDATED)
    days = np.abs(article_time * dated - other_time * dated) / _DAY
    features = {
        "constant": np.ones(len(article)),
        "similarity": np.log(similarity + _LOG_SMOOTHING),
        # Features and columns, which have many verbs and link lists, recur without being one story.
        "predicates": _compute_term_share(queries, flatten_values(queries.block["kinds"]) == Kind.PREDICATE)[article],
        "own_boilerplate": _compute_term_share(queries, ~zones.prose)[article],
        "days": np.log1p(days),
        "months": np.log1p(days / 30),
        **_compute_body_overlap_features(context, article, zones),
        **_compute_headline_overlap_features(queries, article, others, zones),
    }
    headline_terms = np.diff(get_list_offsets(queries.block["headline_terms"]))
    restated = np.bincount(queries.entry_article, zones.headline & zones.lead, len(queries))
    headlined = headline_terms[article] * np.diff(get_list_offsets(others["headline_keys"]))
    smallness = max(0, np.log10(_LARGE_CORPUS / max(1, queries.frequencies.documents)))
    cues = {
        "always": features["constant"],
        "undated": 1.0 * ~dated,
        "no_headline": 1.0 * (headlined == 0),
        # Hard news restates its headline in the lead. A feature does not, and neither says much about its story.
        "teaser": (_compute_ratio(headline_terms - restated, headline_terms) ** 2)[article],
        "small_corpus": smallness * features["constant"],
    }
    return LinkFeatures(neighbor, features, cues)


def sum_shared_values(context: NeighborContext, article: Array, values: Array) -> tuple[Array, Array]:
    """Return, for each pair, the sum of `values` over the terms that the neighbor shares, and over all terms.

    `article` has each pair's article, and `values` a value for each entry.
    """
    pair_starts = compute_offsets(np.bincount(article, minlength=len(context.queries)))
    return _sum_shared_values(context.queries.counts.starts, context.neighbor_bitmasks, values, pair_starts)


def _compute_body_overlap_features(context: NeighborContext, article: Array, zones: _TermZones) -> dict[str, Array]:
    """Return, by class of the article's terms, the share that the neighbor's body has or the weight that it lacks."""
    queries = context.queries
    kind = flatten_values(queries.block["kinds"])
    rarity = _compute_rarity(queries.corpus.document_frequency, queries.corpus.documents)
    weight = rarity**2 * zones.prose
    # A template's terms are in much of Ds.
    scarce = np.log(context.similar.documents / context.similar.document_frequency)
    name = mark_names(kind)
    number = kind == Kind.NUMBER
    shares = {
        "body": weight,
        "names": weight * name * np.sqrt(queries.counts.value),
        "numbers": weight * number,
        "common_words": weight * ~(name | number),
        "scarce_terms": weight * scarce,
        "boilerplate": rarity**2 * ~zones.prose,
        "repeated_terms": weight * (queries.counts.value - 1),
        "lead": weight * zones.lead,
        "lead_names": weight * (zones.lead & name),
        "headline": weight * zones.headline,
        "scarce_headline_terms": weight * scarce * zones.headline,
    }
    lacks = {
        "lacks_lead_names": rarity * (zones.lead & name),
        "lacks_repeated_names": rarity * (zones.prose & name & (queries.counts.value + zones.headline > 1)),
        "lacks_headline_names": rarity * (zones.headline & name),
        "lacks_subject": rarity * zones.subject,
        "lacks_key_terms": rarity * (zones.headline & zones.lead & (queries.counts.value > 1)),
        "lacks_lead_numbers": rarity * (zones.lead & number),
        "lacks_headline_numbers": rarity * (zones.headline & number),
    }
    features = {}
    for label, values in (shares | lacks).items():
        shared, total = sum_shared_values(context, article, values)
        features[label] = _compute_ratio(shared, total) if label in shares else np.log1p(total - shared)
    # The logarithm separates almost no overlap, as between unrelated articles, from a small one.
    for label in ("body", "repeated_terms"):
        features[label] = np.log(features[label] + _LOG_SMOOTHING)
    return features | {"log_lead": np.log(features["lead"] + _LOG_SMOOTHING)}


def _compute_headline_overlap_features(
    queries: Queries, article: Array, others: pa.RecordBatch, zones: _TermZones
) -> dict[str, Array]:
    """Return the share of the neighbor's headline that the article has. A follow-up's lead restates earlier news."""
    frequencies = queries.frequencies
    pair = get_parent_indices(get_list_offsets(others["headline_keys"]))
    keys = flatten_values(others["headline_keys"])
    kind = flatten_values(others["headline_kinds"])
    rarity = _compute_rarity(frequencies.document_frequency[frequencies.lookup_term_ids(keys)], frequencies.documents)
    entry = find_entries(queries.counts.starts, flatten_values(queries.block["keys"]), article[pair], keys)
    in_subject = get_local_indices(get_list_offsets(others["headline_keys"])) < _SUBJECT_TERMS
    found = np.append(zones.prose, False)[entry]
    prominent = np.append(zones.lead | zones.headline, False)[entry]

    def sum_by_pair(values: Array) -> Array:
        return np.bincount(pair, values, len(article))

    weight = rarity**2
    return {
        "other_headline": _compute_ratio(sum_by_pair(weight * found), sum_by_pair(weight)),
        "other_headline_in_lead": _compute_ratio(sum_by_pair(weight * prominent), sum_by_pair(weight)),
        "lacks_other_names": np.log1p(sum_by_pair(rarity * (~found & mark_names(kind)))),
        "lacks_other_subject": np.log1p(sum_by_pair(rarity * (~found & in_subject))),
        "lacks_other_numbers": np.log1p(sum_by_pair(rarity * (~found & (kind == Kind.NUMBER)))),
    }


def _find_term_zones(queries: Queries) -> _TermZones:
    sentences = get_query_sentences(queries)

    def mark_entries_in(chosen: Array) -> Array:
        used = np.zeros(len(queries.entry_article), np.bool_)
        used[sentences.mentions[np.repeat(chosen, np.diff(sentences.mention_starts))]] = True
        return used

    prose = mark_entries_in(sentences.prose)
    lead = mark_entries_in(sentences.prose & (sentences.prose_before == 0))
    terms = queries.block["headline_terms"]
    entry = find_entries(
        queries.counts.starts,
        flatten_values(queries.block["keys"]),
        get_parent_indices(get_list_offsets(terms)),
        flatten_values(terms, "key"),
    )
    headline = np.zeros_like(lead)
    headline[entry[entry >= 0]] = True
    subject = np.zeros_like(lead)
    subject[entry[(entry >= 0) & (get_local_indices(get_list_offsets(terms)) < _SUBJECT_TERMS)]] = True
    return _TermZones(prose, lead, headline & prose, subject & prose)


def _compute_term_share(queries: Queries, chosen: Array) -> Array:
    return _compute_ratio(np.bincount(queries.entry_article, chosen, len(queries)), np.diff(queries.counts.starts))


def _compute_rarity(document_frequency: Array, documents: Array | int) -> Array:
    """Return a smoothed idf between 0 and 1."""
    size = np.log(documents + _PRIOR_ARTICLES)
    return np.asarray(1 - np.log(document_frequency + 1.0) / size)


def mark_names(kind: Array) -> Array:
    """Mark the term kinds that are proper nouns or unknown words."""
    return (kind == Kind.UNKNOWN) | (kind == Kind.PLACE) | (kind == Kind.NAME)  # type: ignore[no-any-return]


def _compute_ratio(part: Array, whole: Array) -> Array:
    return part / np.where(whole > 0, whole, 1)


@compile_kernel
def _sum_shared_values(entry_starts: Array, bitmasks: Array, values: Array, pair_starts: Array) -> tuple[Array, Array]:
    """The kernel of `sum_shared_values`."""
    sums = np.zeros(pair_starts[-1])
    totals = np.zeros(pair_starts[-1])
    for article in range(len(entry_starts) - 1):
        pair_sums = sums[pair_starts[article] : pair_starts[article + 1]]
        total = 0.0
        for entry in range(entry_starts[article], entry_starts[article + 1]):
            total += values[entry]
            if values[entry] > 0 and bitmasks[entry]:
                value, bits = values[entry], bitmasks[entry]
                for bit in range(len(pair_sums)):
                    pair_sums[bit] += value if (bits >> bit) & 1 else 0.0
        totals[pair_starts[article] : pair_starts[article + 1]] = total
    return sums, totals
