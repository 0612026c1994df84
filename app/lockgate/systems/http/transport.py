"""A transport that makes exactly one attempt, and knows whether any of it left.

General transports hide the moment at which bytes leave, or send again on a connection that turns out to be closed.
They also cost several times the CPU. Its errors are httpx's.

At-most-once rests on these invariants. A request is handed to a socket once, and never after `start_by`: nothing is
awaited between the last look at the clock and the write. A failure is one of `NOT_SENT_ERRORS` only if no byte was
sent, or the server refused the handshake; after any other, the request may have arrived. A response is returned only
whole, decoded and within `max_reply_size`. A connection carries one request at a time, and is used again only after a
whole reply and while nothing is waiting on it, so no reply is taken for another request's. One that is given up is
reset, so that the kernel stops delivering its request. At most `max_concurrency` requests run at once, shared among
principals.
"""

from __future__ import annotations

import asyncio
import re
import socket
import ssl
from collections import defaultdict, deque
from functools import cached_property
from time import monotonic
from typing import Protocol

import httpx

from lockgate.runtime.fair_share import FairShare, current_holder
from lockgate.systems.http.connection import Connection
from lockgate.systems.http.messages import Origin, Outgoing, Received
from lockgate.systems.http.proxy import Tunnels
from lockgate.systems.http.tls import reason, tls_context
from lockgate.systems.secrets import SecretReader
from lockgate.systems.settings import SystemSettings

NOT_SENT_ERRORS = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.LocalProtocolError)

SHARE_OF_SLOTS = 0.9
OVERLOADED_AFTER = 0.25  # of the timeout, spent waiting for a slot
_WELL_FORMED_HEAD = re.compile(rb"[A-Z]+ /[!-~]* HTTP/1\.1\r\n(?:[!-9;-~]+: [^\x00\r\n]*\r\n)*")


class Transport(Protocol):
    async def exchange(self, request: Outgoing) -> Received:
        """Makes one attempt. Raises `httpx.RequestError`."""

    def is_overloaded(self) -> bool:
        """Whether the current principal's requests wait too long for their turn."""

    async def aclose(self) -> None:
        """Closes its connections."""


class SingleAttemptTransport:
    """Sends requests over a small pool of kept-alive HTTP/1.1 connections."""

    def __init__(self, settings: SystemSettings, secrets: SecretReader) -> None:
        """`secrets` reads those of the proxy. Raises ValueError if one is not set, or `ca_file` is wrong."""
        self._tunnels = settings.proxy and Tunnels(settings.proxy, secrets)
        self._settings = settings
        self._keep_alive = settings.keep_alive.total_seconds()
        self._slots = FairShare(settings.max_concurrency, SHARE_OF_SLOTS)
        self._timeout = settings.timeout.total_seconds()
        # By origin and client certificate. The connection that was used last is on the right.
        self._idle: defaultdict[tuple[Origin, ssl.SSLContext | None], deque[Connection]] = defaultdict(deque)
        self._closed = False
        if settings.ca_file:
            _ = self._tls  # a file that holds no certificate should stop start-up

    def is_overloaded(self) -> bool:
        return self._slots.longest_wait(current_holder.get()) > self._timeout * OVERLOADED_AFTER

    async def exchange(self, request: Outgoing) -> Received:
        start_by = request.start_by
        data = _head(request) + request.content
        holder = current_holder.get()
        if not self._slots.try_take(holder):
            await self._wait_for_slot(holder, start_by)
        try:
            idle = self._idle[request.origin, request.tls]
            connection = self._take_idle(idle) or await self._connect(request.origin, request.tls, start_by)
            # A process that was paused can get here before its overdue timer fires. Nothing is awaited from here on.
            if monotonic() >= start_by:
                connection.close()
                raise httpx.ConnectTimeout("no connection to the system was ready in time")
            connection.watch = request.watch
            try:
                response = await connection.exchange(data, request.finish_by or monotonic() + self._timeout)
            except BaseException:
                connection.abort()
                raise
            if connection.reusable and not self._closed:
                connection.idle_since = monotonic()
                idle.append(connection)
            else:
                connection.close()
            return response
        finally:
            self._slots.give_back(holder)

    async def aclose(self) -> None:
        self._closed = True
        for idle in self._idle.values():
            while idle:
                idle.pop().close()

    async def _wait_for_slot(self, holder: str, start_by: float) -> None:
        try:
            async with asyncio.timeout(start_by - monotonic()):
                await self._slots.take(holder)
        except TimeoutError:
            most = self._settings.max_concurrency
            raise httpx.PoolTimeout(f"the system already has max_concurrency ({most}) calls running") from None

    def _take_idle(self, idle: deque[Connection]) -> Connection | None:
        """Takes the most recently used connection that is still good, and closes those that are not."""
        oldest = monotonic() - self._keep_alive
        while idle and idle[0].idle_since < oldest:
            idle.popleft().close()
        while idle:
            connection = idle.pop()
            if connection.is_idle():
                return connection
            connection.close()
        return None

    async def _connect(self, origin: Origin, tls: ssl.SSLContext | None, start_by: float) -> Connection:
        try:
            async with asyncio.timeout(start_by - monotonic()):
                connection = await self._open(origin.host, origin.port, (tls or self._tls) if origin.is_https else None)
        except TimeoutError:
            raise httpx.ConnectTimeout("no connection to the system was ready in time") from None
        except ssl.SSLCertVerificationError as error:
            raise httpx.ConnectError(f"the system's certificate is not trusted ({reason(error)})") from None
        except ssl.SSLError as error:
            raise httpx.ConnectError(f"no TLS connection to the system could be made ({reason(error)})") from None
        except socket.gaierror:
            raise httpx.ConnectError("the system's host name was not found") from None
        except OSError:
            raise httpx.ConnectError("the system could not be reached") from None
        if not connection.reusable:
            raise httpx.ConnectError("the system hung up before it was asked anything")
        return connection

    async def _open(self, host: str, port: int, tls: ssl.SSLContext | None) -> Connection:
        loop = asyncio.get_running_loop()
        connection = Connection(self._settings.max_reply_size)
        if self._tunnels:
            tunnel = await self._tunnels.open(host, port)
            await loop.create_connection(
                lambda: connection, sock=tunnel, ssl=tls, server_hostname=host if tls else None
            )
        else:
            await loop.create_connection(lambda: connection, host, port, ssl=tls)
        return connection

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return tls_context(self._settings.ca_file)


def _head(request: Outgoing) -> bytes:
    """Writes the request line and headers. Raises before anything leaves if a value could split them."""
    headers = request.headers
    start = b"%b %b HTTP/1.1\r\n" % (request.method.encode(), request.target)
    head = start + b"\r\n".join([*map(b": ".join, headers), b""])
    if head.count(b"\n") != len(headers) + 1 or not _WELL_FORMED_HEAD.fullmatch(head):
        raise httpx.LocalProtocolError("the request's path or a header holds a character that HTTP does not allow")
    return head + b"\r\n"
