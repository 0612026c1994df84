"""`python -m benchmarks.simulation.fixes`: takes safeguards out, and says when the simulation notices each.

The histories are the usual ones, but those that lack what a safeguard acts on are skipped. A safeguard is replaced in
this process alone; the product has no such switch. It exits 1 if the lack of one goes unnoticed.
"""

from __future__ import annotations

import argparse
import gc
import sys
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from unittest.mock import AsyncMock, patch

import uvloop
from sqlalchemy import text

from benchmarks.simulation.histories import Outline, draw_outline
from benchmarks.simulation.journal import Violation
from benchmarks.simulation.packs import Pack as Drawn
from benchmarks.simulation.simulation import Outcome, Simulation, simulating
from lockgate.core.case import CanonicalValues
from lockgate.core.decision import totals
from lockgate.core.pack.model import Pack
from lockgate.demo.postgres import Cluster
from lockgate.pipeline.admission import earlier_writes
from lockgate.pipeline.dispatch import recheck
from lockgate.store.archiving.removal import Removal
from lockgate.store.ledger import rows
from lockgate.store.ledger.proposal import Proposal
from lockgate.store.registry import forgetting

_SEEDS_A_LINE = 100


def _keys_as_written(pack: Pack, name: str) -> list[object]:
    action = pack.actions[name]
    keys = (action.key, *(former.key for former in action.former_keys))
    return [tuple(part.source for part in key) for key in keys]


def _tallies_as_written(name: str, old: Pack, new: Pack) -> bool:
    def definitions(pack: Pack) -> set[str]:
        counted = (tally for action in pack.actions.values() for tally in (*action.totals, *action.histories))
        return {tally.definition for tally in counted if tally.name == name}

    return definitions(old) == definitions(new)


def _no_share(bucket: CanonicalValues, *_: object) -> list[totals.Entry]:
    return [totals.Entry(bucket, Decimal(0))]


async def _drop_amounts(removal: Removal) -> None:
    await removal._connection.execute(text("DELETE FROM entries WHERE proposal NOT IN (SELECT id FROM proposals)"))


def _undo_that_never_stands(proposal: Proposal, step: object, position: int) -> dict[str, object]:
    return {"proposal": proposal.undoes, "position": position, "undo": proposal.id, "stands": False}


def _has_two_repeats(pack: Drawn) -> bool:
    return sum("repeat" in action for action in pack["actions"].values()) > 1


def _has_several_calls(pack: Drawn) -> bool:
    return any(len(action["write"]) > 1 for action in pack["actions"].values())


def _has_an_indirect_key(pack: Drawn) -> bool:
    """Whether a key reads a define or a format."""
    return any({"tidy(ref)", "iban"} & set(action["key"]) for action in pack["actions"].values())


def _has_an_indirect_group(pack: Drawn) -> bool:
    """Whether a `per` reads a define or a setting."""
    tallies = pack["totals"] | pack["history"]
    return any(part.startswith(("group(", "settings.")) for tally in tallies.values() for part in tally["per"])


def _sums_a_fact_in_several_calls(pack: Drawn) -> bool:
    sums = [total for total in pack["totals"].values() if total.get("sum") == "account.due"]
    return any(len(pack["actions"][name]["write"]) > 1 for total in sums for name in total["for"])


def _has_a_total(pack: Drawn) -> bool:
    return bool(pack["totals"])


def _has_an_undo_that_may_repeat(pack: Drawn) -> bool:
    actions = pack["actions"]
    return any("repeat" in actions[action["undo"]["action"]] for action in actions.values() if "undo" in action)


def _has_an_unpredicted_change(pack: Drawn) -> bool:
    return any(action.keys() & {"may_change", "locks"} for action in pack["actions"].values())


