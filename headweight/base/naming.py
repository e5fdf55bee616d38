"""Resolves name collisions between kept input columns and result columns."""

from collections.abc import Iterable


def assign_unique_names(requested: Iterable[str], reserved: Iterable[str]) -> dict[str, str]:
    """Return a map from a unique name to each `requested` name. A name that collides gets the prefix `input_`."""
    used = {name.lower() for name in reserved}  # Spark and SQL ignore case.
    names = {}
    for source in dict.fromkeys(requested):
        name = source
        while name.lower() in used:
            name = f"input_{name}"
        used.add(name.lower())
        names[name] = source
    return names
