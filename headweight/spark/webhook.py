"""Posting a refresh's new flags, or its failure, to a Slack or Teams webhook."""

import html
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import PurePath
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from headweight.base.errors import HeadweightError
from headweight.base.progress import log
from headweight.base.settings import Settings
from headweight.store import Manifest, Store
from headweight.tables import VERSION_COLUMN

WEBHOOK_VARIABLE = "HEADWEIGHT_WEBHOOK"
_TEAMS_DOMAINS = (".logic.azure.com", ".powerplatform.com", ".webhook.office.com")
_MAX_HEADLINES = 10
_MAX_LINE_CHARS = 300
_TIMEOUT_SECONDS = 10
_RETRY_DELAYS_SECONDS = (1, 4)
_MESSAGES = {
    "flags": {
        "ja": "{store} 第{version}版: 要確認の見出しが{count:,}本あります",
        "en": "{store} version {version}: {count:,} new flags",
    },
    "more": {"ja": "ほか{count:,}本", "en": "and {count:,} more"},
    "failure": {"ja": "{store} の更新に失敗しました", "en": "the run on {store} failed"},
}


def get_webhook_url(settings: Settings) -> str | None:
    """Return `refresh.webhook` or else `$HEADWEIGHT_WEBHOOK`. Raises `HeadweightError` if it is not an HTTP URL."""
    url = os.environ.get(WEBHOOK_VARIABLE) if settings.refresh.webhook is None else settings.refresh.webhook
    if url and not url.startswith(("https://", "http://")):
        raise HeadweightError("the webhook must be a URL that starts with https:// or http://")
    return url or None


@contextmanager
def notify_on_failure(store: str, settings: Settings) -> Iterator[None]:
    """Post an exception that leaves the block, and let it propagate. Nested blocks post it once."""
    url = get_webhook_url(settings)
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        is_notified = any(hasattr(each, "is_notified") for each in (error, error.__context__))
        if url and not is_notified and not settings.llm.dry_run:
            vars(error)["is_notified"] = True
            cause = str(error) if isinstance(error, HeadweightError) else type(error).__name__
            _post(url, [_MESSAGES["failure"][settings.report.lang].format(store=PurePath(store).name), cause], settings)
        raise


def notify_new_flags(store: Store, manifest: Manifest, settings: Settings) -> None:
    """Post the riskiest headlines that the run of `manifest` flagged. Nothing is posted if there are none."""
    if not (url := get_webhook_url(settings)) or not manifest.counts.get("flagged"):
        return
    import pyarrow.compute as pc

    from headweight.auditing.checks import format_reason

    is_new_flag = pc.field("flagged") & (pc.field(VERSION_COLUMN) == manifest.version)
    columns = ["id", "headline", "flagged", "risk", "findings", VERSION_COLUMN]
    paths = (path for path in store.paths("headlines", manifest) if f"/{manifest.run}/" in path)
    rows = [row for path in paths for row in store.read_file(path, columns).filter(is_new_flag).to_pylist()]
    lang = settings.report.lang
    lines = [
        _MESSAGES["flags"][lang].format(store=PurePath(store.root).name, version=manifest.version, count=len(rows))
    ]
    for row in sorted(rows, key=lambda row: -(row["risk"] or 0))[:_MAX_HEADLINES]:
        reasons = [format_reason(finding, row["headline"], lang) for finding in row["findings"][:1]]
        lines.append(" — ".join([f"{row['headline'] or ''} [{row['id']}]", *reasons]))
    if len(rows) > _MAX_HEADLINES:
        lines.append(_MESSAGES["more"][lang].format(count=len(rows) - _MAX_HEADLINES))
    _post(url, lines, settings)


def build_payload(url: str, lines: list[str], desk_url: str | None = None) -> dict[str, Any]:
    """Return an Adaptive Card for a Teams `url`, and Slack's message for any other. Neither interprets `lines`."""
    lines = [" ".join(line.splitlines())[:_MAX_LINE_CHARS] for line in lines]
    if not (urlsplit(url).hostname or "").endswith(_TEAMS_DOMAINS):
        text = "\n".join([*lines, desk_url] if desk_url else lines)
        return {"text": html.escape(text, quote=False), "mrkdwn": False, "unfurl_links": False}
    # Unlike a TextBlock, a TextRun is not Markdown.
    body = [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": line}]} for line in lines]
    actions = [{"type": "Action.OpenUrl", "title": desk_url, "url": desk_url}] if desk_url else []
    card = {"type": "AdaptiveCard", "version": "1.2", "body": body, "actions": actions}
    return {
        "type": "message",
        "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}],
    }


def _post(url: str, lines: list[str], settings: Settings) -> None:
    """Post with retries. A failure is logged without the URL, which is a secret, and does not fail the run."""
    content = json.dumps(build_payload(url, lines, settings.report.desk_url)).encode()
    for delay in (*_RETRY_DELAYS_SECONDS, None):
        try:
            urlopen(Request(url, content, {"Content-Type": "application/json"}), timeout=_TIMEOUT_SECONDS).close()
            return
        except (OSError, HTTPException, ValueError) as error:
            status = error.code if isinstance(error, HTTPError) else None
            if delay is None or (status and status < 500 and status != 429):
                log.warning("the webhook failed: %s", f"HTTP {status}" if status else type(error).__name__)
                return
            time.sleep(delay)
