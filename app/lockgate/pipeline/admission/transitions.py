"""Turns a decision into a `ProposalUpdate`, the first time and after a review."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime

from lockgate.core.case import Case
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.decide import Decision
from lockgate.core.decision.review import OpenReview
from lockgate.core.lifecycle import FIRST_STATUS, LIVE, Status
from lockgate.core.pack.model import Verdict
from lockgate.pipeline.admission import review_state
from lockgate.pipeline.admission.business_keys import KeyLookup
from lockgate.pipeline.admission.decision_record import log_decision, with_decision
from lockgate.pipeline.dispatch.timing import next_look
from lockgate.store.audit.event_types import EventType
from lockgate.store.controls import ControlsSnapshot
from lockgate.store.db.deployment import Deployment
from lockgate.store.ledger.proposal import Proposal
from lockgate.store.ledger.update import ProposalUpdate

# In seconds, for an approved proposal that met a temporary fault.
_SOONEST_RETRY = 0.5
_LATEST_RETRY = 20.0


def initial_transition(
    base: Proposal,
    catalog: Catalog,
    case: Case,
    decision: Decision,
    keys: KeyLookup,
    deployment: Deployment,
    now: datetime,
    *,
    dry: bool,
) -> ProposalUpdate:
    """Returns the update that stores a new proposal, in the status that its verdict gives it."""
    status = Status.CHECKED if dry else FIRST_STATUS[decision.verdict]
    if status is Status.EXECUTING and all(step.replayed for step in decision.steps):
        status = Status.EXECUTED
    proposal = with_decision(base, status, catalog, case, decision, keys.keyed, deployment)
    proposal.status = status
    proposal.ended_at = None if status in LIVE else now
    update = ProposalUpdate(proposal)
    if status is Status.HELD:
        review_state.open_review(update, decision, review_state.reviewed_content(proposal, decision), now)
    log_decision(update, case, decision, status, now)
    if proposal.review:
        review_state.escalate(update, proposal.review, now)
    return update


def post_review_transition(
    base: Proposal,
    controls: ControlsSnapshot,
    case: Case,
    decision: Decision,
    keys: KeyLookup,
    deployment: Deployment,
    now: datetime,
) -> ProposalUpdate:
    """Returns the update for a second decision, which sends the proposal only if the votes still cover it.

    Otherwise the proposal ends or stays held: for more votes, for a new review, or until a temporary fault is over.
    """
    if base.review is None:
        raise ValueError("only a proposal in review is decided again")
    review = replace(base.review, votes=review_state.valid_votes(base, base.review, controls))
    review.confirmed = review_state.valid_confirmation(review, controls)
    if not review.is_ready(now):
        update = ProposalUpdate(replace(base, review=review))
        if review.open_needs():
            update.log(EventType.REVIEW_VOTES_DROPPED, now, {"left": [vote.by for vote in review.votes]})
        if base.review.confirmed and not review.confirmed:
            update.log(EventType.REVIEW_CONFIRMATION_DROPPED, now)
        review_state.schedule(update, review, now)
        return update
    if decision.transient:
        return _delayed(replace(base, review=review), review, decision, now)
    review.delayed_by = []
    passes = decision.verdict in (Verdict.ACCEPT, Verdict.REVIEW)
    status = Status.HELD if passes else FIRST_STATUS[decision.verdict]
    keyed = [] if keys.rekeyed else keys.keyed
    proposal = with_decision(replace(base, review=review), status, controls.catalog, case, decision, keyed, deployment)
    update = ProposalUpdate(proposal)
    if not passes:
        for step, before in zip(proposal.steps, base.steps, strict=True):
            step.key = before.key
            step.round = before.round
    elif review_state.still_approved(review, new := review_state.reviewed_content(proposal, decision), decision):
        status = Status.EXECUTING
    else:
        review_state.open_review(update, decision, new, now, [step.facts for step in base.steps])
        if decision.verdict is Verdict.ACCEPT:
            proposal.verdict = base.verdict
            proposal.reasons = base.reasons
    log_decision(update, case, decision, status, now)
    if status is not Status.HELD:
        update.move(status, now)
    elif reopened := proposal.review:
        update.log(EventType.REVIEW_REOPENED, now, {"digest": reopened.digest}, {"differences": reopened.differences})
        review_state.escalate(update, reopened, now)
    return update


def _delayed(proposal: Proposal, review: OpenReview, decision: Decision, now: datetime) -> ProposalUpdate:
    """Returns the update that keeps an approved proposal held during a temporary fault, and schedules the next try."""
    update = ProposalUpdate(proposal)
    codes = sorted({reason.code for reason in decision.reasons if reason.verdict is Verdict.DEGRADE})
    if codes != sorted({reason.code for reason in review.delayed_by}):
        update.log(EventType.REVIEW_DELAYED, now, {"codes": codes})
    review.delayed_by = [reason for reason in decision.reasons if reason.verdict is Verdict.DEGRADE]
    answered = [vote.at for vote in review.votes] + ([review.confirmed.at] if review.confirmed else [])
    approved_at = review.not_before or max(answered)
    proposal.due_at = min(next_look(approved_at, now, _SOONEST_RETRY, _LATEST_RETRY), review.expires_at)
    return update
