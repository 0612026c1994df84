"""Keeps a costly decision from holding up the replica's other work.

A decision is first tried at once. If it turns out to be costly, it starts again in a greenlet, which is paused
whenever other work is ready. A thread would not do: the event loop would wait for the interpreter's lock after every
system call. The decision is a pure function, so neither the second start nor a pause changes its result.
"""

from __future__ import annotations

import asyncio
import contextvars
from collections.abc import Callable
from time import perf_counter
from typing import TypeVar

from greenlet import getcurrent, greenlet

from lockgate.core.case import Case
from lockgate.core.decision.catalog import Catalog
from lockgate.core.errors import RateLimited
from lockgate.core.language.work_budget import progress_observer
from lockgate.runtime.fair_share import FairShare, current_holder
from lockgate.runtime.idle import until_idle

T = TypeVar("T")

COSTLY_STEPS = 20_000
MOST_WAITING = 100  # costly decisions of one principal
_AT_ONCE = 4  # and of one principal, one
_LONGEST_WAIT = 60.0  # seconds, as are those below
_SHORTEST_SLICE = 0.0005
_LONGEST_PAUSE = 0.005
_SLICE_PER_PAUSE = 0.25  # so a busy replica still gives costly decisions a fifth of its time


class _Costly(Exception):
    """The first try has taken more than `COSTLY_STEPS`."""


class _FirstTry:
    __slots__ = ("_steps",)

    def __init__(self) -> None:
        self._steps = 0

    def __call__(self, steps: int) -> None:
        self._steps += steps
        if self._steps > COSTLY_STEPS:
            raise _Costly


class DecisionPacer:
    """Runs a cheap decision at once, and a costly one in slices, between which the replica does other work."""

    def __init__(self) -> None:
        self.turns = FairShare(_AT_ONCE, 1 / _AT_ONCE)
        self._next_slice = asyncio.Lock()

    async def run(self, evaluate: Callable[[Catalog, Case], T], catalog: Catalog, case: Case) -> T:
        """Returns `evaluate(catalog, case)`. Raises `RateLimited` if the principal has too many costly ones."""
        token = progress_observer.set(_FirstTry())
        try:
            return evaluate(catalog, case)
        except _Costly:
            pass
        finally:
            progress_observer.reset(token)
        holder = current_holder.get()
        await self._take_turn(holder)
        try:
            return await self._in_slices(lambda: evaluate(catalog, case))
        finally:
            self.turns.give_back(holder)

    async def _take_turn(self, holder: str) -> None:
        refusal = RateLimited("Too many of your proposals that take long to decide are waiting. Send fewer at once.")
        if self.turns.waiting(holder) >= MOST_WAITING:
            raise refusal
        try:
            async with asyncio.timeout(_LONGEST_WAIT):
                await self.turns.take(holder)
        except TimeoutError:
            raise refusal from None

    async def _in_slices(self, work: Callable[[], T]) -> T:
        slice_ends = 0.0
        runner = getcurrent()

        def pause_when_due(steps: int) -> None:
            if perf_counter() >= slice_ends:
                runner.switch()

        def observed() -> T:
            progress_observer.set(pause_when_due)
            return work()

        running = greenlet(observed)
        running.gr_context = contextvars.copy_context()
        try:
            while True:
                async with self._next_slice:
                    paused = await until_idle(_LONGEST_PAUSE)
                    slice_ends = perf_counter() + max(_SHORTEST_SLICE, paused * _SLICE_PER_PAUSE)
                    result: T = running.switch()
                if running.dead:
                    return result
        finally:
            if running:
                running.throw()
