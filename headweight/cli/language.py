"""The language of the terminal's output, from `--lang` or the locale. `messages.ja.toml` holds the Japanese."""

import os
import tomllib
from functools import cache
from pathlib import Path
from typing import get_args

import click

from headweight.base.settings import Language

_selected: Language | None = None


def set_language(language: Language | None) -> None:
    """Override the locale's language, or with None stop overriding it."""
    global _selected
    _selected = language


def get_language() -> Language:
    """Return the language that was set, or else "ja" under a Japanese locale and "en" under any other."""
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return _selected or ("ja" if locale.startswith("ja") else "en")


def translate(template: str) -> str:
    """Return the English `template` in the current language. One that the catalog lacks stays in English."""
    return load_catalog().get(template, template) if get_language() == "ja" else template


def translate_counts(value: object) -> object:
    """Return a log argument as it is, except that `ReadCounts` become a sentence in the current language."""
    if get_language() == "ja" and type(value).__name__ == "ReadCounts":
        return translate("read {read:,} rows: {accepted:,} accepted, {rejected:,} rejected").format_map(vars(value))
    return value


def add_language_option(command: click.Command) -> click.Command:
    """Make `command` take `--lang`. A command that already has the option for its pages keeps its value too."""
    option = next((parameter for parameter in command.params if parameter.name == "lang"), None)
    if option is None:
        help = "The language of the output.  [default: the locale's]"
        option = click.Option(["--lang"], type=click.Choice(get_args(Language)), expose_value=False, help=help)
        command.params.append(option)
    option.callback = _apply_option
    return command


@cache
def load_catalog() -> dict[str, str]:
    """Return the Japanese for each English template."""
    return tomllib.loads(Path(__file__).with_name("messages.ja.toml").read_text(encoding="utf-8"))


def _apply_option(context: click.Context, option: click.Parameter, language: Language | None) -> Language | None:
    set_language(language)
    return language
