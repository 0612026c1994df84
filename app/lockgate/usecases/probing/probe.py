"""Makes one step's write as if its requests and replies were lost, and reports what the gateway would conclude.

A dropped request is one that is not sent. A dropped reply is kept from the `find`, and then serves as its witness.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, TypeAlias

from lockgate.core.decision.rendered_request import RenderedCall, UnsafeValue, fill_results, to_text
from lockgate.core.language.types import Json
from lockgate.core.pack.model import Pack
from lockgate.pipeline.dispatch.finding import find_effects
from lockgate.systems.connector import Connector
from lockgate.systems.outcomes import Absent, FindFailed, FindMatch, FindResult, InDoubt, NotSent, Outcome, Written
from lockgate.usecases.probing.probed_step import ProbedStep

Result: TypeAlias = Literal["passed", "failed", "untested"]

_LONGEST_EXTRA_WAIT = 3.0  # seconds after `lag`, or `settle` if that is shorter
_PAUSE = 0.25
_ATTEMPTS = 8  # at a call that the system puts off
_LONGEST_RETRY_AFTER = 5.0


@dataclass(frozen=True)
class Check:
    call: int | None  # from 1; None for the whole step
    name: str
    result: Result
    detail: str


async def probe(pack: Pack, action: str, params: Json, systems: Mapping[str, Connector]) -> list[Check]:
    """Writes to the systems. Raises `InvalidRequest` before anything is sent."""
    step = await ProbedStep.prepare(pack, action, params, systems)
    checks: list[Check] = []
    results: dict[str, Json] = {}
    for number, call in enumerate(step.calls):
        try:
            filled = fill_results(call, results)
        except UnsafeValue as error:
            return [*checks, Check(number + 1, "reply", "failed", f"It was not sent, because {error}.")]
        result = await _CallProbe(step, number, filled, systems, checks).run()
        if result is None:
            return checks
        results |= result
    if any(effect.before != effect.after for predicted in step.predictions for effect in predicted.effects):
        checks.append(await _check_effects(step, systems))
    return checks


@dataclass
class _CallProbe:
    step: ProbedStep
    number: int
    call: RenderedCall
    systems: Mapping[str, Connector]
    checks: list[Check]

    @property
    def _system(self) -> Connector:
        return self.systems[self.call["system"]]

    @property
    def _has_find(self) -> bool:
        return bool(self.call["find"] or self.call.get("find_effects"))

    async def run(self) -> dict[str, Json] | None:
        """Returns the call's result, or None if the probe cannot go on."""
        if self._has_find and not await self._drop_request():
            return None
        others = [pair for pair in self.step.other_writes(self.number) if not await self._is_found(pair[1])]
        outcome = await self._send()
        found, late = await _look_until_found(self._find, self._system) if self._has_find else (None, 0.0)
        self._check_reply(outcome, found)
        if not isinstance(outcome, Written) and not isinstance(found, FindMatch):
            return None
        self._drop_reply(outcome, found, late)
        if isinstance(found, FindMatch) and self.call["find"]:
            await self._check_others(others)
        await self._repeat_key(outcome, found)
        return outcome.result if isinstance(outcome, Written) else found.result if isinstance(found, FindMatch) else {}

    async def _drop_request(self) -> bool:
        """Looks for the write before it is sent. Returns whether there is any point in sending it."""
        name = "dropped request"
        match await self._find():
            case Absent():
                self._note(name, "passed", "find shows that the write is absent.")
            case FindFailed(cause):
                self._note(name, "failed", f"find cannot tell: {cause}.")
            case FindMatch():
                risk = "It takes another record for this write, or this write was made before: try new parameters."
                self._note(name, "failed", f"find shows a write that never arrived. {risk}")
                return False
        return True

    def _check_reply(self, outcome: Outcome, found: FindResult | None) -> None:
        if isinstance(outcome, Written):
            self._note("reply", "passed", "The reply shows that it is written.")
        elif isinstance(outcome, InDoubt):
            self._note("reply", "failed", f"It leaves the write in doubt: {outcome.cause}. See result and replies.")
        else:
            words = (
                f"It was not sent: {outcome.cause}" if isinstance(outcome, NotSent) else f"Refused: {outcome.detail}"
            )
            risk = " Yet find shows the write, so a retry would write twice. Declare this reply in_doubt under replies."
            self._note("reply", "failed", f"{words.rstrip('.')}.{risk if isinstance(found, FindMatch) else ''}")

    def _drop_reply(self, outcome: Outcome, found: FindResult | None, late: float) -> None:
        name = "dropped reply"
        match found:
            case None:
                then = "is sent again under its key" if self._takes_key else "ends as unknown"
                self._note(name, "untested", f"There is no find, so a write whose reply is lost {then}.")
            case Absent():
                risk = "resend would write it twice" if self.call["resend"] else "it would end as unknown"
                self._note(name, "failed", f"find says that the write is absent, although it was made: {risk}.")
            case FindFailed(cause):
                self._note(name, "failed", f"find cannot tell, so the write would end as unknown: {cause}.")
            case FindMatch(count=count) if count > 1:
                self._note(name, "failed", f"find shows {count} records of one write, so it would end as unknown.")
            case FindMatch(result) if isinstance(outcome, Written) and (other := _differing(outcome.result, result)):
                self._note(name, "failed", f"find gives another {other} than the reply did.")
            case FindMatch():
                self._note(name, "passed", "find shows the write once.")
        if isinstance(found, FindMatch) and isinstance(outcome, Written):
            self.checks.append(_lag_check(self.number + 1, late))

    async def _check_others(self, others: list[tuple[str, RenderedCall]]) -> None:
        name = "another write"
        if mistaken := [words for words, other in others if await self._is_found(other)]:
            risk = "which would count as executed although it never arrived. Compare {key}, or the whole business key"
            self._note(name, "failed", f"find takes this write for {mistaken[0]}, {risk}.")
        elif others:
            self._note(name, "passed", "find does not take this write for one with another key.")
        else:
            self._note(name, "untested", "No write with another key could be looked for.")

    async def _repeat_key(self, first: Outcome, found: FindResult | None) -> None:
        name = "repeated key"
        if not self._takes_key:
            self._note(name, "untested", "It goes with no idempotency key, so the gateway never repeats one.")
            return
        second = await self._send()
        await asyncio.sleep(self._system.settings.lag.total_seconds())
        again = await self._find() if self._has_find else None
        counted = isinstance(found, FindMatch) and isinstance(again, FindMatch) and _counts_rows(self.call)
        result = first.result if isinstance(first, Written) else {}
        twice = "The system ignores the key, so a resend writes twice. Correct idempotency, or leave it out."
        if isinstance(found, FindMatch) and isinstance(again, FindMatch) and again.count > found.count:
            self._note(name, "failed", f"find now shows {again.count} records. {twice}")
        elif isinstance(second, Written) and (other := _differing(result, second.result)):
            self._note(name, "failed", f"The repeat gave another {other}. {twice}")
        elif isinstance(second, NotSent):
            self._note(name, "untested", f"The repeat was not sent: {second.cause}.")
        elif counted:
            self._note(name, "passed", "The repeat made no second record.")
        elif isinstance(second, Written) and result:
            self._note(name, "passed", "The repeat gave the same result.")
        else:
            self._note(name, "untested", "It was repeated, but no result and no list of records shows what that did.")

    @property
    def _takes_key(self) -> bool:
        return self._system.settings.idempotency_of(self.call) is not None

    async def _send(self) -> Outcome:
        timeout = self._system.settings.timeout.total_seconds()
        for _ in range(_ATTEMPTS):
            outcome = await self._system.send(self.call, start_by=time.monotonic() + timeout)
            # A repeat is safe only if the settings are right to say that nothing was written.
            if not isinstance(outcome, NotSent) or (self._has_find and isinstance(await self._find(), FindMatch)):
                break
            await asyncio.sleep(min(outcome.retry_after or 2 * _PAUSE, _LONGEST_RETRY_AFTER))
        return outcome

    async def _find(self) -> FindResult:
        if self.call.get("find_effects"):
            return await _read_effects(self.step, self.systems)
        return await self._system.find(self.call)

    async def _is_found(self, other: RenderedCall) -> bool:
        return isinstance(await self._system.find(other), FindMatch)

    def _note(self, name: str, result: Result, detail: str) -> None:
        self.checks.append(Check(self.number + 1, name, result, detail))


