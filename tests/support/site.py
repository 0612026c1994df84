"""A whole deployment for one test: its own database, packs and keys, and replicas on loopback.

site = deploy()                                   # the `till` pack, on the mock ERP's shop
site = deploy("payables", folder, system={"timeout": "5s", "idempotency": None}, limits={"lock_wait": "1s"})
agent = site.agent()                              # a `Caller`: an httpx client with a key, and short cuts
proposal = agent.propose("refund", order="A-1042", ticket="T-1", amount="10.00")   # the body, and `.http`
site.person("ann", "manager").approve(proposal)
other = site.replica()                            # a second one, in a thread; `site.process()` can be killed
agent.at(other).propose(...)
site.run("audit", "verify")                       # the command, in this process, with --config
"""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from pathlib import Path

import httpx
import psycopg
import uvloop
from typer.testing import CliRunner

from lockgate import cli
from lockgate.core.errors import RequestError, SetupError
from lockgate.core.pack.loader import load_pack
from lockgate.runtime import bundled
from lockgate.runtime.pack_folder import read_folder
from lockgate.server import migrate, settings
from lockgate.server.replica import replica as serving
from lockgate.store.db.database import Database
from lockgate.store.identity import principals
from tests.support.caller import Caller
from tests.support.erp import lasting_port

TILL = Path(__file__).parent / "till"
SECRET = "only-for-tests-" + "0123456789" * 3
TIMEOUT = 60


def until(condition, what="a condition", timeout=TIMEOUT):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout} s for {what}.")
        time.sleep(0.03)
    return value


def run_async(work):
    """Also from a test that has a loop of its own running."""
    result = Future()

    def run():
        try:
            result.set_result(asyncio.run(work))
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run).start()
    return result.result()


def _listen():
    return socket.create_server(("127.0.0.1", 0), backlog=1024)


class ThreadReplica:
    """A replica in a thread of this process. `gateway` and `call` reach inside it."""

    def __init__(self, config, listener=None, reloads=False):
        listener = listener or _listen()
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        ready = Future()

        def read():
            return settings.load(config)

        async def serve():
            try:
                async with serving(read(), read if reloads else None) as self._server:
                    self._loop = asyncio.get_running_loop()
                    ready.set_result(self._server.gateway)
                    await self._server.serve([listener])
                    self.gateway.background.cancel()
            except BaseException as error:
                listener.close()
                if ready.done():
                    raise
                ready.set_exception(error)

        self._thread = threading.Thread(target=lambda: uvloop.run(serve()), daemon=True)
        self._thread.start()
        self.gateway = ready.result(TIMEOUT)

    def call(self, work):
        """Runs a coroutine on the replica's loop."""
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(TIMEOUT)

    def stop(self):
        self._server.handle_exit(signal.SIGTERM, None)
        self._thread.join(TIMEOUT)


