"""Which of the optional tables a job computes."""

from collections.abc import Collection

from headweight.base.errors import HeadweightError
from headweight.tables import PUBLIC_TABLES, SCORED_TABLES

# The other public tables cost next to nothing, and are always written.
OPTIONAL_TABLES = (*SCORED_TABLES, "findings", "stories")


def select_tables(requested: Collection[str] | None) -> tuple[str, ...]:
    """Return the `requested` ones of `OPTIONAL_TABLES`, or all for `None` or `all`. `findings` implies `headlines`.

    Raises:
        HeadweightError: A name is not that of a public table.
    """
    if requested is None or "all" in requested:
        return OPTIONAL_TABLES
    if unknown := set(requested).difference(PUBLIC_TABLES):
        raise HeadweightError(f"there is no table {min(unknown)!r}: choose from {', '.join(OPTIONAL_TABLES)}")
    names = {*requested, *(["headlines"] if "findings" in requested else [])}
    return tuple(name for name in OPTIONAL_TABLES if name in names)
