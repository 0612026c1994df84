"""What every request passes through: an id, its principal's share, one log line, and a last resort."""

from __future__ import annotations

import asyncio
import os
import re
import time

import structlog
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from lockgate.core.errors import RequestError, ServiceUnavailable
from lockgate.pipeline.gateway import Gateway
from lockgate.runtime.background import log_crash
from lockgate.runtime.fair_share import current_holder
from lockgate.runtime.open_request import current_request
from lockgate.web.entry import OPEN_REQUEST, KnownCallers, enter, first_header, may_yet_be_known
from lockgate.web.exchange import BODY_ARRIVED, Exchange
from lockgate.web.responses import problem

log = structlog.get_logger()

_REQUEST_ID = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_LEAST_RATE = 200  # requests a second, of a principal that gives way. It also gets twice its rate of proposals.
_BODY_FOLLOWS_WITHIN = 0.1  # seconds after its head, if it is small and sent at once
_PROBES = ("/healthz", "/readyz")


class RequestMiddleware:
    """Lets each request in, and logs it. A handler adds to its log line through `scope["log"]`."""

    def __init__(self, app: ASGIApp, gateway: Gateway) -> None:
        self._app = app
        self._gateway = gateway
        self._callers = KnownCallers(gateway)
        self._client_timeout = gateway.limits.client_timeout.total_seconds()
        self._seconds_apart = 1 / max(_LEAST_RATE, 2 * gateway.limits.proposals_per_second)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        given = first_header(scope, b"x-request-id")
        request_id = given if _REQUEST_ID.fullmatch(given) else os.urandom(8).hex()
        structlog.contextvars.bind_contextvars(request_id=request_id)
        noted: dict[str, object] = {}
        scope["log"] = noted
        began = time.perf_counter()
        is_probe = scope["path"] in _PROBES
        exchange = Exchange(scope, receive, send, self._gateway.shares, self._client_timeout, request_id.encode())
        scope[OPEN_REQUEST] = exchange.request
        current_request.set(exchange.request)
        try:
            if not is_probe:
                await self._let_in(scope, exchange)
            await self._app(scope, exchange.receive, exchange.send)
        except asyncio.CancelledError:
            # The server does this to the requests that outlast its time to stop.
            if not exchange.status:
                await exchange.refuse(ServiceUnavailable("This replica is stopping. Send the same request again."))
            raise
        except Exception as error:
            await _failed(scope, exchange, error)
        finally:
            exchange.close()
            del scope[OPEN_REQUEST]
            if not is_probe:
                # The route's pattern, since the path itself is the caller's text.
                route = getattr(scope.get("route"), "path", None)
                ms = round((time.perf_counter() - began) * 1000, 1)
                log.info("request", method=scope["method"], route=route, status=exchange.status, ms=ms, **noted)

    async def _let_in(self, scope: Scope, exchange: Exchange) -> None:
        shares = self._gateway.shares
        principal = self._callers.principal_of(scope)
        request = exchange.request
        if principal is None:
            current_holder.set("")
            request.enter_unidentified()
            if request.must_give_way and not await _may_be_good(scope):
                await request.give_way(self._seconds_apart)
            return
        scope["log"]["key"] = principal.credential.stored
        enter(self._gateway, scope, principal)
        request.refuse_repeated_search()
        if request.must_give_way:
            await request.give_way(self._seconds_apart)
        if shares.halts and not request.reserved:
            await shares.let_halts_pass()


async def _may_be_good(scope: Scope) -> bool:
    """Whether a request from no known principal is whole, and of a kind that may yet be identified.

    In a queue with a flood of wrong keys and stalled forms, it would be ended before its turn came.
    """
    if not may_yet_be_known(scope):
        return False
    if BODY_ARRIVED not in scope:
        await asyncio.sleep(_BODY_FOLLOWS_WITHIN)
    return BODY_ARRIVED in scope


async def _failed(scope: Scope, exchange: Exchange, error: Exception) -> None:
    if isinstance(error, RequestError) and not exchange.status:
        await exchange.refuse(error)
    elif exchange.status and (isinstance(error, RequestError) or isinstance(error.__cause__, RequestError)):
        # All that can still tell the client is a reply that is cut off.
        exchange.hang_up()
        await asyncio.sleep(0)
    else:
        log_crash("request_crashed", error)
        if not exchange.status:
            await crashed()(scope, exchange.receive, exchange.send)


def crashed() -> Response:
    return problem(500, "The gateway failed. Its log has the cause, under this reply's X-Request-Id.")
