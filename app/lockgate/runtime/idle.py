"""Lets work that can wait go after whatever else the event loop has to do."""

from __future__ import annotations

import asyncio
from time import perf_counter

_IDLE_ROUND = 0.0001  # seconds; a round of the event loop that is this quick had nothing else to do


async def until_idle(longest: float) -> float:
    """Returns once the event loop is idle, or after `longest` seconds, with the seconds that this took."""
    began = perf_counter()
    now = began
    while now - began < longest:
        round_began = now
        await asyncio.sleep(0)
        now = perf_counter()
        if now - round_began < _IDLE_ROUND:
            break
    return now - began
