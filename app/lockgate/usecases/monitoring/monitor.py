"""Watches one replica: the requests that it serves, the calls that it makes and the changes that it commits."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Coroutine, Mapping
from contextlib import asynccontextmanager
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import structlog
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lockgate.core.case import Answer, Found, Missing, Unavailable
from lockgate.core.decision.rendered_request import RenderedCall
from lockgate.core.language.types import Value
from lockgate.core.pack.model import Entity, Pack, Search
from lockgate.runtime import trace
from lockgate.store.ledger.store import Ledger
from lockgate.systems.connector import Connector
from lockgate.systems.outcomes import (
    Absent,
    FindFailed,
    FindMatch,
    FindResult,
    InDoubt,
    NotSent,
    Outcome,
    Refused,
    Written,
)
from lockgate.usecases.monitoring.metrics import Metrics

if TYPE_CHECKING:
    from lockgate.usecases.monitoring.tracing import Tracing

T = TypeVar("T")
_Call: TypeAlias = Coroutine[Any, Any, T]
log = structlog.get_logger()

_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
_UNTRACED = ("/healthz", "/readyz", "/metrics")
_HUNG_UP = 499  # the status of a request that got no answer, as nginx numbers it
_OUTCOMES: dict[type, str] = {
    Found: "found",
    Missing: "missing",
    Unavailable: "unavailable",
    Written: "written",
    Refused: "refused",
    NotSent: "not_sent",
    InDoubt: "in_doubt",
    FindMatch: "found",
    Absent: "absent",
    FindFailed: "unsure",
}
_FAULTS = (Unavailable, Refused, NotSent, InDoubt, FindFailed)


class Monitor:
    def __init__(self, tracing: Tracing | None = None) -> None:
        self.metrics = Metrics()
        self.tracing = tracing

    def watched(self, connector: Connector) -> Connector:
        """Returns a connector whose calls are counted, timed and traced."""
        return _WatchedConnector(connector, self)

    def watch(self, ledger: Ledger) -> None:
        ledger.observers.append(self.metrics.committed)
        if self.tracing:
            ledger.observers.append(self.tracing.committed)

    async def call(self, system: str, kind: str, attribute: str, value: str, work: Awaitable[T]) -> T:
        began = time.perf_counter()
        if self.tracing is None:
            result = await work
        else:
            with self.tracing.call(f"{kind} {system}", {"lockgate.system": system, attribute: value}) as span:
                result = await work
                self.tracing.called(span, _OUTCOMES[type(result)], isinstance(result, _FAULTS))
        self.metrics.called(system, kind, _OUTCOMES[type(result)], time.perf_counter() - began)
        return result

    def around(self, app: ASGIApp) -> ASGIApp:
        metrics = self.metrics
        tracing = self.tracing

        async def counted(scope: Scope, receive: Receive, send: Send, method: str) -> tuple[str, int]:
            began = time.perf_counter()
            status = _HUNG_UP

            def answering(message: Message) -> Awaitable[None]:
                nonlocal status
                status = message.get("status", status)
                return send(message)

            metrics.in_flight += 1
            try:
                await app(scope, receive, answering)
            finally:
                metrics.in_flight -= 1
                route = _route(scope)
                metrics.answered(method, route, status, time.perf_counter() - began)
            return route, status

        async def serve(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] != "http":
                await app(scope, receive, send)
                return
            method = scope["method"] if scope["method"] in _METHODS else "_OTHER"
            given = [value for name, value in scope["headers"] if name == b"traceparent"]
            if tracing is None and not given:
                await counted(scope, receive, send, method)
                return
            with trace.continuing(given[0].decode("latin-1") if len(given) == 1 else None):
                if tracing is None or scope["path"] in _UNTRACED:
                    await counted(scope, receive, send, method)
                    return
                with tracing.request(method) as span:
                    tracing.answered(span, method, *await counted(scope, receive, send, method))

        return serve


@asynccontextmanager
async def monitoring(environment: Mapping[str, str]) -> AsyncIterator[Monitor]:
    monitor = Monitor(_tracing(environment))
    try:
        yield monitor
    finally:
        if monitor.tracing:
            await asyncio.to_thread(monitor.tracing.close)


def _tracing(environment: Mapping[str, str]) -> Tracing | None:
    """Sets up tracing, if the environment asks for it.

    A platform may set these variables for every process, so one that cannot be honoured does not stop start-up.
    """

    def otlp(name: str) -> str | None:
        return environment.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or environment.get(f"OTEL_EXPORTER_OTLP_{name}")

    disabled = environment.get("OTEL_SDK_DISABLED", "").strip().lower() == "true"
    if not otlp("ENDPOINT") or disabled or environment.get("OTEL_TRACES_EXPORTER", "").strip().lower() == "none":
        return None
    if otlp("PROTOCOL") not in (None, "", "http/protobuf"):
        log.warning("tracing_is_off", cause="Set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf: no other is supported.")
        return None
    try:
        from lockgate.usecases.monitoring.tracing import Tracing
    except ImportError:
        log.warning("tracing_is_off", cause="It needs an extra: pip install 'lockgate[tracing]'.")
        return None
    return Tracing()


def _route(scope: Scope) -> str:
    """Returns the route's pattern, since the path itself is the caller's text. Empty if it reached none."""
    path = scope["path"]
    if path == "/mcp" or f"{path}/".startswith("/console/"):
        return f"/{path.split('/')[1]}"
    return getattr(scope.get("route"), "path", "")


class _WatchedConnector:
    """Counts, times and traces the calls of another connector."""

    def __init__(self, inner: Connector, monitor: Monitor) -> None:
        self.name = inner.name
        self.settings = inner.settings
        self.is_overloaded = inner.is_overloaded
        self._inner = inner
        self._watched = partial(monitor.call, inner.name)

    # These return the monitor's coroutine, since one more around it would only cost time.

    def read(self, source: Entity | Search, args: tuple[Value, ...], pack: Pack, now: datetime) -> _Call[Answer]:
        return self._watched("read", "lockgate.source", source.name, self._inner.read(source, args, pack, now))

    def send(self, call: RenderedCall, *, start_by: float) -> _Call[Outcome]:
        return self._watched("write", "lockgate.key", call["key"], self._inner.send(call, start_by=start_by))

    def find(self, call: RenderedCall) -> _Call[FindResult]:
        return self._watched("find", "lockgate.key", call["key"], self._inner.find(call))

    async def close(self) -> None:
        await self._inner.close()
