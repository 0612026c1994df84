"""Applies what is learned about a call to its proposal, and logs it. Nothing here waits or talks to anything."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime
from typing import assert_never

from lockgate.core.encoding import plain
from lockgate.core.language.types import Json
from lockgate.core.lifecycle import LIVE, Status
from lockgate.pipeline.dispatch import timing
from lockgate.store.audit.event_types import EventType
from lockgate.store.ledger.call import Call
from lockgate.store.ledger.proposal import Failure, Proposal, Step
from lockgate.store.ledger.update import ProposalUpdate
from lockgate.systems.outcomes import (
    Absent,
    FindFailed,
    FindMatch,
    FindResult,
    InDoubt,
    NotSent,
    Outcome,
    Refused,
    Written,
)
from lockgate.systems.settings import SystemSettings

FOUND_SEVERAL = "found_several"


@dataclass(slots=True)
class CallRef:
    """Points at one call of a proposal: the call `number` of the step at `position`."""

    position: int
    number: int
    step: Step

    @classmethod
    def of(cls, proposal: Proposal, position: int, number: int) -> CallRef:
        return cls(position, number, proposal.steps[position])

    @property
    def call(self) -> Call:
        return self.step.calls[self.number]

    @call.setter
    def call(self, call: Call) -> None:
        self.step.calls[self.number] = call

    @property
    def data(self) -> dict[str, Json]:
        """Names the call in an event."""
        request = self.call.request
        return {"step": self.position, "call": self.number, "system": request["system"], "key": request["key"]}


def pending(proposal: Proposal) -> CallRef | None:
    """Returns the call that is next to be written."""
    found = proposal.pending()
    return CallRef(*found, proposal.steps[found[0]]) if found else None


def authorise(update: ProposalUpdate, ref: CallRef, settings: SystemSettings, now: datetime) -> None:
    """Adds an attempt at the call, and its lease, to the update."""
    lease_ends_at = now + timing.lease(settings)
    idempotency = settings.idempotency_of(ref.call.request)
    call = ref.call.attempted(now, lease_ends_at, idempotency.place if idempotency else "")
    ref.call = call
    update.proposal.due_at = lease_ends_at
    baseline = {"baseline": call.baseline} if call.baseline else {}
    update.log(EventType.CALL_ATTEMPTED, now, ref.data | {"attempt": call.attempts} | baseline)


def log_outcome(update: ProposalUpdate, ref: CallRef, outcome: Outcome, now: datetime) -> None:
    match outcome:
        case Written(result):
            update.log(EventType.CALL_WRITTEN, now, ref.data, {"result": result} if result else None)
        case Refused(detail):
            update.log(EventType.CALL_REFUSED, now, ref.data, {"detail": detail})
        case NotSent(cause):
            update.log(EventType.CALL_NOT_SENT, now, ref.data, {"cause": cause})
        case InDoubt(cause):
            update.log(EventType.CALL_IN_DOUBT, now, ref.data, {"cause": cause})
        case other:
            assert_never(other)


def apply_outcome(update: ProposalUpdate, ref: CallRef, outcome: Outcome, now: datetime) -> None:
    """Logs what became of an attempt, and moves the call on."""
    log_outcome(update, ref, outcome, now)
    call = ref.call
    match outcome:
        case Written(result):
            mark_written(ref, result, now)
        case Refused(detail):
            ref.call = call.was_refused(detail, most_resends=len(timing.RESEND_PAUSES))
            if ref.call.refused:
                ref.step.failure = Failure("system_refused", f"The system refused it: {detail}")
        case NotSent(cause, retry_after):
            ref.call = call.was_not_sent(cause, now + timing.pause(timing.back_off(call.attempts), retry_after))
        case InDoubt(cause, mixed, retry_after):
            ref.call = call.left_in_doubt(
                cause, now + timing.pause(timing.resend_pause(call), retry_after), mixed=mixed
            )
        case other:
            assert_never(other)


def apply_find_result(update: ProposalUpdate, ref: CallRef, found: FindResult, now: datetime) -> None:
    """Logs what a look-up saw. Exactly one match means that the call was written, unless a part of it failed."""
    ref.call = replace(ref.call, unsure=found.cause if isinstance(found, FindFailed) else None)
    match found:
        case FindMatch(result, count):
            update.log(EventType.CALL_FOUND, now, ref.data | {"count": count}, {"result": result})
            if count > 1:
                update.flag(FOUND_SEVERAL, now)
            elif not ref.call.mixed:
                mark_written(ref, result, now)
        case Absent():
            update.log(EventType.CALL_ABSENT, now, ref.data)
        case FindFailed(cause):
            update.log(EventType.CALL_UNSURE, now, ref.data, {"cause": cause})
        case other:
            assert_never(other)


def mark_written(ref: CallRef, result: dict[str, Json], now: datetime) -> None:
    step = ref.step
    ref.call = ref.call.succeeded(result and plain(result))
    step.result = step.results
    step.failure = None
    if all(call.written for call in step.calls):
        step.end(Status.EXECUTED, now)


def abandon_after(proposal: Proposal, ref: CallRef, now: datetime) -> None:
    """Fails the steps that come after the call's own."""
    for step in proposal.steps[ref.position + 1 :]:
        if step.status in LIVE:
            step.end(Status.FAILED, now)
            step.failure = Failure("not_attempted", f"It was not sent, because step {ref.position} did not finish.")


def close_steps(proposal: Proposal, now: datetime) -> Status:
    """Ends every step where it stands, and returns the status that this gives the proposal."""
    if ref := pending(proposal):
        step = ref.step
        begun = any(call.written and not call.inherited for call in step.calls)
        step.end(Status.PARTIAL if begun else Status.FAILED, now)
        # The call that lowers a total may be one of those that were not written.
        step.shares = tuple(share.at_least_zero() for share in step.shares)
        step.failure = step.failure or Failure("not_attempted", "It was not sent, because its decision had grown old.")
        abandon_after(proposal, ref, now)
    for step in proposal.steps:
        if step.status in LIVE:  # all its calls were inherited
            step.end(Status.EXECUTED, now)
    if ref is None:
        return Status.EXECUTED
    reached = proposal.steps[: ref.position + 1]
    wrote = any(step.replayed or any(call.written for call in step.calls) for step in reached)
    return Status.PARTIAL if wrote else Status.FAILED


def may_have_been_sent(proposal: Proposal) -> bool:
    """Whether any call of this proposal's own was, or may have been, written."""
    return any(call.doubted or (call.written and not call.inherited) for step in proposal.steps for call in step.calls)
