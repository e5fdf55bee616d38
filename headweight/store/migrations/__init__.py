"""All knowledge of older store formats. No other module tests a manifest's format.

| Format | Adds |
|---|---|
| 2 | File checksums, the tables `articles` and `ledger`, and copies of the files that settings name |
| 3 | Lists of house files, and columns and tables that the writer of format 2 would drop |

A new nullable column, nested field or table needs no migration: readers return null or no rows for what a version
lacks, and the next run rewrites the affected files. It needs a new format only once the previous one is released.
"""

from typing import Any


def upgrade_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Return a manifest's `settings` with the types of the current format."""
    headlines = settings.get("headlines", {})
    if "house" not in headlines or isinstance(house := headlines["house"], list):
        return settings
    return settings | {"headlines": headlines | {"house": [house] if house else []}}
