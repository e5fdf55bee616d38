"""Authentication, and the host names and origins that the desk accepts."""

import hmac
import os
import secrets
import socket
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from headweight.base.errors import HeadweightError
from headweight.base.settings import ServerSettings

TOKEN_VARIABLE = "HEADWEIGHT_TOKEN"
SESSION_SECONDS = 30 * 86_400
_MIN_TOKEN_LENGTH = 16


@dataclass(frozen=True)
class AccessPolicy:
    """The desk's token, the session cookies signed with it, and the host names that it serves."""

    host_names: frozenset[str]
    token: str = field(repr=False)
    is_token_generated: bool = False

    @property
    def cookie_name(self) -> str:
        """A name derived from the token, because browsers share cookies between the ports of a host."""
        return f"headweight-{self._sign('name')[:8]}"

    def is_token(self, candidate: str) -> bool:
        """Compare `candidate` with the token in constant time."""
        return _compare_secrets(candidate.strip(), self.token)

    def create_cookie(self) -> str:
        """Return the cookie value of a new session: `ID.EXPIRY.SIGNATURE`."""
        payload = f"{secrets.token_hex(16)}.{int(time.time()) + SESSION_SECONDS}"
        return f"{payload}.{self._sign(payload)}"

    def verify_cookie(self, cookies: Mapping[str, str]) -> str | None:
        """Return the session id in `cookies`, or None if the cookie is missing, expired or wrongly signed."""
        payload, _, signature = cookies.get(self.cookie_name, "").rpartition(".")
        session_id, _, expiry = payload.partition(".")
        is_valid = expiry and _compare_secrets(signature, self._sign(payload)) and int(expiry) > time.time()
        return session_id if is_valid else None

    def accepts_host(self, host: str, server_address: str) -> bool:
        """Return whether the `Host` header names this desk. Rejecting other names prevents DNS rebinding."""
        name = _parse_host_name(host)
        return name in self.host_names or name == server_address or _is_loopback(name)

    def is_cross_site(self, headers: Mapping[str, str]) -> bool:
        """Return whether another site's page sent the request. Clients other than browsers send neither header."""
        if (site := headers.get("sec-fetch-site")) is not None:
            return site not in ("same-origin", "none")
        if (origin := headers.get("origin")) is None:
            return False
        # Over plain HTTP a browser sends only Origin, and a proxy may have rewritten Host.
        origin_host = origin.lower().partition("://")[2]
        name = _parse_host_name(origin_host)
        return origin_host != headers.get("host", "").lower() and (name not in self.host_names or _is_loopback(name))

    def _sign(self, payload: str) -> str:
        return hmac.digest(self.token.encode(), payload.encode(errors="replace"), "sha256").hex()


def build_access_policy(settings: ServerSettings) -> AccessPolicy:
    """Build the policy for `settings`, with a random token if none is configured.

    Raises:
        HeadweightError: The token is unreadable or too short, or an `allow_hosts` entry is not a host name.
    """
    for host in settings.allow_hosts:
        if not _parse_host_name(host):
            raise HeadweightError(f"--allow-host takes a host name such as desk.example.jp, got {host!r}")
    names = {settings.host.lower(), *map(_parse_host_name, settings.allow_hosts)}
    if not all(map(_is_loopback, names)):
        names.add(socket.gethostname().lower())
    token = _read_token(settings.token_file)
    return AccessPolicy(frozenset(names), token or secrets.token_hex(24), is_token_generated=token is None)


def _parse_host_name(host: str) -> str:
    """Return `host` without its port, or "" if it is not a host name or an IP address."""
    try:
        parts = urlsplit(f"//{host}")
    except ValueError:
        return ""
    return (parts.hostname or "") if parts.netloc == host and "@" not in host else ""


def _is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def _read_token(path: str | None) -> str | None:
    """Return the token in the file `path` or, without a file, in the environment."""
    try:
        token = os.environ.get(TOKEN_VARIABLE) if path is None else Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise HeadweightError(f"cannot read the token in {path}: {getattr(error, 'strerror', 'not UTF-8')}") from error
    if token is None:
        return None
    token = token.strip()
    if len(token) < _MIN_TOKEN_LENGTH or not (token.isascii() and token.isprintable()):
        raise HeadweightError(
            f"the token in {path or TOKEN_VARIABLE} must be one line of at least {_MIN_TOKEN_LENGTH} ASCII characters, "
            "such as the output of `openssl rand -hex 24`"
        )
    return token


def _compare_secrets(candidate: str, secret: str) -> bool:
    return hmac.compare_digest(candidate.encode(errors="replace"), secret.encode())
