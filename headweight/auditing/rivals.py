"""Rival headlines: those of the same story's other articles, of which one may fit a body better than its own."""

from collections.abc import Mapping
from typing import Any

# A rival with a lower fit is merely less wrong.
MIN_BETTER_FIT = 0.5


def has_better_rival(verdict: Mapping[str, Any]) -> bool:
    """Return whether to offer the rival of a row of `HEADLINES`. Its article may have been deleted since the audit."""
    return bool(verdict["flagged"] and verdict.get("fits_better") and verdict["rival_id"])
