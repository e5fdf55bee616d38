"""Headline checks and theme-aware summaries for Japanese news. `docs/python.md` describes the API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from headweight.base.errors import HeadweightError

if TYPE_CHECKING:
    from headweight.base.options import LlmOptions, Options
    from headweight.base.settings import Settings, load_settings
    from headweight.evaluation.api import evaluate
    from headweight.fitting.api import fit
    from headweight.local.api import audit, keywords, match, neighbors, stories, suggest, summarize
    from headweight.local.result import Result
    from headweight.server import serve
    from headweight.store import Store

__version__ = "0.2.0"
__all__ = [
    "HeadweightError",
    "LlmOptions",
    "Options",
    "Result",
    "Settings",
    "Store",
    "audit",
    "evaluate",
    "fit",
    "keywords",
    "load_settings",
    "match",
    "neighbors",
    "serve",
    "stories",
    "suggest",
    "summarize",
]

_MODULES_BY_NAME = {
    "evaluate": "evaluation.api",
    "fit": "fitting.api",
    "LlmOptions": "base.options",
    "Options": "base.options",
    "Result": "local.result",
    "Settings": "base.settings",
    "load_settings": "base.settings",
    "serve": "server",
    "Store": "store",
}


def __getattr__(name: str) -> Any:
    """Import each public name on first use, which keeps `--help` and Spark's workers quick to start."""
    if name == "report":
        return import_module("headweight.report")
    if name not in __all__:
        raise AttributeError(f"module 'headweight' has no attribute {name!r}")
    return getattr(import_module(f"headweight.{_MODULES_BY_NAME.get(name, 'local.api')}"), name)
