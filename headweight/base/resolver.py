"""The one rule by which commands, the Python API, the desk and Spark combine a caller's settings with a store's."""

from collections.abc import Callable
from functools import reduce

from headweight.base.settings import Settings

SettingsRequest = Settings | Callable[[Settings], Settings] | None


def resolve_settings(
    requested: SettingsRequest, stored: Settings, *, reset: bool = False, is_refresh: bool = False
) -> Settings:
    """Return the effective settings: the store's, overridden by every key that the caller assigned.

    Args:
        requested: The caller's settings, or a function from the store's settings to the effective ones.
        stored: The result of `Store.settings`.
        reset: Start from the default model and scoring. The store's tokenizer, kept columns, retention and decisions
            still apply.
        is_refresh: The results are written to the store, so they carry its kept columns (`input.keep`).

    Raises:
        HeadweightError: The combined settings are invalid.
    """
    if reset:
        stored = Settings(input=stored.input, text=stored.text, spark=stored.spark, server=stored.server)
    if not is_refresh:
        stored = stored.replace(input={"keep": ()})
    if callable(requested):
        return requested(stored)
    assignments = requested.list_assignments() if requested else ()
    return reduce(lambda settings, changes: settings.replace(**changes), assignments, stored)
