"""Rendering a report as one file. The first rows are plain HTML; the rest is compressed, for the script to unpack."""

import gzip
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import msgspec

from headweight.auditing.decisions import Decisions
from headweight.auditing.house import House, format_house_entry, format_house_file
from headweight.base.settings import Settings
from headweight.local.parallel import run_tasks
from headweight.report.contents import Listing, ReportContents
from headweight.report.query import export_search_settings
from headweight.report.templates import Templates, format_japan_time
from headweight.report.totals import count_fit_bins, group_reject_causes

T = TypeVar("T")
PAGE_ROWS = 50
_ROWS_PER_PACK = 250
_PAGES_PER_PACK = 50
_MIN_PACKS_FOR_WORKERS = 10
_SCRIPTS = [Path(__file__).parent / "assets" / name for name in ("search.js", "decisions.js", "report.js")]
_NO_DECISIONS = Decisions()


def render_report(contents: ReportContents, inputs: list[str], settings: Settings) -> Iterator[str]:
    """Yield the file's text in chunks. `inputs` are the paths of the input files, for the header."""
    templates = Templates(settings.report.lang, _format_link, _SCRIPTS)
    listing = contents.listing
    ids = list({**listing.entries, **listing.articles})
    renderers = _collect_page_renderers(listing, ids, templates)
    page_chunks = _split_chunks(list(renderers), _PAGES_PER_PACK)

    def pack_rows(chunk: Sequence[str]) -> str:
        return _pack_json([_build_row(listing, article_id, templates) for article_id in chunk])

    def pack_pages(names: Sequence[str]) -> str:
        return _pack_json({name: renderers[name]() for name in names})

    row_tasks = [partial(pack_rows, chunk) for chunk in _split_chunks(ids, _ROWS_PER_PACK)]
    tasks = [*row_tasks, *(partial(pack_pages, names) for names in page_chunks)]
    packs = run_tasks(tasks, settings.workers if len(tasks) >= _MIN_PACKS_FOR_WORKERS else 1)
    return templates.stream_page(
        "report.html",
        contents=contents,
        inputs=inputs,
        page_rows=PAGE_ROWS,
        kinds=list(dict.fromkeys(view.key.kind for entry in listing.entries.values() for view in entry.findings)),
        no_decisions=_NO_DECISIONS,
        bins=count_fit_bins(contents.verdicts),
        causes=group_reject_causes(contents.rejects),
        rows=packs[: len(row_tasks)],
        pages=packs[len(row_tasks) :],
        directory=_pack_json(page_chunks),
        house=_pack_json(_split_house(contents.house)),
        search_settings=export_search_settings(),
        desk_url=(settings.report.desk_url or "").rstrip("/"),
        policy=f"{templates.policy}; form-action 'none'",
    )


def _format_link(page: str, ids: Sequence[str]) -> str:
    return f"#{urlencode({page: ids}, doseq=True, quote_via=quote)}"


def _build_row(listing: Listing, article_id: str, templates: Templates) -> dict[str, Any]:
    """Return what `report.js` needs to search, filter and show an article."""
    article = listing.articles[article_id]
    entry = listing.entries.get(article_id) or listing.earlier_entries.get(article_id)
    findings = {}
    if entry:
        html = templates.render_macro("entry.html", "render_row", entry, _NO_DECISIONS)
        for view in entry.findings:
            accepted = entry.build_house_entry(view)
            record = {"identity": accepted.identity, "entry": format_house_entry(accepted)}
            findings[view.key.to_json()] = record | {"dismissed": view.is_dismissed}
    else:
        html = templates.render_macro("entry.html", "render_reference_row", article)
    return {
        "id": article.id,
        "listed": article_id in listing.entries,
        "html": html,
        "headline": article.headline or "",
        "body": article.body,
        "labels": "|".join([article.id, *article.kept.values()]),
        "date": format_japan_time(article.published) if article.published else "",
        "kinds": [view.key.kind for view in entry.findings] if entry else [],
        "kept": article.kept,
        "findings": findings,
    }


def _split_house(house: House) -> dict[str, Any]:
    """Separate the dismissals, which an editor can take back, from the rest of the house file."""
    base = msgspec.structs.replace(house, accepted=[entry for entry in house.accepted if not entry.is_dismissal])
    dismissals = {entry.identity: format_house_entry(entry) for entry in house.accepted if entry.is_dismissal}
    return {"base": format_house_file(base), "dismissals": dismissals}


def _collect_page_renderers(listing: Listing, ids: list[str], templates: Templates) -> dict[str, Callable[[], str]]:
    """Map `article=ID` and `story=ID` to a function that renders that page."""

    def render_article(article_id: str) -> str:
        timeline = listing.timelines.get(article_id)
        if (entry := listing.entries.get(article_id) or listing.earlier_entries.get(article_id)) is None:
            return templates.render_macro("article.html", "render_reference", listing.articles[article_id], timeline)
        values = entry, listing.details.get(article_id), timeline, listing.articles, _NO_DECISIONS
        return templates.render_macro("article.html", "render_article", *values)

    renderers = {f"article={article_id}": partial(render_article, article_id) for article_id in ids}
    render_story = partial(templates.render_macro, "story.html", "render_story")
    stories = {f"story={timeline.story_id}": partial(render_story, timeline) for timeline in listing.timelines.values()}
    return {**renderers, **stories}


def _split_chunks(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _pack_json(value: object) -> str:
    return b64encode(gzip.compress(msgspec.json.encode(value), 1, mtime=0)).decode()
