"""The content hash by which two revisions of an article are compared. Stores hold it, so it must never change."""

from xxhash import xxh3_64_hexdigest, xxh3_128_hexdigest

_BASE_CHARS = 32


def compute_digest(headline: bytes | None, body: bytes, published: int | None) -> str:
    """Hash the UTF-8 `headline` and `body` with `published`. The separator, byte FF, never occurs in UTF-8."""
    return xxh3_128_hexdigest(b"\xff".join((headline or b"", body, b"" if published is None else b"%d" % published)))


def extend_digest(digest: str, subheadline: bytes | None) -> str:
    """Append a suffix for an article that has a subheadline or had a repeated headline removed.

    The base stays the digest that version 0.1 computed, so a store still recognizes the revisions that it replaced.
    """
    return f"{digest}-{xxh3_64_hexdigest(subheadline or b'')}"


def get_base_digest(digest: str | None) -> str:
    """Return `digest` without the suffix of `extend_digest`, or "" for None."""
    return (digest or "")[:_BASE_CHARS]
