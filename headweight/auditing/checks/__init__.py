"""One module for each kind of finding. To add a check, add a module that defines `CHECK`: nothing else lists it."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from headweight.auditing.finding import Check


@cache
def load_checks() -> dict[str, Check]:
    """Return the `CHECK` of every module in this package, by kind."""
    modules = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
    return {module.CHECK.kind: module.CHECK for module in modules}


def format_reason(finding: Mapping[str, Any], headline: str, language: str) -> str:
    """Return the message, in the `language` `ja` or `en`, for one of the findings of a row with `headline`."""
    check = load_checks()[finding["kind"]]
    message = (finding.get("in_body") and check.message_if_in_body) or check.message
    return message[language].format(text=finding.get("text") or headline[finding["start"] : finding["end"]])
