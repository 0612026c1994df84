"""Formats the results as the Markdown tables of docs/performance.md."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from benchmarks.gateway.job import Json
from benchmarks.gateway.measure import BUSY

NAMES = {
    "lockgate": "Lockgate",
    "release": "The first release",
    "first-draft": "First draft",
    "assembled": "FastAPI, OPA and DBOS",
    "default-proxy": "Proxy, default httpx",
    "tuned-proxy": "Proxy, tuned",
    "stub": "The ERP stub alone",
    "lockgate-from-json": "Lockgate, also checking and typing its input",
    "lockgate-bare": "Lockgate, the bare conditions",
    "cedarpy": "cedarpy",
    "zen": "ZEN",
    "zen-bare": "ZEN, the bare conditions",
    "opa": "OPA, over HTTP",
    "opa-inside": "OPA, evaluation alone, by its own timer",
    "lines": "Lines an invoice",
    "rules": "Rules a pack",
    "stored": "Stored proposals",
    "window": "Steps in a total's window",
    "held": "Held proposals",
}
_PACE = {"per_second": "Actions/s", "p50_ms": "p50, ms", "p99_ms": "p99, ms"}
_CPU = {"service_cpu_ms": "Service CPU, ms", "postgres_cpu_ms": "Postgres CPU, ms"}
_LOAD = {"connections": "Connections", "per_second": "Actions/s", "range": "Range", **_PACE, **_CPU}
_TABLES = {
    "release": (
        "Beside the first release",
        {
            "service": "",
            **_LOAD,
            "over_release": "Throughput over the release's",
            "wal_kib": "WAL, KiB",
            "stored_kib": "Stored, KiB an action",
            "compacted_kib": "Compacted, KiB",
        },
    ),
    "compare": (
        "One action",
        {
            "service": "",
            **_LOAD,
            "harness_cpu_ms": "Load and stub CPU, ms",
            "commits": "Commits",
            "wal_kib": "WAL, KiB",
        },
    ),
    "payables": (
        "The real job",
        {"case": "", **_LOAD, "harness_cpu_ms": "Load and ERP CPU, ms", "wal_kib": "WAL, KiB"},
    ),
    "decision": ("The decision alone", {"engine": "", "elapsed_us": "Elapsed, µs", "cpu_us": "CPU, µs"}),
    "growth": (
        "Growth",
        {"series": "", "size": "Size", **_LOAD, "memory_mib": "Memory, MiB", "inbox_ms": "Inbox page, ms"},
    ),
    "strain": ("Under strain", {"case": "", **_LOAD, "refused": "Refused"}),
    "soak": (
        "Soak",
        {
            "minute": "Minute",
            **_PACE,
            "memory_mib": "Memory, MiB",
            "claims_mib": "Claims, MiB",
            "queue_mib": "Sealer's queue, MiB",
            "due_mib": "Index of leases, MiB",
            "unsealed": "Unsealed events",
            "stored_kib": "Stored, KiB an action",
        },
    ),
}


def markdown(results: Mapping[str, Json]) -> str:
    sections = []
    for part, (title, columns) in _TABLES.items():
        if part in results:
            rows = [[row.get(name) for name in columns] for row in results[part]["rows"]]
            sections += [f"### {title}", _table(list(columns.values()), rows), _conditions(results[part]["run"])]
    if targets := list(_targets(results)):
        sections += [
            f"### Targets, at {BUSY} connections unless one is named",
            _table(["", "Measured", "Target", "Met"], targets),
        ]
    return "\n\n".join(sections)


def cpu_ms(row: Json) -> float:
    return float(row["service_cpu_ms"] + row["postgres_cpu_ms"])


def _targets(results: Mapping[str, Json]) -> Iterator[list[object]]:
    beside = {
        row["connections"]: row for row in results.get("release", {}).get("rows", ()) if row["service"] != "release"
    }
    if BUSY in beside:
        yield _at_least("Throughput over the first release's", beside[BUSY]["over_release"], 1.2)
        yield _at_most("Stored an action, KB", beside[BUSY]["stored_kib"] * 1.024, 4.5)
    if 1 in beside:
        yield _at_least("Throughput over the first release's, at one connection", beside[1]["over_release"], 1)
    busy = {row["service"]: row for row in results.get("compare", {}).get("rows", ()) if row["connections"] == BUSY}
    if ours := busy.get("lockgate"):
        if draft := busy.get("first-draft"):
            yield _at_least("The first draft's CPU over Lockgate's, with Postgres", cpu_ms(draft) / cpu_ms(ours), 10)
        for other, whose, least in (("assembled", "assembled stack", 3), ("default-proxy", "default-httpx proxy", 1)):
            if other in busy:
                yield _at_least(f"Throughput over the {whose}'s", ours["per_second"] / busy[other]["per_second"], least)
        yield _at_most("p99 over p50", ours["p99_ms"] / ours["p50_ms"], 2)
        yield _at_most("Commits an action", ours["commits"], 2)
    if engines := {row["engine"]: row for row in results.get("decision", {}).get("rows", ())}:
        for other, whose in {"cedarpy": "cedarpy's", "zen": "ZEN's", "opa": "OPA's"}.items():
            ratio = engines[other]["cpu_us"] / engines["lockgate"]["cpu_us"]
            yield _at_least(f"{whose} CPU for a decision over Lockgate's", ratio, 1)
        if "tuned-proxy" in busy and results["decision"]["run"] == results["compare"]["run"]:
            share = engines["lockgate"]["cpu_us"] / (1000 * busy["tuned-proxy"]["service_cpu_ms"])
            yield _at_most("The decision's CPU over the tuned proxy's for a request", share, 0.1)


def _at_least(what: str, measured: float, target: float) -> list[object]:
    return [what, measured, f"{target} or more", "yes" if measured >= target else "**no**"]


def _at_most(what: str, measured: float, target: float) -> list[object]:
    return [what, measured, f"{target} or less", "yes" if measured <= target else "**no**"]


def _conditions(run: Json) -> str:
    return (
        "`{command}` at {commit}, on {cores} cores of {processor}, with Python {python} and Postgres {postgres}. "
        "The load average was {load:.1f} at the start.".format(**run)
    )


def _table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    alignment = ["---" if isinstance(value, str) else "--:" for value in rows[0]]
    lines = [headings, alignment, *([_cell(value) for value in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, float | int):
        places = 0 if value >= 100 or value == round(value) else 1 if value >= 10 else 2
        return f"{value:,.{places}f}"
    return "" if value is None else NAMES.get(str(value), str(value))
