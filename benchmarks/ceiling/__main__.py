"""Measures what limits one database however many replicas it has: the commit's locks, and the sealer."""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

import httpx

from benchmarks.ceiling import locks, sealer
from benchmarks.gateway.job import Json
from benchmarks.gateway.load import BenchError
from benchmarks.gateway.measure import Effort
from benchmarks.gateway.rig import Rig
from benchmarks.gateway.tables import NAMES
from lockgate.demo.errors import DemoError
from lockgate.demo.postgres import Cluster, PostgresError
from tests.release.source import NoHistory

PARTS = {"locks": locks, "sealer": sealer}
FULL = Effort(seconds=1.2, repeats=3, scale=1, soak_seconds=0)
QUICK = Effort(seconds=0.2, repeats=1, scale=0.1, soak_seconds=0)


def main() -> None:
    options = _options()
    options.folder.mkdir(parents=True, exist_ok=True)
    try:
        with (
            tempfile.TemporaryDirectory(prefix="running-", dir=options.folder.absolute()) as folder,
            Cluster(Path(folder) / "postgres") as cluster,
            httpx.Client(timeout=120, trust_env=False, headers={"Connection": "close"}) as http,
        ):
            rig = Rig(Path(folder), cluster, http)
            for name in options.parts:
                part = PARTS[name]
                _print_table(part.TITLE, part.COLUMNS, part.run(rig, QUICK if options.quick else FULL))
    except (BenchError, DemoError, NoHistory, PostgresError) as error:
        sys.exit(f"bench: {error}")


def _print_table(title: str, columns: dict[str, str], rows: list[Json]) -> None:
    lines = [list(columns.values()), ["---" if isinstance(rows[0][name], str) else "--:" for name in columns]]
    lines += [[_cell(row[name]) for name in columns] for row in rows]
    print(f"### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n", flush=True)


def _cell(value: str | float) -> str:
    return NAMES.get(value, value) if isinstance(value, str) else f"{value:,.0f}"


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ceiling", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", default=list(PARTS), help="locks or sealer (both)")
    parser.add_argument("--quick", action="store_true", help="only shows that it runs")
    # Not in /tmp, which is often kept in memory, where fsync costs nothing.
    parser.add_argument("--folder", type=Path, default=Path("build/bench"), help="for Postgres's files (build/bench)")
    options = parser.parse_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"There is no part {unknown[0]}. The parts are {', '.join(PARTS)}.")
    return options


if __name__ == "__main__":
    main()
