"""Makes one run: applies load and faults, waits for every proposal to end, and checks the result."""

from __future__ import annotations

import re
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import psycopg

from benchmarks.faults import agents, guards
from benchmarks.faults.callers import Callers
from benchmarks.faults.chaos import Chaos
from benchmarks.faults.checker import check
from benchmarks.faults.deployment import MANAGERS, Deployment, Replica, wait_for
from benchmarks.faults.observations import Json, Observations, Violation, kind_of
from benchmarks.faults.publishing import Publishing
from benchmarks.faults.second_thoughts import SecondThoughts

REPLICAS = 3
_CRASH = re.compile("Traceback|_crashed")

Progress = Callable[[int, int], None]  # proposals and faults so far


@dataclass(frozen=True)
class Plan:
    """A run's settings. The load lasts until there have been this many proposals and faults, or `seconds` at most."""

    seed: int
    proposals: int
    faults: int
    seconds: float
    agents: int = 64
    timeout: float = 1.0  # the systems'; the other spans, and the faults, follow it
    without: tuple[str, ...] = ()
    replay: bool = True


@dataclass(frozen=True)
class Report:
    violations: list[Violation]
    observed: Observations
    faults: Counter[str]
    replies: Counter[str]
    load_seconds: float
    check_seconds: float

    @property
    def statuses(self) -> Counter[str]:
        return Counter(proposal["status"] for proposal in self.observed.proposals.values())

    @property
    def events(self) -> Counter[str]:
        return Counter(event["type"] for event in self.observed.events)

    @property
    def figures(self) -> dict[str, int]:
        observed = self.observed
        events = self.events
        published = [it for it in observed.events if it["type"] == "pack.activated" and it["data"]["replaces"]]
        new_versions = {event["data"]["digest"] for event in published} & observed.caps.keys()
        undos = [proposal for proposal in observed.proposals.values() if proposal["undoes"]]
        return {
            "writes": len(observed.writes),
            "writes repeated by an ERP that broke its key": len(observed.repeats),
            "activations": len(published),
            "activations that were rollbacks": len(published) - len(new_versions),
            "delayed writes": len(observed.delayed),
            "cancellations": events["proposal.cancelled"],
            "cancellations that came too late": self.replies["cancel: 409"],
            "undos": len(undos),
            "undos by people": sum(undo["agent"] in MANAGERS for undo in undos),
            "undos refused as already undone": sum("already_undone" in undo["codes"] for undo in undos),
            "writes by undos": sum(kind_of(write) == "reclaim" for write in observed.writes),
            "proposals that became unknown": events["proposal.unknown"],
            "proposals left unknown": self.statuses["unknown"],
        }


