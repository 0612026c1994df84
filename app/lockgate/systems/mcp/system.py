"""Puts an MCP server's sessions, the reads and the writes together as a `Connector`."""

from __future__ import annotations

import asyncio
from datetime import datetime
from time import monotonic

import httpx
import structlog

from lockgate.core.case import Answer, Unavailable
from lockgate.core.decision.rendered_request import RenderedCall
from lockgate.core.errors import SetupError
from lockgate.core.language.types import Json, Value
from lockgate.core.pack.model import Entity, Pack, Search
from lockgate.runtime.fair_share import FairShare, current_holder
from lockgate.systems.connector import PassedResult, report_crash
from lockgate.systems.http import reading, sending
from lockgate.systems.http.client import AuthenticatedClient
from lockgate.systems.http.credentials import Credential
from lockgate.systems.http.replies import BadReply, pick_result, storable
from lockgate.systems.http.transport import OVERLOADED_AFTER, SHARE_OF_SLOTS, SingleAttemptTransport
from lockgate.systems.http.wire import HttpRequest
from lockgate.systems.mcp.client import ToolReader, ToolWriter
from lockgate.systems.mcp.command import Command
from lockgate.systems.mcp.results import ToolReply
from lockgate.systems.mcp.server import Server, ToolCaller, ToolMismatch
from lockgate.systems.mcp.stdio import StdioChannel
from lockgate.systems.mcp.streamable import HttpChannel
from lockgate.systems.mcp.tools import ToolSpec
from lockgate.systems.outcomes import FindFailed, FindResult, InDoubt, NotSent, Outcome
from lockgate.systems.secrets import SecretReader, Secrets
from lockgate.systems.settings import SystemSettings
from lockgate.systems.token_store import TokenStore

log = structlog.get_logger()

_WAIT_AT_START_UP = 15.0  # seconds


class ToolReads:
    """Reads facts and looks for writes, through a live server or through a test's replies."""

    def __init__(self, caller: ToolCaller, settings: SystemSettings) -> None:
        self._caller = caller
        self._settings = _with_exact_decimals(settings)

    async def read(self, source: Entity | Search, args: tuple[Value, ...], pack: Pack, now: datetime) -> Answer:
        missing = (shape.where for shape in source.read.missing)
        client = ToolReader(self._caller, self._settings, source.read.request.pin, missing)
        return await reading.read(client, source, args, pack, now)

    async def find(self, call: RenderedCall) -> FindResult:
        if not (query := call["find"]):
            return FindFailed("the write has no find")
        missing = (shape["where"] for shape in query["missing"])
        return await reading.find(ToolReader(self._caller, self._settings, query.get("pin"), missing), query)


