"""Proposes, checks, follows and cancels."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable
from typing import NoReturn

from lockgate.core.errors import Conflict, Forbidden, InvalidRequest, NotFound, RequestError
from lockgate.core.lifecycle import Status
from lockgate.pipeline.admission.admit import admit, wait_for_change
from lockgate.pipeline.admission.decide import AdmissionResult
from lockgate.pipeline.gateway import Gateway
from lockgate.pipeline.rights import undoable_by
from lockgate.runtime import trace
from lockgate.runtime.open_request import load_turn, long_poll
from lockgate.store import evidence
from lockgate.store.audit.event_types import EventType
from lockgate.store.audit.events import Event
from lockgate.store.db.ids import new_id
from lockgate.store.db.paging import Page
from lockgate.store.identity.principals import Actor
from lockgate.store.ledger.proposal import Proposal
from lockgate.store.ledger.search import Filters, in_run, is_own, may_read, search_readable
from lockgate.store.ledger.store import NO_SUCH_PROPOSAL
from lockgate.store.ledger.update import ProposalUpdate
from lockgate.usecases.access import PROPOSES
from lockgate.usecases.attempts import MOST_ATTEMPTS, too_contended
from lockgate.usecases.proposals.concealment import as_seen_by, search_as_seen
from lockgate.usecases.proposals.request import MOST_EVIDENCE, ProposalRequest
from lockgate.usecases.reviews.counted_votes import recount

LONGEST_WAIT = 60.0
_KEPT_OF_A_BAD_BODY = 16 * 1024


async def submit(
    gateway: Gateway,
    actor: Actor,
    read_body: Callable[[], Awaitable[bytes]],
    parse: Callable[[bytes], ProposalRequest],
    *,
    dry: bool = False,
) -> AdmissionResult:
    """Takes a proposal or a dry run from any way in.

    The caller's role and rate are checked before the body is read. A body that `parse` refuses is recorded.
    """
    _authorise_and_throttle(gateway, actor)
    body = await read_body()
    try:
        request = parse(body)
    except InvalidRequest as error:
        await _record_malformed(gateway, actor, error, body)
    return await propose(gateway, actor, request, dry=dry)


async def refuse_unreadable(gateway: Gateway, actor: Actor, error: InvalidRequest, body: bytes) -> NoReturn:
    """Counts and records an agent's tool call that is not JSON, as a bad proposal is, and raises its error."""
    _authorise_and_throttle(gateway, actor)
    await _record_malformed(gateway, actor, error, body)


def _authorise_and_throttle(gateway: Gateway, actor: Actor) -> None:
    actor.principal.require(*PROPOSES)
    gateway.rates.spend(actor.principal.name)


async def propose(gateway: Gateway, actor: Actor, request: ProposalRequest, *, dry: bool = False) -> AdmissionResult:
    now = gateway.now()
    principal = actor.principal
    proposal = Proposal(
        new_id(now), now, principal.name, principal.credential.stored, actor.user, context=request.context
    )
    proposal.traceparent = trace.traceparent()
    proposal.undoes = request.undoes
    proposal.undoes_steps = request.undoes_steps
    try:
        if len(request.evidence) > MOST_EVIDENCE:
            raise InvalidRequest(f"evidence: a proposal cites at most {MOST_EVIDENCE} documents.")
        proposal.evidence = await evidence.cited(gateway.db, actor, request.evidence) if request.evidence else ()
    except InvalidRequest as error:
        await _record_malformed(gateway, actor, error, b"")
    catalog = gateway.control.current.catalog
    steps = [(catalog.action_named(name), params) for name, params in request.steps]
    admitted = await admit(gateway.pipeline, proposal, steps, dry=dry, retry_key=None if dry else request.retry_key)
    await recount(gateway, [admitted.proposal])
    return admitted


