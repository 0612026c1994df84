"""Commits changes to proposals, and reads the ledger.

A commit is one statement, shared with whatever other commits are waiting. It stores a proposal, its keys, claims,
entries and events together or not at all, and only if the stored version is the one that was read and the guard holds.
A statement whose reply is lost is sent again, and a stamp on each change makes the second one harmless.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from sqlalchemy import text

from lockgate.core.encoding import dumps
from lockgate.core.errors import NotFound, ServiceUnavailable
from lockgate.core.language.types import Json
from lockgate.core.lifecycle import Status
from lockgate.runtime.backoff import growing_pauses
from lockgate.store.audit.events import Event, encode
from lockgate.store.db.batch import Batcher, BatchResult
from lockgate.store.db.database import Connection, Database
from lockgate.store.db.ids import is_id, new_id
from lockgate.store.ledger.archived import archived_proposal
from lockgate.store.ledger.commit_batch import plan_batch
from lockgate.store.ledger.guard import ClaimsClash, CommitConflict, read_conflict
from lockgate.store.ledger.proposal import Proposal, parse
from lockgate.store.ledger.questions import (
    Claim,
    ClaimQuestion,
    KeyAnswer,
    KeyLink,
    KeyQuestion,
    TallyAnswer,
    TallyQuestion,
    Ticket,
)
from lockgate.store.ledger.rows import rows
from lockgate.store.ledger.update import ProposalUpdate

NO_SUCH_PROPOSAL = "There is no such proposal, or it is not yours to see."
_OUTAGE_SECONDS = 600.0
_LARGE_DETAIL = 128 * 1024  # characters

# Proposals whose time has come, events to seal, and proposals that the reports do not have yet.
Backlog: TypeAlias = Literal["due", "unsealed", "unreported"]


class CommitResult(NamedTuple):
    conflict: CommitConflict | None  # None if it committed
    stored: str  # the proposal as it was offered, for `parse`


class Ledger:
    """Reads and commits proposals. Calls that arrive together share one statement."""

    def __init__(self, db: Database) -> None:
        self.clock = db.clock
        # Each is told of every commit, at once, and must neither wait nor raise.
        self.observers: list[Callable[[Proposal | None, list[Event]], None]] = []
        self._reads = Batcher(db, "read_batch", lanes=3)
        self._commits = Batcher(db, "commit_batch", lanes=3, argument=plan_batch)
        # A group takes as long as Postgres needs for its largest change, so large ones have a connection of their own.
        self._large_commits = Batcher(db, "commit_batch", lanes=1, argument=plan_batch)

    @property
    def disk_full_at(self) -> float | None:
        """When the last small or large commit failed for lack of room, on the monotonic clock. None if neither did."""
        return max(filter(None, (self._commits.disk_full_at, self._large_commits.disk_full_at)), default=None)

    async def epoch(self) -> int:
        """Returns the number that changes with every principal, halt and active pack."""
        return (await self._reads.call({"read": "epoch"})).epoch

    async def has_backlog(self, backlog: Backlog) -> bool:
        """Whether a periodic job has anything to do. Asking costs a fraction of what a transaction of its own does."""
        return bool((await self._reads.call({"read": backlog})).answer)

    async def ticket(self, keys: Sequence[KeyQuestion] = (), request_key: str | None = None) -> Ticket:
        """Reads the database's clock, and then who has used these business keys and this request key."""
        reply = await self._reads.call({"read": "ticket", "keys": keys, "request_key": request_key})
        answers = tuple(map(KeyAnswer, keys, reply.answer["keys"]))
        return Ticket(reply.now, reply.epoch, answers, reply.answer.get("retried"))

    async def links(self, keys: Sequence[str]) -> list[KeyLink]:
        """Reads which former business keys lead to these. Call it before `ticket`, whose epoch then covers it."""
        return [KeyLink(**link) for link in (await self._reads.call({"read": "links", "keys": keys})).answer]

    async def tally(self, asked: TallyQuestion, without: str) -> tuple[TallyAnswer, list[Json]]:
        """Reads a total or a history, less the entries of the proposal `without`. Returns a history's rows too."""
        answer = (await self._reads.call({"read": "tally", "asked": asked, "id": without})).answer
        return TallyAnswer(asked, answer["mark"]), answer.get("rows", [])

    async def clash(self, asked: ClaimQuestion, proposal_id: str) -> ClaimsClash | None:
        """Returns the claims of others that are in this proposal's way, if there are any."""
        answer = (await self._reads.call({"read": "clash", "asked": asked, "id": proposal_id})).answer
        return ClaimsClash(answer["names"], answer["stuck"]) if answer else None

    async def undos(self, proposal_id: str) -> dict[int, str]:
        """Returns the undo that is live or has written for each of the proposal's steps that has one, by position."""
        return dict((await self._reads.call({"read": "undos", "id": proposal_id})).answer)

    async def load(self, proposal_id: str, *, retry_on_outage: bool = False) -> Proposal:
        """Reads a proposal, or raises `NotFound`. With `retry_on_outage`, it outlasts a restart of the database."""
        if is_id(proposal_id):
            question = {"read": "proposal", "id": proposal_id}
            if detail := (await _call(self._reads, question, retry_on_outage)).answer:
                return parse(detail)
            if steps := (await _call(self._reads, {"read": "archived", "id": proposal_id}, retry_on_outage)).answer:
                return archived_proposal(steps)
        raise NotFound(NO_SUCH_PROPOSAL)

    async def has_left(self, proposal_id: str, status: Status) -> bool:
        """Whether the proposal is stored with another status."""
        return (await self._reads.call({"read": "status", "id": proposal_id})).answer not in (status, None)

    async def commit(self, update: ProposalUpdate, *, retry_on_outage: bool = False) -> CommitResult:
        """Stores all of the update, or none. With `retry_on_outage`, it outlasts a restart of the database."""
        item = _item(update)
        is_large = len(item["row"]["detail"]) > _LARGE_DETAIL
        reply = await _call(self._large_commits if is_large else self._commits, item, retry_on_outage)
        conflict = read_conflict(reply.answer, reply.epoch)
        if conflict is None:
            update.proposal.version += 1
            self._notify(update.proposal, update.events)
        return CommitResult(conflict, item["row"]["detail"])

    async def log(self, *events: Event) -> None:
        """Logs events that change no proposal, once."""
        await self._commits.call({"once": new_id(self.clock.now()), "events": [encode(event) for event in events]})
        self._notify(None, list(events))

    async def queue(self, proposal_id: str, claims: list[Claim], since: datetime, until: datetime) -> None:
        """Holds back younger proposals that want the same claims; with no claims, stops doing so."""
        item = {"id": proposal_id, "leave_queue": True, "take": claims, "waiting_since": since, "until": until}
        await self._commits.call(item | {"events": []})

    async def close(self) -> None:
        for batcher in (self._reads, self._commits, self._large_commits):
            await batcher.close()

    def _notify(self, proposal: Proposal | None, events: list[Event]) -> None:
        for observer in self.observers:
            observer(proposal, events)


