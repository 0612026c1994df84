"""Gives waiting events their positions in the chain, signs the new head, and indexes them.

Positions start at 1 and have no gaps, and once an event has one it never changes. Each hash covers the one before it,
the position and the envelope, but not the payload itself, which may be erased. A segment's links, its seal and its
index entries are stored in one transaction, so every position is signed and can be found.

Any number of replicas may seal at once. Each works out the next segment holding no lock, and the database takes it only
if the head is still the one that it was built on. So the chain never forks. Their periodic jobs still take turns,
since the work of all but one would be lost. In a backlog, a segment is worked out while the last is being stored.
"""

from __future__ import annotations

import asyncio
import math
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from itertools import islice
from typing import Any

import structlog
from sqlalchemy import Row, text

from lockgate.core.encoding import dumps
from lockgate.store.audit.chain import START, Checkpoint, Seal, Signer, link
from lockgate.store.audit.envelopes import Envelope, read_envelope
from lockgate.store.audit.index_terms import AGENTS_OWN, BLOCK, Term, own_terms, proposal_terms, term_number
from lockgate.store.db.database import Connection, Database
from lockgate.store.db.deployment import Deployment
from lockgate.store.db.locks import AdvisoryLock

log = structlog.get_logger()

BATCH = 1000
_TURN_SECONDS = 5.0

_HEAD = text("""
    SELECT coalesce(head.position, 0) AS position, head.hash, seal.latest, seal.disorder, origin_stamp() AS origin,
           (SELECT min(event) FROM unsealed) AS oldest, (SELECT max(event) FROM unsealed) AS newest
    FROM (SELECT) AS always
    LEFT JOIN chain_head AS head ON true
    LEFT JOIN (SELECT latest, disorder FROM seals ORDER BY position DESC LIMIT 1) AS seal ON true
""")
_WAITING = text("SELECT * FROM waiting_events(:most, CAST(:taken AS bigint[]))")
# After a restore or a failover the head may be the same, though the segment's events are lost.
_EXTEND = text("""
    SELECT extend_chain(CAST(:seal AS jsonb), CAST(:ids AS bigint[]), CAST(:times AS timestamptz[]), :hashes,
                        CAST(:postings AS jsonb))
    WHERE origin_stamp() = :origin
""")
_LAST_SEAL = text("SELECT first, position, hash, at, signature FROM seals ORDER BY position DESC LIMIT 1")

_Positions = dict[str | None, list[int]]  # by proposal


@dataclass(frozen=True, slots=True)
class _Head:
    position: int
    hash: bytes
    latest: datetime
    disorder: timedelta
    origin: str  # the stamp of the database in which it was read


@dataclass(frozen=True, slots=True)
class _Segment:
    """Events that are worked out, and not yet stored."""

    arguments: dict[str, object]  # of `extend_chain`
    head: _Head  # once it is stored
    last_event: int
    positions: _Positions


