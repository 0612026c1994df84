"""Runs three gateway replicas under load and faults, and checks the ERP's writes against the audit log."""

from __future__ import annotations

import argparse
import resource
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.faults.guards import GUARDS
from benchmarks.faults.run import Plan, Progress, Report, run

SHOWN_OF_A_KIND = 3


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--proposals", type=int, default=20_000, help="at least this many (default: 20000)")
    parser.add_argument("--faults", type=int, default=200, help="at least this many (default: 200)")
    parser.add_argument("--seconds", type=float, default=1800, help="stop the load by then in any case (default: 1800)")
    parser.add_argument("--agents", type=int, default=Plan.agents, help=f"at once (default: {Plan.agents})")
    parser.add_argument("--timeout", type=float, default=1, help="of a call; more suits a busy machine (default: 1)")
    parser.add_argument("--without", action="append", choices=GUARDS, default=[], help="take this guard out")
    options = parser.parse_args()
    plan = Plan(**{**vars(options), "without": tuple(options.without)})
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it stops its servers, as on Ctrl-C
    folder = Path(tempfile.mkdtemp(prefix="lockgate-faults-"))
    print(f"Seed {plan.seed}. Data and logs are in {folder}, which is kept if anything goes wrong.", flush=True)
    report = run(plan, folder, _every(30))
    show(report)
    if report.violations:
        return 1
    shutil.rmtree(folder)
    if report.statuses.total() < plan.proposals or report.faults.total() < plan.faults:
        print("The time ran out before there were enough proposals and faults. Raise --seconds.")
        return 2
    return 0


def _every(seconds: float) -> Progress:
    started = time.monotonic()
    shown = started

    def progress(proposals: int, faults: int) -> None:
        nonlocal shown
        if time.monotonic() - shown >= seconds:
            shown = time.monotonic()
            print(f"{shown - started:>6.0f} s  {proposals} proposals, {faults} faults", flush=True)

    return progress


def show(report: Report) -> None:
    tallies = {
        "Requests": report.replies,
        "Proposals": report.statuses,
        "Faults": report.faults,
        "Events": report.events,
    }
    for title, counts in tallies.items():
        print(f"\n{title}: {counts.total()}")
        for name, count in sorted(counts.items()):
            print(f"{count:>9}  {name}")
    print()
    for name, count in report.figures.items():
        print(f"{count:>9}  {name}")
    print(f"\nLoad: {report.load_seconds:.0f} s. Settling and checks: {report.check_seconds:.0f} s")
    mebibyte = 2**20 if sys.platform == "darwin" else 2**10
    for who, name in ((resource.RUSAGE_SELF, "Harness"), (resource.RUSAGE_CHILDREN, "Servers")):
        used = resource.getrusage(who)
        print(f"{name}: {used.ru_utime + used.ru_stime:.0f} s of CPU, {used.ru_maxrss // mebibyte} MiB in one process")
    print(f"Violations: {len(report.violations)}")
    for kind, count in Counter(violation.kind for violation in report.violations).items():
        print(f"{count:>9}  {kind}")
        for violation in [it for it in report.violations if it.kind == kind][:SHOWN_OF_A_KIND]:
            print(f"{'':>11}{violation.detail}")


if __name__ == "__main__":
    sys.exit(main())
