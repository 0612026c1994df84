"""Simulates agents that collide on purpose, a reviewer and an operator."""

from __future__ import annotations

import random
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import count
from typing import Any

import httpx

from benchmarks.faults import world
from benchmarks.faults.callers import HANG_UP_AFTER, HANG_UP_SOON, Callers
from benchmarks.faults.deployment import AGENTS, TEMPS, Deployment
from benchmarks.faults.second_thoughts import SecondThoughts

Json = Any

JOBS_A_CUSTOMER = 16
CUSTOMERS_AT_ONCE = 48
MOST_TRIES = 3
VOTES_AT_ONCE = 32
AMOUNTS = {
    "10.00": 3,
    "25.50": 3,
    "40.00": 3,
    "45.00": 2,
    "50.00": 3,
    "60.00": 6,
    "75.00": 0.5,
    "80.00": 2,
}  # by weight


@dataclass(frozen=True)
class Job:
    number: int
    agent: str
    steps: list[Json]


def step(system: str, action: str, **params: object) -> Json:
    return {"action": f"{system}.{action}", "params": {name: str(value) for name, value in params.items()}}


def jobs(seed: int, customers: int) -> Iterator[Job]:
    """Yields jobs without end, a third of them twice.

    They move slowly through the customers, so that a few records are always contended.
    """
    chance = random.Random(seed)
    for number in count():
        system = chance.choice(world.SYSTEMS)
        customer = (number // JOBS_A_CUSTOMER + chance.randrange(CUSTOMERS_AT_ONCE)) % customers
        buyer = world.customer_id(system, customer)
        ticket = f"T{chance.randrange(5)}"
        order, other = (world.order_id(system, customer, n) for n in chance.sample(range(world.ORDERS_A_CUSTOMER), 2))
        (amount,) = chance.choices(list(AMOUNTS), list(AMOUNTS.values()))
        refund = step(system, "refund", order_id=order, ticket=ticket, amount=amount)
        second = step(system, "refund", order_id=other, ticket=ticket, amount="10.00")
        email = step(system, "email", customer_id=buyer, ticket=f"{order[-1]}{ticket}")
        move = step(system, "change_account", customer_id=buyer, iban=f"account-{number}")
        book = step(system, "book", number=f"{buyer}-{ticket}", amount="99.00")
        (steps,) = chance.choices(
            [[refund], [refund, email], [email], [move], [book], [move, refund], [refund, second]],
            [9, 4, 2, 2, 2, 1, 1],
        )
        agent = chance.choice(TEMPS if chance.random() < 0.05 else AGENTS)
        yield Job(number, agent, steps)
        if chance.random() < 1 / 3:
            yield Job(number, chance.choice([agent, agent, *AGENTS]), steps)


@dataclass
class Workload:
    deployment: Deployment
    callers: Callers
    second_thoughts: SecondThoughts
    seed: int
    queue: Iterator[Job]
    done: threading.Event
    approved: set[str] = field(default_factory=set)
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _references: set[str] = field(default_factory=set)
    _last_write: int = 0

    def work(self, name: int) -> None:
        """Submits jobs as one agent, until the run is done."""
        chance = random.Random(f"{self.seed} agent {name}")
        while not self.done.is_set():
            with self._lock:
                job = next(self.queue)
            self._submit_with_retries(job, chance)

    def review(self) -> None:
        """Votes on whatever waits for a vote. Each vote goes to two replicas at once."""
        votes = []
        with ThreadPoolExecutor(VOTES_AT_ONCE) as threads:
            for proposal in self._listed("reviewer", "/v1/reviews"):
                chance = random.Random(f"{self.seed} {proposal['steps'][0]['params']}")
                verb = "approve" if chance.random() < 0.85 else "decline"
                if verb == "approve":
                    self.approved.add(proposal["id"])
                path = f"/v1/proposals/{proposal['id']}/{verb}"
                vote = {"digest": proposal["review"]["digest"], "comment": "Seen."}
                for replica in random.sample(self.deployment.replicas, 2):
                    votes.append(threads.submit(self.callers.post, "reviewer", replica, path, vote, HANG_UP_SOON))
        for sent in votes:
            sent.result()

    def resolve(self) -> None:
        """Settles each `unknown` as an honest operator would, by looking in the ERP."""
        for proposal in self._listed("auditor", "/v1/proposals?status=unknown"):
            replica = self.callers.healthy_replica()
            with suppress(httpx.HTTPError):
                events = self.deployment.every(f"{replica.url}/v1/audit/events", proposal=proposal["id"])
                key = next(event["data"]["key"] for event in events if event["type"] == "proposal.unknown")
                outcome = "executed" if self._in_the_erp(key) else "failed"
                word = {"outcome": outcome, "comment": "Looked in the ERP."}
                self.callers.post("operator", replica, f"/v1/proposals/{proposal['id']}/resolve", word)

    def _submit_with_retries(self, job: Job, chance: random.Random) -> None:
        steps = job.steps
        key = f"job-{job.number}" if chance.random() < 0.3 else None
        for _ in range(MOST_TRIES):
            replica = self.callers.any_replica(chance)
            timeout = chance.uniform(0.002, 0.1) if chance.random() < 0.03 else None
            status, answer = self.callers.post(job.agent, replica, "/v1/proposals", {"steps": steps}, timeout, key)
            if self.done.is_set() or status == 401:
                return
            if "verdict" in answer and not answer["replayed"]:
                self.second_thoughts.consider(job.agent, answer, chance)
            codes = {reason["code"] for reason in answer.get("reasons", ())}
            if any(code.endswith(("overdrawn", "over_the_cap")) for code in codes):
                steps = [_halved(step) for step in steps]
            elif "key_conflict" in codes and len(steps) > 1:
                steps = steps[1:]
            elif answer.get("status") in ("executed", "rejected", "held", "declined"):
                if chance.random() > 0.1:
                    return
            else:
                self.done.wait(chance.uniform(0.05, 0.3))

    def _listed(self, who: str, path: str) -> list[Json]:
        url = self.callers.healthy_replica().url + path
        try:
            return list(self.deployment.ask(who, "GET", url, timeout=HANG_UP_AFTER).raise_for_status().json()["items"])
        except httpx.HTTPError:
            time.sleep(0.05)
            return []

    def _in_the_erp(self, key: str) -> bool:
        with self.deployment.erp_lock:
            for write in self.deployment.erp.writes(after=self._last_write):
                self._references.add(write["body"]["reference"])
                self._last_write = write["position"]
        return key in self._references


def _halved(step: Json) -> Json:
    if not step["action"].endswith("refund"):
        return step
    return {**step, "params": {**step["params"], "amount": f"{Decimal(step['params']['amount']) / 2:.2f}"}}