async def _record_malformed(gateway: Gateway, actor: Actor, error: RequestError, body: bytes) -> NoReturn:
    """Records something that is not a proposal, and raises its error."""
    controls = await gateway.controls()
    controls.reauthenticate(actor.principal)
    now = gateway.now()
    # It has an id of its own, so that what was sent can be erased as a proposal's payloads can.
    reference = new_id(now)
    payload = {"error": error.detail, "body": body[:_KEPT_OF_A_BAD_BODY].decode(errors="backslashreplace")}
    data = {"user": actor.user, "size": len(body)}
    await gateway.ledger.log(Event(EventType.PROPOSAL_MALFORMED, now, actor.principal.name, reference, data, payload))
    error.extra["reference"] = reference
    raise error


async def get(gateway: Gateway, actor: Actor, proposal_id: str, wait: float = 0) -> Proposal:
    """Returns a proposal that the caller may read.

    With `wait`, returns as soon as it is neither held nor executing; or, if it is unknown, no longer that.
    """
    proposal = await _load(gateway, proposal_id)
    if not may_read(actor, proposal) and not _may_undo(gateway, actor, proposal):
        raise NotFound(NO_SUCH_PROPOSAL)
    status = proposal.status
    statuses = [Status.UNKNOWN] if status is Status.UNKNOWN else [Status.HELD, Status.EXECUTING]
    if wait <= 0 or status not in statuses:
        return proposal
    del proposal  # it may be large, and many polls may wait
    deadline = time.monotonic() + min(wait, LONGEST_WAIT)
    with long_poll() as stopping:
        while changed := await wait_for_change(gateway.pipeline, proposal_id, status, deadline, stopping):
            status = changed.status
            if status not in statuses:
                return changed
    return await _load(gateway, proposal_id)


def _may_undo(gateway: Gateway, actor: Actor, proposal: Proposal) -> bool:
    """Whether it is a person with a role that may undo one of its written steps, and so must be able to see it."""
    written = (step.action for step in proposal.steps if step.status is Status.EXECUTED)
    return not undoable_by(gateway.control.current.catalog, actor.principal).isdisjoint(written)


async def _load(gateway: Gateway, proposal_id: str) -> Proposal:
    async with load_turn():
        proposal = await gateway.ledger.load(proposal_id)
    await recount(gateway, [proposal])
    return proposal


async def search(gateway: Gateway, actor: Actor, filters: Filters, cursor: str | None, limit: int) -> Page[Proposal]:
    """Lists the proposals that the caller may read, the newest first."""
    if actor.principal.is_agent and (filters.code or filters.status):
        found = await search_as_seen(gateway.db, actor, filters, cursor, limit)
    else:
        undoable = undoable_by(gateway.control.current.catalog, actor.principal)
        found = await search_readable(gateway.db, actor, filters, cursor, limit, undoable)
    await recount(gateway, found.items)
    return found


async def list_run(gateway: Gateway, actor: Actor, run: str, cursor: str | None, limit: int) -> Page[Proposal]:
    """Lists the proposals that agents made under one run's name, the oldest first."""
    found = await in_run(gateway.db, actor, run, cursor, limit)
    await recount(gateway, found.items)
    return found


async def cancel(gateway: Gateway, actor: Actor, proposal_id: str, comment: str | None = None) -> Proposal:
    principal = actor.principal
    for _ in range(MOST_ATTEMPTS):
        proposal = await get(gateway, actor, proposal_id)
        if not is_own(actor, proposal) and not principal.has("operator"):
            raise Forbidden("Only its own agent or an operator may cancel a proposal. A reviewer can decline it.")
        if proposal.status is Status.CANCELLED:
            return proposal
        if proposal.status is not Status.HELD:
            status = as_seen_by(principal, proposal).status
            raise Conflict(f"Only a held proposal can be cancelled, and this one is {status}.")
        change = ProposalUpdate(proposal)
        proposal.comment = comment
        change.move(
            Status.CANCELLED, gateway.now(), by=principal.name, payload={"comment": comment} if comment else None
        )
        if (await gateway.ledger.commit(change)).conflict is None:
            return proposal
    raise too_contended()
