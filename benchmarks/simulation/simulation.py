"""Runs histories one after another, on a deployment that is replaced now and then.

Inside `simulating`, `draw(seed)` runs a drawn history and `run(history)` a given one.
"""

from __future__ import annotations

import logging
import traceback
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import structlog

from benchmarks.simulation import judge, packs
from benchmarks.simulation.deployment import Deployment, deployed
from benchmarks.simulation.erp import Erp, running_erp
from benchmarks.simulation.histories import draw_operations, draw_outline
from benchmarks.simulation.journal import Journal, Violation
from benchmarks.simulation.operations import Operation
from benchmarks.simulation.runner import Runner
from benchmarks.simulation.shrinking import History, shrunk
from lockgate.core.pack.diagnostics import PackError
from lockgate.demo.postgres import Cluster

HISTORIES_A_DATABASE = 200
_HISTORIES_BETWEEN_JOBS = 10
_EXPECTED_AFTER_A_RESTORE = ("audit_log_shortened",)


@dataclass(frozen=True)
class Outcome:
    history: History
    journal: Journal
    violations: list[Violation]

    def __str__(self) -> str:
        records = "".join(f"  {kind}: {by_id}\n" for kind, by_id in self.history.records.items())
        found = "".join(f"\n{violation.kind}: {violation.detail}" for violation in self.violations)
        return f"{packs.as_yaml(self.history.pack)}\nRecords:\n{records}\n{self.journal.story()}\n{found}"


class Simulation:
    def __init__(self, cluster: Cluster, erp: Erp, errors: list[dict[str, Any]]) -> None:
        self._cluster, self._erp, self._errors = cluster, erp, errors
        self._stack = AsyncExitStack()
        self._deployment: Deployment | None = None
        self._count = 0

    async def draw(self, seed: int) -> Outcome:
        outline = draw_outline(seed)
        journal = Journal(outline.records)
        return await self._run(outline.pack, journal, draw_operations(outline, journal))

    async def run(self, history: History) -> Outcome:
        return await self._run(history.pack, Journal(history.records), history.operations)

    async def shrink(self, outcome: Outcome) -> Outcome:
        """A small history with the same kind of violation as this one's first."""
        kind, smallest = outcome.violations[0].kind, outcome

        async def fails(history: History) -> bool:
            nonlocal smallest
            try:
                tried = await self.run(history)
            except PackError:
                return False
            if found := [violation for violation in tried.violations if violation.kind == kind]:
                smallest = Outcome(history, tried.journal, found)
            return bool(found)

        await shrunk(outcome.history, fails)
        return smallest

    async def close(self) -> None:
        self._deployment = None
        await self._stack.aclose()

    async def _run(self, pack: packs.Pack, journal: Journal, operations: Iterable[Operation]) -> Outcome:
        if self._count % HISTORIES_A_DATABASE == 0:
            await self.close()
        self._deployment = self._deployment or await self._stack.enter_async_context(deployed(self._cluster, self._erp))
        self._count += 1
        self._errors.clear()
        try:
            await Runner(self._deployment, journal, self._count).run(pack, operations)
        except PackError:
            raise
        except Exception:  # the gateway's fault or the runner's; either way the deployment cannot be trusted now
            await self.close()
            return Outcome(_history(pack, journal), journal, [Violation("exception", traceback.format_exc())])
        if self._count % _HISTORIES_BETWEEN_JOBS == 0:
            await self._deployment.run_jobs()
        expected = _EXPECTED_AFTER_A_RESTORE if journal.restores else ()
        journal.violations += [Violation("crash", str(e)) for e in self._errors if e["event"] not in expected]
        return Outcome(_history(pack, journal), journal, judge.violations(journal))


def _history(pack: packs.Pack, journal: Journal) -> History:
    return History(pack, journal.records, tuple(operation for _, operation in journal.operations))


@asynccontextmanager
async def simulating(cluster: Cluster, folder: Path) -> AsyncIterator[Simulation]:
    async with running_erp(folder / "erp") as erp:
        with _logged_errors() as errors:
            simulation = Simulation(cluster, erp, errors)
            try:
                yield simulation
            finally:
                await simulation.close()


@contextmanager
def _logged_errors() -> Iterator[list[dict[str, Any]]]:
    errors: list[dict[str, Any]] = []

    def keep(logger: object, level: str, event: dict[str, Any]) -> None:
        errors.append(event)
        raise structlog.DropEvent

    before = structlog.get_config()
    structlog.configure(processors=[keep], wrapper_class=structlog.make_filtering_bound_logger(logging.ERROR))
    try:
        yield errors
    finally:
        structlog.configure(**before)
