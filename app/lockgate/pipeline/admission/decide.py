"""Decides one proposal and commits the decision. `DecisionLoop._attempt` lists the stages in order.

No lock or connection is held while facts are read. Instead, each attempt takes a ticket before it reads, and commits
under a guard that lists all that it took for granted: the controls, the keys, the totals, and that no write to its
records ended after the ticket. On a conflict nothing is stored, and the attempt starts again. Once `lock_wait` has
passed, the next attempt reads nothing and is answered `busy`, so the loop ends.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial
from typing import assert_never

from lockgate.core.case import Caller, Case, Reason, Step
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.decide import Decision, decide
from lockgate.core.decision.validate import validate
from lockgate.core.language.types import Json
from lockgate.core.lifecycle import LIVE, Status
from lockgate.core.pack.model import Verdict
from lockgate.core.value_class import value_class
from lockgate.pipeline.admission.after_restore import LostWriteSearch
from lockgate.pipeline.admission.business_keys import KeyLookup
from lockgate.pipeline.admission.contention import ClaimWaiter
from lockgate.pipeline.admission.earlier_writes import complete_case
from lockgate.pipeline.claims import claims_of
from lockgate.pipeline.context import PipelineContext
from lockgate.pipeline.dispatch import delivery, recheck
from lockgate.pipeline.facts import FactReader
from lockgate.pipeline.rights import is_granted
from lockgate.store.controls import ControlsSnapshot
from lockgate.store.identity.credentials import read_credential
from lockgate.store.identity.principals import Principal
from lockgate.store.ledger.guard import (
    ClaimsClash,
    CommitConflict,
    ControlsChanged,
    Guard,
    KeyChanged,
    TallyChanged,
    TooLate,
    VersionChanged,
)
from lockgate.store.ledger.maintenance import TICKET_LIFE
from lockgate.store.ledger.proposal import Proposal
from lockgate.store.ledger.proposal import Step as StoredStep
from lockgate.store.ledger.questions import Claim, ClaimQuestion, Ticket, UndoneSteps
from lockgate.store.ledger.update import ProposalUpdate

USER_PAGE = "/console/confirm"  # and then a proposal's id
_REVOKED = "The key that proposed this has been revoked."
_NO_ROLE = "Whoever started this undo no longer has a role that may."


@value_class
class AdmissionResult:
    """A decided proposal, with what is needed to send it and to answer its caller."""

    proposal: Proposal
    replayed: bool = False
    send_deadline: delivery.SendDeadline = None
    stored: str = ""  # the proposal as it was committed, if sending is about to change it
    replayed_steps: tuple[tuple[Proposal, StoredStep], ...] = ()  # the earlier writes that it answers with
    superseded: tuple[str, ...] = ()  # their effects that are no longer in force
    undone_by: tuple[str, ...] = ()  # the undos of those writes


class Retry(Enum):
    """Where an attempt that met a conflict goes on."""

    FROM_TICKET = auto()
    FROM_TOTALS = auto()  # the systems' answers still stand


@dataclass(slots=True)
class Attempt:
    """What one try at a decision has found out so far."""

    controls: ControlsSnapshot
    principal: Principal | None  # None if its API key has been revoked
    steps: tuple[Step, ...]
    refusals: tuple[Reason, ...]
    keys: KeyLookup
    reader: FactReader
    lost_writes: LostWriteSearch | None  # None unless the database has been restored at some time
    other_undos: dict[int, str] = field(default_factory=dict)  # of what its steps would undo, by their position


class DecisionLoop(ABC):
    """Decides a proposal and commits the decision, starting again after each conflict.

    It has the stages that a first decision and the one after a review share.
    """

    def __init__(self, context: PipelineContext, proposal: Proposal, proposed: list[tuple[str, Json]]) -> None:
        self._context = context
        self._proposal = proposal
        self._proposed = proposed
        self._waiter = ClaimWaiter(context, proposal.id)

    async def decide_and_commit(self) -> AdmissionResult:
        try:
            result = await self._attempt()
            while isinstance(result, Retry):
                result = await self._attempt()
            return result
        finally:
            await self._waiter.leave()

    async def _attempt(self) -> AdmissionResult | Retry:
        """Takes the proposal through its stages once."""
        # 1. Check the action, the grant and the parameters, and compute the business keys.
        attempt = self._validate(self._context.control.current)
        # 2. Take a ticket, and learn who has used the keys.
        await attempt.keys.follow_links()
        ticket = await self._context.ledger.ticket(attempt.keys.questions, self._request_key(attempt))
        if ticket.epoch != attempt.controls.epoch:
            await self._context.control.at(ticket.epoch)
            return Retry.FROM_TICKET
        attempt.steps = await attempt.keys.apply_states(ticket.keys)
        attempt.other_undos = await self._other_undos()
        # 3. Answer a retry with the proposal that it repeats.
        if earlier := await self._earlier_answer(attempt, ticket):
            return earlier
        # 4. Stop at a halt, or at a system that is overloaded.
        case = self._case_without_facts(attempt, ticket)
        while True:
            # 5. Read the facts, totals and histories. After a restore, also look for the write itself.
            complete = await complete_case(self._context, attempt.controls.catalog, attempt.keys, attempt.reader, case)
            if attempt.lost_writes:
                complete = await attempt.lost_writes.complete(complete, attempt.reader)
            # 6. Decide.
            decision = await self._context.pacer.run(decide, attempt.controls.catalog, complete)
            # 7. Commit, with the first attempt to send if it is accepted; or wait for what is in the way.
            result = await self._commit(attempt, complete, decision)
            if result is not Retry.FROM_TOTALS:
                return result
            attempt.reader.forget_tallies()

    @abstractmethod
    def _transition(self, attempt: Attempt, case: Case, decision: Decision) -> ProposalUpdate:
        """Returns what the decision does to the proposal."""

    def _request_key(self, attempt: Attempt) -> str | None:
        """Returns the name under which an HTTP retry of this request is found, if it has one."""
        return None

    async def _earlier_answer(self, attempt: Attempt, ticket: Ticket) -> AdmissionResult | None:
        """Returns the answer to a proposal that needs no decision."""
        return None

    def _may_act(self, principal: Principal | None) -> bool:
        proposal = self._proposal
        if principal is None or not principal.is_agent:
            return principal is not None and proposal.undoes is not None
        return principal.may_delegate or proposal.user is None or proposal.user_verified

    def _granted(self, catalog: Catalog, principal: Principal | None, action: str) -> bool:
        if principal is None or not self._may_act(principal):
            return False
        return is_granted(catalog, principal, self._proposal, action)

    async def _other_undos(self) -> dict[int, str]:
        proposal = self._proposal
        if proposal.undoes is None:
            return {}
        found = await self._context.ledger.undos(proposal.undoes)
        undos = (found.get(step.position, proposal.id) for step in proposal.undoes_steps)
        return {index: undo for index, undo in enumerate(undos) if undo != proposal.id}

    def _validate(self, controls: ControlsSnapshot) -> Attempt:
        context = self._context
        proposal = self._proposal
        principal = controls.principal_for(read_credential(proposal.credential))
        steps, refusals = validate(
            controls.catalog,
            self._proposed,
            granted=partial(self._granted, controls.catalog, principal),
            max_items=context.limits.list_items,
            max_nesting=context.limits.nesting,
        )
        if principal is None or not principal.is_agent:
            message = _NO_ROLE if principal else _REVOKED
            refusals = tuple(replace(r, message=message) if r.code == "not_permitted" else r for r in refusals)
        keys = KeyLookup(context, controls.catalog, proposal, steps, [params for _, params in self._proposed])
        lost_writes = LostWriteSearch(context, controls, proposal, keys.keyed) if controls.restores else None
        return Attempt(controls, principal, steps, refusals, keys, FactReader(context, proposal.id), lost_writes)

    def _case_without_facts(self, attempt: Attempt, ticket: Ticket) -> Case:
        proposal = self._proposal
        self._waiter.since = self._waiter.since or ticket.at
        roles = attempt.principal.roles if attempt.principal else ()
        caller = Caller(proposal.agent, roles, proposal.user, proposal.user_verified)
        refusals = attempt.refusals or self._precheck(attempt)
        first_decided = proposal.review.first_decided if proposal.review else None
        is_undo = proposal.undoes is not None
        return Case(attempt.steps, caller, ticket.at, proposal.evidence, {}, refusals, first_decided, is_undo=is_undo)

    def _precheck(self, attempt: Attempt) -> tuple[Reason, ...]:
        """Returns the reasons that end a well-formed proposal before its facts are read, such as a halt."""
        controls = attempt.controls
        keys = attempt.keys
        found = []
        if keys.rekeyed:
            message = "The pack now computes this action's business key in another way. Propose it again."
            found.append(Reason("key_changed", Verdict.DEGRADE, message, 0))
        if keys.superseded_step is not None:
            message = "An earlier proposal under this business key has turned out to be written after all."
            found.append(Reason("key_conflict", Verdict.REJECT, message, keys.superseded_step))
        for index, undo in attempt.other_undos.items():
            message = f"This step has been undone, or is being undone, by the proposal {undo}."
            found.append(Reason("already_undone", Verdict.REJECT, message, index))
        for index, step in enumerate(attempt.steps):
            pack, action = controls.catalog.actions[step.action]
            systems = [call.system for call in action.write]
            if controls.halts and controls.halt_for(self._proposal.agent, step.action, systems):
                message = "An operator has halted writes. Try again later."
                found.append(Reason("halted", Verdict.DEGRADE, message, index))
            elif lacking := pack.systems - self._context.systems.keys():
                message = f'This replica has no settings for the system "{min(lacking)}".'
                found.append(Reason("fact_unavailable", Verdict.DEGRADE, message, index))
            elif behind := [name for name in systems if self._context.systems[name].is_overloaded()]:
                message = f'The system "{behind[0]}" cannot keep up with your proposals. Send fewer at once.'
                found.append(Reason("busy", Verdict.DEGRADE, message, index))
        if self._waiter.given_up and not found:
            found.append(Reason("busy", Verdict.DEGRADE, self._waiter.given_up, 0))
        return tuple(found)

    async def _commit(self, attempt: Attempt, case: Case, decision: Decision) -> AdmissionResult | Retry:
        update = self._transition(attempt, case, decision)
        proposal = update.proposal
        if attempt.lost_writes:
            attempt.lost_writes.record(update, self._context.ledger.clock.now())
        if proposal.review and proposal.review.involves_user and proposal.user is not None:
            proposal.review.user_url = f"{self._context.public_url}{USER_PAGE}/{proposal.id}"
        update.leave_queue = self._waiter.queued
        if not self._waiter.given_up:
            update.guard = self._guard(attempt, case, decision, proposal)
        claims = update.guard.claims.claims if update.guard and update.guard.claims else []
        send_deadline = None
        if proposal.status is Status.EXECUTING:
            update.take = claims
            if len(case.steps) > 1:
                recheck.schedule(self._context, attempt.controls.catalog, case, decision, update)
            send_deadline = delivery.begin(self._context, update)
        result = await self._context.ledger.commit(update)
        if result.conflict:
            return await self._after_conflict(attempt, result.conflict, claims)
        self._waiter.queued = False
        skipped = [keyed for keyed, step in zip(attempt.keys.keyed, proposal.steps, strict=False) if step.replayed]
        earlier = tuple((k.holder_proposal, k.holder) for k in skipped if k.holder_proposal and k.holder)
        return AdmissionResult(proposal, len(skipped) == len(proposal.steps), send_deadline, result.stored, earlier)

    def _guard(self, attempt: Attempt, case: Case, decision: Decision, proposal: Proposal) -> Guard | None:
        """Returns the commit's guard: all that the decision relied on. A dry run has none."""
        if proposal.status is Status.CHECKED:
            return None
        epoch = attempt.controls.epoch
        keys = attempt.keys.answers
        request_key = proposal.request_key if proposal.version == 0 else None
        if decision.transient:
            return Guard(epoch, request_key=request_key, keys=keys)
        claims = self._claims(attempt, case, decision, writing=proposal.status is Status.EXECUTING)
        tallies = list(attempt.reader.tallies.values()) if proposal.status in LIVE else []
        undoes = None
        if proposal.undoes and proposal.status in LIVE:
            undoes = UndoneSteps(proposal.undoes, tuple(step.position for step in proposal.undoes_steps))
        return Guard(epoch, case.now + TICKET_LIFE if claims else None, request_key, keys, claims, tallies, undoes)

    def _claims(self, attempt: Attempt, case: Case, decision: Decision, *, writing: bool) -> ClaimQuestion | None:
        claims = claims_of(self._context, attempt.controls.catalog, decision, attempt.reader, writing=writing)
        return ClaimQuestion(claims, self._waiter.since or case.now, case.now) if claims else None

    async def _after_conflict(
        self, attempt: Attempt, conflict: CommitConflict, claims: list[Claim]
    ) -> AdmissionResult | Retry:
        waiter = self._waiter
        if isinstance(conflict, VersionChanged):
            return AdmissionResult(await self._context.ledger.load(self._proposal.id))
        waiter.note_conflict()
        if waiter.given_up:
            return Retry.FROM_TICKET
        match conflict:
            case ClaimsClash():
                await waiter.for_claims(claims, conflict)
                return Retry.FROM_TICKET
            case TallyChanged():
                await waiter.for_totals([answer.asked.bucket for answer in attempt.reader.tallies.values()])
                return Retry.FROM_TICKET if waiter.given_up else Retry.FROM_TOTALS
            case ControlsChanged() | KeyChanged() | TooLate():
                return Retry.FROM_TICKET
            case other:
                assert_never(other)
