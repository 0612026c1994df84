"""Runs a private Postgres, the mock ERP and gateway replicas, each as a real process on loopback."""

from __future__ import annotations

import asyncio
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

import httpx
import psycopg

from benchmarks.faults import world
from lockgate.demo.postgres import Cluster
from lockgate.demo.watchdog import Watchdog
from lockgate.store.db.database import Database
from lockgate.store.identity.principals import create_key
from tests.support.erp import Erp, lasting_port

PATIENCE = 300.0
LAG = 0.2
AGENTS = ("ann", "bob", "cy")
TEMPS = tuple(f"temp-{n}" for n in range(8))  # agents whose keys get revoked
MANAGERS = ("max", "mia")  # people who may undo a refund
PEOPLE = ("reviewer", "operator", "auditor", "author", "publisher")  # each is named for its role

_CUSTOMERS_A_REQUEST = 1000
_SETTINGS = ("LOCKGATE_", "PG")
_CONFIG = """
packs = ["keyed", "keyless"]
secret = "only for the fault harness, on loopback"
[database]
url = "{database}"
[limits]
proposals_per_second = 10000
lock_wait = "2s"
outcome_wait = "{outcome_wait}s"
"""
_SYSTEM = """
[systems.{name}]
url = "{erp}/shop"
read_auth = {{ bearer_env = "ERP_READ" }}
write_auth = {{ bearer_env = "ERP_WRITE" }}
timeout = "{timeout}s"
settle = "{settle}s"
fresh_for = "{fresh_for}s"
lag = "{lag}s"
"""
_KEYS = 'idempotency = { header = "Idempotency-Key", kept = "24h" }\n'


def wait_for(condition: Callable[[], Any], what: str) -> Any:
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {PATIENCE} s for {what}.")
        time.sleep(0.05)
    return found


def pack_text(system: str, cap: Decimal = world.FIRST_CAP) -> str:
    text = Path(__file__).with_name("pack.yaml").read_text()
    return text.replace("SYSTEM", system).replace(f"value: {world.FIRST_CAP}", f"value: {cap}")


def _client() -> httpx.Client:
    # Nothing here uses TLS, and loading the authorities takes longer than a hundred requests.
    return httpx.Client(timeout=PATIENCE, trust_env=False, verify=False)


class Replica:
    def __init__(self, deployment: Deployment, name: str, source: Path | None = None) -> None:
        """Starts a replica. `source` is a folder with another copy of the package to run."""
        self._deployment = deployment
        self.port = lasting_port()
        self._variables = deployment.variables | ({"PYTHONPATH": str(source)} if source else {})
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = deployment.folder / f"{name}.log"
        self.unhealthy = False  # paused or restarting, as a load balancer would soon know
        self.start()

    def start(self) -> None:
        command = self._deployment.command("serve", "--host", "127.0.0.1", "--port", str(self.port))
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(command, env=self._variables, stdout=log, stderr=log)
        self._watchdog: Watchdog | None = Watchdog(self._process)

    def is_ready(self) -> bool:
        if self._process.poll() is not None:
            raise RuntimeError(f"A replica stopped by itself:\n{self.log.read_text()[-3000:]}")
        try:
            return self._deployment.http.get(f"{self.url}/readyz").is_success
        except httpx.TransportError:
            return False

    def send(self, number: signal.Signals) -> None:
        """Sends a signal to the child that `start` made. Does nothing once that has ended."""
        self._process.send_signal(number)

    def stop(self, number: signal.Signals = signal.SIGKILL) -> None:
        self.send(number)
        self._process.wait(PATIENCE)
        if self._watchdog:  # at once: the id that it would signal may now be given to another process
            self._watchdog.dismiss()
            self._watchdog = None


