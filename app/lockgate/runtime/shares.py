"""What one replica divides among principals, and the requests that are open on it."""

from __future__ import annotations

import asyncio
import random
import time
from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from lockgate.runtime.fair_share import FairShare
from lockgate.runtime.idle import until_idle

if TYPE_CHECKING:
    from lockgate.runtime.open_request import OpenRequest

MOST_UNIDENTIFIED = 256
PROMPT_REFUSALS = 100  # for one principal in one second
_LATE_REFUSALS = 100  # likewise
_LONGEST_PAUSE = 2.0  # seconds, of a late refusal
FEW_REQUESTS = 8  # that one principal has open
CONTENDED_BYTES_PER_SECOND = 32 * 2**20  # for one principal, while another is being served
_LONGEST_GIVING_WAY = 0.02  # seconds, once a request is its principal's next
_CONTENDED_FOR = 1.0  # seconds after another's request
_QUICK_SEARCH = 0.05  # seconds
_REST_PER_SEARCH = 5  # times what it took
_LOADS_AT_ONCE = 16
_HALT_PRECEDENCE = 1.0  # seconds
_HALT_POLL = 0.005


class Shares:
    def __init__(self, *, requests: int, long_polls: int, bytes_: int, connections: int, searches: int) -> None:
        self.requests = FairShare(requests, 1 / 2)
        self.long_polls = FairShare(long_polls, 1 / 2)
        self.bytes = FairShare(bytes_, 1 / 2)
        self.database = FairShare(connections, 1 / 4)
        self.loads = FairShare(_LOADS_AT_ONCE, 1 / 2)
        self.most_searches_waiting = searches
        self.open: set[OpenRequest] = set()
        self.unidentified: dict[OpenRequest, None] = {}  # the oldest first
        self.exempt: Counter[tuple[str, str]] = Counter()  # requests outside `requests`, by principal and method
        self.halts: set[OpenRequest] = set()  # those that impose one
        self.refused_searches: dict[str, str] = {}  # the path of each principal's last
        self._entrances: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.last_request: dict[str, float] = {}  # by principal, on the monotonic clock
        self._last_with_few: dict[str, float] = {}  # likewise, counting only when it had few requests open
        self._next_large: dict[str, float] = {}  # likewise
        self._next_entry: dict[str, float] = {}  # likewise
        self._last_refusal: dict[str, float] = {}  # likewise
        self._refusals: Counter[str] = Counter()
        self._refusals_second = 0

    async def let_halts_pass(self) -> None:
        """Waits while a halt is being imposed, so that it has the event loop to itself; for a second at most."""
        deadline = time.monotonic() + _HALT_PRECEDENCE
        while self.halts and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(_HALT_POLL)

    def note_request(self, holder: str) -> None:
        self.last_request[holder] = time.monotonic()
        if self.requests.held(holder) <= FEW_REQUESTS:
            self._last_with_few[holder] = self.last_request[holder]

    def must_give_way(self, holder: str) -> bool:
        """Whether the principal has many requests open, while another that has few is being served."""
        opened = self.requests.held(holder) if holder else len(self.unidentified)
        return opened > FEW_REQUESTS and _another_lately(self._last_with_few, holder, time.monotonic())

    async def give_way(self, holder: str, seconds_apart: float) -> None:
        """Waits behind the principal's earlier requests, and then until the replica has nothing else to do."""
        async with self._entrances[holder]:
            await asyncio.sleep(self._next_entry.get(holder, 0.0) - time.monotonic())
            await until_idle(_LONGEST_GIVING_WAY)
            self._next_entry[holder] = time.monotonic() + seconds_apart

    def pause_owed(self, holder: str) -> float:
        """Returns the seconds until the principal's next large body or search is due."""
        return max(self._next_large.get(holder, 0.0) - time.monotonic(), 0.0)

    def charge_bytes(self, holder: str, size: int) -> None:
        """Spaces a principal's large requests out while others are served, since each holds up the event loop."""
        self._charge(holder, size / CONTENDED_BYTES_PER_SECOND)

    def charge_search(self, holder: str, seconds: float) -> None:
        """Makes a principal rest after a slow search, while others are served."""
        if seconds > _QUICK_SEARCH:
            self._charge(holder, seconds * _REST_PER_SEARCH)

    def _charge(self, holder: str, seconds: float) -> None:
        now = time.monotonic()
        if _another_lately(self.last_request, holder, now):
            self._next_large[holder] = now + self.pause_owed(holder) + seconds

    def pause_before_refusal(self, holder: str) -> float:
        """Counts a refusal, and returns how long it waits.

        Past `PROMPT_REFUSALS` in a second, a principal's refusals queue up, until it has stopped earning them.
        """
        now = time.monotonic()
        if int(now) != self._refusals_second:
            self._refusals_second = int(now)
            self._refusals.clear()
        self._refusals[holder] += 1
        queued = self._last_refusal.get(holder, now) - now
        if self._refusals[holder] <= PROMPT_REFUSALS and queued <= 0:
            return 0.0
        pause = max(queued, 0.0) + 1 / _LATE_REFUSALS
        if pause > _LONGEST_PAUSE:
            return random.uniform(_LONGEST_PAUSE / 2, _LONGEST_PAUSE)
        self._last_refusal[holder] = now + pause
        return pause


def _another_lately(times: dict[str, float], holder: str, now: float) -> bool:
    return any(other != holder and now - at < _CONTENDED_FOR for other, at in times.items())
