"""Keeps Python's garbage collector, which stops the whole replica while it runs, rare and short."""

from __future__ import annotations

import gc

from lockgate.runtime.shares import Shares
from lockgate.server.periodic import PeriodicJob

# At Python's default of 700 the collector keeps walking requests in flight, for a twentieth of all CPU.
_THRESHOLD = 20_000
_MANY_REQUESTS = 100
_SECONDS_BETWEEN_ROUNDS = 0.1
_ROUNDS_BETWEEN_FULL = 600


def tune_collector(shares: Shares) -> PeriodicJob:
    """Sets the collector up for a process that only serves. Returns the job that runs it while many requests are open.

    Python counts objects made less objects freed. When as many requests end as begin, it would wait until all the open
    ones are new to it, and then walk them in one pause.
    """
    gc.freeze()
    gc.set_threshold(_THRESHOLD)
    rounds = 0

    async def collect() -> None:
        nonlocal rounds
        if len(shares.open) > _MANY_REQUESTS:
            rounds += 1
            gc.collect(1 if rounds % _ROUNDS_BETWEEN_FULL else 2)

    return PeriodicJob("garbage", collect, _SECONDS_BETWEEN_ROUNDS)
