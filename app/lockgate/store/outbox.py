"""The messages that their receivers have not yet taken."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, delete, exists, func, insert, or_, select, tuple_, update

from lockgate.store.db.database import Connection, Database
from lockgate.store.db.locks import AdvisoryLock
from lockgate.store.db.tables import outbox

_COLUMNS = outbox.c
_FAILING = _COLUMNS.cause.is_not(None)
_KEY = tuple_(_COLUMNS.receiver, _COLUMNS.position, _COLUMNS.reminder)


@dataclass(frozen=True, slots=True)
class Message:
    receiver: str
    position: int  # of its event
    reminder: bool
    body: bytes
    due_at: datetime
    attempts: int = 0  # with the one that it is leased for


@dataclass(frozen=True, slots=True)
class Failure:
    cause: str  # it never quotes the address
    pause: timedelta | None  # with none, the gateway gives up
    gone: bytes | None = None  # the HMAC of an address that is not to be tried again


@dataclass(frozen=True, slots=True)
class Backlog:
    """The messages that have failed at least once."""

    size: int
    given_up: int
    cause: str  # of the latest failure
    tried_at: datetime


async def add(connection: Connection, messages: Sequence[Message]) -> None:
    if messages:
        await connection.execute(insert(outbox), [asdict(message) for message in messages])


async def lease(
    db: Database, receiver: str, most: int, length: timedelta, early: timedelta = timedelta(0)
) -> list[Message]:
    """Takes messages that are due, to send them. With them go the new ones that are due within `early`.

    If this replica dies with them, another takes them when the lease ends.
    """
    own = _COLUMNS.receiver == receiver
    due = _COLUMNS.due_at <= func.now()
    soon = (_COLUMNS.attempts == 0) & (_COLUMNS.due_at <= func.now() + early)
    wanted = select(*_KEY.clauses).where(own, or_(due, soon)).order_by(_COLUMNS.due_at, _COLUMNS.position).limit(most)
    taking = update(outbox).where(_KEY.in_(wanted.correlate(None)))
    taking = taking.values(due_at=func.now() + length, attempts=_COLUMNS.attempts + 1)
    async with db.transaction() as connection:
        if not await connection.scalar(select(exists().where(own, due))):
            return []
        # One replica at a time, or two could each take a part of one burst.
        await connection.execute(AdvisoryLock.OUTBOX.for_transaction())
        if not await connection.scalar(select(exists().where(own, due))):
            return []
        rows = await connection.execute(taking.returning(*(_COLUMNS[name] for name in Message.__slots__)))
        return sorted((Message(*row) for row in rows), key=lambda message: message.position)


async def delivered(db: Database, messages: Sequence[Message]) -> None:
    async with db.transaction() as connection:
        await connection.execute(delete(outbox).where(_among(messages)))


async def failed(db: Database, messages: Sequence[Message], failure: Failure) -> None:
    due_at = None if failure.pause is None else func.now() + failure.pause
    change = {"cause": failure.cause, "tried_at": func.now(), "due_at": due_at, "gone": failure.gone}
    async with db.transaction() as connection:
        await connection.execute(update(outbox).where(_among(messages)).values(change))


async def postpone(db: Database, message: Message, due_at: datetime) -> None:
    """Gives back a leased message that was not tried."""
    async with db.transaction() as connection:
        await connection.execute(update(outbox).where(_among([message])).values(due_at=due_at, attempts=0, cause=None))


async def is_gone(db: Database, address: bytes) -> bool:
    async with db.transaction() as connection:
        return bool(await connection.scalar(select(exists().where(_COLUMNS.gone == address))))


async def backlog(db: Database) -> Backlog | None:
    counts = (func.count().over(), func.count().filter(_COLUMNS.due_at.is_(None)).over())
    query = select(*counts, _COLUMNS.cause, _COLUMNS.tried_at).where(_FAILING)
    async with db.transaction() as connection:
        row = (await connection.execute(query.order_by(_COLUMNS.tried_at.desc()).limit(1))).first()
    return Backlog(*row) if row else None


async def retry(db: Database) -> None:
    afresh = {"due_at": func.now(), "attempts": 0, "cause": None, "gone": None}
    async with db.transaction() as connection:
        await connection.execute(update(outbox).where(_FAILING).values(afresh))


async def discard(db: Database) -> None:
    """Deletes the messages that the gateway has given up on."""
    async with db.transaction() as connection:
        await connection.execute(delete(outbox).where(_COLUMNS.due_at.is_(None)))


def _among(messages: Sequence[Message]) -> ColumnElement[bool]:
    """Builds the condition that selects these messages, unless they have been leased again."""
    leased = [(message.receiver, message.position, message.reminder, message.attempts) for message in messages]
    return tuple_(*_KEY.clauses, _COLUMNS.attempts).in_(leased)
