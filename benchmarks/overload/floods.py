"""The ways in which one agent floods a replica. Each has a fixed number of connections, and ignores `Retry-After`."""

from __future__ import annotations

import asyncio
import random
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection

import httpx
import orjson
import uvloop

from benchmarks.gateway import job
from benchmarks.overload.client import CLOSED, Client, request
from benchmarks.overload.deployment import Deployment
from lockgate.demo.services import HOST
from lockgate.server.connections import allow_many_files

MOST_REQUESTS = 1000  # of one connection
LONGEST_FLOOD = 120  # seconds
_MIB = 2**20
_OLD_PROPOSALS = """
    INSERT INTO proposals (id, version, stamp, status, verdict, created_at, ended_at, agent, actions, detail)
    SELECT (lpad(to_hex(n), 12, '0') || '70008000000000000000')::uuid, 1, 0, 'executed', 'accept', now(), now(),
           'looping', '{ask}', '{}'
    FROM generate_series(1, %s) AS n
"""


@dataclass
class Agent:
    """The looping agent. `scale` shrinks every count and size, for a quick run."""

    deployment: Deployment
    port: int
    scale: float
    path: str = ""  # what `prepare` made for it to ask for
    statuses: Counter[int] = field(default_factory=Counter)

    def scaled(self, size: int) -> int:
        return max(round(size * self.scale), 1)

    def post(self, path: str, body: bytes) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self.deployment.looping_key}"}
        url = f"http://{HOST}:{self.port}{path}"
        return httpx.post(url, content=body, headers=headers, timeout=60, trust_env=False, verify=False)

    def request(self, method: str, path: str, body: bytes = b"", *, declared: int | None = None) -> bytes:
        return request(method, path, self.deployment.looping_key, body, declared=declared)

    async def repeat(self, connections: int, data: Callable[[], bytes]) -> None:
        """Each connection sends again as soon as it is answered, and is opened again if it is closed."""

        async def one() -> None:
            client = await Client.to(self.port)
            for _ in range(MOST_REQUESTS):
                status = await client.ask(data())
                self.statuses[status] += 1
                if status == CLOSED:
                    await asyncio.sleep(random.uniform(0.5, 1.5))
                    client = await Client.to(self.port)

        await self.together(connections, one)

    async def stall(self, connections: int, data: bytes) -> None:
        """Each connection sends once, and then does nothing."""

        async def one() -> None:
            status = await (await Client.to(self.port)).ask(data)
            self.statuses[status] += 1

        await self.together(connections, one)

    async def together(self, connections: int, one: Callable[[], Awaitable[None]]) -> None:
        await asyncio.gather(*(one() for _ in range(self.scaled(connections))))


def _proposal(action: str, **params: object) -> bytes:
    return orjson.dumps({"action": action, "params": {"ticket": uuid.uuid4().hex, **params}})


def _large_proposal(agent: Agent) -> bytes:
    return _proposal("ask", text="x" * agent.scaled(_MIB - 200))


async def _proposals(agent: Agent) -> None:
    invoice = job.invoices()
    run = uuid.uuid4().hex[:8].encode()
    await agent.repeat(500, lambda: agent.request("POST", job.PATH, invoice().replace(b"INV-", run)))


async def _costly(agent: Agent) -> None:
    await agent.repeat(16, lambda: agent.request("POST", "/v1/checks", _proposal("compare", numbers=[*range(1000)])))


async def _slow_system(agent: Agent) -> None:
    async def one(number: int) -> None:
        await asyncio.sleep(number / agent.scaled(30))
        await agent.stall(1, agent.request("POST", "/v1/proposals", _proposal("write_slowly")))

    await asyncio.gather(*map(one, range(agent.scaled(450))))


def _store_old_proposals(agent: Agent) -> None:
    agent.deployment.sql(_OLD_PROPOSALS, [agent.scaled(200_000)])
    agent.deployment.sql("DELETE FROM report_queue")  # old proposals have long been added up
    for settling in ("VACUUM ANALYZE", "CHECKPOINT"):  # or the disk would still be busy with them
        agent.deployment.sql(settling)


