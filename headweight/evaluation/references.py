"""Parse the columns that summaries are scored against: `references` and `gold_sentences`."""

import ast
import json
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array, compute_offsets
from headweight.base.errors import HeadweightError
from headweight.text.normalize import normalize
from headweight.text.sentences import split_sentences

REFERENCE_COLUMNS = ("references", "gold_sentences", "split")


def parse_reference_columns(articles: pa.Table) -> pa.Table:
    """Return `articles` with both columns converted from JSON text to lists of strings.

    Raises:
        HeadweightError: A cell is of the wrong type, or does not match its article's body.
    """
    ids = articles["id"].to_pylist()
    gold = articles["gold_sentences"].to_pylist()
    are_masks = _are_masks(articles)
    columns = {
        "references": list(map(_parse_references, ids, articles["references"].to_pylist())),
        "gold_sentences": [
            _parse_gold_sentences(ids[row], cell, articles["body"][row].as_py(), are_masks) if cell else []
            for row, cell in enumerate(gold)
        ],
    }
    for name, lists in columns.items():
        articles = articles.drop_columns(name).append_column(name, pa.array(lists, pa.list_(pa.string())))
    return articles


def mark_gold_sentences(sentences: list[str], gold: list[str]) -> Array:
    """Return a mask of the `sentences` that lie mostly within a `gold` passage, or that contain most of one."""
    compact = strip_spaces(sentences)
    body = "".join(compact)
    bounds = compute_offsets(np.array([len(sentence) for sentence in compact], np.int64))
    marks = np.zeros(len(sentences), np.bool_)
    for passage in strip_spaces(gold):
        start = bounds[compact.index(passage)] if passage in compact else body.find(passage)
        if start >= 0:
            shared = np.minimum(bounds[1:], start + len(passage)) - np.maximum(bounds[:-1], start)
            marks |= 2 * shared > np.minimum(np.diff(bounds), len(passage))
    return marks


def _parse_references(article_id: str, cell: str | None) -> list[str]:
    items = _parse_items(cell)
    if not all(isinstance(item, str) for item in items):
        raise HeadweightError(f"article {article_id}: `references` must be a text or a list of texts")
    return items


def _are_masks(articles: pa.Table) -> bool:
    """Return whether the numbers in `gold_sentences` are 0/1 masks and not sentence indices.

    One cell, such as [0, 1] for two sentences, can be read both ways, so the whole column decides.
    """
    cells = ((row, _parse_items(cell)) for row, cell in enumerate(articles["gold_sentences"].to_pylist()) if cell)
    numeric = [(row, items) for row, items in cells if not all(isinstance(item, str) for item in items)]
    binary = [items for _, items in numeric if all(item in (0, 1) for item in items)]
    if any(len(set(items)) < len(items) or isinstance(items[0], bool) for items in binary):
        return True
    sizes = ((len(items), len(split_sentences(articles["body"][row].as_py()))) for row, items in numeric)
    if (
        numeric
        and len(binary) == len(numeric)
        and all(item_count == sentence_count for item_count, sentence_count in sizes)
    ):
        raise HeadweightError("`gold_sentences` could be masks or sentence numbers: give true and false, or the texts")
    return False


def _parse_gold_sentences(article_id: str, cell: str, body: str, is_mask: bool) -> list[str]:
    """Return the gold passages of a cell that lists texts, sentence indices or, with `is_mask`, a mask."""
    items = _parse_items(cell)
    if all(isinstance(item, str) for item in items):
        lines = [line for item in items for line in item.splitlines() if line.strip()]
        (compact_body,) = strip_spaces([body])
        for line, compact in zip(lines, strip_spaces(lines), strict=True):
            if compact not in compact_body:
                raise HeadweightError(f"article {article_id}: the gold sentence {line[:40]!r} is not in its body")
        return lines
    spans = split_sentences(body)
    if is_mask:
        if len(items) != len(spans) or any(item not in (0, 1) for item in items):
            raise HeadweightError(
                f"article {article_id}: `gold_sentences` holds masks, so it needs a 0 or 1 for each of the {len(spans)}"
                " sentences that `summarize` finds; if your sentences differ, give their texts"
            )
        return [body[start:end] for (start, end), item in zip(spans, items, strict=True) if item]
    if any(item not in range(len(spans)) for item in items):
        raise HeadweightError(
            f"article {article_id}: `gold_sentences` must list texts, or sentence numbers from 0 to {len(spans) - 1}"
        )
    return [body[slice(*spans[int(item)])] for item in items]


def parse_cell(cell: str | None) -> Any:
    """Decode a JSON cell, and then any list or mapping that a spreadsheet stored as JSON or Python text."""
    value = json.loads(cell or "null")
    if isinstance(value, str):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            value = _parse_literal(value.strip())
    return value


def _parse_items(cell: str | None) -> list[Any]:
    value = parse_cell(cell)
    items = value if isinstance(value, list | tuple) else [value]
    return [item for item in items if item is not None and str(item).strip()]


def _parse_literal(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return ast.literal_eval(text)


def strip_spaces(texts: list[str]) -> list[str]:
    """Return `texts` normalized and without whitespace, which is the form in which they are compared."""
    return [text.replace(" ", "") for text in normalize(texts)]
