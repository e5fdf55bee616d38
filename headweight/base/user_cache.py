"""The location of the user's cache directory."""

import os
import tempfile
from pathlib import Path

EXPIRY_SECONDS = 14 * 86_400


def get_cache_root() -> Path:
    """Return `$XDG_CACHE_HOME/headweight`, by default `~/.cache/headweight`. It may not exist yet."""
    # Unlike Path.home(), this does not fail for a container's user who has no home directory.
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(home if Path(home).is_absolute() else tempfile.gettempdir(), "headweight")
