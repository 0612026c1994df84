"""Keeps each author's changed files for each pack. A file that the draft removes has the content None."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import timedelta

from sqlalchemy import delete, func, insert, select

from lockgate.store.db.database import Connection, Database
from lockgate.store.db.locks import AdvisoryLock
from lockgate.store.db.tables import pack_draft_states, pack_drafts

_STATES_KEPT = 50  # of one draft
_STATES_KEPT_FOR = timedelta(days=7)


async def load(db: Database, author: str, pack: str) -> tuple[str | None, dict[str, bytes | None]]:
    """Returns the digest of the version that the draft changes, if there is a draft, and its changes."""
    async with db.transaction() as connection:
        rows = (await connection.execute(select(pack_drafts).filter_by(author=author, pack=pack))).all()
    return rows[0].base if rows else None, {row.name: row.content for row in rows}


async def load_earlier(db: Database, author: str, pack: str, digest: str) -> tuple[str | None, dict[str, bytes | None]]:
    """Loads a draft as it was when its files had this digest."""
    query = select(pack_draft_states).filter_by(author=author, pack=pack, digest=digest)
    async with db.transaction() as connection:
        rows = (await connection.execute(query)).all()
    return rows[0].base if rows else None, {row.name: row.content for row in rows}


async def packs_of(db: Database, author: str) -> set[str]:
    async with db.transaction() as connection:
        return set(await connection.scalars(select(pack_drafts.c.pack).filter_by(author=author)))


async def replace(
    db: Database,
    author: str,
    pack: str,
    base: str,
    *,
    old: Mapping[str, bytes | None],
    old_digest: str,
    new: Mapping[str, bytes | None],
) -> bool:
    """Replaces the draft's changes if they are still `old`, and tells whether they were.

    The old state is kept for a while, for the forms that were opened on it.
    """
    own = {"author": author, "pack": pack}
    async with db.transaction() as connection:
        await connection.execute(AdvisoryLock.PACK_DRAFTS.for_transaction())
        stored = (await connection.execute(select(pack_drafts).filter_by(**own))).mappings().all()
        if {row["name"]: row["content"] for row in stored} != old:
            return False
        await _forget_states(connection, own, old_digest)
        if stored:
            await connection.execute(insert(pack_draft_states), [{**row, "digest": old_digest} for row in stored])
        await connection.execute(delete(pack_drafts).filter_by(**own))
        if rows := [own | {"base": base, "name": name, "content": content} for name, content in new.items()]:
            await connection.execute(insert(pack_drafts), rows)
    return True


async def _forget_states(connection: Connection, own: dict[str, str], digest: str) -> None:
    """Deletes the state with this digest, and those that are too old or too many."""
    states = pack_draft_states.c
    newest = select(states.left_at).filter_by(**own).distinct().order_by(states.left_at.desc()).limit(_STATES_KEPT)
    spare = (states.digest == digest) | states.left_at.not_in(newest.correlate(None))
    await connection.execute(delete(pack_draft_states).filter_by(**own).where(spare))
    await connection.execute(delete(pack_draft_states).where(states.left_at < func.now() - _STATES_KEPT_FOR))
