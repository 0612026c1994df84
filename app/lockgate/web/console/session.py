"""One request to the console.

A page learns who is there only through `SignedInRequest`, which has checked any form first.
"""

from __future__ import annotations

import asyncio
import hmac
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated
from urllib.parse import quote, unquote, urlsplit

from fastapi import Depends, Request
from jinja2 import Environment
from starlette.responses import HTMLResponse, RedirectResponse, Response

from lockgate.core import errors
from lockgate.pipeline.gateway import Gateway
from lockgate.store.controls import ControlsSnapshot
from lockgate.store.identity import sessions
from lockgate.store.identity.principals import Actor, Principal
from lockgate.store.identity.users import VerifiedUser
from lockgate.web.console.forms import Fields, read_form
from lockgate.web.entry import SESSION_COOKIE, enter, enter_user
from lockgate.web.http_status import status_of

ROOT = "/console"
PAGE = 50  # items of a list
SESSION = SESSION_COOKIE
_VISITOR = "lockgate_visitor"
_NOTICE = "lockgate_notice"
_BACKGROUND = "lockgate-background"  # the header with which a script fetches a page that nobody sees whole
_SIGN_IN_FORM = 8 * 1024  # bytes; all that is read from someone who is not signed in
_FORGED = "This form is out of date, or came from another site. Nothing was done. Open the page again and repeat it."


class SignOnRequired(errors.Unauthenticated):
    """Only a sign-on will do for this page, and not a key."""


@dataclass(frozen=True, slots=True)
class NavItem:
    """A link in the navigation. The first that a person is shown is where they start."""

    label: str
    path: str
    order: int
    shown: Callable[[SignedInRequest], bool]


def require_roles(*roles: str) -> Callable[[SignedInRequest], bool]:
    return lambda request: request.principal.has(*roles)


@dataclass(frozen=True, slots=True)
class Console:
    gateway: Gateway
    public_url: str | None
    templates: Environment
    navigation: list[NavItem]


class AnonymousRequest:
    """A request from someone who need not be signed in."""

    def __init__(self, request: Request) -> None:
        self.http = request
        self.console: Console = request.app.state.console
        self.gateway: Gateway = self.console.gateway
        self.form = Fields(())
        self.unsent_to: str | None = None  # where `form` was sent, if it has been kept over a sign-in
        self._secret = request.cookies.get(_VISITOR) or secrets.token_urlsafe(32)

    @property
    def query(self) -> Fields:
        return Fields(self.http.query_params.multi_items())

    @property
    def origin(self) -> str:
        return self.console.public_url or str(self.http.base_url).rstrip("/")

    @property
    def csrf(self) -> str:
        return self._mac("console form", self._secret)

    def typist_token(self, typist: str) -> str:
        """Returns what shows that a form was made for this `typist`, once its session has ended."""
        return f"{typist}.{self._mac('console typist token', typist)[:32]}"

    def page(self, template: str, status: int = 200, /, **context: object) -> Response:
        response = self._render(template, status, {"principal": None, **context})
        self.set_cookie(response, _VISITOR, self._secret)
        return response

    def set_cookie(self, response: Response, name: str, value: str | None) -> None:
        """Sets a cookie, or removes it for None. It is lax, so that a link in a chat finds the person signed in."""
        secure = self.origin.startswith("https:") or self.http.headers.get("x-forwarded-proto") == "https"
        age = None if value else 0
        response.set_cookie(name, value or "", age, path=ROOT, secure=secure, httponly=True, samesite="lax")

    async def begin_session(self, secret: str, wanted: str) -> Response:
        """Gives the browser a new session in place of any that it had, and sends it on."""
        if earlier := self.http.cookies.get(SESSION):
            await sessions.end(self.gateway.db, "session", earlier)
        response = RedirectResponse(wanted, 303)
        self.set_cookie(response, SESSION, secret)
        return response

    async def take_form(self, most: int) -> None:
        if self.http.method in ("GET", "HEAD"):
            return
        if not self.from_here():
            raise errors.Forbidden(_FORGED)
        self.form = await read_form(self.http, most)
        if not _same(self.form.raw("csrf"), self.csrf):
            raise errors.Forbidden(_FORGED)

    def from_here(self) -> bool:
        """Tells whether the form came from this site.

        A neighbouring host can plant cookies, so the token alone would not protect the sign-in form.
        """
        headers = self.http.headers
        if site := headers.get("sec-fetch-site"):
            return site in ("same-origin", "none")
        origin = headers.get("origin")
        return origin is None or origin == self.origin or origin.partition("://")[2] == headers.get("host")

    def _render(self, template: str, status: int, context: dict[str, object]) -> Response:
        shared = {"csrf": self.csrf, "now": self.gateway.now(), "path": self.http.url.path, "error": None}
        shared["sign_on"] = self.gateway.provider is not None
        return HTMLResponse(self.console.templates.get_template(template).render(shared | context), status)

    def _mac(self, purpose: str, *parts: str) -> str:
        return self.gateway.deployment.mac(purpose, *parts).hex()


