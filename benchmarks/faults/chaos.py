"""Injects faults. One thread does so in the ERP and another in the gateway, so that the two kinds overlap."""

from __future__ import annotations

import random
import signal
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from benchmarks.faults import world
from benchmarks.faults.deployment import AGENTS, LAG, TEMPS, Deployment, Replica, wait_for

T = TypeVar("T")


def _write(kind: str, times: int | None = 3, **options: Any) -> dict[str, Any]:
    return {"kind": kind, "method": "POST", "times": times, **options}


def _read(kind: str, times: int | None = 10, **options: Any) -> dict[str, Any]:
    return {"kind": kind, "method": "GET", "times": times, **options}


def erp_faults(timeout: float) -> dict[str, list[dict[str, Any]]]:
    """Returns the ERP's faults by name, each as the switches of the mock ERP that it sets together."""
    late = 1.5 * timeout  # after the gateway has given up, but within `settle`
    lost_and_late = [_write("commit_late", seconds=late), _write("drop_reply")]
    searches = "/shop/*s"
    unfiltered = _read("ignore_filter", 3, path=searches)  # only a few: the ERP reads a whole table for each
    return {
        "request dropped": [_write("drop_request")],
        "reply dropped": [_write("drop_reply")],
        "500 with no commit": [_write("status", status=500)],
        "502 after a commit": [_write("status", status=502, commit=True)],
        "429": [_write("status", 8, status=429, retry_after=1)],
        "refusal": [_write("status", status=422)],
        "redirect": [_write("status", status=307, headers={"Location": "/shop/emails"})],
        "error inside a 200": [_write("error_in_200")],
        "HTML after a commit": [_write("html", commit=True)],
        "late commit": [_write("commit_late", seconds=late)],
        "reply dropped, late commit": lost_and_late,
        "reply dropped, late commit, then 401": [*lost_and_late, _write("status", 8, status=401)],
        "slow reply": [_write("slow", seconds=late)],
        "key ignored": [_write("ignore_key", 20), _write("drop_reply")],
        "key forgotten": [_write("forget_key", 20), _write("drop_reply")],
        "total changed by a cent": [_write("change_total", path="/shop/orders/*")],
        "slow reads": [_read("slow", 20, seconds=0.7 * timeout)],
        "reads time out": [_read("slow", 5, seconds=late)],
        "reads lag": [_read("lag", None, seconds=0.9 * LAG), _write("drop_reply", 1)],
        "reads fail": [_read("status", status=500), _write("drop_reply", 1)],
        "reads are dropped": [_read("drop_request")],
        "reads give HTML": [_read("html")],
        "reads give {}": [_read("body", body={})],
        "look-ups fail": [_read("error_in_200", path=searches), _write("drop_reply")],
        "look-ups ignore their filter": [unfiltered, _write("drop_request")],
        "look-ups are cut off": [unfiltered, _read("page"), _write("drop_reply")],
    }


