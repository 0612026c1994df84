"""Checks that the database is the original: as each session opens, and then once a second.

The full check returns a stamp. Every transaction compares it, which covers what can change under an open session, and
a server that is replaced behind a pooler.
"""

from __future__ import annotations

from lockgate.core.errors import ServiceUnavailable
from lockgate.store.audit.events import Event
from lockgate.store.db.database import UNREACHABLE, Database, Session
from lockgate.store.ledger.proposal import Proposal
from lockgate.store.restore.marks import DatabaseState, parse_state
from lockgate.store.restore.recording import needs_settling, read_state, settle
from lockgate.store.restore.witness import Witness


class RestoreWatch:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._witness = Witness()

    def note_commit(self, proposal: Proposal | None, events: list[Event]) -> None:
        """Updates the witness with a committed proposal's version. The ledger calls it after each commit."""
        if proposal is not None:
            self._witness = self._witness.after_commit(proposal.id, proposal.version)

    async def check_session(self, session: Session) -> str:
        """Returns the stamp once the session may be used. If the database may lack records, it is halted by then."""
        witness = self._witness
        state = await _read_state(session, witness)
        if needs_settling(state, witness):
            await self._settle(witness)
            state = await _read_state(session, witness)
        if needs_settling(state, witness):  # the two connections have reached different servers
            raise ServiceUnavailable(UNREACHABLE)
        self._remember(state)
        return state.stamp

    async def run_once(self) -> None:
        witness = self._witness
        async with self._db.transaction() as connection:
            state = await read_state(connection, witness)
        if needs_settling(state, witness):
            await self._settle(witness)
        else:
            self._remember(state)

    async def _settle(self, witness: Witness) -> None:
        db = self._db.unchecked()
        try:
            await settle(db, witness)
        finally:
            await db.close()

    def _remember(self, state: DatabaseState) -> None:
        if state.writable:
            self._witness = self._witness.after_look(state)


async def _read_state(session: Session, witness: Witness) -> DatabaseState:
    cursor = await session.execute("SELECT origin_state(%s::jsonb)", (witness.question,))
    (row,) = await cursor.fetchall()
    return parse_state(row[0])
