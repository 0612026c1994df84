"""A proposal as the rows that the database's `commit_batch` takes."""

from __future__ import annotations

import random

from lockgate.core.encoding import dumps
from lockgate.core.language.types import Json
from lockgate.core.lifecycle import LIVE, WROTE, Status
from lockgate.core.pack.model import Verdict
from lockgate.store.ledger.detail import detail_of
from lockgate.store.ledger.proposal import Proposal, Step

_NOT_ITS_OWN_FAULT = ("key_conflict", "already_undone")  # so they do not count towards `review_after_rejects`


def rows(proposal: Proposal) -> dict[str, Json]:
    """Returns the rows that store a proposal. Its `version` must already be the one to store."""
    row = _proposal_row(proposal)
    found: dict[str, Json] = {"row": row, "steps": _step_rows(proposal, row["actions"])}
    buckets = [share.bucket for step in proposal.steps for share in step.shares]
    # A second decision may leave no share where the first had one.
    if (buckets or proposal.review) and proposal.status is not Status.CHECKED:
        found["buckets"] = buckets
        found["entries"] = [row for n, step in enumerate(proposal.steps) for row in _entry_rows(proposal, n, step)]
    if proposal.undoes and proposal.status is not Status.CHECKED:
        found["undos"] = [
            _undo_row(proposal, step, undone.position)
            for step, undone in zip(proposal.steps, proposal.undoes_steps, strict=True)
        ]
    return found


def _undo_row(proposal: Proposal, step: Step, position: int) -> Json:
    # A step that stopped halfway has its business key, under which it can be finished and not made again.
    stands = step.holds_key and step.status is not Status.PARTIAL
    return {"proposal": proposal.undoes, "position": position, "undo": proposal.id, "stands": stands}


def _proposal_row(proposal: Proposal) -> dict[str, Json]:
    """Returns the columns. Those that most proposals leave null are left out."""
    row: dict[str, Json] = {
        "id": proposal.id,
        "version": proposal.version,
        "stamp": random.getrandbits(62),
        "status": proposal.status,
        "verdict": proposal.verdict,
        "created_at": proposal.created_at,
        "ended_at": proposal.ended_at,
        "due_at": proposal.due_at,
        "agent": proposal.agent,
        "user": proposal.user,
        "actions": proposal.actions,
        "detail": detail_of(proposal),
    }
    if proposal.reasons:
        row["codes"] = proposal.codes
    if review := proposal.review:
        row |= {"expires_at": review.expires_at, "roles": review.roles or None}
    if proposal.flags:
        row["flags"] = proposal.flags
    if proposal.context:
        row |= {name: proposal.context.get(name) for name in ("run", "model", "prompt_version")}
    if proposal.evidence:
        row["evidence"] = [item.id for item in proposal.evidence]
    if proposal.request_key and not proposal.transient:
        row["request_key"] = proposal.request_key
    return row


def _step_rows(proposal: Proposal, actions: list[str]) -> list[Json]:
    rejected = {r.step for r in proposal.reasons if r.verdict is Verdict.REJECT and r.code not in _NOT_ITS_OWN_FAULT}
    return [
        {
            "proposal": proposal.id,
            "position": position,
            "action": actions[position],
            "status": step.status,
            "replayed": step.replayed,
            "rejected": position in rejected,
            "key": None if step.replayed else step.key,
            "fingerprint": step.fingerprint,
            "round": step.round,
            "holds": step.holds_key,
            "next_generation": step.next_generation,
            "measures": step.measures or None,
            "document": step.document,
        }
        for position, step in enumerate(proposal.steps)
    ]


def _entry_rows(proposal: Proposal, position: int, step: Step) -> list[Json]:
    pending = step.status in LIVE
    common = {"proposal": proposal.id, "position": position, "status": step.status}
    common["at"] = "infinity" if pending else step.ended_at
    found = []
    for share in step.shares:
        row = {**common, "bucket": share.bucket, "tally": share.tally}
        if share.amount is None:
            at = step.ended_at or proposal.created_at
            found.append(
                row | {"content": dumps([step.action, step.params, at, proposal.agent, proposal.user]).decode()}
            )
        elif share.at and (pending or step.status in WROTE):
            found.append(row | {"amount": share.amount, "at": share.at})
        elif pending or step.status in WROTE:
            found.append(row | {"amount": max(share.amount, 0) if pending else share.amount})
    return found
