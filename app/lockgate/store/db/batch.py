"""Group commit: calls that arrive together share one statement, and each waits for its own answer."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import orjson
from psycopg import errors

from lockgate.core.encoding import dumps
from lockgate.core.errors import ServiceUnavailable
from lockgate.core.language.types import Json
from lockgate.store.db.batch_session import BatchSession
from lockgate.store.db.database import OUTAGES, Database, unavailable

MAX_GROUP = 64
MAX_QUEUED = 4096
STATEMENT_SECONDS = 20.0
# One statement at a time makes the groups large. Another lane opens only when the queue stands still this long.
_PATIENCE = 0.02
_RUN = b"CALL run_batch($1, $2, $3::jsonb, NULL)"
# Postgres is well, and has rolled the statement back.
_CONTENTION = (errors.LockNotAvailable, errors.DeadlockDetected, errors.SerializationFailure, errors.QueryCanceled)
_TRIES_UNDER_CONTENTION = 3
_BUSY = "The database is busy. Try again shortly."


class GroupTooLarge(Exception):
    """The items of a group need more together than one statement should take."""


class BatchResult(NamedTuple):
    now: datetime
    epoch: int
    answer: Json


@dataclass(slots=True)
class _Waiter:
    item: dict[str, Json]
    future: asyncio.Future[BatchResult]


class Batcher:
    """Calls a function that takes a group of items and answers `{now, epoch, each}`."""

    def __init__(
        self, db: Database, function: str, lanes: int, argument: Callable[[list[Json]], Json] = lambda items: items
    ) -> None:
        self._db = db
        self._function = function.encode()
        self.disk_full_at: float | None = None  # on the monotonic clock, if that is how the last statement ended
        self._argument = argument
        self._lanes = lanes
        self._queue: deque[_Waiter] = deque()
        self._idle: list[BatchSession] = []
        self._running: set[asyncio.Task[None]] = set()
        self._open = 0
        self._timer: asyncio.TimerHandle | None = None

    def call(self, item: dict[str, Json]) -> asyncio.Future[BatchResult]:
        if len(self._queue) >= MAX_QUEUED:
            raise ServiceUnavailable("The gateway is waiting for its database. Try again shortly.")
        loop = asyncio.get_running_loop()
        waiter = _Waiter(item, loop.create_future())
        self._queue.append(waiter)
        if not self._open:
            self._open_lane()
        elif self._timer is None:
            self._timer = loop.call_later(_PATIENCE, self._open_lane_if_stalled, waiter)
        return waiter.future

    async def close(self) -> None:
        await asyncio.gather(*self._running)
        for connection in self._idle:
            await connection.close()
        self._idle.clear()

    def _open_lane_if_stalled(self, watched: _Waiter) -> None:
        self._timer = None
        if not self._queue:
            return
        if self._queue[0] is watched and self._open < self._lanes:
            self._open_lane()
        self._timer = asyncio.get_running_loop().call_later(_PATIENCE, self._open_lane_if_stalled, self._queue[0])

    def _open_lane(self) -> None:
        self._open += 1
        task = asyncio.create_task(self._drain())
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    async def _drain(self) -> None:
        try:
            while self._queue:
                await self._serve([self._queue.popleft() for _ in range(min(len(self._queue), MAX_GROUP))])
        finally:
            self._open -= 1

    async def _serve(self, group: list[_Waiter]) -> None:
        try:
            replies = await self._run_despite_contention([waiter.item for waiter in group])
        except _CONTENTION as error:
            _fail(group, ServiceUnavailable(_BUSY), error)
        except (*OUTAGES, ServiceUnavailable) as error:
            self.disk_full_at = time.monotonic() if isinstance(error, errors.DiskFull) else None
            # Those who queued behind it would each wait as long, only to learn the same.
            group += [self._queue.popleft() for _ in range(len(self._queue))]
            _fail(group, unavailable(error), error)
        except Exception as error:
            if len(group) == 1:
                _fail(group, error, error.__cause__)
                return
            # It is too large, or one item is at fault and must not take the others with it.
            half = len(group) // 2
            await self._serve(group[:half])
            await self._serve(group[half:])
        else:
            self.disk_full_at = None
            for waiter, reply in zip(group, replies, strict=True):
                if not waiter.future.done():
                    waiter.future.set_result(reply)

    async def _run_despite_contention(self, items: list[Json]) -> list[BatchResult]:
        for _ in range(_TRIES_UNDER_CONTENTION - 1):
            try:
                return await self._run(items)
            except _CONTENTION:
                continue
        return await self._run(items)

    async def _run(self, items: list[Json]) -> list[BatchResult]:
        argument = self._argument(items)
        if self._idle:
            try:
                return await self._execute(self._idle.pop(), argument)
            except _CONTENTION:
                raise
            except OUTAGES:
                # Most often Postgres has restarted since. But the statement may have committed, so say `again`.
                for item in items:
                    item["again"] = True
                argument = self._argument(items)
        return await self._execute(BatchSession(await self._db.connect()), argument)

    async def _execute(self, connection: BatchSession, argument: Json) -> list[BatchResult]:
        stamp = self._db.stamp
        try:
            parameters = (self._function, stamp.encode() if stamp else None, dumps(argument))
            asked_at = time.monotonic()
            reply = await connection.value_of(_RUN, parameters, STATEMENT_SECONDS)
        except BaseException:
            await connection.close()
            raise
        self._idle.append(connection)
        result = orjson.loads(reply)
        now = datetime.fromisoformat(result["now"])
        self._db.clock.observe(now, asked_at)
        return [BatchResult(now, result["epoch"], answer) for answer in result["each"]]


def _fail(group: list[_Waiter], failure: Exception, cause: BaseException | None) -> None:
    failure.__cause__ = cause
    for waiter in group:
        if not waiter.future.done():
            waiter.future.set_exception(failure)
