"""Tells whether the database would take a write, without making one."""

from __future__ import annotations

import asyncio
import time

from sqlalchemy import text

from lockgate.core.errors import ServiceUnavailable
from lockgate.store.db.database import DISK_FULL, READ_ONLY, Database, on_reserved_connection

# Anyone may ask, so one answer serves all who ask within this time.
_ANSWER_SECONDS = 0.5
# The probe may find room where a commit did not, as when temporary files have a disk of their own.
_FULL_DISK_SECONDS = 5.0
_PROBE = text("SELECT current_setting('transaction_read_only') = 'on', probe_disk()")


class WriteProbe:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._asking = asyncio.Lock()
        self._problem: str | None = None
        self._valid_until = 0.0

    async def check(self, disk_full_at: float | None) -> None:
        """Raises `ServiceUnavailable`, with the cause, if the database cannot take writes.

        `disk_full_at` is when a commit last found no room.
        """
        if disk_full_at is not None and time.monotonic() - disk_full_at < _FULL_DISK_SECONDS:
            raise ServiceUnavailable(DISK_FULL)
        async with self._asking:
            if time.monotonic() >= self._valid_until:
                self._problem = await self._find_problem()
                self._valid_until = time.monotonic() + _ANSWER_SECONDS
        if self._problem:
            raise ServiceUnavailable(self._problem)

    async def _find_problem(self) -> str | None:
        try:
            with on_reserved_connection():
                async with self._db.transaction() as connection:
                    return READ_ONLY if await connection.scalar(_PROBE) else None
        except ServiceUnavailable as error:
            return str(error)
