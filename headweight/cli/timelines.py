"""Prints stories for a terminal."""

from collections.abc import Iterator
from datetime import time
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from headweight.cli.terminal import print_lines

if TYPE_CHECKING:
    from headweight import Result

Row = dict[str, Any]
_PREVIEW_LENGTH = 40


def print_story_overview(result: "Result") -> None:
    """Print a line for each article of every story that has more than one."""
    stories = [story for story in _group_by_story(result) if len(story) > 1]
    for story in stories:
        print_lines(_format_title(story), *map(_format_heading, story), "")
    singleton_count = len(result) - sum(map(len, stories))
    counts = f"{len(stories):,} running stories; {singleton_count:,} articles stand alone."
    print_lines(f"{counts} --id ID shows what each article adds.")


def print_timelines(result: "Result") -> None:
    """Print every story with the key sentences and changed figures of each of its articles."""
    for story in _group_by_story(result):
        print_lines(_format_title(story))
        for row in story:
            print_lines("", _format_heading(row), *(f"     + {text}" for text in row["key_text"]))
            for figure in row["changed_figures"]:
                print_lines("     * {label}: {previous} → {current}".format_map(figure))
            if not row["new_text"]:
                print_lines("     (nothing new)")
        print_lines("")


def _group_by_story(result: "Result") -> Iterator[list[Row]]:
    return (list(rows) for _, rows in groupby(result, itemgetter("story_id")))


def _format_title(story: list[Row]) -> str:
    return f"story {story[0]['story_id']}: {len(story):,} article{'s' * (len(story) > 1)}"


def _format_heading(row: Row) -> str:
    published = row["published"]
    date_text = "undated" if published is None else f"{published:%Y-%m-%d}"
    if published is not None and published.time() != time():
        date_text += f" {published:%H:%M}"
    headline = row["headline"] or "".join(row["new_text"])[:_PREVIEW_LENGTH] + "…"
    return f"{row['position']:>3}. {date_text}  {headline}  [{row['id']}]"
