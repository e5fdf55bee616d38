"""Groups linked articles into stories by average linkage.

Edges are visited from the strongest down. One merges two groups only if their mean link strength is high, so an article
that resembles two stories cannot chain them together. An edge between near-identical updates always merges.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.arrays import Array, compute_offsets, flatten_values, get_list_offsets, get_parent_indices
from headweight.base.jit import compile_kernel, register_jit_helper
from headweight.clustering.links import MAX_LINKS, UPDATE_STRENGTH
from headweight.clustering.updates import find_template_chains

# The story membership before this run. A `stale` article has since been replaced or deleted.
PREVIOUS_MEMBERS = pa.schema({"id": pa.string(), "story_id": pa.string(), "position": pa.int32(), "stale": pa.bool_()})
# `story` is the id of one of its articles. It is the `story_id` if `named`; if not, the first article gives that.
MEMBERS = pa.schema({"id": pa.string(), "story": pa.string(), "named": pa.bool_(), "former_position": pa.int32()})
# Two groups are one story if one link between them is this strong, and their links have this mean.
MIN_SEED_STRENGTH = 400
MIN_MEAN_STRENGTH = 300


class _Edges(NamedTuple):
    first: Array
    second: Array
    strength: Array


class _AdjacencyList(NamedTuple):
    """Each article's edges."""

    starts: Array
    other: Array
    strength: Array


class _Groups(NamedTuple):
    """Disjoint sets, each a circular linked list that is identified by a representative article."""

    representative: Array
    next_member: Array
    size: Array
    is_former: Array


def group_stories(linked: pa.Table, former: pa.Table) -> pa.Table:
    """Assign new articles to stories. An existing story can gain articles, but is never split or merged with another.

    Args:
        linked: The `LINKS` of the new articles.
        former: `PREVIOUS_MEMBERS`: every article of each existing story that they link to or correct.

    Returns:
        `MEMBERS`, for the new articles and the former ones that remain.
    """
    new_ids = linked["id"].combine_chunks()
    former = former.filter(pc.or_(pc.invert(former["stale"]), pc.is_in(former["id"], new_ids)))
    ids = pc.unique(pa.concat_arrays([new_ids, former["id"].combine_chunks()])).sort()
    stories = former["story_id"].combine_chunks().dictionary_encode()
    indices = _find_indices(former["id"], ids)
    story = np.full(len(ids), -1)
    story[indices] = stories.indices.to_numpy()
    position = np.zeros(len(ids), np.int32)
    position[indices] = former["position"].to_numpy()

    links = linked["links"].combine_chunks()
    new_indices = _find_indices(new_ids, ids)
    source = new_indices[get_parent_indices(get_list_offsets(links))]
    edges = _Edges(source, _find_indices(links.flatten().field("id"), ids), flatten_values(links, "strength"))
    edges = _Edges(*(column[edges.second >= 0] for column in edges))
    story[_find_unassigned_articles(edges, story, new_indices)] = -1
    earlier, later = find_template_chains(linked)
    chains = new_indices[earlier], new_indices[later], np.full(len(later), UPDATE_STRENGTH, np.int16)
    edges = _Edges(*map(np.concatenate, zip(edges, chains, strict=True)))
    group = _cluster_articles(_merge_and_sort_edges(edges, len(ids)), story)

    # A story keeps its name for as long as it has the article that it was named after.
    label = np.full(len(ids), len(ids))
    np.minimum.at(label, group, np.arange(len(ids)))
    id_articles = _find_indices(stories.dictionary, ids)
    id_articles = id_articles[(id_articles >= 0) & (np.append(story, -1)[id_articles] == np.arange(len(id_articles)))]
    label[group[id_articles]] = id_articles
    named = np.isin(group, group[id_articles])
    return pa.table([ids, ids.take(label[group]), named, pa.array(position, mask=story < 0)], MEMBERS)


def _find_indices(values: pa.Array | pa.ChunkedArray, ids: pa.Array) -> Array:
    return np.asarray(pc.index_in(values, ids).fill_null(-1), np.int32)