class McpSystem:
    """Connects to an MCP server, over Streamable HTTP or as a child process. It is a `Connector` and a `ToolServer`."""

    def __init__(self, name: str, settings: SystemSettings, secrets: Secrets, tokens: TokenStore | None = None) -> None:
        """Reads the secrets that the settings name. Raises ValueError if one is not set, or the command is missing."""
        self.name = name
        self.settings = settings
        self._timeout = settings.timeout.total_seconds()
        self._slots = FairShare(settings.max_concurrency, SHARE_OF_SLOTS)
        self._transport: SingleAttemptTransport | None = None
        self._credentials: list[Credential] = []
        if settings.command:
            command = Command(name, settings, secrets)
            server = Server(settings, lambda: StdioChannel(name, settings, command), command.redact, self._slots)
            self._reader = self._writer = server
        else:
            # A call may need a second connection, to respond to the server's own request.
            doubled = settings.model_copy(update={"max_concurrency": 2 * settings.max_concurrency})
            transport = self._transport = SingleAttemptTransport(
                doubled, SecretReader(f"systems.{name}.proxy", secrets)
            )

            def at_url(setting: str) -> Server:
                credential = Credential(name, settings, setting, secrets, transport, tokens)
                self._credentials.append(credential)
                client = AuthenticatedClient(settings, credential, transport)
                return Server(settings, lambda: HttpChannel(client), client.redact, self._slots)

            self._reader = at_url("read_auth")
            same = settings.write_auth == settings.read_auth
            self._writer = self._reader if same else at_url("write_auth")
        self._reads = ToolReads(self._reader, settings)
        self._write_settings = _with_exact_decimals(settings)
        # Many stdio servers are made for one user. They rewrite a whole file, and so lose one of two writes at once.
        writes_in_turn = settings.command and "max_concurrency" not in settings.model_fields_set
        self._write_turns = FairShare(1 if writes_in_turn else settings.max_concurrency, SHARE_OF_SLOTS)

    async def start(self) -> None:
        """Starts the command, if there is one, so that no proposal has to wait for that. A failure is only logged."""
        try:
            if self.settings.command:
                await self._reader.tools(monotonic() + _WAIT_AT_START_UP)
        except httpx.RequestError as error:
            log.warning("mcp_server_unavailable", system=self.name, cause=str(error))

    def is_overloaded(self) -> bool:
        return self._slots.longest_wait(current_holder.get()) > self._timeout * OVERLOADED_AFTER

    async def read(self, source: Entity | Search, args: tuple[Value, ...], pack: Pack, now: datetime) -> Answer:
        try:
            return await self._reads.read(source, args, pack, now)
        except Exception as error:
            return Unavailable(report_crash(self.name, error))

    async def send(self, call: RenderedCall, *, start_by: float) -> Outcome:
        holder = current_holder.get()
        start_by = min(start_by, monotonic() + self._timeout / 2)
        try:
            async with asyncio.timeout(start_by - monotonic()):
                await self._write_turns.take(holder)
        except TimeoutError:
            return NotSent("the server is busy with other writes")
        try:
            return await sending.send(ToolWriter(self._writer, self._write_settings, call.get("pin")), call, start_by)
        except Exception as error:
            return InDoubt(report_crash(self.name, error))
        finally:
            self._write_turns.give_back(holder)

    async def find(self, call: RenderedCall) -> FindResult:
        try:
            return await self._reads.find(call)
        except Exception as error:
            return FindFailed(report_crash(self.name, error))

    async def passed_tools(self) -> list[ToolSpec]:
        try:
            listed = await self._reader.tools(monotonic() + self._timeout)
        except httpx.RequestError as error:
            log.warning("mcp_server_unavailable", system=self.name, cause=str(error))
            return []
        return [tool for name, tool in listed.items() if name in self.settings.pass_through]

    async def pass_through(self, tool: str, arguments: dict[str, Json]) -> PassedResult | Unavailable:
        deadline = monotonic() + self._timeout
        try:
            response = await self._reader.call(HttpRequest("TOOL", tool, {}, {}, arguments), None, deadline, deadline)
            reply = ToolReply(response, doubt_prose=False)
            if reply.is_error:
                return PassedResult({"text": storable(self._reader.redact(reply.text))}, is_error=True)
            content = {"text": reply.text} if reply.data is None else reply.data
            content = pick_result({"all": "@"}, content)["all"]
            return PassedResult(content if isinstance(content, dict) else {"result": content})
        except (httpx.RequestError, BadReply, ToolMismatch) as error:
            return Unavailable(str(error))

    async def all_tools(self) -> list[ToolSpec]:
        """Lists the tools of both credentials. Raises `httpx.RequestError` if neither gets a list."""
        servers = dict.fromkeys([self._reader, self._writer])
        asked = (server.tools(monotonic() + server.time_to_open) for server in servers)
        answers = await asyncio.gather(*asked, return_exceptions=True)
        failures = [answer for answer in answers if isinstance(answer, BaseException)]
        if len(failures) == len(answers):
            raise failures[0]
        listings = [answer for answer in answers if isinstance(answer, dict)]
        return list({name: tool for listed in listings for name, tool in listed.items()}.values())

    async def close(self) -> None:
        await self._reader.close()
        await self._writer.close()
        await asyncio.gather(*(credential.close() for credential in self._credentials))
        if self._transport:
            await self._transport.aclose()


async def list_tools(
    name: str, settings: SystemSettings, secrets: Secrets, tokens: TokenStore | None = None
) -> list[ToolSpec]:
    """Asks a configured server for its tools, and calls none of them. Raises `SetupError`."""
    if not settings.is_mcp:
        raise SetupError(f'systems.{name} is no MCP server. Give it a command, or protocol = "mcp" beside its url.')
    try:
        system = McpSystem(name, settings, secrets, tokens)
    except ValueError as error:
        raise SetupError(str(error)) from None
    try:
        return await system.all_tools()
    except httpx.RequestError as error:
        raise SetupError(f"The tools of {name} could not be listed: {error}.") from None
    finally:
        await system.close()


def _with_exact_decimals(settings: SystemSettings) -> SystemSettings:
    """Unless `money` is set, decimals stay numbers until the tool's schema says how it takes each one."""
    return settings if "money" in settings.model_fields_set else settings.model_copy(update={"money": "number"})
