"""Keeps a session with one server, and calls a tool only just after that session has listed it."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from time import monotonic
from typing import Protocol

import httpx

from lockgate.core.decision.rendered_request import UnsafeValue
from lockgate.runtime.fair_share import FairShare, current_holder
from lockgate.systems.http.replies import BadReply
from lockgate.systems.http.wire import HttpRequest
from lockgate.systems.mcp.channel import Channel, Message, TurnedAway
from lockgate.systems.mcp.session import Rejected, Session
from lockgate.systems.mcp.tools import ToolSpec
from lockgate.systems.settings import SystemSettings

_TIME_TO_START = 60.0  # seconds, for a command that may first have to install its server
_SESSION_LOST_STATUSES = (400, 401, 404)


class ToolMismatch(Exception):
    """The server's tool is not the one that the call was written for, so the call was not sent."""


class ToolCaller(Protocol):
    async def call(self, request: HttpRequest, pin: str | None, start_by: float, finish_by: float | None) -> Message:
        """Makes one attempt at the tool that `request.path` names. Raises as a `Channel` does, or `ToolMismatch`."""

    def redact(self, text: str) -> str:
        """Takes the system's secrets out of a text."""


class Server:
    """A `ToolCaller` for one server under one credential. A session that is lost is replaced by the next call."""

    def __init__(
        self,
        settings: SystemSettings,
        new_channel: Callable[[], Channel],
        redact: Callable[[str], str],
        slots: FairShare,
    ) -> None:
        self._settings = settings
        self._new_channel = new_channel
        self._redact = redact
        self._slots = slots
        self._opening: asyncio.Task[Session] | None = None
        self._closing: set[asyncio.Task[None]] = set()
        self.time_to_open = max(settings.timeout.total_seconds(), _TIME_TO_START if settings.command else 0)

    async def tools(self, deadline: float) -> dict[str, ToolSpec]:
        """Lists the server's tools. Raises only `httpx.ConnectError` and `httpx.PoolTimeout`."""
        async with self._slot(deadline):
            _, tools = await self._session_and_tools(deadline)
            return tools

    async def call(self, request: HttpRequest, pin: str | None, start_by: float, finish_by: float | None) -> Message:
        """Calls a tool once, and returns the server's response.

        Without a pin, which only a tool that is passed through lacks, the arguments go as they are.
        """
        arguments = request.body
        if not isinstance(arguments, dict):
            raise UnsafeValue("the tool's arguments are absent")
        async with self._slot(start_by):
            session, tools = await self._session_and_tools(start_by)
            tool = tools.get(request.path)
            if tool is None:
                raise ToolMismatch(f"the server has no tool {request.path}")
            if pin is not None:
                _check(tool, pin, arguments)
                arguments = tool.spelt(arguments)
            return await session.call(tool, arguments, request.headers, start_by, finish_by)

    def redact(self, text: str) -> str:
        return self._redact(text)

    async def close(self) -> None:
        if opening := self._opening:
            opening.cancel()
            await asyncio.wait([opening])
            self._retire(opening)
        await asyncio.gather(*self._closing)

    @asynccontextmanager
    async def _slot(self, deadline: float) -> AsyncIterator[None]:
        """Holds one of `max_concurrency` slots, so that nothing queues between a listing and its call."""
        holder = current_holder.get()
        try:
            async with asyncio.timeout(deadline - monotonic()):
                await self._slots.take(holder)
        except TimeoutError:
            most = self._slots.capacity
            raise httpx.PoolTimeout(f"the system already has max_concurrency ({most}) calls running") from None
        try:
            yield
        finally:
            self._slots.give_back(holder)

    async def _session_and_tools(self, deadline: float) -> tuple[Session, dict[str, ToolSpec]]:
        """Returns an open session, and the tools that it has just listed.

        Whatever goes wrong here, no tool has been called.
        """
        earlier = self._opening
        try:
            try:
                return await self._list_once(deadline)
            except (httpx.RequestError, BadReply):
                if earlier is None or earlier is self._opening:
                    raise
                # The session is gone, as after the server's restart. A listing does no harm, so it is tried afresh.
                return await self._list_once(deadline)
        except (httpx.RequestError, BadReply) as error:
            raise httpx.ConnectError(str(error)) from None

    async def _list_once(self, deadline: float) -> tuple[Session, dict[str, ToolSpec]]:
        opening = self._opening = self._opening or asyncio.create_task(self._open())
        # The opening is shared, and goes on after this call has given up.
        await asyncio.wait([opening], timeout=0 if opening.done() else deadline - monotonic())
        if not opening.done() or opening.cancelled():
            raise httpx.ConnectTimeout("the server was not ready in time")
        try:
            session = opening.result()
            return session, await session.list_tools(deadline)
        except Exception as error:
            if opening.exception() or self._ends_session(error):
                self._retire(opening)
            raise

    def _ends_session(self, error: Exception) -> bool:
        """Returns whether the session must be replaced after this error.

        A server that is only slow keeps its session, and so does a process that answers, since it may be writing.
        """
        if isinstance(error, TurnedAway):
            return error.reply.status in _SESSION_LOST_STATUSES
        if isinstance(error, Rejected):
            return not self._settings.command
        return isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError)

    async def _open(self) -> Session:
        session = Session(self._new_channel(), self._settings.max_pages)
        try:
            await session.open(monotonic() + self.time_to_open)
        except BaseException:
            self._close_later(session)
            raise
        return session

    def _retire(self, opening: asyncio.Task[Session]) -> None:
        if self._opening is opening:
            self._opening = None
            if not opening.cancelled() and not opening.exception():
                self._close_later(opening.result())

    def _close_later(self, session: Session) -> None:
        task = asyncio.create_task(session.close())
        self._closing.add(task)
        task.add_done_callback(self._closing.discard)


def _check(tool: ToolSpec, pin: str, arguments: dict[str, object]) -> None:
    if tool.pin != pin:
        raise ToolMismatch(f"the schema of the tool {tool.name} is not the one that the pack pins")
    if unknown := tool.unknown_arguments(arguments):
        raise ToolMismatch(f"the tool {tool.name} has no argument {unknown[0]}")
