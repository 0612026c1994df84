"""Carries one request's body in and its reply out, within its principal's share of bytes and the client's time."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Protocol

from starlette.types import Message, Receive, Scope, Send

from lockgate.core.errors import InvalidRequest, RequestError, TooSlow
from lockgate.runtime.open_request import OpenRequest
from lockgate.runtime.shares import Shares
from lockgate.web.responses import refusal

# What the server adds to a request's scope.
CONNECTION = "lockgate.connection"
BODY_ARRIVED = "lockgate.body_arrived"

PART = 64 * 1024  # bytes; a client must send or read this much within `client_timeout`
_OPEN_ENDED_REPLY = 8 * 2**20  # what an export counts as, which is one batch of events
_REFUSALS = (401, 429, 503)


class ClientConnection(Protocol):
    on_lost: Callable[[], None] | None

    def hang_up(self) -> None: ...

    def join_next_writes(self) -> None: ...


class Exchange:
    """Stands between the server's `receive` and `send` and the application's.

    Nothing that it leaves behind refers back to it, so a request is freed without the garbage collector.
    """

    def __init__(
        self, scope: Scope, receive: Receive, send: Send, shares: Shares, client_timeout: float, request_id: bytes
    ) -> None:
        self.status = 0  # until the reply has begun
        self._connection: ClientConnection | None = scope.pop(CONNECTION, None)
        self.hang_up: Callable[[], None] = self._connection.hang_up if self._connection else lambda: None
        self.request = OpenRequest(shares, scope["method"], scope["path"], self.hang_up)
        self._scope = scope
        self._receive = receive
        self._send = send
        self._shares = shares
        self._timeout = client_timeout
        self._request_id = request_id
        self._start: Message | None = None
        self._replaced = False
        self._body_read = False
        self._part_due: float | None = None
        self._part_size = 0
        if self._connection:
            self._connection.on_lost = self._lost

    def close(self) -> None:
        self.request.close()
        if self._connection and self._connection.on_lost == self._lost:
            self._connection.on_lost = None

    async def receive(self) -> Message:
        if self._body_read or BODY_ARRIVED in self._scope:
            return await self._receive()
        self._part_due = self._part_due or asyncio.get_running_loop().time() + self._timeout
        stalled = TooSlow(f"Less than {PART // 1024} KiB of the body came in {self._timeout:g} s. Nothing was done.")
        async with self.request.waiting(self._part_due, stalled):
            message = await self._receive()
        self._body_read = not message.get("more_body")
        self._part_size += len(message.get("body", b""))
        if self._part_size >= PART:
            self._part_size = 0
            self._part_due = None
        return message

    async def send(self, message: Message) -> None:
        if self._replaced:
            return
        if message["type"] == "http.response.start":
            self._start = message  # it waits for the first part of the body, which may yet be refused
            return
        body = message.get("body", b"")
        more = message.get("more_body", False)
        if start := self._start:
            self._start = None
            if (more or len(body) > PART) and not await self._hold_reply(start, len(body), streamed=more):
                return
            await self._begin(start, with_body=bool(body) and self._scope["method"] != "HEAD")
        if len(body) <= PART:
            await self._send(message)
            return
        # The server buffers whatever it is given at once, and makes the next part wait until the client has read.
        for offset in range(0, len(body), PART):
            part = body[offset : offset + PART]
            await self._send({**message, "body": part, "more_body": more or offset + PART < len(body)})

    async def refuse(self, error: RequestError) -> None:
        await refusal(error)(self._scope, self._receive, self.send)

    async def _hold_reply(self, start: Message, size: int, *, streamed: bool) -> bool:
        """Counts a large reply as its principal's. If there is no room, answers with a refusal and returns false."""
        if streamed and not any(name == b"content-length" for name, _ in start.get("headers", ())):
            size = max(size, _OPEN_ENDED_REPLY)
        try:
            self.request.hold_for_reply(size)
        except RequestError as error:
            await self.refuse(error)
            self._replaced = True
        return not self._replaced

    async def _begin(self, start: Message, *, with_body: bool) -> None:
        self.status = start["status"]
        pause = self._shares.pause_before_refusal(self.request.holder) if self.status in _REFUSALS else 0
        if pause and BODY_ARRIVED in self._scope:
            # A caller that ignores Retry-After would otherwise keep the replica busy with refusing it.
            self.request.close()
            await asyncio.sleep(pause)
        added = [(b"x-request-id", self._request_id), (b"x-content-type-options", b"nosniff")]
        if self._part_due and not self._body_read and self.status in (408, *_REFUSALS):
            added.append((b"connection", b"close"))
        start["headers"] = [*start.get("headers", ()), *added]
        self.request.answering = True
        if with_body and self._connection:
            self._connection.join_next_writes()
        await self._send(start)

    def _lost(self) -> None:
        self.request.end(InvalidRequest("The client hung up."))
