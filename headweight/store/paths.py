"""Converts between the notations of a store's paths.

A *store path* is an absolute local path or a URI. It is literal: it has no percent-encoding and no globs.
"""

import os
import re
from urllib.parse import unquote

from headweight.base.errors import HeadweightError
from headweight.base.uris import URI, is_uri


def normalize_location(location: str | os.PathLike[str]) -> str:
    """Return a user's `location` as a store path. Without a scheme it is local, whatever Hadoop's default is."""
    text = os.fspath(location)
    if not text:
        raise HeadweightError("the store's location is empty: give a directory or a URI")
    if uri := URI.fullmatch(text):
        scheme = uri["scheme"].lower()
        host = uri["host"] or ""
        if scheme != "file":
            return f"{scheme}://{host}{uri['path'].rstrip('/')}"
        if host not in ("", "localhost"):
            raise HeadweightError(f"{text} names the host {host}: write a local directory as file:///path")
        text = unquote(uri["path"])
    return os.path.abspath(os.path.expanduser(text))  # noqa: PTH100, PTH111


def is_local(path: str) -> bool:
    """Return whether the store path `path` is on a local disk."""
    return not is_uri(path)


def to_hadoop_uri(path: str) -> str:
    """Return the store path `path` as Hadoop's `Path` and Spark's writers take it."""
    return f"file://{path}" if is_local(path) else path


def spark_path(path: str) -> str:
    """Return `path`, a local path or a URI, escaped so that `spark.read.parquet` does not take it for a glob."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", to_hadoop_uri(path))
