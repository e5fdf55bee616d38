"""Orders each story's articles in time, and finds the sentences that each one adds."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.arrays import (
    compute_offsets,
    concat_batches,
    make_list_array,
    make_struct_array,
    make_struct_list_type,
)
from headweight.clustering.highlights import StoryHistory
from headweight.clustering.linkage import group_stories
from headweight.clustering.novelty import mark_repeats_in_stories
from headweight.corpus.schemas import TIME
from headweight.corpus.sentences import build_sentences

STORIES = pa.schema(
    {
        "id": pa.string(),
        "story_id": pa.string(),
        "position": pa.int32(),
        "new": make_struct_list_type(start=pa.int32(), end=pa.int32()),
    }
)
TIMELINES = pa.schema(
    [
        *STORIES,
        ("published", TIME),
        ("headline", pa.string()),
        ("new_text", pa.list_(pa.string())),
        ("key_text", pa.list_(pa.string())),
        ("changed_figures", make_struct_list_type(label=pa.string(), previous=pa.string(), current=pa.string())),
    ]
)
STORY_INPUT_COLUMNS = ["published", "keys", "kinds", "sentences"]
# Nulls come last: an undated article after the dated ones, and a new article after the stored ones of its moment.
_ORDER = [(name, "ascending") for name in ("story", "published", "former_position", "id")]


def attach_story_inputs(members: pa.RecordBatch, block: pa.RecordBatch) -> pa.RecordBatch:
    """Return `members` with their `STORY_INPUT_COLUMNS` from the analyzed `block` that holds them."""
    text = block.select(STORY_INPUT_COLUMNS).take(pc.index_in(members["id"], block["id"]))
    return pa.record_batch([*members.columns, *text.columns], [*members.column_names, *text.column_names])


def compute_story_rows(articles: pa.RecordBatch) -> pa.RecordBatch:
    """Return `STORIES`, grouped by story, from `attach_story_inputs` of all the members of some stories."""
    articles = articles.take(pc.sort_indices(articles, _ORDER))
    story = articles["story"].dictionary_encode().indices.to_numpy()
    first = np.searchsorted(story, story)
    position = (np.arange(len(articles)) - first + 1).astype(np.int32)
    story_id = pc.if_else(articles["named"], articles["story"], articles["id"].take(first))
    sentences = build_sentences(articles)
    is_new = sentences.prose & ~mark_repeats_in_stories(articles, sentences, position)
    spans = make_struct_array(start=sentences.start[is_new], end=sentences.end[is_new])
    new = make_list_array(np.append(0, np.cumsum(is_new))[sentences.starts], spans)
    return pa.record_batch([articles["id"], story_id, position, new], STORIES)


def compute_story_table(members: pa.Table, blocks: list[pa.RecordBatch]) -> pa.Table:
    """Run `compute_story_rows` in one process. `blocks` hold the `members`, and may hold other articles."""
    if not len(members):
        return STORIES.empty_table()
    listed = concat_batches(members.to_batches())
    rows = pc.index_in(pa.concat_arrays([block["id"] for block in blocks]), listed["id"])
    starts = compute_offsets(np.array([len(block) for block in blocks]))
    parts = [
        attach_story_inputs(listed.take(rows[start : start + len(block)].drop_null()), block)
        for start, block in zip(starts, blocks, strict=False)
    ]
    return pa.table(compute_story_rows(concat_batches(parts)))


def assign_stories(links: pa.Table, stored: pa.Table, stale_ids: pa.Array) -> pa.Table:
    """Return the `MEMBERS` of every story that gains, loses or corrects an article.

    Every engine takes this step, fetches the members' analysed text, and then calls `compute_story_rows`.

    Args:
        links: The `LINKS` of the new and corrected articles.
        stored: The `id`, `story_id` and `position` of the stored stories, or of some of them, each whole.
        stale_ids: The stored articles that are replaced or deleted.
    """
    previous = _select_affected_stories(stored, links, stale_ids)
    return select_changed_stories(group_stories(links, previous), links, previous)


def _select_affected_stories(stored: pa.Table, linked: pa.Table, stale: pa.Array) -> pa.Table:
    """Return `PREVIOUS_MEMBERS`: the whole of each `stored` story that has a linked or a `stale` id."""
    named = pa.concat_arrays([stale, linked["links"].combine_chunks().flatten().field("id")])
    former = select_whole_stories(stored, named).select(["id", "story_id", "position"])
    return former.append_column("stale", pc.is_in(former["id"], stale))


def select_changed_stories(members: pa.Table, linked: pa.Table, former: pa.Table) -> pa.Table:
    """Return the `members` of the stories that gain, lose or correct an article."""
    disturbed = select_whole_stories(former, former["id"].filter(former["stale"]).combine_chunks())
    return select_whole_stories(
        members, pa.concat_arrays([*linked["id"].chunks, disturbed["id"].combine_chunks()]), "story"
    )


def select_whole_stories(rows: pa.Table, ids: pa.Array, story: str = "story_id") -> pa.Table:
    """Return the `rows` of every story, identified by the column `story`, that has any of `ids`."""
    stories = rows[story].filter(pc.is_in(rows["id"], ids))
    return rows.filter(pc.is_in(rows[story], stories.combine_chunks()))


def build_timelines(rows: pa.Table, blocks: list[pa.RecordBatch]) -> pa.Table:
    """Return `TIMELINES` from the `STORIES` rows of whole stories, ordered by the start of each story."""
    if not len(rows):
        return TIMELINES.empty_table()
    articles = pa.Table.from_batches([block.select(["id", "published", "headline", "body"]) for block in blocks])
    articles = articles.take(pc.index_in(rows["id"], articles["id"].combine_chunks()))
    new_text = [
        [body[span["start"] : span["end"]] for span in spans]
        for body, spans in zip(articles["body"].to_pylist(), rows["new"].to_pylist(), strict=True)
    ]
    columns = [articles["published"], articles["headline"], new_text, *_find_highlights(rows, articles, new_text)]
    timelines = pa.table([*rows.columns, *columns], schema=TIMELINES)
    openings = timelines.filter(pc.equal(rows["position"], 1))
    began = openings["published"].take(pc.index_in(rows["story_id"], openings["story_id"].combine_chunks()))
    order = [(name, "ascending") for name in ("began", "story_id", "position")]
    return timelines.append_column("began", began).sort_by(order).drop_columns("began")


def _find_highlights(
    rows: pa.Table, articles: pa.Table, new_text: list[list[str]]
) -> tuple[list[list[str]], list[list[dict[str, str]]]]:
    """Return the columns `key_text` and `changed_figures`. A story's first article has its opening as key sentences."""
    key_text = [sentences[:2] for sentences in new_text]
    changed_figures: list[list[dict[str, str]]] = [[] for _ in new_text]
    order = pc.sort_indices(rows, [("story_id", "ascending"), ("position", "ascending")]).to_pylist()
    positions = rows["position"].to_pylist()
    history = StoryHistory()
    for previous, row in pairwise(order):
        if positions[row] == 1:
            history = StoryHistory()
        else:
            history.add_article(articles["body"][previous].as_py())
            key_text[row] = history.select_key_sentences(new_text[row], articles["headline"][row].as_py())
            changed_figures[row] = history.find_changed_figures(new_text[row])
    return key_text, changed_figures
