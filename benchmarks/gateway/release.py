"""Measures today's code beside the first release's own, in alternating rounds."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator, Sequence

from benchmarks.gateway import measure
from benchmarks.gateway.job import Json
from benchmarks.gateway.load import PATIENCE, BenchError
from benchmarks.gateway.measure import Effort
from benchmarks.gateway.rig import Rig, Target

_QUEUES = "SELECT relname FROM pg_class WHERE relname IN ('unsealed', 'report_queue')"
# Claims and the queues empty themselves, so they take no more room for more actions.
_KEPT = """
    SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables
    WHERE relname NOT IN ('claims', 'unsealed', 'report_queue')
"""


def run(rig: Rig, effort: Effort, levels: Sequence[int]) -> list[Json]:
    with rig.lockgate() as today, rig.lockgate(release=True) as release:
        targets = {"lockgate": today, "release": release}
        empty = {name: _kept_bytes(target) for name, target in targets.items()}
        turns = list(targets)

        def each(effort: Effort) -> Iterator[Json]:
            print(f"  {', '.join(turns)}", file=sys.stderr)
            for connections in levels:
                figures = {name: _turn(targets[name], effort, connections) for name in turns}
                rate = figures["release"]["per_second"]
                for name in targets:
                    ratio = figures[name]["per_second"] / rate
                    yield {"service": name, "connections": connections, **figures[name], "over_release": ratio}
            turns.reverse()

        rows = measure.in_rounds(effort, each)
        sizes = {name: _sizes(target, empty[name]) for name, target in targets.items()}
    return [row | sizes[row["service"]] for row in rows]


def _sizes(target: Target, empty: int) -> Json:
    """Returns the KiB that an action has added, as the tables are and then without dead rows and free space."""
    grown = _kept_bytes(target) - empty
    target.sql("VACUUM FULL")
    compacted = _kept_bytes(target) - empty
    return {"stored_kib": grown / target.writes() / 1024, "compacted_kib": compacted / target.writes() / 1024}


def _turn(target: Target, effort: Effort, connections: int) -> Json:
    """Measures one service, and lets it finish its background work, which would otherwise slow the next one."""
    figures = measure.repeatedly(target, effort, connections)
    deadline = time.monotonic() + PATIENCE
    for (queue,) in target.sql(_QUEUES):
        while target.sql(f"SELECT 1 FROM {queue} LIMIT 1"):
            if time.monotonic() > deadline:
                raise BenchError(f"The table {queue} was not worked off within {PATIENCE} s.")
            time.sleep(0.2)
    return figures


def _kept_bytes(target: Target) -> int:
    return int(target.sql(_KEPT)[0][0])
