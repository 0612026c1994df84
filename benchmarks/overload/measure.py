"""Measures one flood: a second agent before and during it, and then an operator's halts."""

from __future__ import annotations

import asyncio
import multiprocessing
import os
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection

import httpx
import orjson
import uvloop

from benchmarks.gateway import job
from benchmarks.gateway.load import Answers, BenchError
from benchmarks.overload.client import CLOSED, Client, request
from benchmarks.overload.deployment import MEMORY_CAP, Deployment, replica
from benchmarks.overload.floods import FLOODS, Agent, flood

PER_SECOND = 50
HALTS = 3
_ALONE_SECONDS = 10.0
_WARM_UP_SECONDS = 0.5
_RAMP_SECONDS = 1.0
_LONGEST_WAIT = 90  # seconds, for any one thing
_UNSETTLED = """
    SELECT count(*) FILTER (WHERE status = 'executing'), count(*) FILTER (WHERE status = 'unknown')
    FROM proposals WHERE status IN ('executing', 'unknown')
"""


@dataclass(frozen=True)
class Result:
    alone: Answers
    beside: Answers
    slowest_halt: float  # seconds
    peak_memory: int
    unknown: int
    flood_statuses: dict[int, int]


def measure(name: str, deployment: Deployment, http: httpx.Client, scale: float) -> Result:
    context = multiprocessing.get_context("spawn")
    pipe, other_end = context.Pipe()
    with replica(deployment, http) as (port, memory):
        agent = Agent(deployment, port, scale)
        if prepare := FLOODS[name].prepare:
            prepare(agent)
        os.sync()  # or the set-up's files would reach the disk in the middle, and hold up every commit
        flooding = context.Process(target=flood, args=(name, agent, other_end), daemon=True)
        flooding.start()
        try:
            _receive(pipe)
            alone, beside, halts = uvloop.run(_watch(deployment, port, pipe, FLOODS[name].seconds, scale))
            pipe.send("stop")
            statuses = _receive(pipe)
        except (OSError, BenchError) as error:
            cause = "the replica passed its memory cap" if memory.peak > MEMORY_CAP else str(error) or repr(error)
            raise BenchError(cause) from None
        finally:
            flooding.kill()
            flooding.join()
        if not isinstance(statuses, dict):
            raise BenchError(f"the flood failed: {statuses}")
        return Result(alone, beside, max(halts), memory.peak, _unsettled(deployment), statuses)


async def _watch(
    deployment: Deployment, port: int, pipe: Connection, seconds: float, scale: float
) -> tuple[Answers, Answers, list[float]]:
    async with asyncio.timeout(_LONGEST_WAIT):
        await _propose_steadily(deployment, port, _WARM_UP_SECONDS)
        alone = await _propose_steadily(deployment, port, max(_ALONE_SECONDS * scale, 0.5))
        pipe.send("begin")
        await asyncio.sleep(_RAMP_SECONDS)
        beside = await _propose_steadily(deployment, port, max(seconds * scale, 0.5))
        return alone, beside, [await _halt(deployment, port) for _ in range(HALTS)]


async def _propose_steadily(deployment: Deployment, port: int, seconds: float) -> Answers:
    """Sends each proposal at its time, whether or not the earlier ones have been answered, and times it from then."""
    answers, invoice, began = Answers(), job.invoices(), time.perf_counter()
    idle: list[Client] = []

    async def propose(due: float) -> None:
        await asyncio.sleep(due - time.perf_counter())
        client = idle.pop() if idle else await Client.to(port)
        status = await client.ask(request("POST", job.PATH, deployment.second_key, invoice()))
        answers.latencies.append(time.perf_counter() - due)
        answers.statuses[status] += 1
        if status != CLOSED:
            idle.append(client)

    await asyncio.gather(*(propose(began + number / PER_SECOND) for number in range(round(seconds * PER_SECOND))))
    for client in idle:
        client.transport.close()
    return answers


async def _halt(deployment: Deployment, port: int) -> float:
    """Returns how long a halt takes on a new connection. It names no real agent, so that the flood goes on."""
    body = orjson.dumps({"reason": "A drill.", "agent": "nobody"})
    began = time.perf_counter()
    client = await Client.to(port)
    status = await client.ask(request("POST", "/v1/halts", deployment.operator_key, body))
    took = time.perf_counter() - began
    client.transport.close()
    if status != 201:
        raise BenchError(f"a halt was answered {status}")
    await asyncio.sleep(0.1)
    return took


def _unsettled(deployment: Deployment) -> int:
    """Waits for what is being sent, and counts what is `unknown` or, being in doubt, has not ended by then."""
    deadline = time.monotonic() + _LONGEST_WAIT
    while True:
        # One query for both, since the flood's last requests may still be getting in.
        [(executing, unknown)] = deployment.sql(_UNSETTLED)
        if not executing or time.monotonic() >= deadline:
            return int(executing + unknown)
        time.sleep(0.2)


def _receive(pipe: Connection) -> object:
    if not pipe.poll(_LONGEST_WAIT):
        raise BenchError("the flood's process gave no answer")
    return pipe.recv()
