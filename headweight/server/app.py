"""Assembling the FastAPI application, and turning exceptions into responses."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote, urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException

from headweight import __version__
from headweight.base.errors import HeadweightError
from headweight.base.progress import log
from headweight.report.templates import Templates
from headweight.server import api, drafts, pages
from headweight.server.dependencies import DeskState
from headweight.server.middleware import SecurityMiddleware
from headweight.server.scoring import InvalidArticlesError

_ASSETS = Path(__file__).parent / "assets"
_MAX_VALIDATION_ERRORS = 5


def load_templates(lang: str) -> Templates:
    """Load the report's templates together with the desk's own."""
    return Templates(lang, _format_link, [_ASSETS / "desk.js", _ASSETS / "draft.js"], [_ASSETS])


def create_app(desk: DeskState, path_prefix: str) -> FastAPI:
    """Create the application. `path_prefix` is "" or a path such as "/desk", which requests may start with."""
    app = FastAPI(
        title="headweight",
        version=__version__,
        summary="Checks headlines and summarizes articles against a store",
        servers=[{"url": "."}],
        redirect_slashes=False,
        # FastAPI's documentation pages load scripts from another site, and its telemetry quotes requests.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "logs": False, "metrics": False, "auto_configure": False},
    )
    app.state.desk = desk
    for module in (api, pages, drafts):
        app.include_router(module.router)
    app.openapi()["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    app.openapi()["security"] = [{"token": []}]
    render_error = partial(_render_error, desk.templates)
    for error_type in (HTTPException, RequestValidationError, HeadweightError):
        app.add_exception_handler(error_type, render_error)
    app.add_middleware(
        SecurityMiddleware,
        access=desk.access,
        revoked_sessions=desk.revoked_sessions,
        path_prefix=path_prefix,
        content_security_policy=desk.templates.policy,
        render_error=render_error,
    )
    return app


def _format_link(page: str, ids: Sequence[str]) -> str:
    return f"{page}?{urlencode({'id': ids}, doseq=True, quote_via=quote)}"


def _render_error(templates: Templates, request: Request, cause: Exception) -> Response:
    """Return an HTML page to a browser that followed a link, and JSON to every other client."""
    error = _to_http_exception(cause)
    path = request.scope["path"]
    if "text/html" not in request.headers.get("accept", "") or path.startswith("/api/"):
        return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    template = "sign_in.html" if error.status_code == 401 else "error.html"
    root = "../" * (path.count("/") - 1) or "./"
    return HTMLResponse(templates.render_page(template, error=error, root=root), error.status_code, error.headers)


def _to_http_exception(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, RequestValidationError):
        causes = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:_MAX_VALIDATION_ERRORS])
        return HTTPException(422, "; ".join(causes).encode(errors="replace").decode())
    if isinstance(error, InvalidArticlesError):
        return HTTPException(422, str(error))
    log.error("a request failed with status 503: %s", error)
    return HTTPException(503, str(error))
