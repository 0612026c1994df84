"""Records a restore in one transaction: its halt, the doubt on all that was unfinished, and the new marks."""

from __future__ import annotations

import structlog
from sqlalchemy import delete, insert, text

from lockgate.core.errors import ServiceUnavailable
from lockgate.store.audit.event_types import EventType
from lockgate.store.audit.events import GATEWAY, Event, append
from lockgate.store.db.database import Connection, Database
from lockgate.store.db.deployment import bump_epoch, lock_controls
from lockgate.store.db.ids import new_id
from lockgate.store.db.tables import access_changes, restores
from lockgate.store.identity import halts, sessions
from lockgate.store.identity.halts import Halt
from lockgate.store.identity.restores import Restore, all_restores
from lockgate.store.restore.marks import EXPLANATIONS, Cause, DatabaseState, copied_by, parse_state
from lockgate.store.restore.unfinished import doubt_all_unfinished
from lockgate.store.restore.witness import Witness

log = structlog.get_logger()

_CONSEQUENCE = (
    "It may lack the last writes, revocations and cancellations, so nothing is sent. "
    "Whoever was disabled since the copy was made is no longer disabled. "
    'Follow "After a restore or a failover" in the manual\'s Operations page before you lift this halt.'
)
_NOW = text("SELECT clock_timestamp()")
_STATE = text("SELECT origin_state(CAST(:seen AS jsonb))")
_RECORD_MARKS = text("""
    INSERT INTO origin (marks, written_by) VALUES (current_marks(), CAST(pg_current_xact_id() AS xid))
    ON CONFLICT (only_row) DO UPDATE SET marks = excluded.marks, written_by = excluded.written_by
""")


async def read_state(connection: Connection, witness: Witness) -> DatabaseState:
    return parse_state(await connection.scalar(_STATE, {"seen": witness.question}))


def needs_settling(state: DatabaseState, witness: Witness) -> bool:
    return state.writable and (state.marks != state.recorded or witness.loss(state) is not None)


async def settle(db: Database, witness: Witness, *, vouched_for_by: str | None = None) -> None:
    """Takes the database as the original from now on, and halts first unless it is known to have lost nothing."""
    async with db.transaction() as connection:
        if not needs_settling(await read_state(connection, witness), witness):
            return
        await lock_controls(connection)
        state = await read_state(connection, witness)
        if not needs_settling(state, witness):  # another replica came first
            return
        if state.loading:
            raise ServiceUnavailable("A dump is being loaded into the database, or was loaded only in part.")
        if (cause := witness.loss(state)) and not vouched_for_by:
            await _record_restore(connection, cause, GATEWAY)
        elif change := copied_by(state):
            now, by = await connection.scalar(_NOW), vouched_for_by or GATEWAY
            await append(connection, Event(EventType.RESTORE_RULED_OUT, now, by, data={"cause": change}))
        await connection.execute(_RECORD_MARKS)


async def seems_loaded_from_a_dump(connection: Connection) -> bool:
    """Whether a database with no marks yet, which is taken as the original, seems to have been loaded from a dump."""
    return bool(await connection.scalar(text("SELECT unused_since_a_dump() WHERE NOT EXISTS (SELECT FROM origin)")))


async def restore_halts(connection: Connection) -> list[Halt]:
    """Returns the halts in force that restores have brought."""
    ids = {restore.halt for restore in await all_restores(connection)}
    return [halt for halt in await halts.in_force(connection) if halt.id in ids]


async def declare_restore(db: Database, reason: str, by: str) -> Halt:
    """Records a restore that the gateway cannot detect, and returns its halt.

    If a restore was detected and its halt is in force, returns that halt.
    """
    async with db.transaction() as connection:
        await lock_controls(connection)
        if noticed := await restore_halts(connection):
            return noticed[-1]
        halt = await _record_restore(connection, Cause.DECLARED, by, reason)
        await connection.execute(_RECORD_MARKS)
    return halt


async def _record_restore(connection: Connection, cause: Cause, by: str, remark: str = "") -> Halt:
    await bump_epoch(connection)
    now = await connection.scalar(_NOW)
    number = len(await all_restores(connection)) + 1
    reason = " ".join(filter(None, [remark, EXPLANATIONS[cause], _CONSEQUENCE]))
    halt = Halt(new_id(now), reason, None, None, None, by, now)
    await halts.add(connection, halt)
    await connection.execute(insert(restores).values(number=number, halt=halt.id, cause=cause))
    # Their owners may have left or lost a group since, and an administrator may have withdrawn what they asked for.
    await sessions.end_sign_ons(connection)
    await connection.execute(delete(access_changes))
    unfinished = await doubt_all_unfinished(connection, Restore(number, halt.id, None), now)
    data = {"halt": halt.id, "cause": cause, "unfinished": unfinished}
    await append(connection, Event(EventType.RESTORE_NOTICED, now, by, data=data))
    log.warning("restore_noticed", **data)
    return halt
