"""Decides a proposal, sends what was accepted, and waits a while for the outcome."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lockgate.core.case import Case
from lockgate.core.decision.case_codec import proposed_steps
from lockgate.core.decision.decide import Decision
from lockgate.core.decision.undo import undo_of
from lockgate.core.errors import NotFound, RateLimited, ServiceUnavailable
from lockgate.core.language.types import Json
from lockgate.core.lifecycle import Status
from lockgate.pipeline.admission.decide import AdmissionResult, Attempt, DecisionLoop
from lockgate.pipeline.admission.first_decision import FirstDecision
from lockgate.pipeline.admission.superseded import superseded_effects
from lockgate.pipeline.admission.transitions import post_review_transition
from lockgate.pipeline.context import PipelineContext
from lockgate.pipeline.dispatch import delivery
from lockgate.runtime import trace
from lockgate.runtime.backoff import growing_pauses
from lockgate.runtime.open_request import is_giving_way, load_turn
from lockgate.store.ledger.proposal import Proposal, Step, parse
from lockgate.store.ledger.update import ProposalUpdate

_POLL_TICK = 0.02  # seconds. Polls are made on whole ticks, so that many share one statement.
_LONGEST_POLL = 0.25
_RARER_WHILE_GIVING_WAY = 4


class SecondDecision(DecisionLoop):
    """Decides a held proposal that has its votes, on fresh facts and under the pack that is active now."""

    def _transition(self, attempt: Attempt, case: Case, decision: Decision) -> ProposalUpdate:
        deployment = self._context.deployment
        now = self._context.ledger.clock.now()
        return post_review_transition(self._proposal, attempt.controls, case, decision, attempt.keys, deployment, now)


async def admit(
    context: PipelineContext,
    proposal: Proposal,
    proposed: list[tuple[str, Json]],
    *,
    dry: bool = False,
    retry_key: str | None = None,
) -> AdmissionResult:
    """Takes a new proposal through the write path."""
    loop = FirstDecision(context, proposal, proposed, dry=dry, retry_key=retry_key)
    result = await _decide_and_send(context, loop, wait=not dry)
    if not result.replayed_steps:
        return result
    superseded = await superseded_effects(context, result.replayed_steps)
    return replace(result, superseded=superseded, undone_by=await undos_of(context, result.replayed_steps))


async def undos_of(context: PipelineContext, steps: Iterable[tuple[Proposal, Step]]) -> tuple[str, ...]:
    """Returns the undos, live or written, of these steps. It asks the ledger only if an action can be undone."""
    catalog = context.control.current.catalog
    asked: dict[str, dict[int, str]] = {}
    found = []
    for proposal, step in steps:
        if step.status is not Status.EXECUTED or undo_of(catalog, step.action) is None:
            continue
        if proposal.id not in asked:
            asked[proposal.id] = await context.ledger.undos(proposal.id)
        found += [undo for position, undo in asked[proposal.id].items() if proposal.steps[position] is step]
    return tuple(dict.fromkeys(found))


async def decide_again(context: PipelineContext, proposal: Proposal) -> Proposal:
    """Takes a held proposal that has its votes through the write path."""
    proposed = proposed_steps([(step.action, step.params) for step in proposal.steps])
    with trace.continuing(proposal.traceparent):
        return (await _decide_and_send(context, SecondDecision(context, proposal, proposed), wait=True)).proposal


async def wait_for_change(
    context: PipelineContext, proposal_id: str, status: Status, deadline: float, stopping: Callable[[], bool]
) -> Proposal | None:
    """Returns the proposal once it has another status. None at `deadline` on the monotonic clock, or on `stopping`."""
    pauses = growing_pauses(_POLL_TICK if status is Status.EXECUTING else _LONGEST_POLL / 4, _LONGEST_POLL)
    while not (context.background.draining or stopping()) and (now := time.monotonic()) < deadline:
        due = now + next(pauses) * (_RARER_WHILE_GIVING_WAY if is_giving_way() else 1)
        await asyncio.sleep(min(due - due % _POLL_TICK, deadline) - now)
        # What was last known of it is still true, and an error would say that nothing was sent.
        with suppress(ServiceUnavailable, RateLimited, NotFound):
            if await context.ledger.has_left(proposal_id, status):
                async with load_turn():
                    proposal = await context.ledger.load(proposal_id)
                if proposal.status is not status:
                    return proposal
    return None


async def _decide_and_send(context: PipelineContext, loop: DecisionLoop, *, wait: bool) -> AdmissionResult:
    """Decides, sends what was accepted, and with `wait` polls for the outcome until `outcome_wait` has passed.

    The work runs in a task of its own, so that a caller who goes away changes nothing.
    """
    outcome_wait = context.limits.outcome_wait.total_seconds()
    deadline = time.monotonic() + outcome_wait
    decided: asyncio.Future[AdmissionResult] = asyncio.get_running_loop().create_future()

    async def decide_and_send() -> Proposal | None:
        result = await loop.decide_and_commit()
        decided.set_result(result)
        if result.send_deadline is None:
            return result.proposal
        return await delivery.send(context, result.proposal, result.send_deadline)

    work = context.background.spawn(decide_and_send())
    await asyncio.wait([work], timeout=outcome_wait)
    if not decided.done():
        either: list[asyncio.Future[Any]] = [work, decided]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    if not decided.done():
        await work  # which raises what kept it from being decided
    result = decided.result()
    finished = work.done() and not work.cancelled() and not work.exception()
    proposal = (work.result() if finished else None) or parse(result.stored)
    if wait and proposal.status is Status.EXECUTING:
        proposal = await wait_for_change(context, proposal.id, proposal.status, deadline, lambda: False) or proposal
    return result if proposal is result.proposal else replace(result, proposal=proposal)
