"""Decides from a row's status whether it withdraws its article or is not yet published."""

import re
import time
import unicodedata
from typing import Any

from headweight.base.errors import HeadweightError
from headweight.readers.columns import ReadOptions
from headweight.readers.dates import parse_date
from headweight.readers.schema import Status
from headweight.readers.values import is_empty, normalize_missing

# NewsML-G2 writes a prefix, as in stat:canceled.
_STATUS = re.compile(
    r"(?:.*[:/])?(?:(?P<withdrawn>cancell?ed|withheld|withdrawn|deleted|trash(?:ed)?|取り?消し?|削除(?:済み?)?)"
    r"|(?P<unpublished>embargoed|(?:auto-)?draft|pending|private|future|unpublished|下書き|非公開|未公開))",
    re.IGNORECASE,
)


def parse_status(value: Any) -> Status | None:
    """Return `WITHDRAWN` or `UNPUBLISHED` if `value` is a word for either, else None."""
    value = normalize_missing(value)
    found = _STATUS.fullmatch(unicodedata.normalize("NFKC", value[:200]).strip()) if isinstance(value, str) else None
    return Status(found.lastgroup) if found and found.lastgroup else None


def resolve_status(explicit: Any, ambiguous: Any, body: Any, location: str, options: ReadOptions) -> Status | None:
    """Return a row's status.

    Args:
        explicit: The format's own status, or the value of a column that the user mapped.
        ambiguous: The value of a column that is merely called `status`.
        body: The row's body.
        location: The file and line, for the error message.
        options: The parameters of the read.

    Raises:
        HeadweightError: `ambiguous` would remove a row that has a body.
    """
    status = parse_status(ambiguous if explicit is None else explicit)
    if status is Status.UNPUBLISHED and options.settings.include_unpublished:
        return None
    if explicit is not None or status is None:
        return status
    if is_empty(body):
        return status if status is Status.WITHDRAWN else None
    if status is Status.UNPUBLISHED and not options.for_store:
        return None
    raise HeadweightError(
        f"{location}: the column `status` (or `ステータス`) says {ambiguous.strip()!r}, which may describe the article "
        "or its subject. Give --column status=NAME to leave such articles out, or --column status= to read them all"
    )


def is_embargoed(release_time: Any) -> bool:
    """Return whether `release_time` is in the future. An empty value is an embargo with no end."""
    release = parse_date(release_time)
    return release is None or release > time.time_ns() // 1000