class Chaos:
    def __init__(self, deployment: Deployment, seed: int, done: threading.Event) -> None:
        self._deployment = deployment
        self._seed = seed
        self._done = done
        self.injected: Counter[str] = Counter()
        self.main_faults_injected = False
        self._temps = list(TEMPS)

    def inject_erp_faults(self) -> None:
        """Injects one ERP fault after another, until the run is done. A fault counts only if it met a request."""
        chance = random.Random(f"{self._seed} erp")
        erp = self._deployment.erp
        faults = erp_faults(self._deployment.timeout)
        for name in self._shuffled(list(faults), chance):
            with self._deployment.erp_lock:
                ids = [erp.fault(**switch) for switch in faults[name]]
            self._done.wait(chance.uniform(0.3, 0.8) * self._deployment.timeout)
            with self._deployment.erp_lock:
                if any(switch["hits"] for switch in erp.faults()):
                    self.injected[f"ERP: {name}"] += 1
                for id in ids:
                    erp.clear_faults(id)

    def inject_gateway_faults(self) -> None:
        chance = random.Random(f"{self._seed} gateway")
        main = [self._kill, self._pause, self._crash_postgres, self._halt]
        others = [
            self._kill,
            self._pause,
            self._halt,
            self._restart_postgres,
            self._drain,
            self._revoke,
            self._kill_erp,
        ]
        # The main ones come first, so that a short run has them all.
        self._inject(main, chance)
        self.main_faults_injected = True
        self._inject(self._shuffled(main + others, chance), chance)

    def _inject(self, faults: Iterable[Callable[[random.Random], str | None]], chance: random.Random) -> None:
        for fault in faults:
            if self._done.is_set():
                return
            if name := fault(chance):
                self.injected[name] += 1
            self._done.wait(chance.uniform(0.3, 1.5) * self._deployment.timeout)

    def _shuffled(self, faults: Sequence[T], chance: random.Random) -> Iterator[T]:
        """Yields the faults in shuffled rounds, so that none is left out, until the run is done."""
        while True:
            for fault in chance.sample(faults, len(faults)):
                if self._done.is_set():
                    return
                yield fault

    def _kill(self, chance: random.Random) -> str:
        self._restart(chance.choice(self._deployment.replicas), signal.SIGKILL)
        return "replica: SIGKILL"

    def _drain(self, chance: random.Random) -> str:
        self._restart(chance.choice(self._deployment.replicas), signal.SIGTERM)
        return "replica: SIGTERM"

    def _restart(self, replica: Replica, number: signal.Signals) -> None:
        replica.unhealthy = True
        replica.stop(number)
        replica.start()
        wait_for(lambda: self._done.wait(0.2) or replica.is_ready(), "a replica to come back")
        replica.unhealthy = False

    def _pause(self, chance: random.Random) -> str:
        replica = chance.choice(self._deployment.replicas)
        timeout = self._deployment.timeout
        lease = 2 * timeout + 2
        replica.unhealthy = True
        replica.send(signal.SIGSTOP)
        self._done.wait(chance.choice([timeout / 2, 1.5 * timeout, lease + 0.5, lease + 4 * timeout]))
        replica.send(signal.SIGCONT)
        replica.unhealthy = False
        return "replica: SIGSTOP"

    def _crash_postgres(self, chance: random.Random) -> str:
        self._deployment.cluster.restart(immediate=True)
        return "Postgres: crash"

    def _restart_postgres(self, chance: random.Random) -> str:
        self._deployment.cluster.restart()
        return "Postgres: restart"

    def _kill_erp(self, chance: random.Random) -> str:
        with self._deployment.erp_lock:
            self._deployment.erp.restart()
        return "ERP: SIGKILL"

    def _halt(self, chance: random.Random) -> str:
        system = chance.choice(world.SYSTEMS)
        scope = chance.choice([{}, {"system": system}, {"action": f"{system}.email"}, {"agent": chance.choice(AGENTS)}])
        with self._halted(chance.choice(self._deployment.replicas), scope):
            self._done.wait(chance.uniform(0.3, 1.5))
        return "control: halt"

    @contextmanager
    def _halted(self, replica: Replica, scope: dict[str, str]) -> Iterator[None]:
        ask = self._deployment.ask
        url = f"{replica.url}/v1/halts"
        wait_for(replica.is_ready, "a replica to find its database")

        def all_lifted() -> bool:
            """Lifts a halt, if one is left. A request that got 503 may have imposed a halt all the same."""
            listed = ask("operator", "GET", url)
            halts = listed.json()["items"] if listed.is_success else None
            if halts:
                ask("operator", "DELETE", f"{url}/{halts[0]['id']}")
            return halts == []

        wait_for(lambda: ask("operator", "POST", url, json={"reason": "A drill.", **scope}).is_success, "a halt")
        yield
        wait_for(all_lifted, "the halts to be lifted")

    def _revoke(self, chance: random.Random) -> str | None:
        if not self._temps:
            return None
        self._deployment.run("keys", "revoke", self._temps.pop()).check_returncode()
        return "control: revocation"