class Sealer:
    def __init__(self, db: Database, deployment: Deployment) -> None:
        self._db = db
        self._deployment = deployment
        self._signer = Signer(deployment)
        self._number = lru_cache(4096)(partial(term_number, deployment))
        self._reached = 0

    async def run_in_turn(self) -> None:
        """Seals what waits, unless another replica is doing so."""
        while True:
            deadline = time.monotonic() + _TURN_SECONDS
            # The lock has a connection that only idles, so Postgres ends it if this replica freezes.
            async with self._db.holding_if_free(AdvisoryLock.SEALING_TURN) as ours:
                if ours:
                    await self._seal(deadline)
            if time.monotonic() < deadline:
                return

    async def run_once(self) -> int:
        """Seals every event that had committed before the call, and returns the head's position."""
        return await self._seal(math.inf)

    async def _seal(self, deadline: float) -> int:
        """Seals up to the event that is now the newest, or until the deadline, and returns the head's position."""
        goal: int | None = None
        while True:
            # Most often one segment is all there is, and this is the only transaction.
            async with self._db.transaction() as connection:
                stored = await self._read_head(connection)
                goal = stored.newest if goal is None else goal
                if goal is None or stored.oldest is None or stored.oldest > goal or time.monotonic() > deadline:
                    return int(stored.position)
                # Read after the head: if another replica seals in between, this segment is refused.
                waiting = await _read_waiting(connection, None)
                segment = self._next_segment(_head_of(stored), waiting, {}) if waiting else None
                if segment is None or not await connection.scalar(_EXTEND, segment.arguments):
                    continue
            self._reached = segment.head.position
            if segment.last_event >= goal:
                return segment.head.position
            await self._seal_backlog(segment.head, goal, deadline)

    async def _seal_backlog(self, head: _Head, goal: int, deadline: float) -> None:
        """Seals up to the event `goal`, and works out each segment while the last is stored. A refusal ends it."""
        segment = await self._prepare(head, None)
        while segment and segment.last_event < goal and time.monotonic() <= deadline:
            extended, following = await asyncio.gather(self._store(segment), self._prepare(segment.head, segment))
            segment = following if extended else None
        if segment:
            await self._store(segment)

    async def check_head(self) -> None:
        """Logs an error if the chain has grown shorter. Sealing does so too, but only runs while events wait."""
        async with self._db.transaction() as connection:
            await self._read_head(connection)

    async def checkpoint(self) -> Checkpoint:
        await self.run_once()
        async with self._db.transaction() as connection:
            last = (await connection.execute(_LAST_SEAL)).first()
        seal = Seal(*last) if last else self._signer.seal(1, 0, START, self._db.clock.now())
        return Checkpoint(self._signer.verifying_key, seal)

    async def _read_head(self, connection: Connection) -> Row[Any]:
        reached = self._reached
        head = (await connection.execute(_HEAD)).one()
        if head.position < reached:
            log.error("audit_log_shortened", was=reached, now=head.position)
        self._reached = head.position
        return head

    async def _store(self, segment: _Segment) -> bool:
        async with self._db.transaction() as connection:
            extended = await connection.scalar(_EXTEND, segment.arguments)
        if extended:
            self._reached = segment.head.position
        return bool(extended)

    async def _prepare(self, head: _Head, unstored: _Segment | None) -> _Segment | None:
        """Returns the segment that follows `head`, or None if nothing waits but the events of `unstored`."""
        async with self._db.transaction() as connection:
            waiting = await _read_waiting(connection, unstored)
        return self._next_segment(head, waiting, unstored.positions if unstored else {}) if waiting else None

    def _next_segment(self, head: _Head, waiting: Sequence[Row[Any]], unstored: _Positions) -> _Segment:
        now = self._db.clock.now()
        previous = head.hash
        latest = head.latest
        disorder = head.disorder
        ids = []
        hashes = []
        times = []
        index = _Index()
        for position, row in enumerate(waiting, head.position + 1):
            event, stored, earlier = islice(row, 3)
            previous = link(previous, position, stored)
            at = latest
            if envelope := read_envelope(stored):
                at = envelope.at
                if earlier is not None:
                    earlier += unstored.get(envelope.proposal, ())
                index.add(position, envelope, row, earlier)
            if at > latest:
                latest = at
            elif latest - at > disorder:
                disorder = latest - at
            ids.append(event)
            hashes.append(previous)
            times.append(at)
        seal = self._signer.seal(head.position + 1, head.position + len(waiting), previous, now)
        columns = {
            **seal.statement(self._deployment.id),
            "hash": "\\x" + seal.hash.hex(),
            "signature": "\\x" + seal.signature.hex(),
            "latest": latest,
            "disorder": f"{disorder.total_seconds():f} seconds",
        }
        arguments: dict[str, object] = {
            "seal": dumps(columns).decode(),
            # As text: the driver takes longer to write a list than everything above takes.
            "ids": "{" + dumps(ids).decode()[1:-1] + "}",
            "times": "{" + dumps(times).decode()[1:-1] + "}",
            "hashes": b"".join(hashes),
            "postings": dumps(index.postings(self._number)).decode(),
            "origin": head.origin,
        }
        new_head = _Head(seal.position, previous, latest, disorder, head.origin)
        return _Segment(arguments, new_head, ids[-1], index.by_proposal())


def _head_of(stored: Row[Any]) -> _Head:
    latest = stored.latest or datetime.fromtimestamp(0, UTC)
    return _Head(stored.position, stored.hash or START, latest, stored.disorder or timedelta(), stored.origin)


async def _read_waiting(connection: Connection, unstored: _Segment | None) -> Sequence[Row[Any]]:
    asked = {"most": BATCH, "taken": unstored.arguments["ids"] if unstored else "{}"}
    return (await connection.execute(_WAITING, asked)).all()


class _Index:
    """The postings of one segment. Events that must have the same terms are gathered first, since most do."""

    def __init__(self) -> None:
        self._kinds: dict[object, tuple[list[Term], list[int]]] = {}
        self._proposals: dict[str | None, tuple[Row[Any], list[int]]] = {}

    def add(self, position: int, envelope: Envelope, proposal: Row[Any], earlier: list[int] | None) -> None:
        kind = position if envelope.type in AGENTS_OWN else (envelope.type, envelope.actor)
        if kind not in self._kinds:
            self._kinds[kind] = own_terms(envelope), []
        if envelope.proposal not in self._proposals:
            self._proposals[envelope.proposal] = proposal, []
        self._kinds[kind][1].append(position)
        self._proposals[envelope.proposal][1].extend((position, *(earlier or ())))

    def by_proposal(self) -> _Positions:
        return {proposal: positions for proposal, (_, positions) in self._proposals.items()}

    def postings(self, number: Callable[[Term], int]) -> list[dict[str, object]]:
        alike: dict[bytes, tuple[list[Term], list[int]]] = {}
        for proposal, positions in self._proposals.values():
            columns = dumps(proposal[3:])
            if columns not in alike:
                alike[columns] = proposal_terms(proposal), []
            alike[columns][1].extend(positions)
        posted: defaultdict[Term, set[int]] = defaultdict(set)
        for terms, positions in (*self._kinds.values(), *alike.values()):
            for term in terms:
                posted[term].update(positions)
        rows: list[dict[str, object]] = []
        for term, found in posted.items():
            rest = sorted(found)
            while rest:
                block = rest[0] // BLOCK
                end = bisect_left(rest, (block + 1) * BLOCK)
                rows.append({"term": number(term), "block": block, "offsets": [n % BLOCK for n in rest[:end]]})
                del rest[:end]
        return rows