class ProcessReplica:
    """A replica as `lockgate serve` runs it. It comes back at the same URL after `start`."""

    def __init__(self, config, log):
        self.config, self.log = config, log
        self.port = lasting_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.start()

    def start(self):
        command = [sys.executable, "-m", "lockgate", "serve", "--config", self.config, "--port", str(self.port)]
        with self.log.open("ab") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=output)
        until(self._is_up, "the gateway to start")

    def _is_up(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            socket.create_connection(("127.0.0.1", self.port)).close()
        except OSError:
            return False
        return httpx.get(f"{self.url}/healthz", trust_env=False, timeout=TIMEOUT, verify=False).is_success

    def signal(self, number):
        self.process.send_signal(number)

    def stop(self):
        """As a crash would."""
        self.process.kill()
        self.process.wait()


class Site:
    def __init__(self, folder, database_url, erp, packs=(), system=None, systems=None, start=True, **more):
        """`system` changes every system's settings and `systems` those of one; None takes a setting out."""
        self.folder, self.database_url, self.erp = Path(folder), database_url, erp
        self.config = self.folder / "lockgate.toml"
        self.replicas, self._callers = [], []
        folders = [bundled.folder("packs") / pack if isinstance(pack, str) else pack for pack in packs or [TILL]]
        names = {name for pack in folders for name in load_pack(read_folder(pack)).systems} | {*(systems or ())}
        self.settings = {
            "secret": SECRET,
            "packs": [str(pack) for pack in folders],
            "database": {"url": database_url},
            "systems": {name: self._system(name) | (system or {}) | (systems or {}).get(name, {}) for name in names},
            **more,
        }
        self.settings["limits"] = {"proposals_per_second": 10_000} | more.get("limits", {})
        self._listener = None
        if "sign_on" in more and "public_url" not in more:  # the provider sends browsers back to the first replica
            self._listener = _listen()
            self.settings["public_url"] = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.write_settings()
        self.migrate()
        if start:
            self.replica()

    def _system(self, name):
        if self.erp is None:
            return {}
        os.environ[f"ERP_READ_{self.erp.port}"] = self.erp.read_token
        os.environ[f"ERP_WRITE_{self.erp.port}"] = self.erp.write_token
        return {
            "url": f"{self.erp.url}/{name}",
            "read_auth": {"bearer_env": f"ERP_READ_{self.erp.port}"},
            "write_auth": {"bearer_env": f"ERP_WRITE_{self.erp.port}"},
            "idempotency": {"header": "Idempotency-Key", "kept": "24h"},
        }

    @property
    def url(self):
        return self.replicas[0].url

    def write_settings(self):
        self.config.write_text("".join(f"{name} = {_toml(value)}\n" for name, value in self.settings.items()))

    def migrate(self, forget=False):
        return run_async(migrate.migrate(settings.load(self.config), by="tests", forget=forget))

    def replica(self, reloads=False):
        """With `reloads` it picks up changed settings, as a process does."""
        listener, self._listener = self._listener, None
        self.replicas.append(ThreadReplica(self.config, listener, reloads))
        return self.replicas[-1]

    def process(self):
        self.replicas.append(ProcessReplica(self.config, self.folder / f"replica-{len(self.replicas)}.log"))
        return self.replicas[-1]

    def key(self, name, *roles, grants=(), may_delegate=False):
        return self._with_database(lambda db: principals.create_key(db, name, roles, grants, may_delegate, by="tests"))

    def client(self, client_id, agent, grants=("*",)):
        """Maps an OAuth client to an agent."""
        result = self.run("clients", "add", client_id, "--agent", agent, *(f"--grant={grant}" for grant in grants))
        assert result.exit_code == 0, result.error

    def revoke(self, name):
        self._with_database(lambda db: principals.revoke(db, name, by="tests"))

    def agent(self, name="agent", *roles, grants=("*",), may_delegate=False):
        return self.caller(self.key(name, "agent", *roles, grants=grants, may_delegate=may_delegate))

    def person(self, name, *roles):
        """With no role given, its name is its role."""
        return self.caller(self.key(name, *(roles or [name])))

    def caller(self, key, replica=None):
        self._callers.append(Caller(self, key, replica.url if replica else self.url))
        return self._callers[-1]

    def sql(self, statement, parameters=None):
        """As the database's owner. Returns the rows, if there are any."""
        with psycopg.connect(self.database_url, autocommit=True) as connection:
            cursor = connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else None

    def events(self, proposal):
        """The types of a proposal's events, oldest first."""
        return [row[0] for row in self.sql("SELECT type FROM events WHERE proposal = %s ORDER BY id", [proposal["id"]])]

    def run(self, *arguments):
        """Returns typer's result: `exit_code`, `stdout`, `output`, and `error`, the text of a refusal."""

        async def invoke():
            command = [*map(str, arguments), "--config", str(self.config)]
            return await asyncio.to_thread(CliRunner().invoke, cli.build(), command)

        result = run_async(invoke())
        if result.exception and not isinstance(result.exception, SystemExit | RequestError | SetupError):
            raise result.exception
        result.error = str(result.exception or "")
        return result

    def close(self):
        for caller in self._callers:
            caller.close()
        stopping = [threading.Thread(target=replica.stop) for replica in self.replicas]
        for thread in stopping:
            thread.start()
        for thread in stopping:
            thread.join()

    def _with_database(self, work):
        async def run():
            db = Database(self.database_url)
            try:
                return await work(db)
            finally:
                await db.close()

        return run_async(run())


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{name}" = {_toml(part)}' for name, part in value.items() if part is not None) + "}"
    return "[" + ", ".join(map(_toml, value)) + "]" if isinstance(value, list | tuple) else json.dumps(value)
