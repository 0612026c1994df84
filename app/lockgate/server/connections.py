"""Bounds what a client's connection can cost before, between and after its requests.

Uvicorn alone waits for ever for a request's head, takes one of any size, and keeps a reply for a client that never
reads it.
"""

from __future__ import annotations

import asyncio
import resource
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from lockgate.pipeline.limits import Limits
from lockgate.web.exchange import BODY_ARRIVED, CONNECTION

LONGEST_HEAD = 128 * 1024
MOST_UNFINISHED_HEADS = 256
MOST_PIPELINED = 100
_SPARE_CONNECTIONS = 1000
_SHARE_OF_FILES = 0.75  # the rest is for the database, the systems and child processes
_WANTED_FILES = 65_536


@dataclass(slots=True)
class Connections:
    """One server's connections that serve no request now, each with the oldest first."""

    most: int
    client_timeout: float
    idle: dict[BoundedConnection, None] = field(default_factory=dict)
    in_head: dict[BoundedConnection, None] = field(default_factory=dict)


def bounded_protocol(limits: Limits) -> type[asyncio.Protocol]:
    """Returns the protocol class for one server."""
    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    most = 2 * limits.in_flight + _SPARE_CONNECTIONS
    if files != resource.RLIM_INFINITY:
        most = min(most, int(files * _SHARE_OF_FILES))

    class ServerConnection(BoundedConnection):
        peers = Connections(most, limits.client_timeout.total_seconds())

    return ServerConnection


def allow_many_files() -> None:
    """Raises the process's limit of open files, whose usual 1,024 is below `in_flight`."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _WANTED_FILES if hard == resource.RLIM_INFINITY else min(hard, _WANTED_FILES)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


class _JoiningTransport:
    """Can keep one write back until the next, so that a reply's head and body leave in one packet."""

    def __init__(self, inner: asyncio.Transport) -> None:
        self.joins_next = False
        self.is_closing = inner.is_closing
        self._inner = inner
        self._kept = b""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def write(self, data: bytes) -> None:
        if self.joins_next:
            self.joins_next = False
            self._kept = data
        else:
            self._inner.write(self._kept + data)
            self._kept = b""


class BoundedConnection(HttpToolsProtocol):
    peers: Connections
    on_lost: Callable[[], None] | None = None
    _head_size: int | None = None  # None unless a head has begun and not ended
    _in_message = False
    _read_timer: asyncio.TimerHandle | None = None
    _write_timer: asyncio.TimerHandle | None = None

    def hang_up(self) -> None:
        self.peers.idle.pop(self, None)
        self.peers.in_head.pop(self, None)
        self.transport.abort()

    def join_next_writes(self) -> None:
        self._joining.joins_next = True

    # What asyncio calls.

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._joining = _JoiningTransport(transport)
        self.transport = cast(asyncio.Transport, self._joining)
        idle = self.peers.idle
        if len(self.connections) > self.peers.most and idle:
            next(iter(idle)).hang_up()
        idle[self] = None
        self._expect_input(self.timeout_keep_alive)

    def connection_lost(self, exc: Exception | None) -> None:
        self.peers.idle.pop(self, None)
        self.peers.in_head.pop(self, None)
        self._cancel_read_timer()
        if self._write_timer:
            self._write_timer.cancel()
            self._write_timer = None
        super().connection_lost(exc)
        if self.on_lost:
            self.on_lost()

    def data_received(self, data: bytes) -> None:
        continues_head = self._head_size is not None
        super().data_received(data)
        if self.transport.is_closing():
            return
        if len(self.pipeline) > MOST_PIPELINED:
            self.hang_up()
        elif self._head_size is not None:
            # What came with the head's first byte may be mostly the body of the request before.
            self._note_unfinished_head(len(data) if continues_head or not self._is_serving else 0)
        if self._read_timer is None and not self._is_serving:
            self._expect_input(self.peers.client_timeout if self._in_message else self.timeout_keep_alive)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._write_timer = self._write_timer or self.loop.call_later(self.peers.client_timeout, self.hang_up)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._write_timer:
            self._write_timer.cancel()
            self._write_timer = None

    # What the parser and the reply call.

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._head_size = 0
        self._in_message = True
        self._cancel_read_timer()

    def on_headers_complete(self) -> None:
        self._head_size = None
        self._cancel_read_timer()
        self.peers.idle.pop(self, None)
        self.peers.in_head.pop(self, None)
        cast(dict[str, Any], self.scope)[CONNECTION] = self
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._in_message = False
        self._cancel_read_timer()
        cast(dict[str, Any], self.scope)[BODY_ARRIVED] = True
        super().on_message_complete()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if not self._is_serving and self in self.connections:
            self.cycle.body = bytearray()  # what a refused request had sent
            self.peers.idle[self] = None
            if self._in_message:
                self._expect_input(self.peers.client_timeout)

    @property
    def _is_serving(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _note_unfinished_head(self, more: int) -> None:
        self._head_size = (self._head_size or 0) + more
        in_head = self.peers.in_head
        if self._head_size > LONGEST_HEAD:
            self.send_400_response(f"The request's line and headers are larger than {LONGEST_HEAD:,} bytes.")
        elif not self._is_serving:
            in_head[self] = None
            if len(in_head) > MOST_UNFINISHED_HEADS:
                next(iter(in_head)).hang_up()

    def _expect_input(self, within: float) -> None:
        """Hangs up after this long, unless a message begins, or its head or body ends."""
        self._cancel_read_timer()
        self._read_timer = self.loop.call_later(within, self.hang_up)

    def _cancel_read_timer(self) -> None:
        if self._read_timer:
            self._read_timer.cancel()
            self._read_timer = None
