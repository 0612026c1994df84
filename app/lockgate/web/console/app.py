"""Puts the console together, in front of the rest of the server."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import cast
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lockgate.core.errors import RequestError, ServiceUnavailable, Unauthenticated
from lockgate.pipeline.gateway import Gateway
from lockgate.web.console import filters, stories, unsent
from lockgate.web.console.pages import (
    access,
    attention,
    audit,
    confirm,
    dashboard,
    halts,
    inbox,
    packs,
    packs_drafts,
    packs_trials,
    packs_versions,
    proposal_list,
    proposals,
    reviews,
    sign_in,
    sign_on,
)
from lockgate.web.console.session import (
    ROOT,
    AnonymousRequest,
    Console,
    NavItem,
    SignOnRequired,
    load_session,
    safe_redirect,
)
from lockgate.web.http_status import status_of

# Routes are matched in this order.
_PAGES = (
    access,
    attention,
    audit,
    confirm,
    dashboard,
    halts,
    inbox,
    packs,
    packs_drafts,
    packs_trials,
    packs_versions,
    proposal_list,
    proposals,
    reviews,
    sign_in,
    sign_on,
)
_BELOW_ITS_PAGE = re.compile(r"(/[^/]+/lift|/webhooks/[^/]+|/[^/]+)$")
_HERE = Path(__file__).parent
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_KEPT = "You are signed out, so nothing was done. Sign in, and you get back what you typed."
_TITLES = {
    403: "You cannot do that",
    404: "There is nothing here",
    409: "Things have moved on",
    413: "That is too large",
    429: "Too many requests",
    500: "Something went wrong",
    503: "Lockgate is unavailable",
}


def with_console(rest: ASGIApp, console: Callable[[], ASGIApp]) -> ASGIApp:
    """Serves /console with the app that `console` returns, and hands every other request to `rest`."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not f"{scope['path']}/".startswith(f"{ROOT}/"):
            await rest(scope, receive, send)
            return

        async def protecting(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if scope["path"].startswith(f"{ROOT}/static/") and message["status"] < 400:
                    headers["Cache-Control"] = "max-age=86400"
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        scope["path"] = scope["path"].rstrip("/")
        await console()(scope, receive, protecting)

    return serve


def build_console(gateway: Gateway, public_url: str | None) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.add_exception_handler(RequestError, _refused)
    app.add_exception_handler(HTTPException, _no_page)
    app.add_exception_handler(RequestValidationError, _bad_address)
    app.add_exception_handler(Exception, _crashed)
    app.mount(f"{ROOT}/static", StaticFiles(directory=_HERE / "static"))
    for page in _PAGES:
        app.include_router(page.router, prefix=ROOT)
    navigation: list[NavItem] = [entry for page in _PAGES for entry in getattr(page, "NAVIGATION", ())]
    app.state.console = Console(gateway, public_url, _templates(), sorted(navigation, key=lambda entry: entry.order))
    return app


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(_HERE / "templates")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= filters.FILTERS | {"story": stories.story}
    templates.globals |= {"static": _static, "link": _link}
    return templates


@cache
def _static(name: str) -> str:
    """Returns a static file's address. The address changes with the file, so that browsers may keep it."""
    return f"{ROOT}/static/{name}?v={hashlib.sha256((_HERE / 'static' / name).read_bytes()).hexdigest()[:12]}"


def _link(path: str, /, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"{path}?{given}" if given else path


async def _refused(request: Request, error: Exception) -> Response:
    refusal = cast(RequestError, error)
    if not isinstance(refusal, Unauthenticated):
        return _error_page(request, status_of(refusal), refusal.detail)
    if request.method != "GET":
        anonymous = AnonymousRequest(request)
        referer = request.headers.get("referer", request.url.path)
        came_from = safe_redirect(referer.removeprefix(anonymous.origin))
        told = _KEPT if await unsent.keep(anonymous) else refusal.detail
        return anonymous.page("sign_in.html", 401, error=told, next=came_from)
    wanted = request.url.path + (f"?{request.url.query}" if request.url.query else "")
    way_in = "sign-on" if isinstance(refusal, SignOnRequired) else "sign-in"
    return RedirectResponse(_link(f"{ROOT}/{way_in}", next=None if wanted == ROOT else wanted), 303)


async def _no_page(request: Request, error: Exception) -> Response:
    refused = cast(HTTPException, error)
    if refused.status_code == 405 and request.method == "GET" and request.url.path.count("/") > 3:
        # A form that was refused leaves its address in the browser. It lies below that of the form's page.
        return RedirectResponse(safe_redirect(_BELOW_ITS_PAGE.sub("", request.url.path)), 303)
    try:
        await load_session(request)
    except ServiceUnavailable as outage:
        return await _refused(request, outage)
    detail = {404: "There is no page at this address.", 405: "This address cannot be opened like that."}
    return _error_page(request, refused.status_code, detail.get(refused.status_code, refused.detail))


async def _bad_address(request: Request, error: Exception) -> Response:
    problems = cast(RequestValidationError, error).errors()
    return _error_page(request, 400, " ".join(f"{problem['loc'][-1]}: {problem['msg']}." for problem in problems))


async def _crashed(request: Request, error: Exception) -> Response:
    return _error_page(request, 500, "The gateway failed while making this page. Its log has the cause.")


def _error_page(request: Request, status: int, detail: str) -> Response:
    caller: AnonymousRequest = getattr(request.state, "signed_in", None) or AnonymousRequest(request)
    title = _TITLES.get(status, "That did not work")
    return caller.page("error.html", status, title=title, detail=detail, written=unsent.prose(caller.form))
