"""One self-contained HTML page for editors. See docs/report.md."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Unpack

from headweight.base.errors import HeadweightError
from headweight.base.options import LlmOptions, Location, list_house_files
from headweight.base.settings import Language, resolve_model_location
from headweight.local.options import Articles, build_llm_settings
from headweight.local.writing import replace_atomically, validate_output_file

if TYPE_CHECKING:
    from headweight.llm.usage import LlmUsage
    from headweight.readers import ReadCounts

_SCORING_OPTIONS = ("neighbors", "retrieval", "window_days", "earlier_only", "keep", "llm")


class Report(NamedTuple):
    """The path of a written report, and its counts of articles, flagged headlines and rejected rows."""

    path: Path
    articles: int
    flagged: int
    rejected: int
    tally: "ReadCounts | None"  # None for a report on a store, which reads no input
    llm_usage: "LlmUsage | None" = None


def report(
    articles: Articles | None = None,
    *,
    store: Location | None = None,
    output: Location = "report.html",
    lang: Language | None = None,
    top: int | None = None,
    desk_url: str | None = None,
    house: Location | Sequence[Location] | None = None,
    flag_above: float | None = None,
    deep: bool | None = None,
    deep_model: Location | None = None,
    **options: Unpack[LlmOptions],
) -> Report:
    """Write a self-contained HTML report on `articles`, or on the latest run of `store`.

    Args:
        articles: Input as for `audit`. With `store`, it is checked against the store.
        store: A store's directory or URI.
        output: The file to write. An existing one is replaced only once the new one is complete.
        lang: The page's language, "ja" (the default) or "en".
        top: List only this many articles, the riskiest.
        desk_url: The desk's address. A link to an article that the report lacks then leads there.
        house: One or more house files.
        flag_above: As for `audit`, like `deep`, `deep_model` and `options`. They need `articles`.

    Returns:
        The report's path and counts.

    Raises:
        HeadweightError: The input, the store, an option or `output` is invalid.
    """
    # Imported here, so that the command's help does not wait for them.
    from headweight.report.from_input import build_input_contents
    from headweight.report.from_store import build_store_contents
    from headweight.report.page import render_report

    target = os.fspath(output)
    headlines: dict[str, object] = {"house": list_house_files(house), "flag_above": flag_above, "deep": deep}
    headlines["deep_model"] = resolve_model_location(deep_model)
    corpus_store = None if articles is None else store  # A stored version is resolved against its own manifest.
    settings = build_llm_settings(
        options, corpus_store, report={"lang": lang, "top": top, "desk_url": desk_url}, headlines=headlines
    )
    if Path(target).suffix.lower() not in (".html", ".htm"):
        raise HeadweightError(f"cannot write {target}: the report's name must end in .html")
    named = (
        articles if isinstance(articles, list | tuple) else [Path(articles) if isinstance(articles, str) else articles]
    )
    inputs = [os.fspath(name) for name in named if isinstance(name, os.PathLike)]
    validate_output_file(target, inputs)
    if articles is not None:
        contents = build_input_contents(articles, store, settings)
    elif store is not None:
        scoring = {name: options.get(name) for name in _SCORING_OPTIONS} | headlines | {"house": None}
        scoring["reset_settings"] = options.get("reset_settings") or None
        if names := [name for name, value in scoring.items() if value not in (None, ())]:
            raise HeadweightError(f"a stored version is already scored, so {names[0]} cannot apply: give input")
        contents = build_store_contents(store, settings)
    else:
        raise HeadweightError("give articles, or a store, or both")
    if not (contents.llm_usage and settings.llm.dry_run):
        with replace_atomically(target) as path, path.open("w", encoding="utf-8", errors="replace", newline="") as page:
            page.writelines(render_report(contents, inputs, settings))
    return Report(
        Path(target),
        len(contents.verdicts),
        contents.flagged,
        len(contents.rejects),
        contents.tally,
        contents.llm_usage,
    )
