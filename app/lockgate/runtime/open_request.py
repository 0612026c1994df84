"""One request that is being served: what it holds of its principal's shares, and how it is ended early.

A request is ended only where it waits, by raising a refusal there. Nothing is cancelled from outside, so a change that
has begun is always finished.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext
from contextvars import Context, ContextVar, copy_context

from lockgate.core.errors import RateLimited, RequestError, ServiceUnavailable
from lockgate.runtime.fair_share import FairShare, current_holder
from lockgate.runtime.shares import MOST_UNIDENTIFIED, Shares

# The request that the running task serves. None in a command, and in work that outlives its request.
current_request: ContextVar[OpenRequest | None] = ContextVar("current_request", default=None)

MOST_EXEMPT = 100  # of one principal and method
MOST_BODIES_WAITING = 100
LONGEST_WAIT = 10.0  # seconds, for a share
_COST_OF_A_GET = 2  # in requests, while it gives way: it may begin a search or a long poll


class OpenRequest:
    def __init__(self, shares: Shares, method: str, path: str, hang_up: Callable[[], None]) -> None:
        self.holder = ""  # the principal's name, once it is known
        self.credential: str | None = None  # as it is stored
        self.reserved = False  # it uses the database connections that are kept for halts
        self.exempt = False  # it does not count in `in_flight`
        self.answering = False
        self.ended: RequestError | None = None
        self._shares = shares
        self._method = method
        self._path = path
        self._hang_up = hang_up
        self._bytes = 0
        self._transactions = 0
        self._timers: list[asyncio.Timeout] = []
        shares.open.add(self)

    @property
    def only_reads(self) -> bool:
        return self._method in ("GET", "HEAD")

    @property
    def awaits_identity(self) -> bool:
        return self.credential is None and self in self._shares.open

    def enter_unidentified(self) -> None:
        """Lets it in before its key is known. The oldest such request makes room, since a good one is soon known."""
        waiting = self._shares.unidentified
        if len(waiting) >= MOST_UNIDENTIFIED:
            oldest = next(iter(waiting))
            del waiting[oldest]
            oldest.end(ServiceUnavailable("The gateway has too many requests with no valid key. Try again shortly."))
        waiting[self] = None

    def enter(self, holder: str, credential: str, *, exempt: bool) -> None:
        """Counts it as this principal's, or raises. An `exempt` one gets in although the replica is full."""
        shares = self._shares
        self.holder = holder
        if exempt:
            if shares.exempt[holder, self._method] >= MOST_EXEMPT:
                raise self._too_many("such requests")
            shares.exempt[holder, self._method] += 1
        elif shares.requests.used >= shares.requests.capacity:
            raise ServiceUnavailable("The gateway is full. Try again shortly.")
        elif not shares.requests.try_take(holder):
            raise self._too_many("requests")
        shares.unidentified.pop(self, None)
        shares.note_request(holder)
        self.credential = credential
        self.ended = None
        self.exempt = exempt
        current_holder.set(holder)

    @property
    def must_give_way(self) -> bool:
        return not self.exempt and self._shares.must_give_way(self.holder)

    def refuse_repeated_search(self) -> None:
        """Raises if its principal's queue of searches is still full, and the last to be refused had the same path.

        Finding that out from the route costs ten times as much.
        """
        shares = self._shares
        repeated = shares.refused_searches.get(self.holder) == self._path and self.only_reads
        if repeated and shares.database.waiting(self.holder) >= shares.most_searches_waiting:
            raise self._too_many("searches")

    async def give_way(self, seconds_apart: float) -> None:
        """Lets other principals' requests go first. Raises if that takes too long."""
        async with self.waiting(_in(LONGEST_WAIT), self._too_many("requests")):
            await self._shares.give_way(self.holder, seconds_apart * (_COST_OF_A_GET if self.only_reads else 1))

    def end(self, refusal: RequestError) -> None:
        """Makes its present and later waits raise the refusal. A reply that has begun is cut off."""
        self.ended = self.ended or refusal
        for timer in self._timers:
            if not timer.expired():
                timer.reschedule(0)
        if self.answering:
            self._hang_up()

    def close(self) -> None:
        """Gives back all that it holds."""
        shares = self._shares
        if self not in shares.open:
            return
        shares.open.remove(self)
        if self._bytes:
            shares.bytes.give_back(self.holder, self._bytes)
        if self.credential is None:
            shares.unidentified.pop(self, None)
        elif self.exempt:
            shares.exempt[self.holder, self._method] -= 1
            shares.halts.discard(self)
        else:
            shares.requests.give_back(self.holder)

    @asynccontextmanager
    async def waiting(self, until: float | None, overdue: RequestError) -> AsyncIterator[None]:
        """Raises `overdue` at `until` on the loop's clock, or the refusal that ends the request before then."""
        if self.ended:
            raise self.ended
        try:
            async with asyncio.timeout_at(until) as timer:
                self._timers.append(timer)
                try:
                    yield
                finally:
                    self._timers.remove(timer)
        except TimeoutError:
            raise self.ended or overdue from None

    async def hold_for_body(self, size: int) -> None:
        """Waits until its principal may hold this many more bytes, and holds them until it closes."""
        share = self._shares.bytes
        size = min(size, share.capacity // 2)
        if not share.try_take(self.holder, size):
            refusal = self._too_many("large requests")
            if share.waiting(self.holder) >= MOST_BODIES_WAITING:
                raise refusal
            async with self.waiting(_in(LONGEST_WAIT), refusal):
                await share.take(self.holder, size)
        self._bytes += size
        pause = self._shares.pause_owed(self.holder)
        self._shares.charge_bytes(self.holder, size)
        await asyncio.sleep(pause)
        await self._shares.let_halts_pass()

    def hold_for_reply(self, size: int) -> None:
        """Holds these bytes until it closes. Raises if there is no room, unless the reply tells of a change."""
        share = self._shares.bytes
        size = min(size, share.capacity // 2)
        if self.only_reads:
            self._shares.charge_bytes(self.holder, size)
        if self.only_reads and not share.has_room(self.holder, size):
            raise self._too_many("large replies that it has not read")
        share.force(self.holder, size)
        self._bytes += size

    @asynccontextmanager
    async def database_turn(self) -> AsyncIterator[None]:
        """Holds one of its principal's connections of the pool. Its own nested transactions need no other."""
        needed = not self._transactions and self in self._shares.open
        async with self._turn(self._shares.database, self._shares.most_searches_waiting) if needed else nullcontext():
            self._transactions += 1
            began = time.monotonic()
            try:
                yield
            finally:
                self._transactions -= 1
                if needed and self.only_reads and self._shares.database.waiting(self.holder):
                    self._shares.charge_search(self.holder, time.monotonic() - began)

    def load_turn(self) -> AbstractAsyncContextManager[None]:
        return self._turn(self._shares.loads, None)

    @contextmanager
    def long_poll(self) -> Iterator[None]:
        if not self._shares.long_polls.try_take(self.holder):
            raise self._too_many("long polls")
        try:
            yield
        finally:
            self._shares.long_polls.give_back(self.holder)
        if self.ended:
            raise self.ended

    @asynccontextmanager
    async def _turn(self, share: FairShare, most_waiting: int | None) -> AsyncIterator[None]:
        holder = self.holder
        if self.ended and self.only_reads:
            raise self.ended
        if not share.try_take(holder):
            await self._wait_for_turn(share, most_waiting)
        try:
            if self.only_reads and not self.answering and (pause := self._shares.pause_owed(holder)):
                await asyncio.sleep(pause)
            await self._shares.let_halts_pass()
            yield
        finally:
            share.give_back(holder)

    async def _wait_for_turn(self, share: FairShare, most_waiting: int | None) -> None:
        refusal = self._too_many("searches")
        if not self.only_reads:
            # It may be halfway through a change, so it is neither ended nor refused for the length of the queue.
            try:
                async with asyncio.timeout(LONGEST_WAIT):
                    await share.take(self.holder)
            except TimeoutError:
                raise refusal from None
            return
        if not self.answering and most_waiting is not None and share.waiting(self.holder) >= most_waiting:
            self._shares.refused_searches[self.holder] = self._path
            raise refusal
        async with self.waiting(None if self.answering else _in(LONGEST_WAIT), refusal):
            await share.take(self.holder)

    def _too_many(self, what: str) -> RateLimited:
        who = self.holder or "A caller with no key"
        return RateLimited(f"{who} has too many {what} at once. Wait for some to end.", retry_after=1)


def apart_from_request() -> Context:
    """Returns a context for a task that the end of the current request must not touch."""
    context = copy_context()
    context.run(current_request.set, None)
    return context


def load_turn() -> AbstractAsyncContextManager[None]:
    """Bounds how many proposals, each of which may be large, one principal's requests load at once."""
    request = current_request.get()
    return request.load_turn() if request else nullcontext()


def is_giving_way() -> bool:
    """Whether the current request's principal has many open, while another that has few is being served."""
    request = current_request.get()
    return request is not None and request.must_give_way


@contextmanager
def long_poll() -> Iterator[Callable[[], bool]]:
    """Counts a long poll against its principal's share. Yields a test of whether it should stop waiting.

    It should once its client has gone or its key has been revoked, and then raises on leaving.
    """
    request = current_request.get()
    if request is None:
        yield lambda: False
        return
    with request.long_poll():
        yield lambda: request.ended is not None


def _in(seconds: float) -> float:
    return asyncio.get_running_loop().time() + seconds
