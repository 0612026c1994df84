"""Lists held proposals, the soonest to expire first."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, func, literal, select, tuple_

from lockgate.core.language.datetimes import EPOCH, MICROSECOND
from lockgate.core.language.text import fold
from lockgate.core.lifecycle import Status
from lockgate.store.db.database import Database
from lockgate.store.db.paging import Page, check_id_cursor, read_number_cursor
from lockgate.store.db.tables import ID, listings, proposals
from lockgate.store.ledger.proposal import Proposal, parse
from lockgate.store.ledger.search import Filters
from lockgate.store.ledger.sized_pages import PAGE_BYTES, read_batch


def held_for_roles(roles: Sequence[str]) -> list[ColumnElement[bool]]:
    """Returns the conditions of an open review that has asked for one of the roles."""
    columns = proposals.c
    return [columns.status == str(Status.HELD), columns.expires_at > func.now(), columns.roles.overlap(list(roles))]


def plainly_asks(roles: Sequence[str], names: Sequence[str]) -> ColumnElement[bool]:
    """Returns the condition that a review lacks a vote of one of the roles, and says nothing of any of the names."""
    listed = listings.alias()
    asks = listed.c.asks.overlap(list(roles)) & ~listed.c.named.overlap([fold(name) for name in names])
    current = select(asks).where(listed.c.proposal == proposals.c.id, listed.c.version == proposals.c.version)
    return func.coalesce(current.scalar_subquery(), False)


async def held_for(
    db: Database,
    roles: Sequence[str],
    filters: Filters,
    keep: Callable[[Proposal], bool],
    cursor: str | None,
    limit: int,
) -> Page[Proposal]:
    """Returns a page of those whose review names one of the roles, and that `keep` accepts."""
    columns = proposals.c
    held = [*held_for_roles(roles), *filters.conditions()]
    position = tuple_(columns.expires_at, columns.id)
    after = _read_cursor(cursor) if cursor is not None else None
    items: list[Proposal] = []
    size = 0
    last = ""
    more = True
    while more:
        later = [position > tuple_(literal(after[0]), literal(after[1], ID))] if after else []
        rows, more = await read_batch(db, held + later, ["expires_at", "id"], limit + 1)
        for row in rows:
            after = (row.expires_at, row.id)
            proposal = parse(row.detail)
            if keep(proposal):
                if len(items) == limit or size >= PAGE_BYTES:
                    return Page(items, last)
                items.append(proposal)
                size += len(row.detail)
                last = f"{(row.expires_at - EPOCH) // MICROSECOND}_{row.id}"
    return Page(items, None)


def _read_cursor(cursor: str) -> tuple[datetime, str]:
    micros, _, id = cursor.partition("_")
    check_id_cursor(id)
    return EPOCH + read_number_cursor(micros, digits=17) * MICROSECOND, id
