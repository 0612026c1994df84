"""Sends the requests of agents and people to replicas, and keeps what they were told."""

from __future__ import annotations

import json
import random
import threading
from collections import Counter
from http.client import HTTPConnection, HTTPException
from typing import Any, NamedTuple

from benchmarks.faults.deployment import Deployment, Replica

Json = Any

# Agents that all hung up sooner than a slow machine answers would only pile work upon it.
HANG_UP_AFTER = 20.0
HANG_UP_SOON = 0.5


class Reply(NamedTuple):
    status: int | None  # None if the connection broke, or the caller hung up
    body: Json


class Callers:
    """Any thread may use it. It is built on `http.client`, since httpx would take much of the machine from the load."""

    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._lock = threading.Lock()
        self._idle: dict[Replica, list[HTTPConnection]] = {replica: [] for replica in deployment.replicas}
        self.answers: list[Json] = []  # each proposal's id and status, as often as a caller was told them
        self.ids: set[str] = set()
        self.errors: list[str] = []
        self.replies: Counter[str] = Counter()

    def any_replica(self, chance: random.Random) -> Replica:
        """Returns one as a load balancer would: seldom one that is paused or restarting."""
        replicas = self._deployment.replicas
        return chance.choices(replicas, [0.1 if replica.unhealthy else 1 for replica in replicas])[0]

    def healthy_replica(self) -> Replica:
        return min(self._deployment.replicas, key=lambda replica: (replica.unhealthy, random.random()))

    def post(
        self, who: str, replica: Replica, path: str, body: Json, timeout: float | None = None, key: str | None = None
    ) -> Reply:
        """Posts once. `key` is the request's `Idempotency-Key`."""
        headers = {"Authorization": f"Bearer {self._deployment.keys[who]}", "Content-Type": "application/json"}
        if key:
            headers["Idempotency-Key"] = key
        timeout = timeout or (HANG_UP_SOON if replica.unhealthy else HANG_UP_AFTER)
        status, content = self._exchange(replica, path, headers, json.dumps(body).encode(), timeout)
        answer = {} if status in (None, 500) else json.loads(content)
        with self._lock:
            self.replies[f"{path.rpartition('/')[2]}: {status or 'no reply'}"] += 1
            if status in (400, 500):
                self.errors.append(f"{status} from {replica.url}{path}: {content[:200]!r}")
            if "verdict" in answer:
                self.answers.append({"id": answer["id"], "status": answer["status"]})
                self.ids.add(answer["id"])
        return Reply(status, answer)

    def close(self) -> None:
        for replica in self._idle:
            self._close_idle(replica)

    def _close_idle(self, replica: Replica) -> None:
        with self._lock:
            while self._idle[replica]:
                self._idle[replica].pop().close()

    def _exchange(
        self, replica: Replica, path: str, headers: dict[str, str], body: bytes, timeout: float
    ) -> tuple[int | None, bytes]:
        with self._lock:
            idle = self._idle[replica]
            connection = idle.pop() if idle else HTTPConnection("127.0.0.1", replica.port, timeout=HANG_UP_SOON)
        try:
            connection.request("POST", path, body, headers)
            connection.sock.settimeout(timeout)
            response = connection.getresponse()
            content = response.read()
        except (OSError, HTTPException) as error:
            connection.close()
            if isinstance(error, ConnectionError):  # the replica has gone, and its other connections with it
                self._close_idle(replica)
            return None, b""
        with self._lock:
            idle.append(connection)
        return response.status, content
