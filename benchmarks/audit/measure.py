"""python -m benchmarks.audit [SIZE ...]: grows one log through the sizes, and measures it at each.

Times are CPU times, the client's and Postgres's together. Other work on the machine moves even those, so the
sizes take turns. It needs Linux, for /proc.
"""

from __future__ import annotations

import argparse
import asyncio
import multiprocessing
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path

from sqlalchemy import text

from benchmarks.audit.traffic import START, Traffic
from lockgate.demo.postgres import Cluster
from lockgate.store.audit.archive import write_archive
from lockgate.store.audit.chain import Signer
from lockgate.store.audit.formats import as_csv
from lockgate.store.audit.sealer import Sealer
from lockgate.store.audit.search import EventQuery, EventSearch
from lockgate.store.audit.verify import verify_archive, verify_database
from lockgate.store.db import schema
from lockgate.store.db.database import Database
from lockgate.store.db.deployment import Deployment, create_deployment, load_deployment
from lockgate.store.ledger.search import Filters
from lockgate.store.reports.totals import totals

SIZES = (100_000, 1_000_000)
SEALED_AT_ONCE = 200  # a quarter of a second at about 200 actions a second
REPEATS = 15
JOBS = ("verify the database", "export an archive", "verify the archive", "export CSV")
DAY_8, DAY_9 = START + timedelta(days=8), START + timedelta(days=9)


@dataclass(frozen=True, slots=True)
class Grown:
    url: str
    events: int
    sample: str  # a proposal
    sealing: float  # seconds an event


class Meter:
    """The CPU time of this process and of the one Postgres process that serves it."""

    def __init__(self, backend: int) -> None:
        self._schedule = Path(f"/proc/{backend}/schedstat")

    @classmethod
    async def of(cls, db: Database) -> Meter:
        async with db.transaction() as connection:
            await connection.execute(text("SET max_parallel_workers_per_gather = 0"))
            return cls(await connection.scalar(text("SELECT pg_backend_pid()")))

    async def seconds(self, work: Callable[[], Awaitable[object]]) -> float:
        before = self._now()
        await work()
        return self._now() - before

    def _now(self) -> float:
        return time.process_time() + int(self._schedule.read_text().split()[0]) / 1e9


def questions(db: Database, log: EventSearch, grown: Grown) -> dict[str, Callable[[], Awaitable[object]]]:
    searches = {
        "one proposal": EventQuery(proposal=(grown.sample,)),
        "a busy agent": EventQuery(agent=("agent-3",)),
        "a rare agent": EventQuery(agent=("newcomer",)),
        "a user": EventQuery(user=("user-7",)),
        "a run": EventQuery(run=("run-4000",)),
        "a rare action": EventQuery(action=("rare_action",)),
        "a rare code": EventQuery(code=("rare_code",)),
        "status failed": EventQuery(status=("failed",)),
        "status held": EventQuery(status=("held",)),
        "a rare type, newest first": EventQuery(type=("proposal.failed",), newest_first=True),
        "one hour": EventQuery(since=DAY_8, until=DAY_8 + timedelta(hours=1)),
        "agent, action and day": EventQuery(agent=("agent-3",), action=("action_2",), since=DAY_8, until=DAY_9),
        "two filters that nothing meets": EventQuery(agent=("agent-3",), code=("rare_code",)),
    }
    return {
        **{f"events: {name}": partial(log.page, query) for name, query in searches.items()},
        "events: a page near the end": partial(log.page, EventQuery(), str(grown.events - 500)),
        "totals: an agent's day": partial(totals, db, Filters(agent="agent-3", start=DAY_8, end=DAY_9), ["action"]),
        "totals: a day, by prompt": partial(totals, db, Filters(start=DAY_8, end=DAY_9), ["prompt_version"]),
        "exposure": partial(totals, db, Filters(), ["status"], live=True),
    }


