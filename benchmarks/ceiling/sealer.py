"""Measures the sealer alone: how fast it works off the events of real actions, today and in the first release."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path

from benchmarks.gateway import job, measure
from benchmarks.gateway.job import Json
from benchmarks.gateway.load import PATIENCE, BenchError
from benchmarks.gateway.measure import BUSY, Effort
from benchmarks.gateway.rig import Rig, Target

TITLE = "The sealer alone"
COLUMNS = {
    "service": "",
    "per_second": "Actions/s",
    "range": "Range",
    "elapsed_us": "Elapsed, µs an action",
    "waiting_events": "Fetching in Postgres",
    "python_us": "Python's CPU",
    "hash_us": "Of that, the hash",
    "extend_chain": "Storing in Postgres",
}
ACTIONS = 5000

_DRAIN = Path(__file__).with_name("drain.py")
_PACKAGES = {"lockgate": "lockgate.store", "release": "lockgate"}  # where each has `audit` and `db`
_UNSEAL = """
    SET session_replication_role = replica;  -- which turns off the triggers that keep the log append-only
    TRUNCATE chain, seals, postings, unsealed;
    INSERT INTO unsealed SELECT id FROM events ORDER BY id
"""
_FUNCTIONS = """
    SELECT funcname, total_time FROM pg_stat_user_functions WHERE funcname IN ('waiting_events', 'extend_chain')
"""
_OTHER_SESSIONS = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'lockgate'"


def run(rig: Rig, effort: Effort) -> list[Json]:
    with rig.lockgate() as today, rig.lockgate(release=True) as release:
        targets = {"lockgate": today, "release": release}
        for target in targets.values():
            measure.once(target, BUSY, job.invoices(), count=effort.size(ACTIONS))
            target.services[0].stop()
            target.sql("VACUUM ANALYZE")
            target.sql(f"ALTER DATABASE {target.folder.name} SET track_functions = pl")

        def each(_: Effort) -> Iterator[Json]:
            for name, target in targets.items():
                yield {"service": name, **_drain(target, _PACKAGES[name])}

        return measure.in_rounds(effort, each)


def _drain(target: Target, package: str) -> Json:
    """Puts every event back in the queue, has the target's own code seal them, and returns the figures an action."""
    target.sql(_UNSEAL)
    target.sql("SELECT pg_stat_reset()")
    secret = tomllib.loads((target.folder / "lockgate.toml").read_text())["secret"]
    command = [sys.executable, "-P", str(_DRAIN), package, target.database, secret]
    variables = os.environ | {"PYTHONPATH": str(target.code)}
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    if done.returncode:
        raise BenchError(f"The sealer failed:\n{done.stderr}")
    seconds = json.loads(done.stdout)
    ((events, sealed),) = target.sql("SELECT (SELECT count(*) FROM events), (SELECT count(*) FROM chain)")
    if sealed != events:
        raise BenchError(f"Only {sealed} of {events} events were sealed.")
    actions = target.writes()
    return {
        "per_second": actions / seconds["elapsed"],
        **{f"{name}_us": 1e6 * spent / actions for name, spent in seconds.items()},
        **{name: 1000 * spent / actions for name, spent in _milliseconds_in_functions(target).items()},
    }


def _milliseconds_in_functions(target: Target) -> dict[str, float]:
    """Waits for the sealer's sessions to end, since only then have they surely reported."""
    deadline = time.monotonic() + PATIENCE
    while target.sql(_OTHER_SESSIONS):
        if time.monotonic() > deadline:
            raise BenchError(f"The sealer's sessions did not end within {PATIENCE} s.")
        time.sleep(0.05)
    return dict(target.sql(_FUNCTIONS))