def run(plan: Plan, folder: Path, progress: Progress = lambda proposals, faults: None) -> Report:
    customers = max(100, plan.proposals // 10)
    with (
        Deployment(folder, customers, plan.timeout) as deployment,
        guards.removed(list(plan.without), deployment.database),
    ):
        deployment.add_replicas(REPLICAS, guards.source_without(list(plan.without), folder))
        with closing(Callers(deployment)) as callers:
            done = threading.Event()
            second_thoughts = SecondThoughts(callers, deployment.replicas, done)
            jobs = agents.jobs(plan.seed, customers)
            workload = agents.Workload(deployment, callers, second_thoughts, plan.seed, jobs, done)
            publishing = Publishing(callers, plan.seed, plan.timeout, done)
            chaos = Chaos(deployment, plan.seed, done)
            started = time.monotonic()
            _load(plan, workload, publishing, chaos, progress)
            loaded = time.monotonic()
            observed, violations = _observe_and_audit(plan, deployment, workload)
        observed.answers = callers.answers
        observed.approved = workload.approved
        observed.errors = callers.errors
        observed.caps = publishing.caps
        violations += check(observed) + _leftovers(deployment)
    return Report(violations, observed, +chaos.injected, callers.replies, loaded - started, time.monotonic() - loaded)


def observe(deployment: Deployment) -> Observations:
    """Reads the proposals, the audit log and the ERP's writes through the public routes.

    An `unknown` may still be found meanwhile, so the proposals are read first.
    """
    url = deployment.replicas[0].url
    proposals = {proposal["id"]: _essentials(proposal) for proposal in deployment.every(f"{url}/v1/proposals")}
    wait_for(lambda: not _count(deployment, "unsealed"), "the log to be sealed")
    events = list(deployment.every(f"{url}/v1/audit/events", payloads="false"))
    return Observations(deployment.erp.writes(), events, proposals)


def _essentials(proposal: Json) -> Json:
    """Returns what the checker and the report read of a proposal, since a long run keeps all of them in memory."""
    return {
        **{name: proposal.get(name) for name in ("id", "status", "verdict", "agent", "undoes")},
        "codes": [reason["code"] for reason in proposal["reasons"]],
        "steps": [{name: it[name] for name in ("action", "params", "status", "replayed")} for it in proposal["steps"]],
    }


def _load(plan: Plan, workload: agents.Workload, publishing: Publishing, chaos: Chaos, progress: Progress) -> None:
    def repeat(chore: Callable[[], None]) -> None:
        while not workload.done.wait(plan.timeout / 2):
            chore()

    started = time.monotonic()
    with ThreadPoolExecutor(plan.agents + 5) as threads:
        running = [threads.submit(workload.work, number) for number in range(plan.agents)]
        running += [threads.submit(repeat, chore) for chore in (workload.review, workload.resolve)]
        running += [threads.submit(inject) for inject in (chaos.inject_erp_faults, chaos.inject_gateway_faults)]
        running += [threads.submit(publishing.publish_versions)]
        try:
            while time.monotonic() - started < plan.seconds and not wait(running, 0.1, FIRST_COMPLETED).done:
                proposals = len(workload.callers.ids)
                faults = chaos.injected.copy().total()
                progress(proposals, faults)
                taken_back = all(workload.callers.replies[reply] for reply in ("cancel: 200", "undo: 200"))
                had_every_kind = chaos.main_faults_injected and publishing.rolled_back and taken_back
                if proposals >= plan.proposals and faults >= plan.faults and had_every_kind:
                    break
        finally:
            workload.done.set()
    workload.second_thoughts.finish()
    for thread in running:
        thread.result()


def _observe_and_audit(
    plan: Plan, deployment: Deployment, workload: agents.Workload
) -> tuple[Observations, list[Violation]]:
    """Waits for every proposal to end. Then it reads what is left, while the audit commands run beside it."""

    def nothing_is_due() -> bool:
        if not _count(deployment, "proposals WHERE status <> 'unknown' AND due_at IS NOT NULL"):
            return True
        workload.review()
        workload.resolve()  # an approved proposal may be waiting for a record that an `unknown` keeps locked
        time.sleep(0.2)
        return False

    def settled() -> Observations | None:
        if not nothing_is_due():
            return None
        observed = observe(deployment)
        # A proposal whose agent hung up may have been decided only now.
        ended = not any(proposal["status"] in ("held", "executing") for proposal in observed.proposals.values())
        return observed if ended and _count(deployment, "proposals") == len(observed.proposals) else None

    wait_for(lambda: all(replica.is_ready() for replica in deployment.replicas), "every replica")
    try:
        wait_for(nothing_is_due, "every proposal to end")
        with ThreadPoolExecutor(1) as thread:
            audits = thread.submit(_audit, deployment, ("verify", "replay") if plan.replay else ())
            return wait_for(settled, "the last proposals to end"), audits.result()
    except TimeoutError as error:
        return observe(deployment), [Violation("unfinished", str(error))]  # the checker names the proposals


def _audit(deployment: Deployment, commands: tuple[str, ...]) -> list[Violation]:
    results = {command: deployment.run("audit", command) for command in commands}
    failed = {command: result for command, result in results.items() if result.returncode}
    return [Violation(f"audit {command}", (it.stdout + it.stderr)[-500:]) for command, it in failed.items()]


def _leftovers(deployment: Deployment) -> list[Violation]:
    """Returns the violations that no route shows: a record that stays locked, or a crash that was only logged."""
    leaked = _count(
        deployment, "claims JOIN proposals ON id = proposal WHERE ends_at = 'infinity' AND ended_at IS NOT NULL"
    )
    violations = [Violation("leaked claim", f"{leaked} of them")] if leaked else []
    return violations + [Violation("crash", replica.log.name) for replica in deployment.replicas if _crashed(replica)]


def _crashed(replica: Replica) -> bool:
    with replica.log.open(errors="replace") as lines:
        return any(map(_CRASH.search, lines))


def _count(deployment: Deployment, rows: str) -> int:
    with psycopg.connect(deployment.database) as connection:
        return int(connection.execute(f"SELECT count(*) FROM {rows}").fetchall()[0][0])
