"""Puts the HTTP client, the reads and the writes together as a `Connector`."""

from __future__ import annotations

import asyncio
from datetime import datetime

import httpx

from lockgate.core.case import Answer, Unavailable
from lockgate.core.decision.rendered_request import RenderedCall
from lockgate.core.language.types import Value
from lockgate.core.pack.model import Entity, Pack, Search
from lockgate.systems.connector import report_crash
from lockgate.systems.http import reading, sending
from lockgate.systems.http.client import AuthenticatedClient
from lockgate.systems.http.credentials import Credential
from lockgate.systems.http.httpx_transport import HttpxTransport
from lockgate.systems.http.transport import SingleAttemptTransport, Transport
from lockgate.systems.outcomes import FindFailed, FindResult, InDoubt, Outcome, Refused
from lockgate.systems.secrets import SecretReader, Secrets
from lockgate.systems.settings import SystemSettings
from lockgate.systems.token_store import TokenStore

_NOT_MCP = 'the pack calls a tool, but the system\'s settings have neither protocol = "mcp" nor command'


class System:
    """Connects to a system that has a JSON API over HTTP.

    Every method ends within the system's `timeout`, which for a write counts from when it leaves. None raises: a fault
    is one of its answers.
    """

    def __init__(
        self,
        name: str,
        settings: SystemSettings,
        secrets: Secrets,
        transport: httpx.AsyncBaseTransport | None = None,
        *,
        tokens: TokenStore | None = None,
    ) -> None:
        """Reads the secrets that the settings name. Raises ValueError if one is not set."""
        self.name = name
        self.settings = settings
        proxy_secrets = SecretReader(f"systems.{name}.proxy", secrets)
        self._transport: Transport = (
            HttpxTransport(transport) if transport else SingleAttemptTransport(settings, proxy_secrets)
        )

        def client(setting: str) -> AuthenticatedClient:
            credential = Credential(name, settings, setting, secrets, self._transport, tokens)
            return AuthenticatedClient(settings, credential, self._transport)

        self._reads = client("read_auth")
        self._writes = client("write_auth")

    def is_overloaded(self) -> bool:
        """Whether the current principal's calls wait too long for one of the `max_concurrency` slots."""
        return self._transport.is_overloaded()

    async def read(self, source: Entity | Search, args: tuple[Value, ...], pack: Pack, now: datetime) -> Answer:
        """Reads one record, or every row of a search."""
        if source.read.request.method == "TOOL":
            return Unavailable(_NOT_MCP)
        try:
            return await reading.read(self._reads, source, args, pack, now)
        except Exception as error:
            return Unavailable(report_crash(self.name, error))

    async def send(self, call: RenderedCall, *, start_by: float) -> Outcome:
        """Makes one attempt at a filled call. Nothing leaves after `start_by`, a time on `time.monotonic()`."""
        if call["method"] == "TOOL":
            return Refused(f"The call was not sent: {_NOT_MCP}.")
        try:
            return await sending.send(self._writes, call, start_by)
        except Exception as error:
            return InDoubt(report_crash(self.name, error))

    async def find(self, call: RenderedCall) -> FindResult:
        """Looks for what a filled call would have written."""
        if not call["find"]:
            return FindFailed("the write has no find")
        if call["find"]["method"] == "TOOL":
            return FindFailed(_NOT_MCP)
        try:
            return await reading.find(self._reads, call["find"])
        except Exception as error:
            return FindFailed(report_crash(self.name, error))

    async def close(self) -> None:
        await asyncio.gather(self._reads.credential.close(), self._writes.credential.close())
        await self._transport.aclose()
