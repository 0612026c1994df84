"""Stores the deployment's id, its secret, and the epoch of its controls."""

from __future__ import annotations

import hmac
import uuid
from dataclasses import dataclass, field
from functools import lru_cache

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.hmac import HMAC
from sqlalchemy import select, update
from sqlalchemy.dialects.postgresql import insert

from lockgate.core.encoding import dumps
from lockgate.core.errors import SetupError
from lockgate.store.db.database import Connection
from lockgate.store.db.locks import AdvisoryLock
from lockgate.store.db.tables import deployment


@dataclass(frozen=True, slots=True)
class Deployment:
    id: str
    secret: bytes = field(repr=False)

    def mac(self, purpose: str, *parts: object) -> bytes:
        """Returns the HMAC-SHA-256 of the parts, encoded without ambiguity. No two purposes share a value."""
        keyed = _keyed(self.secret).copy()
        keyed.update(dumps((purpose, *parts)))
        return keyed.finalize()


@lru_cache(maxsize=8)
def _keyed(secret: bytes) -> HMAC:
    """Returns an HMAC to copy, since setting the key up costs more than a short message does."""
    return HMAC(secret, SHA256())


async def create_deployment(connection: Connection, secret: str) -> None:
    """Gives a new database its identity. Does nothing to one that has it."""
    new = Deployment(str(uuid.uuid4()), secret.encode())
    row = {"id": new.id, "secret_check": new.mac("secret check", new.id)}
    await connection.execute(insert(deployment).values(row).on_conflict_do_nothing())


async def load_deployment(connection: Connection, secret: str) -> Deployment:
    row = (await connection.execute(select(deployment))).first()
    if row is None:
        raise SetupError("The database is not set up. Run `lockgate migrate` first.")
    known = Deployment(row.id, secret.encode())
    if not hmac.compare_digest(known.mac("secret check", row.id), row.secret_check):
        raise SetupError(
            "`secret` is not the one that this database was set up with. "
            "With another secret no earlier business key would be recognised, so restore the original."
        )
    return known


async def lock_controls(connection: Connection) -> None:
    """Waits for the ledger's commits in progress, and holds back the next ones until the transaction ends."""
    await connection.execute(AdvisoryLock.CONTROLS.for_transaction())


async def lock_at_epoch(connection: Connection, epoch: int) -> bool:
    """Locks the controls, and tells whether they are still those of this epoch."""
    await lock_controls(connection)
    return bool(await connection.scalar(select(deployment.c.epoch)) == epoch)


async def bump_epoch(connection: Connection) -> None:
    """Changes the epoch. Call it first in a transaction that changes principals, halts or active packs.

    It waits for the commits in progress. Once the transaction ends, no commit passes on the old controls. A trigger
    picks the new epoch, so that it is one that no earlier history of this database had.
    """
    await lock_controls(connection)
    await connection.execute(update(deployment).values(epoch=deployment.c.epoch + 1))
