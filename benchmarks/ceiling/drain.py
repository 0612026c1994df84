"""Seals all that waits, with the Lockgate that is on the path, and prints the seconds that it took as JSON."""

from __future__ import annotations

import gc
import json
import sys
import time
from importlib import import_module

import uvloop
from sqlalchemy import text


async def drain(package: str, url: str, secret: str) -> dict[str, float]:
    db = import_module(f"{package}.db.database").Database(url)
    async with db.transaction() as connection, db.transaction():  # a replica's pool is open already
        id = await connection.scalar(text("SELECT id::text FROM deployment"))
    deployment = import_module(f"{package}.db.deployment").Deployment(id, secret.encode())
    sealer = import_module(f"{package}.audit.sealer").Sealer(db, deployment)
    gc.freeze()  # as `lockgate serve` does
    gc.set_threshold(20_000)
    began = time.perf_counter()
    cpu_before = time.process_time()
    await sealer.run_once()
    seconds = {"elapsed": time.perf_counter() - began, "python": time.process_time() - cpu_before}
    async with db.transaction() as connection:
        envelopes = list(await connection.scalars(text("SELECT envelope FROM events")))
    await db.close()
    return seconds | {"hash": _seconds_to_hash(package, envelopes)}


def _seconds_to_hash(package: str, envelopes: list[bytes]) -> float:
    chain = import_module(f"{package}.audit.chain")
    previous = chain.START
    began = time.process_time()
    for position, envelope in enumerate(envelopes, 1):
        previous = chain.link(previous, position, envelope)
    return time.process_time() - began


if __name__ == "__main__":
    print(json.dumps(uvloop.run(drain(*sys.argv[1:]))))
