"""Lists what an operator should look into, and records that they have."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import timedelta

from lockgate.core.errors import Conflict
from lockgate.pipeline.gateway import Gateway
from lockgate.store.audit.event_types import EventType
from lockgate.store.audit.events import Event, append
from lockgate.store.audit.search import EventQuery, EventSearch, StoredEvent
from lockgate.store.db.paging import Page
from lockgate.store.identity.principals import Principal
from lockgate.store.ledger.proposal import Proposal
from lockgate.store.oauth_tokens import LostToken
from lockgate.store.reports.attention import acknowledge_flags, acknowledged_flags, of_concern, refused_repeatedly
from lockgate.usecases.access import OPERATES, READS_REPORTS
from lockgate.usecases.operations.mark_wrong import MARKED_WRONG

CONCERNS = ("unknown", "flagged", "slow")
SLOW = timedelta(minutes=10)  # a proposal that is still executing after this long
LOOP = 5  # so many tries of one thing, within `LOOP_WINDOW`, are a loop
LOOP_WINDOW = timedelta(hours=1)
_MOST_LOOPS = 20
_MOST_EVENTS = 1000


@dataclass(frozen=True, slots=True)
class RetryLoop:
    agent: str
    kind: str  # refused, replayed or malformed
    times: int
    proposal: str | None  # the latest


async def needing_attention(
    gateway: Gateway, principal: Principal, kind: str, cursor: str | None, limit: int
) -> Page[Proposal]:
    """Lists the proposals that need attention. `kind` is one of `CONCERNS`."""
    principal.require(*READS_REPORTS)
    return await of_concern(gateway.db, kind, gateway.now() - SLOW, cursor, limit)


async def lost_tokens(gateway: Gateway, principal: Principal) -> list[LostToken]:
    """Lists the refresh tokens that an operator must replace."""
    principal.require(*READS_REPORTS)
    return await gateway.oauth_tokens.lost()


async def retry_loops(gateway: Gateway, principal: Principal) -> list[RetryLoop]:
    """Finds the agents that keep trying the same thing.

    An agent that tries again after a temporary fault does as it was told, and is not counted.
    """
    principal.require(*READS_REPORTS)
    since = gateway.now() - LOOP_WINDOW
    refused = await refused_repeatedly(gateway.db, since, LOOP, _MOST_LOOPS)
    found = {RetryLoop(agent, "refused", times, id) for agent, times, id in refused}
    query = EventQuery(
        type=(EventType.PROPOSAL_REPLAYED, EventType.PROPOSAL_MALFORMED), since=since, newest_first=True, payloads=False
    )
    events = (await EventSearch(gateway.db, gateway.deployment).page(query, limit=_MOST_EVENTS)).items
    counts = Counter(
        (event.actor, event.proposal if event.type == EventType.PROPOSAL_REPLAYED else None) for event in events
    )
    for (agent, id), times in counts.items():
        if times >= LOOP:
            found.add(RetryLoop(agent, "replayed" if id else "malformed", times, id))
    return sorted(found, key=lambda loop: (-loop.times, loop.agent, loop.proposal or ""))[:_MOST_LOOPS]


async def open_flags(gateway: Gateway, proposals: Iterable[Proposal]) -> dict[str, list[str]]:
    """Returns the flags that nobody has looked into yet, by the id of each proposal that has a flag."""
    flagged = {proposal.id: proposal.flags for proposal in proposals if proposal.flags}
    seen = await acknowledged_flags(gateway.db, flagged) if flagged else {}
    return {id: [flag for flag in flags if flag not in seen.get(id, ())] for id, flags in flagged.items()}


async def last_marks(gateway: Gateway, principal: Principal, proposals: Iterable[Proposal]) -> dict[str, StoredEvent]:
    """Returns, by proposal, the event of the last time that a person marked it as wrong."""
    principal.require(*READS_REPORTS)
    marked = tuple(proposal.id for proposal in proposals if MARKED_WRONG in proposal.flags)
    if not marked:
        return {}
    query = EventQuery(proposal=marked, type=(EventType.PROPOSAL_MARKED_WRONG,), newest_first=True)
    events = (await EventSearch(gateway.db, gateway.deployment).page(query, limit=_MOST_EVENTS)).items
    return {event.proposal: event for event in reversed(events) if event.proposal}


async def acknowledge(
    gateway: Gateway,
    principal: Principal,
    proposal_id: str,
    flags: Collection[str],
    comment: str,
    version: int | None = None,
) -> None:
    """Takes the proposal off the list, until it gets another flag or is marked as wrong again.

    `flags` and `version` are the proposal's as the operator saw it.
    """
    principal.require(*OPERATES)
    proposal = await gateway.ledger.load(proposal_id)
    if not proposal.flags or set(flags) != set(proposal.flags) or version not in (None, proposal.version):
        raise Conflict("These are not the proposal's flags as they stand. Look at it again.")
    seen = {"flags": proposal.flags}
    payload = {"comment": comment} if comment else None
    async with gateway.db.transaction() as connection:
        await acknowledge_flags(connection, proposal.id, proposal.flags)
        await append(
            connection, Event(EventType.FLAGS_ACKNOWLEDGED, gateway.now(), principal.name, proposal.id, seen, payload)
        )
