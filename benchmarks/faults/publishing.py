"""Uploads pack versions with another cap to the running replicas, activates them, and rolls some back."""

from __future__ import annotations

import random
import threading
from decimal import Decimal
from itertools import count

from benchmarks.faults import world
from benchmarks.faults.callers import Callers
from benchmarks.faults.deployment import PATIENCE, Replica, pack_text


class Publishing:
    """An author and a publisher. They do not wait for the faults, so an activation may be cut off at any point."""

    def __init__(self, callers: Callers, seed: int, timeout: float, done: threading.Event) -> None:
        self._callers = callers
        self._chance = random.Random(f"{seed} publishing")
        self._timeout = timeout
        self._done = done
        self.caps: dict[str, Decimal] = {}  # of each uploaded version, by its digest
        self.rolled_back = False

    def publish_versions(self) -> None:
        """Publishes until the run is done. It pauses only after a first rollback, so that a short run has one."""
        chance = self._chance
        for edition in count(1):
            system = chance.choice(world.SYSTEMS)
            replica = self._callers.healthy_replica()
            if self._activate(replica, system, edition) and (not self.rolled_back or chance.random() < 0.5):
                self._done.wait(chance.uniform(1, 3) * self._timeout)
                self._roll_back(replica, system)
            if self._done.wait(chance.uniform(4, 12) * self._timeout if self.rolled_back else 0.2):
                return

    def _activate(self, replica: Replica, system: str, edition: int) -> bool:
        cap = self._chance.choice(world.LATER_CAPS)
        files = {"pack.yaml": f"# Edition {edition}\n{pack_text(system, cap)}"}
        version = {"files": files, "comment": f"The cap is now {cap}."}
        digest = self._callers.post("author", replica, "/v1/packs", version, PATIENCE).body.get("digest")
        if digest is None:
            return False
        self.caps[digest] = cap
        path = f"/v1/packs/{system}/versions/{digest}/activate"
        return self._callers.post("publisher", replica, path, {}, PATIENCE).status == 200

    def _roll_back(self, replica: Replica, system: str) -> None:
        if self._callers.post("publisher", replica, f"/v1/packs/{system}/rollback", {}, PATIENCE).status == 200:
            self.rolled_back = True
