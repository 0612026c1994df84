"""Cancels delayed proposals just as their delay ends, and undoes written refunds."""

from __future__ import annotations

import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from functools import partial
from typing import Any

from benchmarks.faults.callers import Callers
from benchmarks.faults.deployment import MANAGERS, Replica

Json = Any

CANCELLED = 0.5  # of the delayed proposals
UNDONE = 0.12  # of the refunds
MOST_WAITING = 200


class SecondThoughts:
    """Each request waits for its moment in a thread of its own, so that the agents go on working."""

    def __init__(self, callers: Callers, replicas: list[Replica], done: threading.Event) -> None:
        self._callers = callers
        self._replicas = replicas
        self._done = done
        self._threads = ThreadPoolExecutor(MOST_WAITING)
        self._started: list[Future[None]] = []

    def consider(self, agent: str, proposal: Json, chance: random.Random) -> None:
        """Perhaps plans to cancel or to undo the proposal that an agent has just been answered with."""
        ends_at = proposal.get("delay", {}).get("ends_at")
        refunds = any(step["action"].endswith("refund") and not step["replayed"] for step in proposal["steps"])
        if proposal["status"] == "held" and ends_at and chance.random() < CANCELLED:
            self._plan_to_cancel(agent, proposal["id"], datetime.fromisoformat(ends_at).timestamp(), chance)
        elif proposal["status"] in ("executing", "executed", "partial") and refunds and chance.random() < UNDONE:
            self._plan_to_undo(agent, proposal["id"], chance)

    def finish(self) -> None:
        """Waits for the requests that are under way, and raises what any of them raised."""
        self._threads.shutdown()
        for request in self._started:
            request.result()

    def _plan_to_cancel(self, agent: str, id: str, ends_at: float, chance: random.Random) -> None:
        # Some replica takes the proposal up within half a second of the delay's end, and then decides it again.
        at = ends_at + chance.uniform(-0.2, 1.0)
        who = chance.choice([agent, "operator"])
        replica = self._callers.any_replica(chance)
        self._at(at, partial(self._callers.post, who, replica, f"/v1/proposals/{id}/cancel", {}))

    def _plan_to_undo(self, agent: str, id: str, chance: random.Random) -> None:
        """One caller undoes it, or two do at two replicas: at the same moment, or one after the other."""
        at = time.time() + chance.uniform(0, 1)
        apart = chance.choice([0, 0, 1])
        who = chance.sample([agent, *MANAGERS], chance.choice([1, 2]))
        for turn, replica in enumerate(chance.sample(self._replicas, len(who))):
            self._at(at + turn * apart, partial(self._callers.post, who[turn], replica, f"/v1/proposals/{id}/undo", {}))

    def _at(self, moment: float, request: Callable[[], object]) -> None:
        def wait_and_send() -> None:
            if not self._done.wait(max(0, moment - time.time())):
                request()

        self._started.append(self._threads.submit(wait_and_send))
