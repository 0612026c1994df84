"""Writes a decision down as a proposal's state and as an event."""

from __future__ import annotations

from datetime import datetime

from lockgate.core import case as cases
from lockgate.core.case import Case, KeyHistory
from lockgate.core.decision.case_codec import store_case, store_decision
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.checked_documents import sort_checked
from lockgate.core.decision.decide import Decision, StepDecision, strictest
from lockgate.core.decision.key_status import KeyStatus
from lockgate.core.decision.step_context import environment
from lockgate.core.decision.titles import terms_of, title_of
from lockgate.core.language.display import mask, personal_values
from lockgate.core.language.types import Json, Type
from lockgate.core.language.values import to_json
from lockgate.core.lifecycle import LIVE, Status
from lockgate.core.pack.model import Action, Pack, Verdict
from lockgate.core.value_class import replace
from lockgate.pipeline.admission.business_keys import StepKey
from lockgate.pipeline.predictions import predictions_of
from lockgate.store.audit.event_types import EventType
from lockgate.store.db.deployment import Deployment
from lockgate.store.ledger import hashing
from lockgate.store.ledger.call import Call
from lockgate.store.ledger.proposal import Proposal, Step, TotalEntry
from lockgate.store.ledger.update import ProposalUpdate


def with_decision(
    base: Proposal,
    status: Status,
    catalog: Catalog,
    case: Case,
    decision: Decision,
    keyed: list[StepKey],
    deployment: Deployment,
) -> Proposal:
    """Returns a copy of the proposal that holds the decision. It is a copy since the commit may yet be refused.

    Its steps have `status`. The caller sets the proposal's own.
    """
    steps = []
    packs = {}
    for position, (asked, decided) in enumerate(zip(case.steps, decision.steps, strict=True)):
        step = Step(asked.action, to_json(asked.params), status, asked.action in catalog.actions)
        step.ended_at = None if status in LIVE else case.now
        steps.append(step)
        if not step.known:
            continue
        pack, action = catalog.actions[asked.action]
        packs[pack.name] = pack.digest
        if keyed:
            _add_key(step, keyed[position], decided)
        if keyed and not decided.replayed:
            _add_findings(step, pack, action, asked, decided, decision, deployment)
            _add_calls(step, keyed[position], decided)
            _add_title(step, pack, action, case, asked, decided)
    verdict = decision.verdict
    reasons = decision.reasons
    proposal = replace(base, verdict=verdict, reasons=reasons, steps=steps, packs=packs, decided_at=case.now)
    proposal.agent_reasons = decision.agent_reasons
    told = decision.agent_reasons
    if told and Decision(strictest(told), told, ()).transient:
        proposal.request_key = None  # the agent is told to send the same again, which must then be decided afresh
    return proposal


def log_decision(update: ProposalUpdate, case: Case, decision: Decision, status: Status, at: datetime) -> None:
    proposal = update.proposal
    data: dict[str, Json] = {
        "status": status,
        "verdict": decision.verdict,
        "actions": proposal.actions,
        "codes": sorted({reason.code for reason in decision.reasons}),
        "packs": proposal.packs,
    }
    optional = {
        "user": proposal.user,
        "user_verified": proposal.user_verified,
        "evidence": [item.id for item in proposal.evidence],
        "measures": [
            {"step": position, "name": measure.name, "value": measure.value, "unit": measure.unit}
            for position, step in enumerate(decision.steps)
            for measure in step.measures
        ],
        "shadow": sorted({reason.code for reason in decision.shadow}),
        "needs": [{"rule": need.rule, "role": need.role, "quorum": need.quorum} for need in decision.staff_needs],
        "holds": sorted({need.hold for need in decision.needs if need.hold}),
        "undoes": proposal.undoes,
        "digest": proposal.review and proposal.review.digest,
        "again": proposal.version > 0,
    }
    data |= {name: value for name, value in optional.items() if value}
    payload = {"case": store_case(case), "decision": store_decision(decision), "context": proposal.context}
    kind = EventType.CHECK_DECIDED if status is Status.CHECKED else EventType.PROPOSAL_DECIDED
    update.log(kind, at, data, payload, by=proposal.agent)


def _add_key(step: Step, keyed: StepKey, decided: StepDecision) -> None:
    step.key = keyed.key
    step.fingerprint = keyed.fingerprint
    step.round = keyed.round
    step.generation = keyed.generation
    step.prior = keyed.prior if step.status in LIVE and keyed.prior != KeyHistory() else None
    if decided.replayed:
        step.replayed = True
        step.status = step.status if step.status is Status.CHECKED else Status.EXECUTED
        if holder := keyed.holder:
            step.idempotency_key = holder.idempotency_key
            step.result = holder.result
            step.personal = holder.personal


def _add_findings(
    step: Step,
    pack: Pack,
    action: Action,
    asked: cases.Step,
    decided: StepDecision,
    decision: Decision,
    deployment: Deployment,
) -> None:
    step.checked = decided.checked
    step.measures = decided.measures
    step.shares = tuple(
        TotalEntry(hashing.bucket(deployment, e.bucket), f"{e.bucket[1]}.{e.bucket[2]}", e.amount, e.at)
        for e in decided.entries
        if e.findable
    )
    if decision.verdict not in (Verdict.ACCEPT, Verdict.REVIEW):
        return
    step.predictions = predictions_of(pack, decided)
    step.document = sort_checked(pack, action, decided.facts)
    types: dict[str, Type] = {fact.name: fact.type for fact in action.facts}
    types |= {total.name: total.type for total in action.totals}
    personal = [*personal_values(asked.params, action.params)]
    personal += [text for name, value in decided.facts.items() for text in personal_values(value, types[name])]
    step.personal = tuple(dict.fromkeys(personal))
    if decision.verdict is Verdict.REVIEW:
        step.facts = to_json(decided.facts)
        step.shown = decided.shown
        if step.personal:
            step.masked_facts = {name: mask(value, types[name]) for name, value in decided.facts.items()}


def _add_title(step: Step, pack: Pack, action: Action, case: Case, asked: cases.Step, decided: StepDecision) -> None:
    if action.title or action.search:
        env = environment(pack, case) | asked.params | decided.facts
        step.title = title_of(action, env)
        step.terms = terms_of(action, env)


def _add_calls(step: Step, keyed: StepKey, decided: StepDecision) -> None:
    if step.status not in LIVE:
        return
    step.calls = [Call(request) for request in decided.calls]
    step.idempotency_key = step.calls[0].request["key"]
    if decided.key_status is KeyStatus.RESUMED and keyed.holder:
        for number, done in enumerate(keyed.holder.calls[: len(step.calls)]):
            if done.written:
                step.calls[number] = Call(done.request, written=True, result=done.result, inherited=True)
        step.idempotency_key = keyed.holder.idempotency_key