class SignedInRequest(AnonymousRequest):
    """A request from a person who is signed in. `controls` were read for it."""

    def __init__(self, request: Request, session: str, principal: Principal, controls: ControlsSnapshot) -> None:
        super().__init__(request)
        self.session = session
        self._secret = session
        self.principal = principal
        self.controls = controls
        self.actor = Actor(principal)

    @property
    def typist(self) -> str:
        return self._mac("console typist", self.principal.name)[:32]

    @property
    def navigation(self) -> list[NavItem]:
        return [entry for entry in self.console.navigation if entry.shown(self)]

    def page(self, template: str, status: int = 200, /, **context: object) -> Response:
        cookie = "" if _BACKGROUND in self.http.headers else self.http.cookies.get(_NOTICE, "")
        text, _, mac = cookie.rpartition(".")
        notice = unquote(text) if _same(mac, self._mac("console notice", self._secret, text)) else None
        shared = {"principal": self.principal, "navigation": self.navigation, "halts": self.controls.halts}
        context = {"typist": self.typist_token(self.typist), "unsent_to": self.unsent_to, **context}
        response = self._render(template, status, {**shared, "notice": notice, **context})
        if mac:
            self.set_cookie(response, _NOTICE, None)
        return response

    async def large_page(self, template: str, status: int = 200, /, **context: object) -> Response:
        """Renders a page whose size an agent chooses in a thread, so that proposals go on being served."""
        return await asyncio.to_thread(partial(self.page, template, status, **context))

    def refused(self, template: str, refusal: errors.RequestError, /, **context: object) -> Response:
        """Renders the form's own page again, with the cause at its top, so that what was typed is not lost."""
        return self.page(template, status_of(refusal), **context, error=refusal.detail)

    def redirect(self, path: str, notice: str | None = None) -> Response:
        """Redirects to a page of the console. The next page shows the notice, once."""
        response = RedirectResponse(path, 303)
        if notice:
            text = quote(notice[:300], safe="")
            self.set_cookie(response, _NOTICE, f"{text}.{self._mac('console notice', self._secret, text)}")
        return response


class UserRequest(AnonymousRequest):
    """A request from a user who has signed on, and need hold no role. `controls` were read for it."""

    def __init__(self, request: Request, session: str, user: VerifiedUser, controls: ControlsSnapshot) -> None:
        super().__init__(request)
        self._secret = session
        self.user = user
        self.controls = controls

    def page(self, template: str, status: int = 200, /, **context: object) -> Response:
        return self._render(template, status, {"principal": None, **context})


def safe_redirect(path: str) -> str:
    """Returns the path if it is one of the console's, and else its home."""
    plain = path.startswith(f"{ROOT}/") and path.isascii() and path.isprintable() and "\\" not in path
    return path if plain and ".." not in unquote(urlsplit(path).path) else ROOT


async def load_session(request: Request) -> SignedInRequest | None:
    gateway: Gateway = request.app.state.console.gateway
    session = request.cookies.get(SESSION)
    if not (session and (credential := await sessions.credential_of(gateway.db, "session", session))):
        return None
    controls = await gateway.controls()
    principal = controls.principal_for(credential)
    if principal is None or principal.is_agent or principal.has_expired(gateway.now()):
        return None
    request.scope.get("log", {})["key"] = credential.stored
    enter(gateway, request.scope, principal)
    gateway.last_use.note(credential, gateway.now())
    signed_in = SignedInRequest(request, session, principal, controls)
    request.state.signed_in = signed_in
    return signed_in


async def load_user(request: Request) -> UserRequest | None:
    gateway: Gateway = request.app.state.console.gateway
    secret = request.cookies.get(SESSION, "")
    session = await sessions.find(gateway.db, secret) if secret else None
    if not (session and session.user and gateway.provider):
        return None
    controls = await gateway.controls()
    if session.user.issuer != gateway.provider.settings.issuer or controls.is_disabled(session.user.id):
        return None
    enter_user(request.scope, session.user)
    return UserRequest(request, secret, session.user, controls)


async def _signed_on_user(request: Request) -> UserRequest:
    if (signed_on := await load_user(request)) is None:
        raise SignOnRequired("You are signed out, so nothing was done. Sign on, and repeat it.")
    await signed_on.take_form(_SIGN_IN_FORM)
    return signed_on


async def _current_user(request: Request) -> SignedInRequest:
    if (signed_in := await load_session(request)) is None:
        raise errors.Unauthenticated("You are signed out, so nothing was done. Sign in, and repeat it.")
    limits = signed_in.gateway.limits
    with_files = request.headers.get("content-type", "").lower().startswith("multipart/")
    await signed_in.take_form(limits.document_size if with_files else limits.body_size)
    return signed_in


async def _anyone(request: Request) -> AnonymousRequest:
    anonymous = AnonymousRequest(request)
    await anonymous.take_form(_SIGN_IN_FORM)
    return anonymous


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


CurrentUser = Annotated[SignedInRequest, Depends(_current_user)]
SignedOnUser = Annotated[UserRequest, Depends(_signed_on_user)]
Anyone = Annotated[AnonymousRequest, Depends(_anyone)]
