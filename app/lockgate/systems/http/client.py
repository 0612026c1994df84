"""Sends requests to one system under one credential."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Protocol
from urllib.parse import unquote, urljoin, urlsplit

import httpx

from lockgate.runtime.trace import outgoing_headers
from lockgate.systems.http.credentials import Credential
from lockgate.systems.http.csrf import CsrfSession, beside_cookies
from lockgate.systems.http.messages import EventWatcher, Header, Origin, Outgoing
from lockgate.systems.http.replies import BadReply, Reply
from lockgate.systems.http.transport import Transport
from lockgate.systems.http.wire import FORM, JSON, USUAL_HEADERS, HttpRequest
from lockgate.systems.setting_types import TRANSPORT_HEADERS
from lockgate.systems.settings import ReplyMeaning, SystemSettings


class TokenRefused(httpx.ConnectError):
    """The system turned away an access or CSRF token before it looked at the request. The next call gets a new one."""

    def __init__(self, token: str, reply: Reply) -> None:
        super().__init__(f"the system refused the {token}")
        self.reply = reply


class Client(Protocol):
    """What reads and writes need of a protocol: `AuthenticatedClient` for HTTP, and `ToolClient` for MCP."""

    settings: SystemSettings
    timeout: float
    read_meanings: tuple[ReplyMeaning, ...]

    async def exchange(self, request: HttpRequest, start_by: float, finish_by: float | None = None) -> Reply:
        """Makes one attempt. Raises `httpx.RequestError` or `BadReply`, or `UnsafeValue` before anything leaves."""

    def follow(self, link: str, after: HttpRequest) -> HttpRequest:
        """Builds the request for a link in the reply to `after`."""

    def redact(self, text: str) -> str:
        """Takes the system's secrets out of a text."""


def read_meanings(settings: SystemSettings) -> tuple[ReplyMeaning, ...]:
    """Returns the `replies` that hold for reads."""
    return tuple(entry for entry in settings.replies if entry.holds_for_reads)


class AuthenticatedClient:
    """Adds the system's URL, headers and credential to a request, and hands it to the transport."""

    def __init__(self, settings: SystemSettings, credential: Credential, transport: Transport) -> None:
        self.settings = settings
        self.credential = credential
        self._transport = transport
        self.timeout = settings.timeout.total_seconds()
        self.read_meanings = read_meanings(settings)
        self._url = httpx.URL(settings.url)
        self._origin = Origin.of(self._url)
        self._prefix = self._url.raw_path.decode().rstrip("/")
        self._media_type = FORM if settings.encoding == "form" else JSON
        self._defaults = _encoded({"Host": self._url.netloc.decode(), **USUAL_HEADERS})
        self._content_type = _encoded({"Content-Type": self._media_type})
        self._fixed = _encoded(settings.headers)
        self._auth_headers: Mapping[str, str] = {}
        self._fixed_with_auth = self._fixed
        self._csrf = settings.csrf and CsrfSession(settings.csrf, self._get, credential.secrets.conceal)

    async def exchange(
        self, request: HttpRequest, start_by: float, finish_by: float | None = None, watch: EventWatcher | None = None
    ) -> Reply:
        """Makes one attempt. Raises `httpx.RequestError`, or `UnsafeValue` before anything leaves."""
        content = b"" if request.body is None else request.content(self._media_type_of(request))
        csrf = self._csrf if request.method != "GET" else None
        csrf_headers = await csrf.headers(start_by) if csrf else {}
        auth_headers = await self.credential.headers(start_by)
        if auth_headers != self._auth_headers:
            self._auth_headers = auth_headers
            self._fixed_with_auth = self._fixed | _encoded(auth_headers)
        # Later layers win, so a pack cannot replace what the deployment sets.
        headers = self._defaults | self._content_type if content else self._defaults.copy()
        for layer in (outgoing_headers.get(), request.headers):
            for name, value in layer.items():
                if (lowered := name.lower()) not in TRANSPORT_HEADERS:
                    headers[lowered] = (name.encode(), value.encode())
        headers |= self._fixed_with_auth
        if csrf:
            _, own_cookies = headers.get("cookie", (b"", b""))
            headers |= _encoded(beside_cookies(csrf_headers, own_cookies.decode()))
        if request.method != "GET":
            headers["content-length"] = (b"Content-Length", b"%d" % len(content))
        target = self._target(request).encode()
        tls = self.credential.tls
        outgoing = Outgoing(
            self._origin, request.method, target, headers.values(), content, start_by, finish_by, tls, watch
        )
        reply = Reply(await self._transport.exchange(outgoing))
        if csrf and csrf.check(csrf_headers, reply):
            raise TokenRefused("CSRF token", reply)
        if reply.status == 401 and self.credential.invalidate(auth_headers):
            raise TokenRefused("access token", reply)
        return reply

    def follow(self, link: str, after: HttpRequest) -> HttpRequest:
        """Builds the request for a link in the reply to `after`. It refuses one outside the system's URL."""
        try:
            here = f"{self._url.scheme}://{self._url.netloc.decode()}{self._target(after)}"
            url = httpx.URL(urljoin(here, link))
            target = url.raw_path.decode()
            path = urlsplit(str(url)).path
        except (ValueError, httpx.InvalidURL):
            raise BadReply("the link to the next page is not a URL") from None
        same_origin = (url.scheme, url.netloc) == (self._url.scheme, self._url.netloc)
        climbs = ".." in unquote(path).replace("\\", "/").replace(";", "/").split("/")
        if not same_origin or climbs or not path.startswith(f"{self._prefix}/"):
            raise BadReply("the link to the next page leads outside the system's URL")
        return HttpRequest("GET", target.removeprefix(self._prefix), {}, after.headers, None)

    def redact(self, text: str) -> str:
        return self.credential.redact(text)

    async def _get(self, request: HttpRequest, deadline: float) -> Reply:
        return await self.exchange(request, deadline, deadline)

    def _media_type_of(self, request: HttpRequest) -> str:
        """Returns the body's media type. A call can ask for a form, since one API may take both."""
        for name, value in request.headers.items():
            if value == FORM and name.lower() == "content-type":
                return FORM
        return self._media_type

    def _target(self, request: HttpRequest) -> str:
        if not request.path:
            return self._url.raw_path.decode()
        return f"{self._prefix}/{request.target.removeprefix('/')}"


def _encoded(headers: Mapping[str, str]) -> dict[str, Header]:
    return {name.lower(): (name.encode(), value.encode()) for name, value in headers.items()}
