"""An audit's explanation as a short table whose points add up to the fit beside it."""

import math
from typing import Any, Literal, NamedTuple

_MAX_PARTS = 30
# Fits this close are the same score, added in another order.
_FIT_TOLERANCE = 1e-6
_MIN_PROBABILITY = 1e-12


class ScorePart(NamedTuple):
    kind: Literal["found", "missing", "unsupported", "rest", "changed"]
    label: str
    points: float


def compute_breakdown(explanation: list[dict[str, Any]], fit: float) -> list[ScorePart]:
    """Return parts, in log odds to two decimals, that sum to the logit of `fit`.

    If the corpus or the model has changed since `fit` was stored, the difference is a part of the kind `changed`.
    """
    named = list(filter(_has_expected_sign, _merge_by_label(explanation)))
    largest = sorted(range(len(named)), key=lambda i: -abs(named[i]["contribution"]))[:_MAX_PARTS]
    parts = [_make_part(named[i]) for i in sorted(largest)]
    total = math.fsum(part["contribution"] for part in explanation)
    parts.append(ScorePart("rest", "", round(round(total, 2) - sum(part.points for part in parts), 2)))
    if abs((1 + math.tanh(total / 2)) / 2 - fit) > _FIT_TOLERANCE:
        stored = math.log(max(fit, _MIN_PROBABILITY) / max(1 - fit, _MIN_PROBABILITY))
        if change := round(round(stored, 2) - round(total, 2), 2):
            parts.append(ScorePart("changed", "", change))
    return parts


def _merge_by_label(explanation: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Sum the contributions that share a label. The last one, which is the unsupported claim, gives the kind."""
    merged: dict[str, dict[str, Any]] = {}
    for part in explanation:
        if part["kind"] != "feature":
            earlier = merged.get(part["label"], {}).get("contribution", 0.0)
            merged[part["label"]] = part | {"contribution": earlier + part["contribution"]}
    return list(merged.values())


def _has_expected_sign(part: dict[str, Any]) -> bool:
    """Return False if the length penalty outweighs a term's being found, or the reverse. Such parts go to `rest`."""
    is_found = part["kind"] == "term" and part["value"] > 0
    return bool(is_found == (part["contribution"] > 0))


def _make_part(part: dict[str, Any]) -> ScorePart:
    points = round(part["contribution"], 2)
    if part["kind"] == "unsupported":
        return ScorePart("unsupported", part["label"], points)
    return ScorePart("found" if part["value"] else "missing", part["label"], points)
