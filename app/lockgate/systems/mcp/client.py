"""Gives a tool's call the form of `Client`, so that reads, writes and `find` judge its reply like any other."""

from __future__ import annotations

from collections.abc import Iterable

from lockgate.core.decision.rendered_request import UnsafeValue
from lockgate.systems.http.client import read_meanings
from lockgate.systems.http.replies import BadReply, Reply, storable
from lockgate.systems.http.wire import HttpRequest
from lockgate.systems.mcp.channel import TurnedAway
from lockgate.systems.mcp.results import ToolReply
from lockgate.systems.mcp.server import ToolCaller, ToolMismatch
from lockgate.systems.settings import SystemSettings

_MAX_WORDS = 300  # characters
_NOT_HTTP = "the pack gives an HTTP call, but the system is an MCP server, whose calls name a tool"


class _ToolClient:
    """What reads and writes have in common. An instance serves one call of a pack, and has its pin."""

    def __init__(self, caller: ToolCaller, settings: SystemSettings, pin: str | None) -> None:
        self.settings = settings
        self.timeout = settings.timeout.total_seconds()
        self.read_meanings = read_meanings(settings)
        self._caller = caller
        self._pin = pin

    def follow(self, link: str, after: HttpRequest) -> HttpRequest:
        raise BadReply("a tool has no links to follow: page it by cursor, page or offset")

    def redact(self, text: str) -> str:
        return self._caller.redact(text)

    async def _call(self, request: HttpRequest, start_by: float, finish_by: float | None) -> ToolReply:
        if self._pin is None:
            raise ToolMismatch(_NOT_HTTP)
        return ToolReply(await self._caller.call(request, self._pin, start_by, finish_by))

    def _is_declared(self, error: ToolReply) -> bool:
        """Whether the deployment's `replies` say what this error means. A bare status says nothing about a tool."""
        declared = error.declaration(self.settings.replies)
        return declared is not None and bool(declared.where or declared.text)


class ToolWriter(_ToolClient):
    async def exchange(self, request: HttpRequest, start_by: float, finish_by: float | None = None) -> Reply:
        """Calls the tool that writes.

        An error leaves the write in doubt unless it is declared, since one also follows a crash after the write.
        """
        try:
            reply = await self._call(request, start_by, finish_by)
        except ToolMismatch as error:
            raise UnsafeValue(str(error)) from None
        except TurnedAway as error:
            return error.reply
        if reply.is_error and not self._is_declared(reply):
            words = storable(" ".join(self.redact(reply.text).split())[:_MAX_WORDS])
            raise BadReply(f"the tool reported an error, which does not show that nothing was written: {words}")
        return reply


class ToolReader(_ToolClient):
    def __init__(
        self, caller: ToolCaller, settings: SystemSettings, pin: str | None, missing: Iterable[str | None]
    ) -> None:
        """`missing` has the `where` of each reply that the pack declares to mean "none"."""
        super().__init__(caller, settings, pin)
        self._missing = list(filter(None, missing))

    async def exchange(self, request: HttpRequest, start_by: float, finish_by: float | None = None) -> Reply:
        """Calls the tool that reads.

        No HTTP status says anything about a record: a 404 is about the server's own URL.
        """
        try:
            reply = await self._call(request, start_by, finish_by)
        except ToolMismatch as error:
            raise BadReply(str(error)) from None
        if reply.is_error and not (self._is_missing(reply) or self._is_declared(reply)):
            raise BadReply("the tool reported an error")
        return reply

    def _is_missing(self, error: ToolReply) -> bool:
        return any(error.means_missing((), where) for where in self._missing)