class Deployment:
    def __init__(self, folder: Path, customers: int, timeout: float, outcome_wait: float = 0.5) -> None:
        self._outcome_wait = outcome_wait
        self.folder = folder
        self._customers = customers
        self.timeout = timeout
        self.replicas: list[Replica] = []
        self.erp_lock = threading.Lock()  # restarting the ERP replaces the client that asks it

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.http = stack.enter_context(_client())
            self.cluster = stack.enter_context(Cluster(self.folder / "postgres"))
            self.database = self.cluster.create_database("lockgate")
            self.erp = stack.enter_context(Erp.start(self.folder / "erp"))
            self._vacuum_often()
            self._put_records()
            self._configure()
            self.run("migrate").check_returncode()
            self.keys = asyncio.run(self._create_keys())
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def add_replicas(self, count: int, source: Path | None = None) -> list[Replica]:
        added = []
        for number in range(count):
            added.append(Replica(self, f"replica-{len(self.replicas) + number}", source))
            self._stack.callback(added[-1].stop)
        for replica in added:
            wait_for(replica.is_ready, "a replica to start")
        self.replicas += added
        return added

    def command(self, *arguments: str) -> list[str]:
        return [sys.executable, "-P", "-m", "lockgate", *arguments, "--config", str(self.folder / "lockgate.toml")]

    def run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = self.command(*arguments)
        return subprocess.run(command, env=self.variables, capture_output=True, text=True, check=False, timeout=1800)

    def ask(self, who: str, method: str, url: str, **options: Any) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self.keys[who]}"}
        return self.http.request(method, url, headers=headers, **options)

    def every(self, url: str, **filters: str) -> Iterator[Any]:
        """Yields all the items of a paged list, as the auditor sees them."""
        cursor: dict[str, str] = {}
        while True:
            page = (
                self.ask("auditor", "GET", url, params={"limit": 1000, **filters, **cursor}).raise_for_status().json()
            )
            yield from page["items"]
            if page["next"] is None:
                return
            cursor = {"cursor": page["next"]}

    def _vacuum_often(self) -> None:
        """Postgres is seldom up for the default minute, and a crash resets the counts that autovacuum goes by."""
        with psycopg.connect(self.database, autocommit=True) as connection:
            connection.execute("ALTER SYSTEM SET autovacuum_naptime = '10s'")
            connection.execute("SELECT pg_reload_conf()")

    def _put_records(self) -> None:
        for first in range(0, self._customers, _CUSTOMERS_A_REQUEST):
            numbers = range(self._customers)[first : first + _CUSTOMERS_A_REQUEST]
            self.erp.put_many("shop", "customer", world.customers(numbers))
            self.erp.put_many("shop", "order", world.orders(numbers))

    def _configure(self) -> None:
        config = _CONFIG.format(database=self.database, outcome_wait=self._outcome_wait)
        for name in world.SYSTEMS:
            (self.folder / name).mkdir()
            (self.folder / name / "pack.yaml").write_text(pack_text(name))
            times = {"timeout": self.timeout, "settle": 2 * self.timeout, "fresh_for": 8 * self.timeout, "lag": LAG}
            config += _SYSTEM.format(name=name, erp=self.erp.url, **times) + (_KEYS if name == "keyed" else "")
        (self.folder / "lockgate.toml").write_text(config)
        # A setting left in the shell must not point the harness at a real database.
        inherited = {name: value for name, value in os.environ.items() if not name.upper().startswith(_SETTINGS)}
        self.variables = inherited | {"ERP_READ": self.erp.read_token, "ERP_WRITE": self.erp.write_token}

    async def _create_keys(self) -> dict[str, str]:
        """Creates every principal's key in this process, since the command takes a second to start for each."""
        db = Database(self.database)
        try:
            rights = {name: (["agent"], ["*"]) for name in AGENTS + TEMPS} | {name: ([name], []) for name in PEOPLE}
            rights |= {name: (["manager"], []) for name in MANAGERS}
            return {name: await create_key(db, name, *rights[name], by="harness") for name in rights}
        finally:
            await db.close()
