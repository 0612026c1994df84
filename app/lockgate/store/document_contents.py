"""What was read of each document. It is kept in the document's row, and a trigger erases it with the file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import bindparam, func, select, text, update

from lockgate.store.db.database import Database
from lockgate.store.db.ids import is_id
from lockgate.store.db.tables import evidence

LEASE = timedelta(seconds=30)

_LOAD = select(
    evidence.c.id, evidence.c.uploader, evidence.c.content.is_(None), evidence.c.digest, evidence.c.contents
).where(evidence.c.id.in_(bindparam("ids")))
_TAKE_LEASE = text("""
    UPDATE evidence AS own SET reading_until = clock_timestamp() + :lease, digest = sha256(content)
    WHERE id = CAST(:id AS uuid) AND content IS NOT NULL AND contents IS NULL
      AND (reading_until IS NULL OR reading_until < clock_timestamp())
    RETURNING content, media_type, (
        SELECT other.contents FROM evidence AS other
        WHERE other.digest = own.digest AND other.media_type = own.media_type AND other.contents IS NOT NULL
        ORDER BY other.id DESC LIMIT 1
    ) AS known
""")
_SAVE = text("""
    UPDATE evidence SET contents = :contents, reading_until = NULL WHERE id = CAST(:id AS uuid) AND contents IS NULL
""")


@dataclass(frozen=True, slots=True)
class Stored:
    uploader: str
    erased: bool
    digest: bytes | None
    contents: bytes | None  # None until it has been read


@dataclass(frozen=True, slots=True)
class File:
    content: bytes
    media_type: str


@dataclass(frozen=True, slots=True)
class Leased:
    file: File
    known: bytes | None  # what was read of another upload of the same bytes


async def load(db: Database, ids: Sequence[str]) -> dict[str, Stored]:
    async with db.transaction() as connection:
        rows = await connection.execute(_LOAD, {"ids": [id for id in ids if is_id(id)]})
        return {row[0]: Stored(*row[1:]) for row in rows}


async def load_file(db: Database, id: str) -> File | None:
    columns = evidence.c
    query = select(columns.content, columns.media_type).where(columns.id == id, columns.content.is_not(None))
    async with db.transaction() as connection:
        row = (await connection.execute(query)).first()
    return File(*row) if row else None


async def take_lease(db: Database, id: str) -> Leased | None:
    """Returns the document, if this replica is now the one to read it."""
    async with db.transaction() as connection:
        row = (await connection.execute(_TAKE_LEASE, {"id": id, "lease": LEASE})).first()
    return Leased(File(row.content, row.media_type), row.known) if row else None


async def extend_lease(db: Database, id: str, by: timedelta = LEASE) -> None:
    change = update(evidence).where(evidence.c.id == id, evidence.c.contents.is_(None))
    async with db.transaction() as connection:
        await connection.execute(change.values(reading_until=func.clock_timestamp() + by))


async def save(db: Database, id: str, contents: bytes) -> None:
    async with db.transaction() as connection:
        await connection.execute(_SAVE, {"id": id, "contents": contents})
