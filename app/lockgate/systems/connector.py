"""The interface through which the gateway reaches a system, whatever protocol that system speaks."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from lockgate.core.case import Answer, Unavailable
from lockgate.core.decision.rendered_request import RenderedCall
from lockgate.core.language.types import Json, Value
from lockgate.core.pack.model import Entity, Pack, Search
from lockgate.runtime.background import log_crash
from lockgate.systems.mcp.tools import ToolSpec
from lockgate.systems.outcomes import FindResult, Outcome
from lockgate.systems.settings import SystemSettings


class Connector(Protocol):
    """Reads facts from one system, sends it writes, and looks for them again.

    The guarantees rest on three things. Every method ends within the system's `timeout`, which for a write counts from
    when it leaves. None raises: a fault is one of its answers. And only a reply that proves it gives `Missing`,
    `Absent`, a list, `Written`, `Refused` or `NotSent`; anything else is `Unavailable`, `FindFailed` or `InDoubt`.
    """

    @property
    def name(self) -> str:
        """The name by which packs and halts know the system."""

    @property
    def settings(self) -> SystemSettings:
        """The pipeline uses only `timeout`, `settle`, `fresh_for`, `lag` and `idempotency_of`."""

    def is_overloaded(self) -> bool:
        """Whether the current principal's calls wait so long for their turn that no more should be taken on."""

    async def read(self, source: Entity | Search, args: tuple[Value, ...], pack: Pack, now: datetime) -> Answer:
        """Reads one record, or every row of a search."""

    async def send(self, call: RenderedCall, *, start_by: float) -> Outcome:
        """Makes one attempt at a call whose results are filled in. Nothing leaves after `start_by` (monotonic)."""

    async def find(self, call: RenderedCall) -> FindResult:
        """Looks for what such a call would have written."""

    async def close(self) -> None:
        """Closes its connections."""


@dataclass(frozen=True, slots=True)
class PassedResult:
    content: dict[str, Json]
    is_error: bool = False


class ToolServer(Protocol):
    """A system whose settings may pass tools through to agents. Its methods end within `timeout`, and never raise."""

    @property
    def settings(self) -> SystemSettings:
        """`pass_through` names the tools."""

    def is_overloaded(self) -> bool:
        """Returns whether calls wait too long for their turn, as `Connector.is_overloaded` does."""

    async def passed_tools(self) -> list[ToolSpec]:
        """Returns those of the named tools that the server lists now; none if it cannot be asked."""

    async def pass_through(self, tool: str, arguments: dict[str, Json]) -> PassedResult | Unavailable:
        """Calls a tool once, under the credential for reads."""


async def read_unless_overloaded(
    system: Connector, source: Entity | Search, args: tuple[Value, ...], pack: Pack, now: datetime
) -> Answer:
    """Reads for work that can still be refused, which should not join a long queue."""
    if system.is_overloaded():
        return Unavailable("the system cannot keep up with your requests")
    return await system.read(source, args, pack, now)


def report_crash(system: str, error: Exception) -> str:
    """Logs a connector's unexpected error, and returns the cause to give in its answer."""
    log_crash("system_call_crashed", error, system=system)
    return f"the gateway failed while calling the system ({type(error).__name__})"