async def _searches(agent: Agent) -> None:
    await agent.repeat(300, lambda: agent.request("GET", "/v1/proposals?action=none"))


async def _stalled_bodies(agent: Agent) -> None:
    await agent.stall(2000, agent.request("POST", "/v1/proposals", b"{", declared=1000))


async def _no_key(agent: Agent) -> None:
    form = b"POST /console/sign-in HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n"
    await asyncio.gather(
        agent.stall(1000, form + b"Content-Length: 1000\r\n\r\nkey="),
        agent.stall(1000, form),
        agent.repeat(100, lambda: request("GET", "/v1/actions", "unknown")),
    )


def _hold_a_proposal(agent: Agent) -> None:
    agent.path = f"/v1/proposals/{agent.post('/v1/proposals', _proposal('ask')).json()['id']}?wait=60"


async def _abandoned_polls(agent: Agent) -> None:
    async def one() -> None:
        for _ in range(MOST_REQUESTS):
            client = await Client.to(agent.port)
            client.transport.write(agent.request("GET", agent.path))
            await asyncio.sleep(random.uniform(2, 8))
            client.transport.close()
            agent.statuses[CLOSED] += 1

    await agent.together(2000, one)


def _upload(agent: Agent) -> None:
    uploaded = agent.post("/v1/evidence", random.randbytes(agent.scaled(20 * _MIB)))
    agent.path = f"/v1/evidence/{uploaded.raise_for_status().json()['id']}"


async def _slow_readers(agent: Agent) -> None:
    clients = [await Client.to(agent.port) for _ in range(agent.scaled(30))]
    for client in clients:
        client.transport.pause_reading()
        client.transport.write(agent.request("GET", agent.path))
    await asyncio.sleep(LONGEST_FLOOD)


def _store_large_proposals(agent: Agent) -> None:
    for _ in range(agent.scaled(100)):
        agent.post("/v1/proposals", _large_proposal(agent))
    agent.path = f"/v1/proposals?limit={agent.scaled(100)}"


async def _large_pages(agent: Agent) -> None:
    await agent.repeat(8, lambda: agent.request("GET", agent.path))


async def _large_bodies(agent: Agent) -> None:
    data = agent.request("POST", "/v1/checks", _large_proposal(agent))
    await agent.repeat(32, lambda: data)


@dataclass(frozen=True)
class Flood:
    description: str
    run: Callable[[Agent], Awaitable[None]]
    prepare: Callable[[Agent], None] | None = None
    seconds: float = 10  # for which the second agent is measured beside it


FLOODS = {
    "proposals": Flood("500 connections propose in a loop", _proposals),
    "costly": Flood("16 connections dry-run a rule that is quadratic in 1,000 items", _costly),
    "slow_system": Flood("30 proposals a second for 15 s, each a write of 6 s, with no find", _slow_system, seconds=13),
    "stalled_bodies": Flood("2,000 requests whose bodies stall", _stalled_bodies),
    "no_key": Flood("2,000 stalled heads and forms, and 100 connections with a wrong key", _no_key),
    "abandoned_polls": Flood("2,000 long polls, each dropped and opened again", _abandoned_polls, _hold_a_proposal),
    "slow_readers": Flood("30 clients that stall on a document of 20 MiB", _slow_readers, _upload),
    "large_pages": Flood("8 connections ask for pages of 100 proposals of 1 MiB", _large_pages, _store_large_proposals),
    "large_bodies": Flood("32 connections dry-run proposals of 1 MiB", _large_bodies),
    "searches": Flood("300 connections search 200,000 proposals", _searches, _store_old_proposals),
}


def flood(name: str, agent: Agent, pipe: Connection) -> None:
    """Runs in a process of its own. It begins at the pipe's first message, and sends its statuses at the second."""

    async def until_told() -> None:
        flooding = asyncio.ensure_future(FLOODS[name].run(agent))
        await asyncio.to_thread(pipe.poll, LONGEST_FLOOD)
        failure = flooding.exception() if flooding.done() else None
        pipe.send(repr(failure) if failure else dict(agent.statuses))
        flooding.cancel()

    allow_many_files()
    pipe.send("ready")
    pipe.recv()
    uvloop.run(until_told())
