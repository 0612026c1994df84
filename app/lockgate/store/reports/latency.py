"""How long proposals take, and how many are waiting for people."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from sqlalchemy import func, select

from lockgate.core.lifecycle import Status
from lockgate.store.db.database import Database
from lockgate.store.db.tables import proposals
from lockgate.store.ledger.search import Filters


@dataclass(frozen=True, slots=True)
class Latency:
    """From a proposal's arrival to its end. The spans are None if no proposal has ended."""

    count: int
    median: timedelta | None
    p95: timedelta | None


@dataclass(frozen=True, slots=True)
class ReviewBacklog:
    held: int
    oldest: datetime | None
    next_expiry: datetime | None
    by_age: list[int]


async def backlog(db: Database, filters: Filters, bounds: Sequence[datetime] = ()) -> ReviewBacklog:
    """Counts the proposals that are held for staff, by age.

    `bounds` go back in time. `by_age` counts what was proposed after the first, between each two, and before.
    """
    made = proposals.c.created_at
    older = [func.count().filter(made <= bound) for bound in bounds]
    query = select(func.count(), func.min(made), func.min(proposals.c.expires_at), *older)
    async with db.transaction() as connection:
        for_staff = [proposals.c.status == Status.HELD.value, proposals.c.roles.is_not(None)]
        found = await connection.execute(query.where(*filters.conditions(), *for_staff))
    held, oldest, next_expiry, *before = found.one()
    return ReviewBacklog(held, oldest, next_expiry, [more - fewer for more, fewer in pairwise([held, *before, 0])])