async def _job(name: str, url: str, deployment: Deployment, archive: Path, events: int) -> float:
    db = Database(url, pool_size=1)
    verifying_key = Signer(deployment).verifying_key

    async def work() -> None:
        if name.startswith("export"):
            whole = name == "export an archive"
            parts = write_archive(db, deployment) if whole else as_csv(EventSearch(db, deployment).stream(EventQuery()))
            with (archive if whole else archive.with_suffix(".csv")).open("wb") as file:
                async for part in parts:
                    file.write(part)
            return
        in_place = name == "verify the database"
        result = (
            await verify_database(db, verifying_key) if in_place else verify_archive(archive, verifying_key.public_key)
        )
        if not result.ok or result.events != events:
            raise RuntimeError(f"The log did not verify: {result}")

    seconds = await (await Meter.of(db)).seconds(work)
    await db.close()
    return seconds


def job(name: str, url: str, deployment: Deployment, archive: Path, events: int) -> tuple[float, float]:
    """Seconds, and the peak memory in MiB of the process, which must be a new one."""
    seconds = asyncio.run(_job(name, url, deployment, archive, events))
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return seconds, int(status["VmHWM"].split()[0]) / 1024


async def grow(cluster: Cluster, sizes: list[int]) -> tuple[Deployment, list[Grown]]:
    """One log, and a copy of it at each size but the last."""
    url = cluster.create_database("audit")
    schema.upgrade(url, url)
    db = Database(url, pool_size=1)
    async with db.transaction() as connection:
        await create_deployment(connection, "benchmark" * 4)
        deployment = await load_deployment(connection, "benchmark" * 4)
    traffic, sealer, logs = Traffic(db), Sealer(db, deployment), []
    for size in sizes:
        before, sealing, meter = traffic.events, 0.0, await Meter.of(db)
        while traffic.events < size:
            await traffic.add(SEALED_AT_ONCE)
            sealing += await meter.seconds(sealer.run_once)
            print(f"\r{traffic.events:,} events", end="", file=sys.stderr)
        print(file=sys.stderr)
        async with db.transaction() as connection:
            await connection.execute(text("ANALYZE"))
        await db.close()
        kept = url if size == sizes[-1] else cluster.create_database(f"audit_{size}", "audit")
        logs.append(Grown(kept, traffic.events, traffic.sample, sealing / (traffic.events - before)))
    return deployment, logs


async def measure_questions(deployment: Deployment, logs: list[Grown]) -> None:
    databases = [Database(log.url, pool_size=1) for log in logs]
    meters = [await Meter.of(db) for db in databases]
    asked = [questions(db, EventSearch(db, deployment), log) for db, log in zip(databases, logs, strict=True)]
    for name in asked[0]:
        rounds = [
            [await meter.seconds(each[name]) for meter, each in zip(meters, asked, strict=True)] for _ in range(REPEATS)
        ]
        report(f"{name}, ms", [statistics.median(times) * 1000 for times in zip(*rounds, strict=True)])
    for db in databases:
        await db.close()


def measure_jobs(deployment: Deployment, logs: list[Grown], folder: Path) -> None:
    """The smaller sizes run before the largest and again after it."""
    for name in JOBS:
        runs: dict[Grown, list[tuple[float, float]]] = {log: [] for log in logs}
        for log in (*logs, *logs[-2::-1]):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                archive = folder / f"{log.events}.jsonl"
                runs[log].append(process.submit(job, name, log.url, deployment, archive, log.events).result())
        report(f"{name}, s", [statistics.mean(seconds for seconds, _ in each) for each in runs.values()])
        report(f"{name}, peak MiB", [max(peak for _, peak in each) for each in runs.values()])


def report(name: str, values: list[float]) -> None:
    cells = " | ".join(f"{value:.1f}" for value in values)
    print(f"| {name} | {cells} | {values[-1] / values[0]:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.audit", description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=SIZES, metavar="SIZE", help="in events")
    sizes = sorted(set(parser.parse_args().sizes))
    if sizes[0] < SIZES[0]:
        sys.exit(f"The smallest size is {SIZES[0]:,}: the questions are about days that a shorter log lacks.")
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder) / "postgres", durable=False) as cluster:
        deployment, logs = asyncio.run(grow(cluster, sizes))
        print("| |", " | ".join(f"{size:,} events" for size in sizes), "| Ratio |")
        print("|---|" + "--:|" * (len(sizes) + 1))
        report("sealing, µs an event", [log.sealing * 1e6 for log in logs])
        asyncio.run(measure_questions(deployment, logs))
        measure_jobs(deployment, logs, Path(folder))
