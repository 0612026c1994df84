"""An event's stored form: an immutable envelope, and an erasable payload that the envelope commits to."""

from __future__ import annotations

import hashlib
import os
from dataclasses import field
from datetime import datetime

from sqlalchemy import text

from lockgate import __version__
from lockgate.core.encoding import canonical, dumps
from lockgate.core.language.types import Json
from lockgate.core.value_class import value_class
from lockgate.store.audit.compression import compress
from lockgate.store.audit.event_types import EventType
from lockgate.store.db.database import Connection

FORMAT = 1
GATEWAY = "lockgate"  # the actor of what nobody asked for; no principal may have this name
_APPEND = text("SELECT append_events(ARRAY[CAST(:batch AS jsonb)])")


@value_class
class Event:
    type: EventType
    at: datetime
    actor: str
    proposal: str | None = None
    data: dict[str, Json] = field(default_factory=dict)  # kept for ever: ids, codes and measures, and no float
    payload: dict[str, Json] | None = None  # anything that may be personal


def payload_hash(salt: bytes, body: bytes) -> str:
    return hashlib.sha256(salt + body).hexdigest()


def encode(event: Event) -> dict[str, str | int | None]:
    """Encodes an event as one item for the database's `append_events`."""
    row: dict[str, str | int | None] = {"proposal": event.proposal, "type": event.type}
    commitment = None
    if event.payload is not None:
        salt = os.urandom(16)
        body = dumps(event.payload)
        commitment = payload_hash(salt, body)
        row["salt"] = "\\x" + salt.hex()
        if compressed := compress(body):
            row["compressed"] = "\\x" + compressed.hex()
            row["plain_size"] = len(body)
        else:
            row["body"] = body.decode()
    envelope = {
        "format": FORMAT,
        "engine": __version__,
        "at": event.at.isoformat(timespec="microseconds"),
        "type": event.type,
        "proposal": event.proposal,
        "actor": event.actor,
        "data": event.data,
        "payload": commitment,
    }
    row["envelope"] = canonical(envelope).decode()
    return row


async def append(connection: Connection, *events: Event) -> None:
    """Logs the events in the transaction that makes them true."""
    await connection.execute(_APPEND, {"batch": dumps([encode(event) for event in events]).decode()})