async def commit_within(connection: Connection, updates: Sequence[ProposalUpdate]) -> None:
    """Stores updates as part of a transaction that holds the controls' lock, under which none can meet a conflict."""
    request = dumps(plan_batch([_item(update) for update in updates], alone=True)).decode()
    reply = await connection.scalar(text("SELECT commit_batch(CAST(:request AS jsonb))"), {"request": request})
    if any(reply["each"]):
        raise RuntimeError("a proposal changed while the controls were locked")


def _item(update: ProposalUpdate) -> dict[str, Json]:
    """Encodes an update as one change for the database's `commit_batch`."""
    proposal = update.proposal
    proposal.version += 1
    item = {"id": proposal.id, **rows(proposal), "events": [*map(encode, update.events)]}
    proposal.version -= 1
    if update.guard:
        item["guard"] = update.guard.parts()
    if update.take:
        item["take"] = update.take
    if update.release:
        item["release"] = update.release
    if update.leave_queue:
        item["leave_queue"] = True
    return item


def _call(batcher: Batcher, item: dict[str, Json], retry_on_outage: bool) -> Awaitable[BatchResult]:
    return _call_despite_outage(batcher, item) if retry_on_outage else batcher.call(item)


async def _call_despite_outage(batcher: Batcher, item: dict[str, Json]) -> BatchResult:
    deadline = time.monotonic() + _OUTAGE_SECONDS
    pauses = growing_pauses(0.1, 1.0, factor=2)
    while True:
        try:
            return await batcher.call(item)
        except ServiceUnavailable:
            if time.monotonic() >= deadline:
                raise
        item["again"] = True
        await asyncio.sleep(next(pauses))
