"""Distinguishes URIs from local paths."""

import re

URI = re.compile(r"(?P<scheme>[A-Za-z][A-Za-z0-9+.-]+):(?://(?P<host>[^/]*)|(?=/))(?P<path>.*)", re.DOTALL)


def is_uri(name: str) -> bool:
    """Return whether `name` starts with a URI scheme. A Windows drive letter is not one."""
    return bool(URI.match(name))


def strip_token(url: str) -> str:
    """Return a Spark Connect URL without the options after its first semicolon, which can hold a token."""
    return url.partition(";")[0]


def is_remote(name: str) -> bool:
    """Return whether `name` is a URI with a scheme other than `file`."""
    return is_uri(name) and not name.startswith("file:")