async def _look_until_found(look: Callable[[], Awaitable[FindResult]], system: Connector) -> tuple[FindResult, float]:
    """Looks once `lag` has passed, and for a while after. Returns the last result, and its seconds after `lag`."""
    await asyncio.sleep(system.settings.lag.total_seconds())
    began = time.monotonic()
    longest_wait = min(system.settings.settle.total_seconds(), _LONGEST_EXTRA_WAIT)
    late = 0.0
    missed = False
    while not isinstance(found := await look(), FindMatch) and late < longest_wait:
        missed = missed or isinstance(found, Absent)
        await asyncio.sleep(_PAUSE)
        late = time.monotonic() - began
    return found, late if missed else 0.0


def _lag_check(call: int | None, late: float) -> Check:
    if late:
        return Check(call, "lag", "failed", f"A read missed the write for up to {late:.1f} s after lag. Raise lag.")
    return Check(call, "lag", "passed", "No read missed the write after lag.")


async def _check_effects(step: ProbedStep, systems: Mapping[str, Connector]) -> Check:
    slowest = max((systems[call["system"]] for call in step.calls), key=lambda system: system.settings.lag)
    found, late = await _look_until_found(lambda: _read_effects(step, systems), slowest)
    if isinstance(found, FindMatch):
        return _lag_check(None, late) if late else Check(None, "effects", "passed", "The records are as predicted.")
    cause = found.cause if isinstance(found, FindFailed) else "the records are as they were before"
    return Check(None, "effects", "failed", f"They do not hold: {cause}.")


async def _read_effects(step: ProbedStep, systems: Mapping[str, Connector]) -> FindResult:
    return await find_effects(step.predictions, step.context.pack, systems, datetime.now(UTC))


def _counts_rows(call: RenderedCall) -> bool:
    return bool(call["find"] and call["find"]["items"])


def _differing(first: Mapping[str, Json], second: Mapping[str, Json]) -> str | None:
    """Returns the name of a value that both have, and that differs. Systems give 7 as "7" too."""
    shared = (name for name in first if first[name] is not None and second.get(name) is not None)
    return next((name for name in shared if to_text(first[name]) != to_text(second[name])), None)