def _find_unassigned_articles(edges: _Edges, story: Array, new: Array) -> Array:
    """Return the `new` articles to cluster. A corrected one stays in its story if its strongest link leads there."""
    source, first = np.unique(edges.first, return_index=True)
    stays = (edges.strength[first] >= MIN_MEAN_STRENGTH) & (story[edges.second[first]] == story[source])
    return np.setdiff1d(new, source[stays])


def _merge_and_sort_edges(edges: _Edges, articles: int) -> _Edges:
    """Return one edge for each pair, with the mean of its directions, by descending strength and then by id."""
    low = np.minimum(edges.first, edges.second).astype(np.int64)
    pairs, pair, counts = np.unique(
        low * articles + np.maximum(edges.first, edges.second), return_inverse=True, return_counts=True
    )
    strength = (np.bincount(pair, edges.strength) // counts).astype(np.int16)
    strength[pair[edges.strength == UPDATE_STRENGTH]] = UPDATE_STRENGTH
    order = np.argsort(-strength, kind="stable")
    first, second = np.divmod(pairs[order], max(articles, 1))
    return _Edges(first.astype(np.int32), second.astype(np.int32), strength[order])


def _cluster_articles(edges: _Edges, story: Array) -> Array:
    """Return the index of a representative of each article's group. `story` is its existing story, or -1."""
    ends = np.concatenate([edges.first, edges.second])
    order = np.argsort(ends)
    starts = compute_offsets(np.bincount(ends, minlength=len(story)))
    adjacency = _AdjacencyList(
        starts, np.concatenate([edges.second, edges.first])[order], np.tile(edges.strength, 2)[order]
    )
    return _merge_by_average_linkage(edges, adjacency, story)


@compile_kernel
def _merge_by_average_linkage(edges: _Edges, adjacency: _AdjacencyList, story: Array) -> Array:
    count = len(story)
    groups = _Groups(np.arange(count), np.arange(count), np.ones(count, np.int64), story >= 0)
    first_member = np.full(story.max() + 1 if count else 0, -1)
    for article in np.flatnonzero(story >= 0):
        if first_member[story[article]] < 0:
            first_member[story[article]] = article
        else:
            _merge_groups(groups, int(article), first_member[story[article]])
    # A rejected pair of groups is not compared again until one of them grows.
    rejected = {-1: 0}
    for edge in range(np.count_nonzero(edges.strength >= MIN_SEED_STRENGTH)):
        small = groups.representative[edges.first[edge]]
        large = groups.representative[edges.second[edge]]
        if (groups.size[small], small) > (groups.size[large], large):
            small, large = large, small
        sizes = groups.size[small] + groups.size[large]
        if small == large or (groups.is_former[small] and groups.is_former[large]):
            continue
        if rejected.get(small * count + large, 0) == sizes:
            continue
        # An article has at most `MAX_LINKS` links, so the mean is taken over no more pairs than can exist.
        pairs = groups.size[small] * min(groups.size[large], max(groups.size[small], MAX_LINKS))
        is_update = edges.strength[edge] == UPDATE_STRENGTH
        if is_update or _sum_strength_between(groups, adjacency, small, large) >= MIN_MEAN_STRENGTH * pairs:
            _merge_groups(groups, small, large)
        else:
            rejected[small * count + large] = sizes
    return groups.representative


@register_jit_helper
def _sum_strength_between(groups: _Groups, adjacency: _AdjacencyList, small: int, large: int) -> int:
    total = 0
    article = small
    for _ in range(groups.size[small]):
        for edge in range(adjacency.starts[article], adjacency.starts[article + 1]):
            total += adjacency.strength[edge] * (groups.representative[adjacency.other[edge]] == large)
        article = groups.next_member[article]
    return total


@register_jit_helper
def _merge_groups(groups: _Groups, small: int, large: int) -> None:
    article = small
    for _ in range(groups.size[small]):
        groups.representative[article] = large
        article = groups.next_member[article]
    groups.next_member[small], groups.next_member[large] = groups.next_member[large], groups.next_member[small]
    groups.size[large] += groups.size[small]
    groups.is_former[large] |= groups.is_former[small]
