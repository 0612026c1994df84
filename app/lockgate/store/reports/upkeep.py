"""Works off `report_queue`: writes each changed proposal's listing, then adds the proposal to the daily sums."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from time import perf_counter
from typing import Any

from pydantic import ValidationError
from sqlalchemy import Row, text

from lockgate.core.encoding import dumps
from lockgate.core.language.text import fold
from lockgate.core.language.types import Json
from lockgate.core.lifecycle import Status
from lockgate.store.audit.events import Event
from lockgate.store.db.database import Database
from lockgate.store.ledger.proposal import Proposal, parse
from lockgate.store.ledger.sized_pages import PAGE_BYTES
from lockgate.store.ledger.words import amounts_of, words_of

_BATCH = 500
_FRESH_BYTES = 4 * 2**20
_SLICE = 0.001  # seconds

# Each sub-query is one look-up, so the work follows the queue's length and not the table's.
_OUT_OF_DATE = text(f"""
    SELECT id, version, detail, wanted FROM (
        SELECT *, count(*) OVER () AS wanted,
               sum(octet_length(detail)) OVER (ORDER BY id DESC) - octet_length(detail) AS ahead FROM (
            SELECT id, version, detail FROM (SELECT proposal FROM report_queue ORDER BY proposal DESC) AS queue,
            LATERAL (SELECT id, version, detail FROM proposals WHERE id = queue.proposal OFFSET 0) AS stored
            WHERE version IS DISTINCT FROM (SELECT version FROM listings WHERE proposal = id) LIMIT {_BATCH + 1}
        ) AS found
    ) AS sized WHERE ahead < {PAGE_BYTES} ORDER BY id DESC LIMIT {_BATCH}
""")
# A proposal that has changed since it was read, as by an erasure, is left for the next round. So is one that is
# being erased or archived, or its words would outlive it.
_STORE = text("""
    INSERT INTO listings
    SELECT proposal, version, amount, array_to_tsvector(words), asks, named
    FROM jsonb_to_recordset(CAST(:rows AS jsonb))
        AS new(proposal uuid, version integer, amount numeric, words text[], asks text[], named text[])
    WHERE version = (SELECT version FROM proposals WHERE id = new.proposal FOR KEY SHARE SKIP LOCKED)
    ORDER BY proposal
    ON CONFLICT (proposal) DO UPDATE
    SET version = excluded.version, amount = excluded.amount, words = excluded.words, asks = excluded.asks,
        named = excluded.named
    WHERE listings.version < excluded.version
""")
# It commits in the same trip, so that a replica which stalls holds no lock that a commit could wait for.
_SUM = f"SELECT sum_queued_proposals({_BATCH * 2}); COMMIT"


class FreshListings:
    """Keeps the listings of proposals that this replica has just ended, so that they need not be read again.

    One that is dropped, or lost with the replica, is still in the queue, and is worked out from there.
    """

    def __init__(self, db: Database) -> None:
        self._db = db
        self._forget()

    def note_commit(self, proposal: Proposal | None, events: list[Event]) -> None:
        """An observer for the ledger."""
        if self._stamp != self._db.stamp:
            self._forget()
        if proposal and proposal.ended_at and len(proposal.steps) == 1 and self._size < _FRESH_BYTES:
            row = dumps({"proposal": proposal.id, "version": proposal.version, **_listing(proposal)})
            self._rows[proposal.id] = row
            self._size += len(row)

    async def store(self) -> None:
        rows = list(self._rows.values())
        stamp = self._stamp
        self._forget()
        for start in range(0, len(rows), _BATCH):
            await _store(self._db, (b"[%b]" % b",".join(rows[start : start + _BATCH])).decode(), stamp)

    def _forget(self) -> None:
        self._rows: dict[str, bytes] = {}
        self._size = 0
        self._stamp = self._db.stamp


async def update_reports(db: Database, fresh: FreshListings | None = None) -> None:
    """Works off the queue, until a round finds less than a batch. It rests as long as it works."""
    while True:
        began = perf_counter()
        if fresh:
            await fresh.store()
        all_listed = await update_listings(db)
        async with db.transaction() as connection:
            summed = (await connection.exec_driver_sql(_SUM, execution_options={"no_parameters": True})).scalar_one()
        if all_listed and summed < _BATCH:
            return
        await asyncio.sleep(perf_counter() - began)


async def update_listings(db: Database) -> bool:
    """Writes a batch of the listings that are out of date, the newest first. Returns False if more can be now."""
    async with db.transaction() as connection:
        stamp = db.stamp
        stale = (await connection.execute(_OUT_OF_DATE)).all()
    if not stale:
        return True
    stored = await _store(db, await _listings(stale), stamp)
    return stored == 0 or len(stale) == stale[0].wanted


async def _store(db: Database, rows: str, stamp: str | None) -> int:
    """Stores listings that were worked out under this stamp. After a restore, a version may have other contents."""
    async with db.transaction() as connection:
        if stamp != db.stamp:
            return 0
        return (await connection.execute(_STORE, {"rows": rows})).rowcount


async def _listings(stale: Sequence[Row[Any]]) -> str:
    """Works the rows out in slices. Beside a thread, the event loop would wait for the interpreter's lock."""
    listings = []
    slice_ends = perf_counter() + _SLICE
    for row in stale:
        listings.append({"proposal": row.id, "version": row.version, **_stored_listing(row.detail)})
        if perf_counter() > slice_ends:
            await asyncio.sleep(_SLICE)
            slice_ends = perf_counter() + _SLICE
    return dumps(listings).decode()


def _stored_listing(detail: str) -> dict[str, Json]:
    try:
        return _listing(parse(detail))
    except ValidationError:
        return {"amount": 0, "words": []}  # one damaged row must not stop the sums


def _listing(proposal: Proposal) -> dict[str, Json]:
    amounts = amounts_of(proposal)
    listing: dict[str, Json] = {"amount": max(amounts, default=0), "words": words_of(proposal, amounts)}
    if proposal.status is Status.HELD and (review := proposal.review):
        named = [proposal.agent, proposal.user, *(vote.by for vote in review.votes)]
        named += [name for need in review.needs for name in need.exclude]
        listing["asks"] = sorted({need.role for need in review.open_needs()})
        listing["named"] = sorted({fold(name) for name in named if name})
    return listing