@dataclass(frozen=True)
class Safeguard:
    """`owner.name` is the safeguard, and `replacement` what the gateway did before it had that."""

    owner: object
    name: str
    replacement: Callable[..., object]
    acts_on: Callable[[Drawn], bool]
    features: tuple[str, ...] = ()  # that a history needs too

    def taken_out(self) -> AbstractContextManager[object]:
        return patch.object(self.owner, self.name, self.replacement)

    def bears_on(self, outline: Outline) -> bool:
        return outline.features.issuperset(self.features) and self.acts_on(outline.pack)


SAFEGUARDS = {
    "plan-retry": Safeguard(earlier_writes, "_note_rerun", AsyncMock(), _has_two_repeats),
    "same-calls": Safeguard(
        earlier_writes, "_same_calls", AsyncMock(return_value=True), _has_several_calls, ("faults", "versions")
    ),
    "key-fingerprint": Safeguard(forgetting, "_keys", _keys_as_written, _has_an_indirect_key, ("versions",)),
    "total-fingerprint": Safeguard(
        forgetting, "counts_alike", _tallies_as_written, _has_an_indirect_group, ("versions",)
    ),
    "resumed-share": Safeguard(
        totals, "resumed_entries", _no_share, _sums_a_fact_in_several_calls, ("faults", "changes")
    ),
    "archived-amounts": Safeguard(Removal, "_move_amounts", _drop_amounts, _has_a_total, ("retention",)),
    "undo-once": Safeguard(rows, "_undo_row", _undo_that_never_stands, _has_an_undo_that_may_repeat),
    "recheck": Safeguard(recheck, "_lags", lambda *_: {}, _has_an_unpredicted_change),
}


async def _draw_without(simulation: Simulation, names: list[str], seed: int) -> Outcome:
    with ExitStack() as stack:
        for name in names:
            stack.enter_context(SAFEGUARDS[name].taken_out())
        return await simulation.draw(seed)


async def missed(simulation: Simulation, names: list[str], seed: int) -> dict[str, Violation]:
    """Returns those of the safeguards without which this history fails, though it passes with all of them in.

    Nearly every history passes, so they are first taken out together.
    """
    if not (await _draw_without(simulation, names, seed)).violations:
        return {}
    found = {}
    for name in names:
        outcome = await _draw_without(simulation, [name], seed)
        if outcome.violations and not (await simulation.run(outcome.history)).violations:
            found[name] = outcome.violations[0]
    return found


async def _take_out(cluster: Cluster, folder: Path, names: list[str], seeds: range) -> bool:
    unnoticed = dict.fromkeys(names, 0)  # with the histories that each has had
    async with simulating(cluster, folder) as simulation:
        for seed in seeds:
            outline = draw_outline(seed)
            if bearing := [name for name in unnoticed if SAFEGUARDS[name].bears_on(outline)]:
                unnoticed |= {name: unnoticed[name] + 1 for name in bearing}
                for name, violation in (await missed(simulation, bearing, seed)).items():
                    told = f"after {unnoticed.pop(name)} histories. Seed {seed}: {violation.kind}. {violation.detail}"
                    print(f"Without {name}: {told}", flush=True)
            if not unnoticed:
                return True
            if seed % _SEEDS_A_LINE == _SEEDS_A_LINE - 1:
                print(f"Up to seed {seed}, not yet: {', '.join(unnoticed)}", file=sys.stderr)
    for name, histories in unnoticed.items():
        print(f"Without {name}: not in {histories} histories.")
    return False


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.simulation.fixes", description=__doc__)
    parser.add_argument("--without", action="append", choices=SAFEGUARDS, help="the default is all of them")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--histories", type=int, default=5000, help="the most seeds, with those that are skipped")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.histories)
    gc.freeze()
    gc.set_threshold(50_000)
    with (
        tempfile.TemporaryDirectory(prefix="lockgate-simulation-") as folder,
        Cluster(Path(folder, "postgres"), durable=False) as cluster,
    ):
        return int(not uvloop.run(_take_out(cluster, Path(folder), options.without or list(SAFEGUARDS), seeds)))


if __name__ == "__main__":
    sys.exit(main())
