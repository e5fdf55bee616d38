"""Converts one cell to a field. The message of a `ValueError` is the cause with which its row is rejected."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any
from urllib.parse import urlsplit

from headweight.readers.dates import parse_date_pair
from headweight.readers.schema import MAX_CHARS, MAX_HEADLINE_CHARS, MAX_ID_CHARS, MAX_RAW_CHARS

INVALID_TEXT = "invalid text: a damaged byte or a lone surrogate; if the file has another encoding, give --encoding"
_BOOLEANS = ("0", "1", "true", "false", "yes", "no")


def normalize_missing(value: Any) -> Any:
    """Return None for the missing values of pandas and numpy, a string for bytes, and any other `value` as it is."""
    if value is None or type(value) is str:
        return value
    if isinstance(value, bytes):
        return value.decode()
    is_missing = type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and value != value)
    return None if is_missing else value


def is_empty(value: Any) -> bool:
    """Return whether `value` is missing or only whitespace."""
    value = normalize_missing(value)
    return value is None or (isinstance(value, str) and (not value or value.isspace()))


def is_sequence(value: Any) -> bool:
    """Return whether `value` is a list, a tuple or a numpy array."""
    return isinstance(value, list | tuple) or bool(getattr(value, "ndim", 0))


def parse_label(value: Any, field: str, max_chars: int) -> str | None:
    """Return an id or headline as trimmed text, or None if it is empty. `field` names it in errors."""
    if type(value) is not str:
        if (value := normalize_missing(value)) is None:
            return None
        if isinstance(value, bool | Mapping | list | tuple | set):
            raise ValueError(f"not text: the {field} is of type {type(value).__name__}")
        if field == "id" and isinstance(value, float) and abs(value) >= 2**53:
            raise ValueError(f"rounded id: {value:.0f} was saved as a number, too long to be exact; save it as text")
        value = _format_scalar(value)
    if len(value) > max_chars:
        raise ValueError(f"too long: the {field} has {len(value):,} characters, and the limit is {max_chars:,}")
    return str.strip(value) or None


def parse_subheadline(value: Any) -> str | None:
    """Return one subheadline, or a list of them joined by line feeds."""
    if isinstance(value, Mapping):  # As WordPress nests its text.
        value = value.get("rendered")
    lines = [line for line in (value if is_sequence(value) else [value]) if not isinstance(line, bool)]
    return "\n".join(filter(None, (parse_label(line, "subheadline", MAX_HEADLINE_CHARS) for line in lines))) or None


def parse_body(value: Any) -> str:
    """Return a body given as text or as a list of sentences or paragraphs, or "" if it is empty."""
    if type(value) is not str:
        if (value := normalize_missing(value)) is None:
            return ""
        if is_sequence(value) and all(part is None or isinstance(part, str) for part in value):
            value = _join_parts([part for part in value if part])
        if not isinstance(value, str):
            raise ValueError(f"not text: the body is of type {type(value).__name__}")
    if len(value) > MAX_CHARS:
        raise ValueError(f"too long: the body has {len(value):,} characters, and the limit is {MAX_CHARS:,}")
    return "" if value.isspace() else value


def _join_parts(parts: list[str]) -> str:
    """Concatenate complete sentences. Paragraphs, and parts with no full stop, each get a line."""
    has_paragraphs = any("。" in re.sub("「[^「」]*」", "", part.strip())[:-1] for part in parts)
    ends = ("" if part.endswith(("。", "\n")) and not has_paragraphs else "\n" for part in parts[:-1])
    return "".join(part + next(ends, "") for part in parts)


def parse_article_url(value: Any) -> str | None:
    """Return `value` if it is a URL that can identify an article. A site's home page cannot."""
    if isinstance(value, str) and len(value) <= MAX_ID_CHARS:
        with suppress(ValueError):
            parts = urlsplit(value.strip())
            if parts.netloc and (parts.path.strip("/") or parts.query):
                return value.strip()
    return None


def parse_revision_time(value: Any) -> int | None:
    """Return `updated` in microseconds since 1970. A Boolean, which a column called `modified` may hold, gives None."""
    value = normalize_missing(value)
    if _format_scalar(value).strip().lower() in _BOOLEANS:
        return None
    first, second = parse_date_pair(value)
    return first if second is None else second


def parse_revision_number(value: Any) -> int | None:
    """Return a whole number, or None: a column called `version` may hold anything."""
    text = _format_scalar(value).strip()
    return int(text) if text.isdecimal() and len(text) < 19 else None


def format_kept_value(value: Any) -> bytes | None:
    """Return a kept value as text, so that its column has one type for all formats. Lists and objects become JSON."""
    if (value := normalize_missing(value)) is None or (isinstance(value, str) and not value):
        return None
    text = value.isoformat() if isinstance(value, date) else _format_scalar(value)
    if isinstance(value, bool | Mapping) or is_sequence(value):
        text = _dump_json(value)
    if len(text) > MAX_CHARS:
        raise ValueError(f"too long: a kept value has {len(text):,} characters, and the limit is {MAX_CHARS:,}")
    return text.encode()


def format_json_value(value: Any) -> bytes | None:
    """Return `value` as JSON, or None if it is missing."""
    return None if (value := normalize_missing(value)) is None else encode_escaped(_dump_json(value))


def format_raw_row(source: object) -> bytes:
    """Return a reject's `raw` column: valid UTF-8, truncated to `MAX_RAW_CHARS`."""
    if isinstance(source, bytes):
        source = source[: 4 * MAX_RAW_CHARS + 4].decode(errors="surrogateescape")
    text = source.removeprefix("\ufeff").rstrip("\r\n") if isinstance(source, str) else _dump_json(source)
    return encode_escaped(text if len(text) <= MAX_RAW_CHARS else text[:MAX_RAW_CHARS] + "…")


def encode_escaped(text: str) -> bytes:
    """Encode as UTF-8, with lone surrogates as backslash escapes."""
    return text.encode(errors="backslashreplace")


def _format_scalar(value: object) -> str:
    """Like `str`, but 7.0 gives "7": spreadsheets and pandas store integers as floats."""
    return re.sub(r"\.0+$", "", str(value)) if isinstance(value, float | Decimal) else str(value)


def _dump_json(value: object) -> str:
    def to_serializable(other: Any) -> Any:
        if isinstance(other, bytes):
            return other.decode(errors="surrogateescape")
        return other.tolist() if hasattr(other, "tolist") else str(other)

    return json.dumps(value, ensure_ascii=False, skipkeys=True, default=to_serializable)
