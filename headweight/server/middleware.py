"""The middleware that every request passes: access checks, the size limit, response headers and failure logging."""

import traceback
from collections.abc import Callable, Container
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from headweight.base.progress import log
from headweight.server.access import SESSION_SECONDS, AccessPolicy

MAX_REQUEST_BYTES = 4 << 20
SIGN_IN_PATH = "/sign-in"
_LOGGED_FRAMES = 8


@dataclass(frozen=True)
class SecurityMiddleware:
    """Rejects unauthenticated, cross-site and oversized requests, and sets `request.state.session_id`."""

    app: ASGIApp
    access: AccessPolicy
    revoked_sessions: Container[str]
    path_prefix: str
    content_security_policy: str
    render_error: Callable[[Request, HTTPException], Response]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        requested_path = scope["path"]
        if f"{requested_path}/".startswith(f"{self.path_prefix}/"):
            scope["path"] = requested_path.removeprefix(self.path_prefix)
        request = Request(scope, receive)
        has_started = False

        async def send_with_headers(message: Message) -> None:
            nonlocal has_started
            if message["type"] == "http.response.start":
                has_started = True
                MutableHeaders(scope=message).update(self._get_headers())
            await send(message)

        try:
            if not self.access.accepts_host(request.headers.get("host", ""), scope["server"][0]):
                raise HTTPException(403, "the Host header is not allowed: start the desk with --allow-host NAME")
            if redirect := self._build_redirect(request):
                await redirect(scope, receive, send_with_headers)
                return
            self._authorize(request)
            await self.app(scope, _replay_body(await _read_body(request), receive), send_with_headers)
        except HTTPException as error:
            await self.render_error(request, error)(scope, receive, send_with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:
            log_failure("a request failed", error)
            if not has_started:
                failure = HTTPException(500, "internal error; the desk's log gives its location")
                await self.render_error(request, failure)(scope, receive, send_with_headers)

    def _build_redirect(self, request: Request) -> Response | None:
        """Add the slash after a bare prefix, or exchange a page's `?token=` for a session cookie."""
        path = request.scope["path"]
        if not path:
            return RedirectResponse(f"{quote(self.path_prefix)}/?{request.url.query}".rstrip("?"))
        is_page = request.method == "GET" and path.count("/") == 1
        if not is_page or not self.access.is_token(request.query_params.get("token", "")):
            return None
        query = urlencode([item for item in request.query_params.multi_items() if item[0] != "token"])
        response = RedirectResponse(f".{quote(path)}?{query}".rstrip("?"), 303)
        set_session_cookie(request, response, self.access.cookie_name, self.access.create_cookie())
        return response

    def _authorize(self, request: Request) -> None:
        headers = request.headers
        if request.method not in ("GET", "HEAD") and self.access.is_cross_site(headers):
            raise HTTPException(403, "cross-site request; behind a proxy, start the desk with --allow-host NAME")
        session_id = self.access.verify_cookie(request.cookies)
        request.state.session_id = None if session_id is None or session_id in self.revoked_sessions else session_id
        scheme, _, credentials = headers.get("authorization", "").partition(" ")
        has_token = scheme.lower() == "bearer" and self.access.is_token(credentials)
        if not (has_token or request.state.session_id or request.scope["path"] == SIGN_IN_PATH):
            raise HTTPException(401, "send the token as Authorization: Bearer TOKEN", {"WWW-Authenticate": "Bearer"})
        # A cross-site form cannot send this type, even from a browser that sends no Origin.
        is_json = headers.get("content-type", "").partition(";")[0].strip().lower() == "application/json"
        if request.method in ("POST", "PUT") and not is_json:
            raise HTTPException(415, "send JSON, with Content-Type: application/json")

    def _get_headers(self) -> dict[str, str]:
        directives = "connect-src 'self'; form-action 'self'; frame-ancestors 'none'"
        return {
            "Content-Security-Policy": f"{self.content_security_policy}; {directives}",
            "Cache-Control": "no-store",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }


def set_session_cookie(request: Request, response: Response, name: str, value: str) -> None:
    """Set the session cookie, or delete it if `value` is empty.

    It has no Path attribute, so the browser scopes it to the request's directory, which includes a proxy's prefix.
    """
    is_https = request.headers.get("origin", "").startswith("https:") or request.url.scheme == "https"
    max_age = SESSION_SECONDS if value else 0
    response.set_cookie(name, value, max_age, path=None, secure=is_https, httponly=True, samesite="lax")


def log_failure(description: str, error: Exception) -> None:
    """Log the type and the stack of `error`, but not its message, which may quote an article."""
    frames = traceback.extract_tb(error.__traceback__)[-_LOGGED_FRAMES:]
    locations = " < ".join(f"{frame.filename}:{frame.lineno}" for frame in reversed(frames))
    log.error("%s: %s at %s", description, type(error).__name__, locations)


async def _read_body(request: Request) -> bytes:
    too_large = HTTPException(413, f"the request exceeds {MAX_REQUEST_BYTES >> 20} MB: send fewer articles at a time")
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise too_large
    return bytes(body)


def _replay_body(body: bytes, receive: Receive) -> Receive:
    """Return an ASGI `receive` that yields the already consumed `body` first."""
    pending = [{"type": "http.request", "body": body}]

    async def receive_message() -> Message:
        return pending.pop() if pending else await receive()

    return receive_message
