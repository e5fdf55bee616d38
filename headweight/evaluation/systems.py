"""Read another method's summaries or term weights from columns of the corpus."""

import json
import math
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array
from headweight.base.errors import HeadweightError
from headweight.evaluation.references import parse_cell
from headweight.text.normalize import normalize


class UserSystems(NamedTuple):
    """The results of other methods, by column name."""

    summaries: dict[str, list[str]]  # one for each article
    weights: dict[str, Array]  # one for each distinct term of each article


def read_systems(articles: pa.Table, block: pa.RecordBatch, columns: tuple[str, ...]) -> UserSystems:
    """Parse `columns` of `articles`, whose analyzed rows are `block`.

    Raises:
        HeadweightError: A cell is empty, which would make the means incomparable, or has invalid weights.
    """
    systems = UserSystems({}, {})
    for name in columns:
        cells = articles[name].to_pylist()
        if None in cells or "null" in cells:
            missing = next(row for row, cell in enumerate(cells) if cell in (None, "null"))
            raise HeadweightError(f"article {block['id'][missing]} is measured, but has nothing in the column `{name}`")
        values = list(map(parse_cell, cells))
        if any(map(_contains_weights, values)):
            systems.weights[name] = _build_entry_weights(name, block, values)
        else:
            systems.summaries[name] = [_parse_summary(cell, value) for cell, value in zip(cells, values, strict=True)]
    return systems


def _contains_weights(value: Any) -> bool:
    return isinstance(value, dict) or (
        isinstance(value, list) and any(isinstance(v, dict | list | tuple) for v in value)
    )


def _parse_summary(cell: str, value: Any) -> str:
    is_lines = isinstance(value, list) and all(isinstance(line, str) for line in value)
    return "\n".join(value) if is_lines else str(json.loads(cell))


def _build_entry_weights(name: str, block: pa.RecordBatch, values: list[Any]) -> Array:
    """Return the weight of each term of each article in `block`, from one mapping for each article in `values`."""
    weights = []
    for article, terms, value in zip(block["id"].to_pylist(), block["terms"].to_pylist(), values, strict=True):
        try:
            given = _parse_term_weights(value)
        except (TypeError, ValueError, KeyError) as error:
            raise HeadweightError(f"article {article}: `{name}` must map terms to finite numbers") from error
        weights += [given.get(term, 0.0) for term in terms]
    if not any(weights):
        raise HeadweightError(f"`{name}` weighs no term of any body: `headweight keywords --top 0` lists the terms")
    return np.array(weights)


def _parse_term_weights(value: Any) -> dict[str, float]:
    """Parse a mapping, a list of pairs, or rows as `keywords` gives them. Parquet pads with nulls: skip those."""
    pairs = value.items() if isinstance(value, dict) else value
    rows = [(pair["term"], pair["weight"]) if isinstance(pair, dict) else pair for pair in pairs]
    given = {str(term): float(weight) for term, weight in rows if weight is not None}
    if not all(map(math.isfinite, given.values())):
        raise ValueError("a weight is not finite")
    return dict(zip(normalize(list(given)), given.values(), strict=True))
